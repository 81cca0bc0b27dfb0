package ops

import (
	"ortolan/core/dim"
	"ortolan/core/expr"
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
	"ortolan/core/window"
)

// These operators divide by a norm, and have no weights.
func init() {
	define("LRN", spec{attributes: "alpha beta bias size", types: tensor.Floats, widen: true}, localResponse)
	define("LpNormalization", spec{attributes: "axis p", types: tensor.Floats, widen: true}, func(c *Call) *ir.Value {
		x, axis := c.In[0], c.axis(-1)
		var norm *ir.Value
		switch p := c.int("p", 2); p {
		case 1:
			norm = x.Apply(expr.Abs).Reduce(ir.Sum, axis)
		case 2:
			norm = x.Mul(x).Reduce(ir.Sum, axis).Apply(expr.Sqrt)
		default:
			fault.Raise(fault.Attribute, "p is %d; expected 1 or 2", p)
		}
		return x.Div(norm.Apply(expr.Equal, x.Like(0)).Select(x.Like(1), norm))
	})
	define("MeanVarianceNormalization", spec{since: 9, attributes: "axes epsilon", types: tensor.Floats, widen: true}, func(c *Call) *ir.Value {
		x := c.In[0]
		axes := c.axes(1, x.Rank())
		if axes == nil {
			axes = []int{0, 2, checkAxis(3, x.Rank())}
		} else if len(axes) == 0 {
			axes = ir.Axes(0, x.Rank())
		}
		mean, variance := moments(x, axes)
		return x.Sub(mean).Div(variance.Apply(expr.Sqrt).Plus(c.float("epsilon", 1e-9)))
	})
}

func localResponse(c *Call) *ir.Value {
	c.require("size")
	x, width, beta := c.In[0], c.positive("size", 0), c.float("beta", 0.75)
	var axes []window.Axis
	for _, extent := range x.Shape {
		axes = append(axes, window.Point(extent))
	}
	axes[checkAxis(1, x.Rank())] = window.Spec{Kernel: []int{width}, Pads: []int{(width - 1) / 2, width / 2}}.Slide(dim.Shape{x.Shape[1]})[0]
	base := x.Mul(x).Pool(ir.Pool{Kind: ir.Sum, Window: axes}).Times(c.float("alpha", 1e-4) / float64(width)).Plus(c.float("bias", 1))
	if beta == 0.75 { // Nearly every model has this exponent, and square roots are far faster than a power.
		root := base.Apply(expr.Sqrt)
		return x.Div(root.Mul(root.Apply(expr.Sqrt)))
	}
	return x.Div(power(base, x.Like(beta)))
}
