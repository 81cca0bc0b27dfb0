//go:build wasm

package simd_test

import (
	"math"
	"strings"
	"testing"

	"ortolan/core"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/internal/modelfile"
	"ortolan/internal/random"
	"ortolan/wasm/simd"
)

func TestBadIndicesAreRefused(t *testing.T) {
	for _, operator := range []string{"Gather", "GatherElements"} {
		m := &random.Model{Feeds: map[string]core.Tensor{}}
		indices := modelfile.Ints(make([]int, 11)...)
		m.Output(tensor.Undefined, m.Op(operator, nil, m.Feed(modelfile.Ints(1, 2, 3)), m.Feed(indices)))
		session := m.Load(t, core.Options{Providers: []provider.Provider{&simd.Provider{}}})
		for at, index := range []int64{3, -4, 1 << 32, -1 - 1<<32, 1<<32 - 1, math.MinInt32, math.MinInt64, math.MaxInt64, 3, -4, 1 << 32} {
			tensor.As[int64](indices.Data)[at] = index
			if _, err := session.Run(m.Feeds); err == nil || !strings.Contains(err.Error(), "out of range for an axis of extent 3") {
				t.Errorf("%s of index %d gave %v", operator, index, err)
			}
			tensor.As[int64](indices.Data)[at] = -3
			m.Run(t, session)
		}
	}
}

func TestBadIndicesGiveThePortableError(t *testing.T) {
	random.Each(t, 300, func(t *testing.T, m *random.Model) {
		rows, count := m.Between(1, 9), m.Between(1, 12)
		indices := modelfile.Ints(m.List(2*count, -2, 1)...)
		indices.Shape = []int{count, 2}
		for range m.Between(1, 3) {
			tensor.As[int64](indices.Data)[m.IntN(2*count)] = random.Pick[int64](m, 1, -1, 1<<32) * int64(m.Between(20, 99))
		}
		operator := random.Pick(m, "Gather", "GatherElements", "GatherND", "ScatterElements", "ScatterND")
		in := []string{m.Feed(m.Floats(rows+1, 2)), m.Feed(indices)}
		if updates, scatters := map[string][]int{"ScatterElements": {count, 2}, "ScatterND": {count}}[operator]; scatters {
			in = append(in, m.Feed(m.Floats(updates...)))
		}
		m.Output(tensor.Undefined, m.Op(operator, nil, in...))
		_, want := m.Load(t, core.Options{}).Run(m.Feeds)
		_, got := m.Load(t, core.Options{Providers: []provider.Provider{&simd.Provider{}}}).Run(m.Feeds)
		if got == nil || want == nil || got.Error() != want.Error() || !strings.Contains(got.Error(), "out of range") {
			t.Errorf("got %v; want %v", got, want)
		}
	})
}
