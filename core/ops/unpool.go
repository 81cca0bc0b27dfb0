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
	axes := windowSpec(c).Spread(window.Spatial(x.Shape, false), nil, nil)
	spread := slices.Clone(x.Shape)
	for i, axis := range axes {
		spread[2+i] = axis.Out
	}
	shape := spread
	if wanted := c.list("output_shape", 2); wanted != nil {
		requireLength("output_shape", len(wanted), len(spread))
		if shape = extents(wanted); !shape[:2].Equal(x.Shape[:2]) {
			fault.Raise(fault.Shape, "output_shape is %v; expected the batch and channel dimensions of the input, %v", shape, x.Shape)
		}
	}
	offsets := fromStart(indices, shape.Count())
	if !shape.Equal(spread) {
		offsets = c.Host(func(in, out []tensor.Tensor) {
			relocate(in[0], indexedShape(in[0], axes, in[1].Ints(), in[2].Ints()), in[2].Ints(), tensor.As[int64](out[0].Data))
		}, []*ir.Value{indices, c.Literal(tensor.Int64, spread, len(spread)), c.Literal(tensor.Int64, shape, len(shape))},
			ir.Result{Type: tensor.Int64, Shape: x.Shape})[0]
	}
	flat := dim.Shape{shape.Count()}
	return c.Zero(x.Type).Expand(flat).Put(offsets.Unsqueeze(x.Rank()).Locate(flat, 0), x, ir.Scatter{}).Reshape(shape)
}

// indexedShape is the shape that the indices count through. From a MaxPool that is the output's.
// ONNX's own example counts through the smaller shape that the window spreads to, which
// shows in indices that lie in their windows only when they are read that way.
func indexedShape(indices tensor.Tensor, axes []window.Axis, spread, output []int) []int {
	for axis, extent := range spread {
		if extent > output[axis] {
			return output
		}
	}
	if slices.Equal(spread, output) || inWindows(indices, axes, output) || !inWindows(indices, axes, spread) {
		return output
	}
	return spread
}

// inWindows reports whether each index, as a position in shape, is one that a MaxPool could have given in its place.
func inWindows(indices tensor.Tensor, axes []window.Axis, shape []int) bool {
	if tensor.Count(shape) == 0 {
		return false
	}
	for i := range indices.Count() {
		place, index := i, int(indices.Type.Int(indices.Data, i))
		for k, axis := range slices.Backward(axes) {
			start := place%indices.Shape[2+k]*axis.Stride - axis.Before.Now()
			if tap := index%shape[2+k] - start; tap < 0 || tap >= axis.Kernel {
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
