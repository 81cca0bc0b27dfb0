package cpu

import (
	"math"

	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
)

// attentionKernel holds the scores of one query at a time.
func attentionKernel(step *provider.Step, op ir.Attention, scratch *provider.Scratch) provider.Kernel {
	h, result, masked := step.Heads(op), step.Out[0].Buffer(), len(step.In) > 3
	in := [4]*provider.Buffer{3: {}}
	for i, operand := range step.In {
		in[i] = operand.Buffer()
	}
	scratch.Reserve(tensor.CheckedBytes(tensor.Float32, []int{h.Keys}))
	return func() {
		floats := tensor.As[float32]
		q, k, v, mask, out := floats(in[0].Data), floats(in[1].Data), floats(in[2].Data), floats(in[3].Data), floats(result.Data)
		clear(out)
		for row := range h.Batch * h.Queries * h.Heads {
			batch, i, head := row/h.Heads/h.Queries, row/h.Heads%h.Queries, row%h.Heads
			scores, attends := floats(scratch.Data)[:min(h.Reach+i, h.Keys)], false
			step.Deadline.Spend(len(scores) * (h.Depth + h.Width))
			for j := range scores {
				dotRows(scores[j:j+1], q[h.Q.At(batch, head, i):][:h.Depth], k[h.K.At(batch, head/h.Group, j):])
				if scores[j] *= float32(op.Scale); masked {
					term := mask[h.Mask.At(batch, head, i)+j]
					if scores[j] += term; op.Replaces && term <= ir.HidesScore {
						scores[j] = term
					}
				}
				attends = attends || !math.IsInf(float64(scores[j]), -1)
			}
			if attends {
				softmax(scores, scores)
			}
			if !attends || op.Guarded && math.IsNaN(float64(scores[0])) {
				clear(scores)
			}
			for j, weight := range scores {
				addScaled(out[row*h.Width:][:h.Width], v[h.V.At(batch, head/h.Group, j):], weight)
			}
		}
	}
}
