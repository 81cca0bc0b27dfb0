package ops

import (
	"ortolan/core/dim"
	"ortolan/core/expr"
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

func init() {
	for domain, since := range map[string]int{"": 10, microsoft: 1} {
		s := spec{domain: domain, since: since, inputs: 2, optional: 1, attributes: "axis block_size output_dtype", types: tensor.Numbers}
		define("DequantizeLinear", s, dequantizeLinear)
		s.attributes += " precision saturate"
		define("QuantizeLinear", s, quantizeLinear)
	}
	defineMany("DynamicQuantizeLinear", spec{since: 11, outputs: 3, types: tensor.Floats}, func(c *Call) []*ir.Value {
		q := quantizeDynamically(c.In[0])
		return []*ir.Value{q.Codes, q.Scale, q.Zero}
	})
}

// zeroPoint gives an optional input, which must have the type of the codes.
func (c *Call) zeroPoint(input int, codes tensor.Type) *ir.Value {
	zero := c.optional(input)
	if zero == nil {
		return c.Zero(codes)
	}
	requireType("a zero point", zero, codes)
	return zero
}

// granularity shapes the scale and zero point for the first input: per tensor, per axis or in blocks.
func granularity(c *Call, zero *ir.Value) ir.Quantized {
	x, block := c.In[0], c.int("block_size", 0)
	q := ir.Quantized{Codes: x, Dequantize: ir.Dequantize{Block: block}}
	if block < 0 {
		fault.Raise(fault.Attribute, "block_size is %d; expected 0 or more", block)
	}
	shape := func(name string, parameter *ir.Value) *ir.Value {
		if parameter.Shape.Count().Is(1) {
			return parameter.Reshape(dim.Ones(x.Rank()))
		}
		if q.Axis = c.axis(min(1, x.Rank()-1)); block == 0 {
			return perFilter(name, parameter, x, q.Axis)
		}
		return requireShape(name, parameter, x.Shape.With(q.Axis, x.Shape[q.Axis].CeilDiv(dim.Of(block)))...)
	}
	q.Scale, q.Zero = shape("the scale", fromExponents(c.In[1])), shape("the zero point", zero)
	if x.Rank() == 0 {
		q.Block = 0
	}
	return q
}

func dequantizeLinear(c *Call) *ir.Value {
	q := granularity(c, c.zeroPoint(2, c.In[0].Type))
	q.Scale.Require(tensor.Floats)
	return q.Value().Cast(c.typeAttribute("output_dtype", q.Scale.Type, tensor.Floats))
}

func quantizeLinear(c *Call) *ir.Value {
	to := tensor.Uint8
	if zero := c.optional(2); zero != nil {
		to = zero.Type
	}
	q := granularity(c, c.zeroPoint(2, c.typeAttribute("output_dtype", to, tensor.Numbers)))
	precision := q.Scale.Type
	if !precision.Is(tensor.Floats) {
		precision = tensor.Float64
	}
	y := q.Quantize(c.In[0], c.typeAttribute("precision", precision, tensor.Floats))
	if q.Zero.Type.Is(tensor.Floats) && c.int("saturate", 1) == 0 {
		return y.Cast(q.Zero.Type)
	}
	return saturate(y, q.Zero.Type)
}

// saturate casts a float tensor, whose values beyond the type's range become the nearest end of it.
func saturate(x *ir.Value, to tensor.Type) *ir.Value {
	if !to.Is(tensor.Numbers) || to.Bits() > 32 {
		fault.Raise(fault.Type, "the quantised type is %v; expected a number of at most 32 bits", to)
	}
	if to.Is(tensor.Floats) {
		return x.AtLeast(-to.Largest()).AtMost(to.Largest()).Cast(to)
	}
	if to.Bits() == 32 {
		x = x.Cast(tensor.Float64)
	}
	least, greatest := to.Range()
	return x.AtLeast(float64(least)).AtMost(float64(greatest)).Cast(to)
}

// quantize is QuantizeLinear with one scale, in float32.
func quantize(x, scale, zero *ir.Value) *ir.Value {
	q := ir.Quantized{Scale: scalar("the result's scale", scale), Zero: scalar("the result's zero point", zero)}
	return saturate(q.Quantize(x, tensor.Float32), zero.Type)
}

// quantizeDynamically spreads the uint8 codes over the range of x, extended to hold 0. Its parameters are scalars.
func quantizeDynamically(x *ir.Value) ir.Quantized {
	x = x.Cast(tensor.Float32)
	all := x.Flatten(0, x.Rank())
	least, greatest := all.Reduce(ir.Min, 0).Reshape(nil).AtMost(0), all.Reduce(ir.Max, 0).Reshape(nil).AtLeast(0)
	span := greatest.Sub(least)
	scale := span.Above(0).Select(span.Div(x.Like(255)), x.Like(1))
	zero := saturate(least.Div(scale).Apply(expr.Neg).Apply(expr.Round), tensor.Uint8)
	return ir.Quantized{Codes: quantize(x, scale, zero), Scale: scale, Zero: zero}
}
