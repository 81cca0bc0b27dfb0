//go:build wasm

package simd_test

import (
	"slices"
	"testing"

	"ortolan/core"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/internal/random"
	"ortolan/wasm/simd"
)

// Larger Winograd tiles would let an outlier round away the results around its windows.
func TestAnOutlierReachesOnlyItsWindows(t *testing.T) {
	const side, channels = 14, 32
	random.Each(t, 8, func(t *testing.T, m *random.Model) {
		x, row, column := m.Floats(1, channels, side, side), m.IntN(side), m.IntN(side)
		m.Finish("y", m.Op("Conv", attributes{"pads": []int{1, 1, 1, 1}}, m.Feed(x), m.Constant(m.Floats(channels, channels, 3, 3))))
		session := m.Load(t, core.Options{Providers: []provider.Provider{&simd.Provider{}}})
		before := slices.Clone(tensor.As[float32](m.Run(t, session)["y"].Data))
		tensor.As[float32](x.Data)[row*side+column] = 1e30
		for i, after := range tensor.As[float32](m.Run(t, session)["y"].Data) {
			down, across := i/side%side-row, i%side-column
			if reads := max(down, -down, across, -across) <= 1; reads == (after == before[i]) {
				t.Fatalf("a result that is %d down and %d across from the outlier went from %v to %v", down, across, before[i], after)
			}
		}
	})
}
