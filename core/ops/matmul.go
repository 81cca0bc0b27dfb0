package ops

import (
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

func init() {
	define("MatMul", spec{inputs: 2, types: tensor.Numbers, widen: true}, func(c *Call) *ir.Value {
		a, b := c.In[0], c.In[1]
		if a.Rank() == 0 || b.Rank() == 0 {
			fault.Raise(fault.Shape, "the operands have shapes %v and %v; expected a rank of 1 or more", a.Shape, b.Shape)
		}
		y := a.Lift(2).MatMul(b.Lift(2), b.Rank() == 1)
		var added []int
		if a.Rank() == 1 {
			added = append(added, y.Rank()-2)
		}
		if b.Rank() == 1 {
			added = append(added, y.Rank()-1)
		}
		return squeeze(y, added)
	})
	define("Gemm", spec{inputs: 2, optional: 1, attributes: "alpha beta transA transB broadcast", types: tensor.Numbers, widen: true}, func(c *Call) *ir.Value {
		a, b := c.In[0], c.In[1]
		requireRank("A", a, 2)
		requireRank("B", b, 2)
		if c.flag("transA") {
			a = a.Transpose(1, 0)
		}
		y := a.MatMul(b, c.flag("transB")).Times(c.float("alpha", 1))
		if addend, beta := c.optional(2), c.float("beta", 1); addend != nil && beta != 0 {
			addend.Require(tensor.Numbers)
			y = requireShape("the result with C", y.Add(addend.Times(beta)), y.Shape...)
		}
		return y
	})
}
