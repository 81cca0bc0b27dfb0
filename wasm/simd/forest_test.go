//go:build wasm

package simd_test

import (
	"slices"
	"testing"

	"ortolan/internal/cases"
)

func TestForests(t *testing.T) {
	const seeds = 150
	declined := 0
	for seed := range uint64(seeds) {
		c, options := newChecked(t)
		if cases.RandomTrees(t, seed, options); slices.Contains(c.declined, "ir.Forest") {
			declined++
		}
	}
	if declined > seeds*2/3 {
		t.Errorf("%d of %d forests ran on the portable kernels; only float64, Min and Max should", declined, seeds)
	}
}
