package cpu

import (
	"math"

	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
)

func suppressKernel(step *provider.Step, op ir.Suppress) provider.Kernel {
	boxes, scores, result := step.In[0].Buffer(), step.In[1].Buffer(), step.Out[0].Buffer()
	var kept []box
	var waiting candidates
	return func() {
		corners, picked := tensor.As[float32](boxes.Data), tensor.As[int32](result.Data)
		waiting = waiting[:0].collect(tensor.As[float32](scores.Data), op.Score)
		kept = tensor.Grow(kept[:0], min(len(waiting), len(picked)))
		for len(waiting) > 0 && len(kept) < len(picked) {
			step.Deadline.Spend(len(kept))
			var i int
			i, waiting = waiting.pop()
			if next := newBox(corners[4*i:], op.Centered); !next.overlaps(kept, op.Overlap) {
				picked[len(kept)], kept = int32(i), append(kept, next)
			}
		}
		for i := len(kept); i < len(picked); i++ {
			picked[i] = -1
		}
	}
}

type box struct{ top, left, bottom, right, area float32 }

func newBox(v []float32, centered bool) box {
	b := box{top: min(v[0], v[2]), left: min(v[1], v[3]), bottom: max(v[0], v[2]), right: max(v[1], v[3])}
	if centered {
		b = box{top: v[1] - v[3]/2, left: v[0] - v[2]/2, bottom: v[1] + v[3]/2, right: v[0] + v[2]/2}
	}
	b.area = float32((b.bottom - b.top) * (b.right - b.left))
	return b
}

// overlaps reports whether b's intersection over union with any of others passes the threshold.
func (b box) overlaps(others []box, threshold float32) bool {
	for _, o := range others {
		height, width := min(b.bottom, o.bottom)-max(b.top, o.top), min(b.right, o.right)-max(b.left, o.left)
		// The conversion keeps the product from being fused with the difference.
		if shared := float32(max(height, 0) * max(width, 0)); shared/(b.area+o.area-shared) > threshold {
			return true
		}
	}
	return false
}

// candidates is a heap with the best score on top. An entry has a score's bits, in an order that integers share, above its inverted position.
type candidates []uint64

// collect takes the scores above a threshold. With NaN for that, it takes all but NaN.
func (h candidates) collect(scores []float32, threshold float32) candidates {
	for i, score := range scores {
		if !(score <= threshold) && !math.IsNaN(float64(score)) {
			bits := math.Float32bits(score + 0) // The sum turns -0 into 0.
			h = append(tensor.Grow(h, 1), uint64(bits^(uint32(int32(bits)>>31)|1<<31))<<32|uint64(^uint32(i)))
		}
	}
	for i := len(h)/2 - 1; i >= 0; i-- {
		h.sink(i, h[i])
	}
	return h
}

func (h candidates) sink(hole int, entry uint64) {
	for child := 2*hole + 1; child < len(h); hole, child = child, 2*child+1 {
		if child+1 < len(h) && h[child+1] > h[child] {
			child++
		}
		if entry > h[child] {
			break
		}
		h[hole] = h[child]
	}
	h[hole] = entry
}

func (h candidates) pop() (position int, rest candidates) {
	position, rest = int(^uint32(h[0])), h[:len(h)-1]
	if len(rest) > 0 {
		rest.sink(0, h[len(rest)])
	}
	return position, rest
}
