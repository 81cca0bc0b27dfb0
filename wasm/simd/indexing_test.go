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
