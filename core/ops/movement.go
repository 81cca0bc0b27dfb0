package ops

import (
	"slices"

	"ortolan/core/dim"
	"ortolan/core/fault"
	"ortolan/core/ir"
)

func init() {
	define("Transpose", spec{attributes: "perm"}, func(c *Call) *ir.Value {
		perm := c.ints("perm")
		if perm == nil {
			perm = ir.Axes(0, c.In[0].Rank())
			slices.Reverse(perm)
		}
		return c.In[0].Transpose(perm...)
	})
	define("Concat", spec{optional: variadic, attributes: "axis"}, func(c *Call) *ir.Value {
		if c.Node.Opset >= 4 {
			c.require("axis")
		}
		return ir.Join(c.axis(1), c.all()...)
	})
	define("Expand", spec{since: 8, inputs: 2}, func(c *Call) *ir.Value { return c.In[0].Expand(extents(c.requiredList("shape", 1))) })
	define("Gather", spec{inputs: 2, attributes: "axis"}, func(c *Call) *ir.Value { return c.In[0].Gather(c.axis(0), c.In[1]) })
	define("Slice", spec{optional: 4, attributes: "starts ends axes"}, slice)
	defineMany("Split", spec{optional: 1, outputs: variadic, attributes: "axis split num_outputs"}, split)
	define("Tile", spec{inputs: 2, optional: 1}, tile)
	define("DepthToSpace", spec{attributes: "blocksize mode"}, depthToSpace)
	define("SpaceToDepth", spec{attributes: "blocksize mode"}, spaceToDepth)
}

func slice(c *Call) *ir.Value {
	x := c.In[0]
	starts, ends, steps := c.requiredList("starts", 1), c.requiredList("ends", 2), c.list("steps", 4)
	axes := c.axes(3, x.Rank())
	if axes == nil {
		axes = ir.Axes(0, min(len(starts), x.Rank()))
	}
	if steps == nil {
		steps = dim.Ones(len(axes))
	}
	requireLength("starts", len(starts), len(axes))
	requireLength("ends", len(ends), len(axes))
	requireLength("steps", len(steps), len(axes))
	view, shape := x.Whole(), slices.Clone(x.Shape)
	for i, axis := range axes {
		step, extent := steps[i].Pin(), x.Shape[axis]
		if step == 0 {
			fault.Raise(fault.Value, "the step on axis %d is 0; expected any other value", axis)
		}
		start, end := clampIndex(starts[i], extent, 0, extent), clampIndex(ends[i], extent, 0, extent)
		if last := extent.Sub(dim.One); step < 0 {
			start, end = clampIndex(starts[i], extent, 0, last), clampIndex(ends[i], extent, -1, last)
		}
		shape[axis] = end.Sub(start).CeilDiv(dim.Of(step))
		if shape[axis].Negative() {
			shape[axis] = dim.Dim{}
		}
		if !dim.One.Less(shape[axis]) {
			step = 1
		}
		view[axis].Start, view[axis].Step = start, step
	}
	return x.View(view, shape)
}

func clampIndex(index, extent dim.Dim, least int, greatest dim.Dim) dim.Dim {
	if index.Negative() {
		if index = index.Add(extent); index.Less(dim.Of(least)) {
			index = dim.Of(least)
		}
	}
	if greatest.Less(index) {
		return greatest
	}
	return index
}

func split(c *Call) []*ir.Value {
	x, axis, parts := c.In[0], c.axis(0), len(c.Node.Out)
	extent, sizes := x.Shape[axis], c.list("split", 1)
	if parts == 0 || c.int("num_outputs", parts) != parts {
		fault.Raise(fault.Attribute, "num_outputs is %d, and the node has %d outputs", c.int("num_outputs", parts), parts)
	}
	if len(sizes) == 0 {
		size := extent.CeilDiv(dim.Of(parts))
		sizes = slices.Repeat(dim.Shape{size}, parts)
		if c.has("num_outputs") {
			sizes[parts-1] = extent.Sub(size.Mul(dim.Of(parts - 1)))
		}
	}
	requireLength("split", len(sizes), parts)
	var total dim.Dim
	for _, size := range sizes {
		total = total.Add(size)
	}
	if slices.ContainsFunc(sizes, dim.Dim.Negative) || !total.Equal(extent) {
		fault.Raise(fault.Shape, "split sizes %v mismatch the dimension of axis %d; expected sizes of 0 or more that sum to %v", sizes, axis, extent)
	}
	var start dim.Dim
	pieces := make([]*ir.Value, parts)
	for i, size := range sizes {
		pieces[i], start = x.Slice(axis, start, size, 1), start.Add(size)
	}
	return pieces
}

func tile(c *Call) *ir.Value {
	x := c.In[0]
	var repeats dim.Shape
	if axis := c.optional(2); axis != nil { // Opset 1 repeats one axis.
		number := func(name string, v *ir.Value) dim.Dim { return c.wholeNumbers(name, scalar(name, v))[0] }
		repeats = dim.Ones(x.Rank()).With(checkAxis(number("axis", axis).Pin(), x.Rank()), number("tiles", c.In[1]))
	} else {
		repeats = c.requiredList("repeats", 1)
	}
	requireLength("repeats", len(repeats), x.Rank())
	if slices.ContainsFunc(repeats, dim.Dim.Negative) {
		fault.Raise(fault.Value, "repeats %v has a negative entry", repeats)
	}
	var spaced, repeated, shape dim.Shape
	for axis, extent := range x.Shape {
		if repeats[axis] != dim.One {
			spaced, repeated = append(spaced, dim.One), append(repeated, repeats[axis])
		}
		spaced, repeated, shape = append(spaced, extent), append(repeated, extent), append(shape, extent.Mul(repeats[axis]))
	}
	return x.Reshape(spaced).Expand(repeated).Reshape(shape)
}

func blockSize(c *Call) dim.Dim {
	requireRank("the input", c.In[0], 4)
	c.require("blocksize")
	return dim.Of(c.positive("blocksize", 0))
}

func divideExactly(what string, extent, divisor dim.Dim) dim.Dim {
	if !extent.Mod(divisor).Is(0) {
		fault.Raise(fault.Shape, "%s is %v; expected a multiple of %v", what, extent, divisor)
	}
	return extent.FloorDiv(divisor)
}

func depthToSpace(c *Call) *ir.Value {
	x, block := c.In[0], blockSize(c)
	channels := divideExactly("the channel dimension", x.Shape[1], block.Mul(block))
	if c.choice("mode", "DCR", "CRD") == "DCR" {
		x = x.Unflatten(1, block, block, channels).Transpose(0, 3, 4, 1, 5, 2)
	} else {
		x = x.Unflatten(1, channels, block, block).Transpose(0, 1, 4, 2, 5, 3)
	}
	return x.Flatten(4, 6).Flatten(2, 4)
}

func spaceToDepth(c *Call) *ir.Value {
	x, block := c.In[0], blockSize(c)
	x = x.Unflatten(3, divideExactly("the width", x.Shape[3], block), block).Unflatten(2, divideExactly("the height", x.Shape[2], block), block)
	if c.choice("mode", "DCR", "CRD") == "DCR" {
		return x.Transpose(0, 3, 5, 1, 2, 4).Flatten(1, 4)
	}
	return x.Transpose(0, 1, 3, 5, 2, 4).Flatten(1, 4)
}
