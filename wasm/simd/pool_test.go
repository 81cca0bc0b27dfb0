//go:build wasm

package simd_test

import (
	"testing"

	"ortolan/internal/modelfile"
	"ortolan/internal/random"
)

func TestPoolsOfLongStrides(t *testing.T) {
	property(t, 150, func(m *random.Model) string {
		rank := m.Between(1, 2)
		kernel := m.List(rank, 2, 6)
		a := attributes{"kernel_shape": kernel, "strides": m.List(rank, 3, random.Pick(m, 5, 40)), "pads": m.List(2*rank, 0, m.IntN(2)), "ceil_mode": m.IntN(2)}
		shape := append([]int{1, m.Between(1, 3)}, m.List(rank, 6, 110)...)
		if m.OneIn(3) {
			return m.Op("AveragePool", a, m.Feed(m.Floats(shape...)))
		}
		m.Add(modelfile.Node("MaxPool", a, []string{m.Feed(m.Extremes(shape...))}, "maxima", "indices"))
		return random.Pick(m, "maxima", "indices")
	})
}
