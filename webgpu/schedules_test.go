//go:build cgo

package webgpu_test

import (
	"fmt"
	"math"
	"testing"

	"ortolan/core/tensor"
	"ortolan/internal/random"
	"ortolan/webgpu"
)

// The families are small. These sizes reach the schedules that only larger work gets.

func verified(t *testing.T, name string, build func(m *random.Model) string) {
	t.Run(name, func(t *testing.T) {
		random.Each(t, 1, func(t *testing.T, m *random.Model) {
			m.Output(tensor.Undefined, build(m))
			w := watch(t)
			gpu, options := w.provide(t, webgpu.Options{Tolerance: 2e-5})
			if m.Run(t, m.Load(t, options)); gpu.Failure() != "" || w.dispatches == 0 {
				t.Errorf("the run made %d dispatches. %s", w.dispatches, gpu.Failure())
			}
		})
	})
}

func TestEachTiling(t *testing.T) {
	for _, s := range [][3]int{{1030, 35, 1021}, {8200, 37, 90}, {16400, 130, 13}, {250, 70, 255}, {125, 131, 130}, {9, 390, 50}, {70, 5, 70}} {
		verified(t, fmt.Sprint(s), func(m *random.Model) string {
			return m.Op("MatMul", nil, m.Feed(m.Floats(s[0], s[1])), m.Constant(m.Floats(s[1], s[2])))
		})
	}
}

func TestAttentionOverSeveralBlocks(t *testing.T) {
	for _, s := range []struct{ queries, keys, depth, width, causal int }{
		{1, 600, 20, 72, 0}, {1, 257, 7, 3, 0}, {37, 131, 20, 72, 0}, {133, 133, 7, 3, 1},
	} {
		verified(t, fmt.Sprint(s), func(m *random.Model) string {
			values := m.Floats(2, 1, s.keys, s.width)
			if s.causal == 1 { // Only the last query may see this.
				tensor.As[float32](values.Data)[values.Count()-1] = float32(math.NaN())
			}
			return m.Op("Attention", attributes{"is_causal": s.causal},
				m.Feed(m.Floats(2, 2, s.queries, s.depth)), m.Feed(m.Floats(2, 1, s.keys, s.depth)), m.Feed(values), m.Feed(m.Floats(s.queries, s.keys)))
		})
	}
}

func TestAMaskHidesKeysThatAreNotFinite(t *testing.T) {
	random.Each(t, 4, func(t *testing.T, m *random.Model) {
		m.Finish("y", m.PaddedAttention())
		_, options := watch(t).provide(t, webgpu.Options{})
		agrees(t, m, m.Load(t, options))
	})
}

func TestFewLongLinesAreReducedInPieces(t *testing.T) {
	for _, operator := range []string{"ReduceMean", "ReduceMin"} {
		for _, shape := range [][]int{{2, 48_001, 1}, {1, 6401, 24}} {
			verified(t, fmt.Sprint(operator, shape), func(m *random.Model) string {
				return m.Op(operator, nil, m.Feed(m.Floats(shape...)), m.Constant(tensor.Of([]int64{1}, 1)))
			})
		}
	}
}

// Lavapipe ends an invocation's loops after 65,535 rounds in all, and reports nothing.
func TestShortInnerLoopsCountTowardsTheLimit(t *testing.T) {
	attend := func(m *random.Model, queries, keys int) string {
		past := m.Feed(m.Floats(1, 1, keys, 1))
		return m.Op("Attention", nil, m.Feed(m.Floats(1, 1, queries, 1)), past, past)
	}
	for name, build := range map[string]func(m *random.Model) string{
		"one query":   func(m *random.Model) string { return attend(m, 1, 1_500_000) },
		"two queries": func(m *random.Model) string { return attend(m, 2, 700_000) },
		"depthwise": func(m *random.Model) string {
			return m.Op("Conv", attributes{"group": 2}, m.Feed(m.Floats(1, 2, 16384, 2, 2)), m.Constant(m.Floats(2, 1, 16383, 1, 1)))
		},
		"pool": func(m *random.Model) string {
			return m.Op("AveragePool", attributes{"kernel_shape": []int{16383, 1, 1}, "strides": []int{1, 2, 2}}, m.Feed(m.Floats(1, 2, 16384, 2, 2)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			random.Each(t, 1, func(t *testing.T, m *random.Model) {
				m.Finish("y", build(m))
				_, options := watch(t).provide(t, webgpu.Options{Tolerance: 1e-4})
				m.Run(t, m.Load(t, options))
			})
		})
	}
}

func TestTheLastUpdateOfARowWins(t *testing.T) {
	verified(t, "ScatterND", func(m *random.Model) string {
		rows := make([]int64, 3000)
		for i := range rows {
			rows[i] = int64(m.IntN(7))
		}
		return m.Op("ScatterND", nil, m.Feed(m.Floats(9, 25)), m.Feed(tensor.Of(rows, len(rows), 1)), m.Feed(m.Floats(len(rows), 25)))
	})
}
