//go:build wasm

package simd_test

import (
	"testing"

	"ortolan/internal/modelfile"
	"ortolan/internal/random"
)

func TestSpelledAttention(t *testing.T) {
	property(t, 150, func(m *random.Model) string {
		_, result := m.SpelledAttention()
		return result
	})
}

func TestSpelledNormAndGelu(t *testing.T) {
	property(t, 100, func(m *random.Model) string {
		width := m.Between(1, 70)
		y := m.SpelledNorm(m.Feed(m.Floats(m.Between(1, 9), width)), m.Constant(modelfile.Random(1, 5, width)), m.Constant(m.Floats(width)), []int{1}, m.OneIn(2))
		return m.SpelledGelu(y, random.Pick(m, "none", "tanh"))
	})
}

func TestAttention(t *testing.T) { property(t, 200, (*random.Model).Attention) }
