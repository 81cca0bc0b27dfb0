package ops

import (
	"math"

	"ortolan/core/dim"
	"ortolan/core/expr"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

func init() {
	for name, kind := range map[string]ir.Reduction{"Sum": ir.Sum, "Mean": ir.Mean, "Prod": ir.Product, "Max": ir.Max, "Min": ir.Min} {
		defineReduction(name, func(x *ir.Value, axes []int) *ir.Value { return x.Reduce(kind, axes...) })
	}
	defineReduction("L1", func(x *ir.Value, axes []int) *ir.Value { return x.Apply(expr.Abs).Reduce(ir.Sum, axes...) })
	defineReduction("SumSquare", func(x *ir.Value, axes []int) *ir.Value { return x.Mul(x).Reduce(ir.Sum, axes...) })
	defineReduction("L2", floatReduction(func(x *ir.Value, axes []int) *ir.Value { return x.Mul(x).Reduce(ir.Sum, axes...).Apply(expr.Sqrt) }))
	defineReduction("LogSum", floatReduction(func(x *ir.Value, axes []int) *ir.Value { return x.Reduce(ir.Sum, axes...).Apply(expr.Log) }))
	defineReduction("LogSumExp", floatReduction(func(x *ir.Value, axes []int) *ir.Value {
		peak := x.Reduce(ir.Max, axes...)
		peak = peak.Apply(expr.Abs).Below(math.Inf(1)).Select(peak, x.Like(0))
		return x.Sub(peak).Apply(expr.Exp).Reduce(ir.Sum, axes...).Apply(expr.Log).Add(peak)
	}))

	for name, kind := range map[string]ir.Reduction{"ArgMax": ir.ArgMax, "ArgMin": ir.ArgMin} {
		define(name, spec{attributes: "axis keepdims select_last_index", types: tensor.Numbers}, func(c *Call) *ir.Value {
			x, axis := c.In[0], c.axis(0)
			if !c.flag("select_last_index") {
				return dropAxes(c, x.Reduce(kind, axis), []int{axis})
			}
			last := c.Literal(tensor.Int64, dim.Shape{x.Shape[axis].Sub(dim.One)})
			return dropAxes(c, last.Sub(x.Flip(axis).Reduce(kind, axis)), []int{axis})
		})
	}
}

type reduction func(x *ir.Value, axes []int) *ir.Value

func defineReduction(name string, reduce reduction) {
	s := spec{optional: 1, attributes: "axes keepdims noop_with_empty_axes", types: tensor.Numbers | tensor.Bools, widen: true}
	define("Reduce"+name, s, func(c *Call) *ir.Value {
		x := c.In[0]
		axes := c.axes(1, x.Rank())
		if len(axes) == 0 && !c.flag("noop_with_empty_axes") {
			axes = ir.Axes(0, x.Rank())
		}
		return dropAxes(c, reduce(x, axes), axes)
	})
}

func floatReduction(reduce reduction) reduction {
	return func(x *ir.Value, axes []int) *ir.Value {
		return inFloats(x, func(x *ir.Value) *ir.Value { return reduce(x, axes) })
	}
}

func dropAxes(c *Call, reduced *ir.Value, axes []int) *ir.Value {
	if c.int("keepdims", 1) != 0 {
		return reduced
	}
	return squeeze(reduced, axes)
}
