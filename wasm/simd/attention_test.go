//go:build wasm

package simd_test

import (
	"testing"

	"ortolan/internal/random"
)

func TestAFillHidesAnyKey(t *testing.T) { property(t, 60, (*random.Model).PaddedAttention) }
