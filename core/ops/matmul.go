package ops

import (
	"math"

	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

func init() {
	define("MatMul", spec{inputs: 2, types: tensor.Numbers, widen: true}, func(c *Call) *ir.Value {
		return matrixProduct(c.In[0], c.In[1], (*ir.Value).MatMul)
	})
	define("Gemm", spec{inputs: 2, optional: 1, attributes: "alpha beta transA transB broadcast", types: tensor.Numbers, widen: true}, gemm)
}

// matrixProduct gives multiply a vector as a matrix of one row, and drops that axis from the result.
func matrixProduct(a, b *ir.Value, multiply func(a, b *ir.Value, transposeB bool) *ir.Value) *ir.Value {
	if a.Rank() == 0 || b.Rank() == 0 {
		fault.Raise(fault.Shape, "the operands have shapes %v and %v; expected a rank of 1 or more", a.Shape, b.Shape)
	}
	y := multiply(a.Lift(2), b.Lift(2), b.Rank() == 1)
	var added []int
	if a.Rank() == 1 {
		added = append(added, y.Rank()-2)
	}
	if b.Rank() == 1 {
		added = append(added, y.Rank()-1)
	}
	return squeeze(y, added)
}

func gemm(c *Call) *ir.Value {
	a, b, alpha, beta := c.In[0], c.In[1], c.float("alpha", 1), c.float("beta", 1)
	if c.Node.Opset < 29 || a.Rank() == 0 {
		requireRank("A", a, 2)
	}
	requireRank("B", b, 2)
	last := a.Rank() - 1
	if c.flag("transA") && last > 0 {
		a = a.MoveAxis(last-1, last)
	}
	// An integer type cannot hold a fractional factor, so only the final result is truncated.
	scaled := a.Type
	if a.Type.Is(tensor.Integers) && (alpha != math.Trunc(alpha) || beta != math.Trunc(beta)) {
		scaled = tensor.Float64
	}
	y := a.Flatten(0, last).MatMul(b, c.flag("transB")).Unflatten(0, a.Shape[:last]...).Cast(scaled).Times(alpha)
	if addend := c.optional(2); addend != nil && beta != 0 {
		addend.Require(tensor.Numbers)
		y = requireShape("the result with C", y.Add(addend.Cast(scaled).Times(beta)), y.Shape...)
	}
	return y.Cast(a.Type)
}
