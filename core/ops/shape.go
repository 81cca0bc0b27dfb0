package ops

import (
	"slices"

	"ortolan/core/dim"
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

func init() {
	define("Identity", spec{containers: true, run: passOn}, func(c *Call) *ir.Value { return c.In[0] })
	defineMany("Dropout", spec{optional: 2, outputs: 2, attributes: "ratio seed is_test"}, dropout)
	define("Size", spec{}, func(c *Call) *ir.Value { return c.Literal(tensor.Int64, dim.Shape{c.In[0].Shape.Count()}) })
	define("Shape", spec{attributes: "start end"}, func(c *Call) *ir.Value {
		shape := c.In[0].Shape
		clamp := func(axis int) int {
			if axis < 0 {
				return max(axis+len(shape), 0)
			}
			return min(axis, len(shape))
		}
		start := clamp(c.int("start", 0))
		shape = shape[start:max(start, clamp(c.int("end", len(shape))))]
		return c.Literal(tensor.Int64, shape, len(shape))
	})
	define("Reshape", spec{optional: 1, attributes: "shape allowzero"}, reshape)
	define("Flatten", spec{attributes: "axis"}, func(c *Call) *ir.Value {
		x, axis := c.In[0], c.int("axis", 1)
		if axis != x.Rank() {
			axis = c.axis(1)
		}
		return x.Reshape(dim.Shape{x.Shape[:axis].Count(), x.Shape[axis:].Count()})
	})
	define("Squeeze", spec{optional: 1, attributes: "axes"}, func(c *Call) *ir.Value {
		x := c.In[0]
		axes := c.axes(1, x.Rank())
		if len(axes) == 0 {
			axes = slices.DeleteFunc(ir.Axes(0, x.Rank()), func(axis int) bool { return !x.Shape[axis].Is(1) })
		}
		return squeeze(x, axes)
	})
	define("Unsqueeze", spec{optional: 1, attributes: "axes"}, func(c *Call) *ir.Value {
		shape := slices.Clone(c.In[0].Shape)
		rank := len(extents(dim.Ones(len(shape) + len(c.requiredList("axes", 1)))))
		for _, axis := range slices.Sorted(slices.Values(c.axes(1, rank))) {
			shape = slices.Insert(shape, axis, dim.One)
		}
		return c.In[0].Reshape(shape)
	})
}

func squeeze(x *ir.Value, axes []int) *ir.Value {
	var shape dim.Shape
	for axis, extent := range x.Shape {
		if !slices.Contains(axes, axis) {
			shape = append(shape, extent)
		} else if !extent.Is(1) {
			fault.Raise(fault.Shape, "axis %d of shape %v cannot be squeezed; expected a dimension of 1", axis, x.Shape)
		}
	}
	return x.Reshape(shape)
}

func reshape(c *Call) *ir.Value {
	x, requested := c.In[0], c.requiredList("shape", 1)
	shape, inferred := slices.Clone(requested), -1
	for axis, extent := range requested {
		switch {
		case extent.Is(-1) && inferred >= 0:
			fault.Raise(fault.Shape, "the requested shape %v has more than one -1", requested)
		case extent.Is(-1):
			inferred, shape[axis] = axis, dim.One
		case c.flag("allowzero") || !extent.Is(0):
		case axis >= x.Rank():
			fault.Raise(fault.Shape, "the requested shape %v copies dimension %d, and the input has shape %v", requested, axis, x.Shape)
		default:
			shape[axis] = x.Shape[axis]
		}
	}
	if known := extents(shape).Count(); inferred >= 0 {
		if known.Is(0) || !x.Shape.Count().Mod(known).Is(0) {
			fault.Raise(fault.Shape, "no size for -1 gives the requested shape %v the %v elements of shape %v", requested, x.Shape.Count(), x.Shape)
		}
		shape[inferred] = quotient(x.Shape, shape)
	}
	return x.Reshape(shape)
}

// quotient divides two element counts. Shared factors cancel, so that a fixed extent stays fixed beside a dynamic one.
func quotient(dividend, divisor dim.Shape) dim.Dim {
	dividend, divisor = slices.Clone(dividend), slices.Clone(divisor)
	for i, factor := range divisor {
		if k := slices.Index(dividend, factor); k >= 0 {
			dividend[k], divisor[i] = dim.One, dim.One
		}
	}
	return dividend.Count().FloorDiv(divisor.Count())
}

func dropout(c *Call) []*ir.Value {
	x := c.In[0]
	if training := c.optional(2); training != nil && !scalar("training_mode", training).Ints()[0].Is(0) {
		return dropAtRandom(c)
	}
	mask := tensor.Bool
	if c.Node.Opset < 10 {
		x.Require(tensor.Floats)
		mask = x.Type
	}
	return []*ir.Value{x, c.Scalar(mask, 1).Expand(x.Shape)}
}
