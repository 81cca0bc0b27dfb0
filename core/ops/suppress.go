package ops

import (
	"math"

	"ortolan/core/fault"
	"ortolan/core/tensor"
)

func init() {
	register("NonMaxSuppression", spec{since: 10, inputs: 2, optional: 3, attributes: "center_point_box", run: nonMaxSuppression})
}

type box struct{ top, left, bottom, right, area float32 }

// ordered stands in for min and max, which are calls in wasm.
func ordered(a, b float32) (low, high float32) {
	if b < a {
		return b, a
	}
	return a, b
}

func newBox(v []float32, centered bool) (b box) {
	b.top, b.bottom = ordered(v[0], v[2])
	b.left, b.right = ordered(v[1], v[3])
	if centered {
		b = box{top: v[1] - v[3]/2, left: v[0] - v[2]/2, bottom: v[1] + v[3]/2, right: v[0] + v[2]/2}
	}
	b.area = (b.bottom - b.top) * (b.right - b.left)
	return b
}

// overlaps reports whether b's intersection over union with any of others passes the threshold.
func (b box) overlaps(others []box, threshold float32) bool {
	for i := range others {
		o := &others[i]
		if o.left >= b.right || o.right <= b.left || o.top >= b.bottom || o.bottom <= b.top {
			continue
		}
		_, top := ordered(b.top, o.top)
		_, left := ordered(b.left, o.left)
		bottom, _ := ordered(b.bottom, o.bottom)
		right, _ := ordered(b.right, o.right)
		shared := (bottom - top) * (right - left)
		if b.area > 0 && o.area > 0 && shared/(b.area+o.area-shared) > threshold {
			return true
		}
	}
	return false
}

// candidates is a heap with the best score on top. An entry has a score's bits, in an order that integers share, above its inverted position.
type candidates []uint64

// collect takes the scores above a threshold. With NaN for that, it takes all but NaN.
func (h candidates) collect(scores []float32, threshold float32) candidates {
	for first := 0; first < len(scores); first += 8 {
		// Most scores of a detector are low, and a turn of a loop is costly in wasm.
		s, t := scores[first:min(first+8, len(scores))], threshold
		if len(s) == 8 && s[0] <= t && s[1] <= t && s[2] <= t && s[3] <= t && s[4] <= t && s[5] <= t && s[6] <= t && s[7] <= t {
			continue
		}
		for i, score := range s {
			if !(score <= threshold) && !math.IsNaN(float64(score)) {
				bits := math.Float32bits(score + 0) // The sum turns -0 into 0.
				h = append(h, uint64(bits^(uint32(int32(bits)>>31)|1<<31))<<32|uint64(^uint32(first+i)))
			}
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

// setting reads an optional input that holds one number.
func (e *Execution) setting(name string, input int, absent float64) float64 {
	if input >= len(e.In) || !e.In[input].Type.Valid() || e.In[input].Count() == 0 {
		return absent
	}
	t := e.In[input]
	if requireClass(name, t, tensor.Numbers); t.Count() != 1 {
		fault.Raise(fault.Shape, "%s has shape %v; expected one element", name, t.Shape)
	}
	return t.Type.Float(t.Data, 0)
}

// inFloat32 also takes the 16-bit floats that converters leave at this operator.
func inFloat32(name string, t tensor.Tensor) []float32 {
	if requireClass(name, t, tensor.Floats); t.Type == tensor.Float32 {
		return tensor.As[float32](t.Data)
	}
	values := tensor.As[float32](tensor.New(tensor.Float32, t.Shape...).Data)
	for i := range values {
		values[i] = float32(t.Type.Float(t.Data, i))
	}
	return values
}

func nonMaxSuppression(e *Execution) []tensor.Tensor {
	b, s := e.In[0].Shape, e.In[1].Shape
	if len(b) != 3 || len(s) != 3 || b[0] != s[0] || b[1] != s[2] || b[2] != 4 {
		fault.Raise(fault.Shape, "the dimensions of boxes, %v, and of scores, %v, mismatch; expected [batch, boxes, 4] and [batch, classes, boxes]", b, s)
	}
	corners, scores, centered := inFloat32("boxes", e.In[0]), inFloat32("scores", e.In[1]), e.flag("center_point_box")
	most, overlap, least := e.setting("max_output_boxes_per_class", 2, 0), e.setting("iou_threshold", 3, 0), e.setting("score_threshold", 4, math.NaN())
	if !(overlap >= 0 && overlap <= 1) {
		fault.Raise(fault.Value, "iou_threshold is %v; expected 0 to 1", overlap)
	}
	var (
		selected []int64
		kept     []box
		waiting  candidates
	)
	for row, count := 0, s[2]; row*count < len(scores) && most > 0; row++ {
		image := row / s[1]
		kept, waiting = kept[:0], waiting[:0].collect(scores[row*count:][:count], float32(least))
		for len(waiting) > 0 && float64(len(kept)) < most {
			var i int
			i, waiting = waiting.pop()
			if next := newBox(corners[4*(image*count+i):], centered); !next.overlaps(kept, float32(overlap)) {
				kept, selected = append(kept, next), append(selected, int64(image), int64(row%s[1]), int64(i))
			}
		}
	}
	return []tensor.Tensor{tensor.Of(selected, len(selected)/3, 3)}
}
