package cpu

import (
	"math"

	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
)

func (p *Provider) topKernel(step *provider.Step, op ir.Top) provider.Kernel {
	t, in, out := step.In[0].Type, step.In[0].Buffer(), step.Out[0].Buffer()
	last := len(step.In[0].Shape) - 1
	rows, length, _ := tensor.Around(step.In[0].Shape, last)
	count := step.Out[0].Shape[last]
	p.scratch.Reserve(8 * length)
	return func() {
		values := register(p.scratch.Data[:8*length])
		for row := range rows {
			load(values, t, in.Data, row*length, 1)
			selectLeast(tensor.As[int64](out.Data)[row*count:][:count], orderKeys(values, t, op.Least))
		}
	}
}

// orderKeys replaces each value with an integer that is less where the value is better.
func orderKeys(values register, t tensor.Type, least bool) []uint64 {
	const sign = 1 << 63
	keys, isFloat, flip := tensor.As[uint64](values), t.Is(tensor.Floats), uint64(bit(least)-1)
	if t == tensor.Int64 {
		flip ^= sign
	}
	for i, key := range keys {
		if isFloat {
			key = tensor.FloatKey(math.Float64frombits(key))
		}
		keys[i] = key ^ flip
	}
	return keys
}

// selectLeast fills best with the positions of the least keys, in order. Until then best is a heap with the worst on top.
func selectLeast(best []int64, keys []uint64) {
	countUp(best)
	for i := len(best)/2 - 1; i >= 0; i-- {
		sink(best, keys, i, best[i])
	}
	worst := keys[best[0]]
	for i := len(best); i < len(keys); i++ {
		if keys[i] < worst {
			sink(best, keys, 0, int64(i))
			worst = keys[best[0]]
		}
	}
	for size := len(best) - 1; size > 0; size-- {
		moved := best[size]
		best[size] = best[0]
		sink(best[:size], keys, 0, moved)
	}
}

// sink puts entry at a hole in the heap, or as far below it as it belongs.
func sink(heap []int64, keys []uint64, hole int, entry int64) {
	worse := func(a, b int64) bool { return keys[a] > keys[b] || keys[a] == keys[b] && a > b }
	for child := 2*hole + 1; child < len(heap); hole, child = child, 2*child+1 {
		if child+1 < len(heap) && worse(heap[child+1], heap[child]) {
			child++
		}
		if worse(entry, heap[child]) {
			break
		}
		heap[hole] = heap[child]
	}
	heap[hole] = entry
}
