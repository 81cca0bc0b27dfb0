package ops

import (
	"math"

	"ortolan/core/boxes"
	"ortolan/core/fault"
	"ortolan/core/tensor"
)

func init() {
	register("NonMaxSuppression", spec{since: 10, inputs: 2, optional: 3, attributes: "center_point_box", types: tensor.Floats, run: nonMaxSuppression})
}

// setting reads an optional input that holds one number.
func (e *Execution) setting(name string, input int, absent float64) float64 {
	if !e.given(input) || e.In[input].Count() == 0 {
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
	corners, scores := inFloat32("boxes", e.In[0]), inFloat32("scores", e.In[1])
	most, overlap, least := e.setting("max_output_boxes_per_class", 2, 0), e.setting("iou_threshold", 3, 0), e.setting("score_threshold", 4, math.NaN())
	if !(overlap >= 0 && overlap <= 1) {
		fault.Raise(fault.Value, "iou_threshold is %v; expected 0 to 1", overlap)
	}
	suppressor := boxes.Suppressor{Centered: e.flag("center_point_box"), Most: int(tensor.Int64.Truncate(most)), Score: float32(least), Overlap: float32(overlap), Deadline: e.Node.Deadline}
	var selected []int64
	for row, count := 0, s[2]; row*count < len(scores); row++ {
		image, class := row/s[1], row%s[1]
		suppressor.Select(corners[4*image*count:], scores[row*count:][:count], func(i int) {
			selected = append(tensor.Grow(selected, 3), int64(image), int64(class), int64(i))
		})
	}
	return []tensor.Tensor{tensor.Of(selected, len(selected)/3, 3)}
}
