package families

import (
	"ortolan/internal/modelfile"
	"ortolan/internal/random"
)

func spelledAttention(m *random.Model) string {
	_, result := m.SpelledAttention()
	return result
}

func spelledNormAndGelu(m *random.Model) string {
	width := m.Between(1, 70)
	y := m.SpelledNorm(m.Feed(m.Floats(m.Between(1, 9), width)), m.Constant(modelfile.Random(1, 5, width)), m.Constant(m.Floats(width)), []int{1}, m.OneIn(2))
	return m.SpelledGelu(y, random.Pick(m, "none", "tanh"))
}
