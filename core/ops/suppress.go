package ops

import (
	"math"
	"slices"

	"ortolan/core/fault"
	"ortolan/core/ir"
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
func inFloat32(name string, t tensor.Tensor) []byte {
	if requireClass(name, t, tensor.Floats); t.Type == tensor.Float32 {
		return t.Data
	}
	converted := tensor.New(tensor.Float32, t.Shape...).Data
	for i, values := 0, tensor.As[float32](converted); i < len(values); i++ {
		values[i] = float32(t.Type.Float(t.Data, i))
	}
	return converted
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
	count := s[2]
	if count > math.MaxInt32 && len(scores) > 0 {
		fault.Raise(fault.Limit, "there are %d boxes, and the limit is %d", count, math.MaxInt32)
	}
	limit := min(int(tensor.Int64.Truncate(most)), count)
	if limit <= 0 || len(scores) == 0 {
		return []tensor.Tensor{tensor.New(tensor.Int64, 0, 3)}
	}
	picked, imageBoxes, classScores := tensor.New(tensor.Int32, limit), tensor.Tensor{Type: tensor.Float32, Shape: b[1:]}, tensor.Tensor{Type: tensor.Float32, Shape: s[2:]}
	pick := e.Prepare(ir.Suppress{Centered: e.flag("center_point_box"), Score: float32(least), Overlap: float32(overlap)}, &picked, &imageBoxes, &classScores)
	var selected []int64
	for row := range s[0] * s[1] {
		image, class := row/s[1], row%s[1]
		imageBoxes.Data, classScores.Data = corners[16*image*count:][:16*count], scores[4*row*count:][:4*count]
		pick()
		positions := tensor.As[int32](picked.Data)
		if end := slices.Index(positions, -1); end >= 0 {
			positions = positions[:end]
		}
		selected = tensor.Grow(selected, 3*len(positions))
		for _, position := range positions {
			selected = append(selected, int64(image), int64(class), int64(position))
		}
	}
	return []tensor.Tensor{tensor.Of(selected, len(selected)/3, 3)}
}
