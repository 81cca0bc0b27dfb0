//go:build wasm

package simd_test

import (
	"math"
	"testing"

	"ortolan/internal/families"
	"ortolan/internal/random"
)

// A NaN must reach the results that it reaches on the portable kernels, and no others.
func TestOneNaN(t *testing.T) {
	for _, family := range families.All {
		t.Run(family.Name, func(t *testing.T) {
			property(t, (family.Count+4)/5, func(m *random.Model) string {
				defer m.Spoil(math.NaN())
				return family.Build(m)
			})
		})
	}
}
