//go:build wasm

package simd_test

import (
	"math"
	"testing"

	"ortolan/core/tensor"
	"ortolan/internal/random"
)

func TestAFillHidesAnyKey(t *testing.T) { property(t, 60, (*random.Model).PaddedAttention) }

func TestAHiddenQueryStillMeetsANaNValue(t *testing.T) {
	property(t, 1, func(m *random.Model) string {
		values := m.Feed(tensor.Of([]float32{float32(math.NaN()), 1}, 1, 1, 1, 2))
		return m.Op("Attention", nil, m.Feed(m.Floats(1, 1, 1, 2)), m.Feed(m.Floats(1, 1, 1, 2)), values, m.Feed(tensor.Of([]bool{false}, 1, 1)))
	})
}
