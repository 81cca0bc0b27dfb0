package ops

import (
	"ortolan/core/expr"
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

func init() {
	define("BitShift", spec{since: 11, inputs: 2, attributes: "direction", types: tensor.Integers}, bitShift)
	define("BitCast", spec{since: 26, attributes: "to", types: tensor.Any &^ tensor.Strings}, func(c *Call) *ir.Value {
		c.require("to")
		x, to := c.In[0], c.resultType("to", tensor.Undefined, tensor.Any&^tensor.Strings)
		if to.Bits() != x.Type.Bits() {
			fault.Raise(fault.Type, "the type %v has %d bits, and %v has %d; expected equal widths", x.Type, x.Type.Bits(), to, to.Bits())
		}
		return c.Host(func(in, out []tensor.Tensor) {
			copy(out[0].Data, in[0].Data)
			out[0].NormalizeBools()
		}, []*ir.Value{x}, ir.Result{Type: to, Shape: x.Shape})[0]
	})
}

// bitShift multiplies or divides by a power of two, which is folded where the amount is a constant.
func bitShift(c *Call) *ir.Value {
	c.require("direction")
	x, amount := c.In[0], c.In[1]
	requireType("the amounts", amount, x.Type)
	keeps := amount.Cast(tensor.Uint64).Below(float64(x.Type.Bits()))
	factor := x.Like(2).Apply(expr.Pow, keeps.Select(amount, x.Like(0)))
	if c.choice("direction", "LEFT", "RIGHT") == "LEFT" {
		return x.Mul(factor.Mul(keeps.Cast(x.Type)))
	}
	shift := func(x *ir.Value) *ir.Value {
		if always, _ := keeps.Number(); always == 1 {
			return x.Div(factor)
		}
		return x.Div(factor).Mul(keeps.Cast(x.Type))
	}
	if x.Type.Is(tensor.Unsigned) {
		return shift(x)
	}
	// Inverting a negative number before and after fills it with ones.
	sign := x.Below(0).Cast(x.Type).Apply(expr.Neg)
	return shift(x.Apply(expr.Xor, sign)).Apply(expr.Xor, sign)
}
