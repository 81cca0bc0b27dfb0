package ops

import (
	"ortolan/core/dim"
	"ortolan/core/expr"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

func init() {
	define("MatMulInteger", spec{since: 10, inputs: 2, optional: 2, types: tensor.Integers}, func(c *Call) *ir.Value {
		return integerMatMul(c.operand(0, -1, 2), c.operand(1, -1, 3), func(sums, _ *ir.Value) *ir.Value { return sums })
	})
	define("QLinearMatMul", spec{since: 10, inputs: 8, types: tensor.Numbers}, quantizedMatMul)
	define("MatMulIntegerToFloat", spec{domain: microsoft, inputs: 4, optional: 3, types: tensor.Integers}, func(c *Call) *ir.Value {
		return scaledMatMul(c.operand(0, 2, 4), c.operand(1, 3, 5), c.optional(6)).Narrow(c.In[2].Type)
	})
	define("DynamicQuantizeMatMul", spec{domain: microsoft, inputs: 3, optional: 2, types: tensor.Floats}, func(c *Call) *ir.Value {
		return scaledMatMul(quantizeDynamically(c.In[0]), c.operand(1, 2, 3), c.optional(4)).Narrow(c.In[0].Type)
	})
	define("QGemm", spec{domain: microsoft, inputs: 6, optional: 3, attributes: "alpha transA transB", types: tensor.Integers}, quantizedGemm)

	define("ConvInteger", spec{since: 10, inputs: 2, optional: 2, attributes: convAttributes, types: tensor.Integers}, func(c *Call) *ir.Value {
		return integerConv(c, c.operand(0, -1, 2), c.operand(1, -1, 3))
	})
	define("QLinearConv", spec{since: 10, inputs: 8, optional: 1, attributes: convAttributes, types: tensor.Integers}, quantizedConv)
	define("QLinearConv", spec{domain: microsoft, inputs: 8, optional: 1, attributes: convAttributes + "channels_last", types: tensor.Integers}, inLayout(quantizedConv))
}

// operand gathers a quantised tensor from three inputs, with its parameters shaped as they came. A scale of -1 stands for none.
func (c *Call) operand(codes, scale, zero int) ir.Quantized {
	x := c.required("a quantised tensor", codes)
	q := ir.Quantized{Codes: x, Scale: c.Scalar(tensor.Float32, 1), Zero: c.zeroPoint(zero, x.Type)}
	if scale >= 0 {
		c.required("a scale", scale).Require(tensor.Floats)
		q.Scale = c.In[scale].Cast(tensor.Float32)
	}
	return q
}

// requantize gives the codes of (sums + bias) * scale. bias may be nil.
func requantize(sums, bias, scale, yScale, yZero *ir.Value) *ir.Value {
	y := rescale(sums, bias, scale.Div(scalar("y_scale", yScale).Cast(tensor.Float32)))
	if yZero.Type.Is(tensor.Integers) {
		y = y.Apply(expr.Round)
	}
	return saturate(y.Add(scalar("y_zero_point", yZero).Cast(tensor.Float32)), yZero.Type)
}

func rescale(sums, bias, scale *ir.Value) *ir.Value {
	y := sums.Cast(tensor.Float32)
	if bias != nil {
		y = y.Add(bias.Cast(tensor.Float32))
	}
	return requireShape("the scaled result", y.Mul(scale), sums.Shape...)
}

// byRow makes parameters that are vectors broadcast along a matrix's rows.
func byRow(q ir.Quantized) ir.Quantized {
	for _, parameter := range []**ir.Value{&q.Scale, &q.Zero} {
		if (*parameter).Rank() == 1 {
			*parameter = (*parameter).Unsqueeze(1)
		}
	}
	return q
}

// quantizedMatMul sums in float32 where an operand is a float8.
func quantizedMatMul(c *Call) *ir.Value {
	a, b := byRow(c.operand(0, 1, 2)), c.operand(3, 4, 5)
	finish := func(sums, scale *ir.Value) *ir.Value { return requantize(sums, nil, scale, c.In[6], c.In[7]) }
	if a.Codes.Type.Bits() != 8 || b.Codes.Type.Bits() != 8 || a.Codes.IsByte() && b.Codes.IsByte() {
		return integerMatMul(a, b, finish)
	}
	centred := func(q ir.Quantized) *ir.Value {
		q.Codes.Require(tensor.Numbers)
		if q.Zero.Shape.Count().Is(1) {
			q.Zero = q.Zero.Reshape(nil)
		}
		return requireShape("an operand less its zero point", q.Codes.Cast(tensor.Float32).Sub(q.Zero.Cast(tensor.Float32)), q.Codes.Shape...)
	}
	return matrixProduct(centred(a), centred(b), func(left, right *ir.Value, transposeB bool) *ir.Value {
		return finish(left.MatMul(right, transposeB), a.Scale.Mul(b.Scale))
	})
}

// integerMatMul follows MatMul's rules for vectors. a's parameters may vary by row, and b's by column.
// finish gets the sums, and their scale.
func integerMatMul(a, b ir.Quantized, finish func(sums, scale *ir.Value) *ir.Value) *ir.Value {
	a = byRow(a)
	return matrixProduct(a.Codes, b.Codes, func(left, right *ir.Value, transposeB bool) *ir.Value {
		return finish(integerSums(left, a.Zero, right, b.Zero, transposeB), a.Scale.Mul(b.Scale))
	})
}

// integerSums takes zero points that the primitive does not, by taking their share out of each sum afterwards.
func integerSums(a, aZero, b, bZero *ir.Value, transposeB bool) *ir.Value {
	builder, inner := a.Builder(), a.Shape[a.Rank()-1]
	none, ones := builder.Zero(tensor.Uint8), builder.Scalar(tensor.Uint8, 1).Expand(dim.Shape{dim.One, inner})
	var sums, share *ir.Value
	switch {
	case !aZero.Shape.Count().Is(1):
		requireShape("a_zero_point", aZero, aZero.Shape.With(aZero.Rank()-1, dim.One)...)
		sums = integerSums(a, builder.Zero(a.Type), b, bZero, transposeB)
		share = integerSums(ones, none, b, bZero, transposeB).Mul(aZero.Cast(tensor.Int32))
	case bZero.Rank() > 1 && !bZero.Shape[:bZero.Rank()-1].Count().Is(1):
		requireShape("b_zero_point", bZero, bZero.Shape.With(bZero.Rank()-2, dim.One)...)
		sums = a.IntegerMatMul(aZero, b, builder.Zero(b.Type), transposeB)
		share = a.IntegerMatMul(aZero, ones, none, true).Mul(bZero.Cast(tensor.Int32))
	default:
		return a.IntegerMatMul(aZero, b, bZero, transposeB)
	}
	return requireShape("the result with its zero points", sums.Sub(share), sums.Shape...)
}

func scaledMatMul(a, b ir.Quantized, bias *ir.Value) *ir.Value {
	return addColumns(integerMatMul(a, b, func(sums, scale *ir.Value) *ir.Value { return rescale(sums, nil, scale) }), bias)
}

func quantizedGemm(c *Call) *ir.Value {
	a, b := c.operand(0, 1, 2), c.operand(3, 4, 5)
	requireRank("A", a.Codes, 2)
	requireRank("B", b.Codes, 2)
	if c.flag("transA") {
		a.Codes = a.Codes.Transpose(1, 0)
	}
	sums := a.Codes.IntegerMatMul(a.Zero, b.Codes, b.Zero, c.flag("transB"))
	scale := scalar("a_scale", a.Scale).Times(c.float("alpha", 1)).Mul(perFilter("b_scale", b.Scale, sums, 1))
	if c.optional(7) == nil {
		return rescale(sums, c.optional(6), scale)
	}
	return requantize(sums, c.optional(6), scale, c.In[7], c.resultZeroPoint(8))
}

// resultZeroPoint gives an optional input that decides the result's type, which is otherwise that of the first input.
func (c *Call) resultZeroPoint(input int) *ir.Value {
	if zero := c.optional(input); zero != nil {
		return zero
	}
	return c.Zero(c.In[0].Type)
}

// perFilter shapes a quantisation parameter, which is a scalar or has a value for each position of an axis.
func perFilter(name string, parameter, x *ir.Value, axis int) *ir.Value {
	if parameter.Shape.Count().Is(1) {
		return parameter.Reshape(nil)
	}
	return requireShape(name, parameter, x.Shape[axis]).Reshape(dim.Ones(x.Rank()).With(axis, x.Shape[axis]))
}

func integerConv(c *Call, x, weights ir.Quantized) *ir.Value {
	axes, last := filterSpec(c, x.Codes, weights.Codes).Slide(x.Codes.Shape[2:]), x.Codes.Rank()-1
	return x.Codes.MoveAxis(1, last).IntegerConv(x.Zero, weights.Codes, weights.Zero, axes, c.positive("group", 1)).MoveAxis(last, 1)
}

func quantizedConv(c *Call) *ir.Value {
	x, weights := c.operand(0, 1, 2), c.operand(3, 4, 5)
	sums, bias := integerConv(c, x, weights), c.optional(8)
	if bias != nil {
		bias = perChannel("the bias", bias, sums)
	}
	return requantize(sums, bias, scalar("x_scale", x.Scale).Mul(perFilter("w_scale", weights.Scale, sums, 1)), c.In[6], c.In[7])
}
