package ops

import (
	"math"

	"ortolan/core/dim"
	"ortolan/core/expr"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

func init() {
	defineMany("TopK", spec{optional: 1, outputs: 2, attributes: "axis k largest sorted", types: tensor.Numbers}, func(c *Call) []*ir.Value {
		x, axis := c.In[0], c.axis(-1)
		var k dim.Dim
		if given := c.optional(1); given != nil {
			k = scalar("K", given).Ints()[0]
		} else {
			k = dim.Of(c.requiredInt("k"))
		}
		indices := x.Top(axis, k, c.int("largest", 1) == 0)
		return []*ir.Value{x.Take(indices.Along(x.Shape, axis)), indices}
	})
	defineSoftmax("Hardmax", func(x *ir.Value, axis int) *ir.Value {
		if x.Shape[axis].Is(0) {
			return x
		}
		return onAxis(x.Builder().Iota(tensor.Int64, x.Shape[axis]), axis, x.Rank()).Apply(expr.Equal, x.Reduce(ir.ArgMax, axis)).Cast(x.Type)
	})
	defineCumulative("CumSum", 11, ir.Sum, 0)
	defineCumulative("CumProd", 26, ir.Product, 1)
	define("LogCumSumExp", spec{since: 29, attributes: "axis", types: tensor.Floats}, func(c *Call) *ir.Value {
		x, axis := c.In[0], c.axis(0)
		return c.Host(func(in, out []tensor.Tensor) { logCumSumExp(in[0], out[0], axis) },
			[]*ir.Value{x.Cast(tensor.Float64)}, ir.Result{Type: tensor.Float64, Shape: x.Shape})[0].Cast(x.Type)
	})
}

func defineCumulative(name string, since int, kind ir.Reduction, identity float64) {
	define(name, spec{since: since, inputs: 2, attributes: "exclusive reverse", types: tensor.Numbers}, func(c *Call) *ir.Value {
		x := c.In[0]
		axis := checkAxis(scalar("axis", c.In[1]).Ints()[0].Pin(), x.Rank())
		if c.flag("reverse") {
			x = x.Flip(axis)
		}
		if none := make(dim.Shape, x.Rank()); c.flag("exclusive") {
			x = x.Pad(ir.PadConstant, none.With(axis, dim.One), none.With(axis, dim.Of(-1)), x.Like(identity))
		}
		if x = x.Accumulate(kind, axis); c.flag("reverse") {
			x = x.Flip(axis)
		}
		return x
	})
}

func logCumSumExp(x, y tensor.Tensor, axis int) {
	_, extent, inner := tensor.Around(x.Shape, axis)
	out := tensor.As[float64](y.Data)
	for i, value := range tensor.As[float64](x.Data) {
		if i/inner%extent > 0 {
			low, high := min(value, out[i-inner]), max(value, out[i-inner])
			if value = high; !math.IsInf(high, 0) {
				value += math.Log1p(math.Exp(low - high))
			}
		}
		out[i] = value
	}
}
