package ops

import (
	"slices"

	"ortolan/core/dim"
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
	"ortolan/core/window"
)

func init() {
	define("MaxUnpool", spec{since: 9, inputs: 2, optional: 1, attributes: "kernel_shape pads strides", types: tensor.Numbers}, maxUnpool)
}

func maxUnpool(c *Call) *ir.Value {
	x, indices := c.In[0], requireShape("the indices", c.In[1], c.In[0].Shape...)
	indices.Require(tensor.Integers)
	c.require("kernel_shape")
	wanted, spec := c.list("output_shape", 2), windowSpec(c)
	if wanted != nil {
		spec.AutoPad = "VALID" // An output_shape overrides the pads.
	}
	axes := spec.Spread(window.Spatial(x.Shape, false), nil, nil)
	spread := slices.Clone(x.Shape)
	for i, axis := range axes {
		spread[2+i] = axis.Out
	}
	shape := spread
	if wanted != nil {
		requireLength("output_shape", len(wanted), len(spread))
		if shape = extents(wanted); !shape[:2].Equal(x.Shape[:2]) {
			fault.Raise(fault.Shape, "output_shape is %v; expected the batch and channel dimensions of the input, %v", shape, x.Shape)
		}
	}
	offsets := fromStart(indices, shape.Count())
	if !shape.Equal(spread) && slices.EqualFunc(spread, shape, func(part, whole dim.Dim) bool { return !whole.Less(part) }) {
		offsets = c.Host(func(in, out []tensor.Tensor) {
			relocate(in[0], indexedShape(in[0], axes, in[1].Ints(), in[2].Ints()), in[2].Ints(), tensor.As[int64](out[0].Data))
		}, []*ir.Value{indices, c.Literal(tensor.Int64, spread, len(spread)), c.Literal(tensor.Int64, shape, len(shape))},
			ir.Result{Type: tensor.Int64, Shape: x.Shape})[0]
	}
	flat := dim.Shape{shape.Count()}
	return c.Zero(x.Type).Expand(flat).Put(offsets.Unsqueeze(x.Rank()).Locate(flat, 0), x, ir.Scatter{}).Reshape(shape)
}

// indexedShape is the shape that the indices count through. The specification's text says the output's, as a MaxPool
// gives them. Its example counts through the smaller shape that the windows spread to, so that reading is taken for
// indices that suit it, and that cannot have come from a MaxPool over the output's shape.
func indexedShape(indices tensor.Tensor, axes []window.Axis, spread, output []int) []int {
	// The pool's pads and dilations are not known here. The first move a window back, and the second stretch it.
	inAnyPool := func(tap, kernel int) bool { return tap > -kernel }
	inPlainPool := func(tap, kernel int) bool { return tap >= 0 && tap < kernel }
	if !inWindows(indices, axes, output, inAnyPool) && inWindows(indices, axes, spread, inPlainPool) {
		return spread
	}
	return output
}

// inWindows reports whether each index, as a position in shape, lies in its own plane, at a distance from the start of its window that is allowed.
func inWindows(indices tensor.Tensor, axes []window.Axis, shape []int, allowed func(tap, kernel int) bool) bool {
	if tensor.Count(shape) == 0 {
		return false
	}
	for i := range indices.Count() {
		place, index := i, int(indices.Type.Int(indices.Data, i))
		for k, axis := range slices.Backward(axes) {
			if !allowed(index%shape[2+k]-place%indices.Shape[2+k]*axis.Stride, axis.Kernel) {
				return false
			}
			place, index = place/indices.Shape[2+k], index/shape[2+k]
		}
		if place != index {
			return false
		}
	}
	return true
}

// relocate turns indices that count through the leading corner of the output, which has the indexed shape, into offsets in all of it.
func relocate(indices tensor.Tensor, indexed, output []int, offsets []int64) {
	size, strides := tensor.Count(indexed), tensor.Strides(output)
	for i := range offsets {
		index, at := int(indices.Type.Int(indices.Data, i)), 0
		if index < 0 || index >= size {
			fault.Raise(fault.Value, "index %d is out of range; expected 0 to %d", index, size-1)
		}
		for axis, extent := range slices.Backward(indexed) {
			index, at = index/extent, at+index%extent*strides[axis]
		}
		offsets[i] = int64(at)
	}
}
