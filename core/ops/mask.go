package ops

import (
	"math"

	"ortolan/core/dim"
	"ortolan/core/expr"
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

// These operators compare each position with something, so they hold for any length.
func init() {
	define("Trilu", spec{since: 14, optional: 1, attributes: "upper"}, trilu)
	define("EyeLike", spec{since: 9, attributes: "dtype k"}, func(c *Call) *ir.Value {
		x := c.In[0]
		requireRank("the input", x, 2)
		columns, diagonal := diagonal(x.Shape, size(c.Builder, dim.Of(c.int("k", 0))))
		return columns.Apply(expr.Equal, diagonal).Cast(c.resultType("dtype", x.Type, tensor.Numbers|tensor.Bools))
	})
	define("OneHot", spec{since: 9, inputs: 3, attributes: "axis", types: tensor.Numbers}, oneHot)
}

// indexType is the narrower of int32 and int64 that holds the numbers up to limit.
func indexType(limit dim.Dim) tensor.Type {
	if dim.Of(math.MaxInt32).Less(limit) {
		return tensor.Int64
	}
	return tensor.Int32
}

// diagonal gives, for a matrix, the number of each column, and for each row the column where diagonal k crosses it.
func diagonal(matrix dim.Shape, k *ir.Value) (columns, crossings *ir.Value) {
	b, t := k.Builder(), indexType(matrix[0].Add(matrix[1]))
	k = k.Apply(expr.Max, size(b, matrix[0].Neg())).Apply(expr.Min, size(b, matrix[1]))
	return b.Iota(t, matrix[1]), b.Iota(t, matrix[0]).Add(k.Cast(t)).Unsqueeze(1)
}

func trilu(c *Call) *ir.Value {
	x, k := c.In[0], c.Zero(tensor.Int64)
	if x.Rank() < 2 {
		fault.Raise(fault.Shape, "the input has shape %v; expected 2 or more dimensions", x.Shape)
	}
	if given := c.optional(1); given != nil {
		given.Require(tensor.Signed)
		k = scalar("k", given).Cast(tensor.Int64)
	}
	if x.Shape.Count().Is(0) {
		return x
	}
	low, high := diagonal(x.Shape[x.Rank()-2:], k)
	if c.int("upper", 1) != 0 {
		low, high = high, low
	}
	return low.Apply(expr.LessEqual, high).Select(x, c.Zero(x.Type))
}

// truncated reads a number of any type that decides a shape.
func truncated(name string, v *ir.Value) dim.Dim {
	if v = scalar(name, v); v.Type.Is(tensor.Floats) {
		return dim.Of(int(tensor.Int64.Truncate(v.Floats()[0])))
	}
	return v.Ints()[0]
}

func oneHot(c *Call) *ir.Value {
	indices, depth, values := c.In[0].Cast(tensor.Int64), truncated("depth", c.In[1]), requireShape("values", c.In[2], dim.Of(2))
	if depth.Negative() {
		fault.Raise(fault.Value, "depth is %v; expected 0 or more", depth)
	}
	rank := indices.Rank() + 1
	axis := checkAxis(c.int("axis", -1), rank)
	indices = indices.Below(0).Select(indices.Add(size(c.Builder, depth)), indices)
	hot := indices.Unsqueeze(axis).Apply(expr.Equal, onAxis(c.Iota(tensor.Int64, depth), axis, rank))
	return hot.Select(values.Part(0, 1, dim.One), values.Part(0, 0, dim.One))
}
