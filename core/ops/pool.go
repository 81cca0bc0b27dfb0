package ops

import (
	"slices"

	"ortolan/core/dim"
	"ortolan/core/expr"
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
	"ortolan/core/window"
)

const (
	windowAttributes = "auto_pad dilations kernel_shape pads strides "
	poolAttributes   = windowAttributes + "ceil_mode "
)

func init() {
	defineMany("MaxPool", spec{outputs: 2, attributes: poolAttributes + "storage_order", types: tensor.Numbers, widen: true}, func(c *Call) []*ir.Value {
		order := c.int("storage_order", 0)
		if order != 0 && order != 1 {
			fault.Raise(fault.Attribute, "storage_order is %d; expected 0 (row-major) or 1 (column-major)", order)
		}
		x, axes := c.In[0], poolWindow(c, false)
		maxima := maxPool(x, axes)
		if !c.wants(1) {
			return []*ir.Value{maxima}
		}
		indices := exactFloats(x).Pool(ir.Pool{Kind: ir.ArgMax, Window: axes})
		if order == 1 {
			indices = columnMajor(indices, x.Shape[2:])
		}
		return []*ir.Value{maxima, indices}
	})
	define("NhwcMaxPool", spec{domain: microsoft, until: 1, attributes: poolAttributes, types: tensor.Numbers, widen: true}, func(c *Call) *ir.Value {
		return maxPool(c.In[0], poolWindow(c, true))
	})
	define("AveragePool", spec{attributes: poolAttributes + "count_include_pad", types: tensor.Floats, widen: true}, func(c *Call) *ir.Value {
		return c.In[0].Pool(ir.Pool{Kind: ir.Mean, Window: poolWindow(c, false), CountPadding: c.flag("count_include_pad")})
	})
	define("LpPool", spec{attributes: poolAttributes + "p", types: tensor.Floats, widen: true}, func(c *Call) *ir.Value {
		axes := poolWindow(c, false)
		return norm(c, func(x *ir.Value) *ir.Value { return x.Pool(ir.Pool{Kind: ir.Sum, Window: axes}) })
	})

	global := spec{types: tensor.Floats, widen: true}
	define("GlobalAveragePool", global, func(c *Call) *ir.Value { return globalPool(c.In[0], ir.Mean) })
	define("GlobalMaxPool", global, func(c *Call) *ir.Value { return globalPool(c.In[0], ir.Max) })
	global.attributes = "p"
	define("GlobalLpPool", global, func(c *Call) *ir.Value {
		return norm(c, func(x *ir.Value) *ir.Value { return globalPool(x, ir.Sum) })
	})
}

func windowSpec(c *Call) window.Spec {
	return window.Spec{
		Kernel: c.ints("kernel_shape"), Strides: c.ints("strides"), Dilations: c.ints("dilations"), Pads: c.ints("pads"),
		AutoPad: c.text("auto_pad"), Ceil: c.flag("ceil_mode"),
	}
}

// poolWindow gives the node's window over every axis of its input.
func poolWindow(c *Call, channelsLast bool) []window.Axis {
	c.require("kernel_shape")
	shape, channels := c.In[0].Shape, 1
	if channelsLast {
		channels = len(shape) - 1
	}
	axes := slices.Insert(windowSpec(c).Slide(window.Spatial(shape, channelsLast)), 0, window.Point(shape[0]))
	return slices.Insert(axes, channels, window.Point(shape[channels]))
}

// exactFloats converts the integer types that pools take.
func exactFloats(x *ir.Value) *ir.Value {
	if x.Type.Is(tensor.Floats) {
		return x
	}
	if x.Type.Bits() != 8 {
		fault.Raise(fault.Type, "the input has type %v; expected a float, int8 or uint8", x.Type)
	}
	return x.Cast(tensor.Float32)
}

func maxPool(x *ir.Value, axes []window.Axis) *ir.Value {
	maxima := exactFloats(x).Pool(ir.Pool{Kind: ir.Max, Window: axes})
	if maxima.Type == x.Type {
		return maxima
	}
	least, _ := x.Type.Range()
	return maxima.AtLeast(float64(least)).Cast(x.Type)
}

// columnMajor reverses the order of the spatial axes within flat indices.
func columnMajor(indices *ir.Value, spatial dim.Shape) *ir.Value {
	number := func(size dim.Dim) *ir.Value {
		return indices.Builder().Literal(tensor.Int64, dim.Shape{size.Max(dim.One)})
	}
	result := indices.Sub(indices.Apply(expr.Rem, number(spatial.Count())))
	for axis, extent := range spatial {
		position := indices.Div(number(spatial[axis+1:].Count())).Apply(expr.Rem, number(extent))
		result = result.Add(position.Mul(number(spatial[:axis].Count())))
	}
	return indices.Below(0).Select(indices, result)
}

func globalPool(x *ir.Value, kind ir.Reduction) *ir.Value {
	window.Spatial(x.Shape, false)
	return x.Reduce(kind, ir.Axes(2, x.Rank())...)
}

// norm is the p-th root of a sum of p-th powers.
func norm(c *Call, sum func(*ir.Value) *ir.Value) *ir.Value {
	x, p := c.In[0], 0.0
	if c.Node.Opset == 1 {
		p = c.float("p", 2)
	} else {
		p = float64(c.int("p", 2))
	}
	if !(p > 0) {
		fault.Raise(fault.Attribute, "p is %v; expected a positive value", p)
	}
	return power(sum(power(x.Apply(expr.Abs), x.Like(p))), x.Like(1/p))
}
