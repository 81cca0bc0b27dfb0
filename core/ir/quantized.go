package ir

import (
	"slices"

	"ortolan/core/dim"
	"ortolan/core/expr"
	"ortolan/core/fault"
	"ortolan/core/tensor"
)

// Quantized is a tensor that is stored as codes. It stands for (Codes - Zero) * Scale.
//
// Scale is float32, and Zero is a number of any type. Both have the rank of Codes, and repeat along axes
// of extent 1. If Block is above 1, each of their positions on Axis serves that many codes in a row.
type Quantized struct {
	Codes, Scale, Zero *Value
	Dequantize
}

// Dequantize gives the float32 values of a Quantized, whose three tensors are its inputs. It is never
// folded, and never reaches a provider: the optimiser hands the codes to whatever can use them, and expands the rest.
type Dequantize struct{ Axis, Block int }

// Value gives the tensor that q stands for.
func (q Quantized) Value() *Value {
	q.Codes.Require(tensor.Numbers)
	q.Scale, q.Zero = q.Scale.Cast(tensor.Float32).Lift(q.Codes.Rank()), q.Zero.Lift(q.Codes.Rank())
	blocks := q.Codes.Shape
	if q.Block > 1 {
		blocks = blocks.With(q.Axis, blocks[q.Axis].CeilDiv(dim.Of(q.Block)))
	}
	for _, parameter := range []*Value{q.Scale, q.Zero} {
		if !slices.EqualFunc(parameter.Shape, blocks, func(have, want dim.Dim) bool { return have == dim.One || have.Equal(want) || have.Is(1) }) {
			fault.Raise(fault.Shape, "a scale or zero point has shape %v; expected %v for data of shape %v", parameter.Shape, blocks, q.Codes.Shape)
		}
	}
	// A constant vector is a bias or the like, which later passes want to see as numbers.
	if q.Codes.Constant != nil && q.Codes.Rank() < 2 {
		return q.Expand()
	}
	return q.Codes.builder.emit(q.Dequantize, tensor.Float32, q.Codes.Shape, q.Codes, q.Scale, q.Zero)
}

// isWeight reports whether v is a constant, or dequantised constants that have at most been rearranged.
func (v *Value) isWeight() bool {
	for ; v.Node != nil; v = v.Node.In[0] {
		switch v.Node.Op.(type) {
		case View, Reshape:
		case Dequantize:
			return !slices.ContainsFunc(v.Node.In, func(in *Value) bool { return in.Constant == nil })
		default:
			return false
		}
	}
	return v.Constant != nil
}

// Expand is Value in terms of elementwise arithmetic. Large constant codes are expanded in each run, and not by folding.
func (q Quantized) Expand() *Value {
	if c := q.Codes.Constant; c != nil && len(c.Shape) > 1 && tensor.Count(c.Shape) > foldAllowance/4 {
		c.narrow = true
	}
	return q.blockwise(q.Codes, func(codes, scale, zero *Value) *Value {
		y := codes.widenCodes()
		if number, known := zero.Number(); !known || number != 0 {
			y = y.Sub(zero.widenCodes())
		}
		return y.Mul(scale)
	})
}

// inBytes gives each packed integer a byte of its own. Other types stay as they are.
func (v *Value) inBytes() *Value {
	switch {
	case v.Type.Bits() >= 8 || v.Type.Is(tensor.Floats):
		return v
	case v.Type.Is(tensor.Signed):
		return v.Cast(tensor.Int8)
	}
	return v.Cast(tensor.Uint8)
}

// widenCodes goes through bytes, so that the arithmetic that follows is left to the providers that read only those.
func (v *Value) widenCodes() *Value { return v.inBytes().Cast(tensor.Float32) }

// Quantize gives x / Scale + Zero in float32, before it is saturated and cast. The quotient is rounded to the
// type precision, and then to a whole number if Zero has an integer type. q's Codes are not read.
func (q Quantized) Quantize(x *Value, precision tensor.Type) *Value {
	return q.blockwise(x, func(x, scale, zero *Value) *Value {
		wide := Computable(precision)
		y := x.Cast(wide).Div(scale.Cast(wide)).Cast(precision).Cast(wide)
		if zero.Type.Is(tensor.Integers) {
			y = y.Apply(expr.Round)
		}
		return y.Add(zero.Cast(wide))
	})
}

// blockwise calls apply with x and q's parameters in shapes that broadcast.
func (q Quantized) blockwise(x *Value, apply func(x, scale, zero *Value) *Value) *Value {
	if q.Block <= 1 || q.Scale.Shape[q.Axis] == dim.One && q.Zero.Shape[q.Axis] == dim.One {
		return apply(x, q.Scale, q.Zero)
	}
	axis, block, extent := q.Axis, dim.Of(q.Block), x.Shape[q.Axis]
	if extent.Mod(block).Is(0) {
		return apply(x.Unflatten(axis, extent.FloorDiv(block), block), q.Scale.Unsqueeze(axis+1), q.Zero.Unsqueeze(axis+1)).Reshape(x.Shape)
	}
	repeat := func(parameter *Value) *Value {
		if parameter.Shape[axis].Is(1) {
			return parameter
		}
		parameter = parameter.Unsqueeze(axis + 1)
		return parameter.Expand(parameter.Shape.With(axis+1, block)).Flatten(axis, axis+2).Slice(axis, dim.Dim{}, extent, 1)
	}
	return apply(x, repeat(q.Scale), repeat(q.Zero))
}

// Gather picks positions on an axis without expanding the others.
func (q Quantized) Gather(axis int, indices *Value) Quantized {
	picked, blocks := q, indices
	picked.Codes = q.Codes.Gather(axis, indices)
	if q.Block > 1 && q.Axis == axis {
		b, positions := indices.builder, indices.Cast(tensor.Int64)
		positions = positions.Below(0).Select(positions.Add(b.Literal(tensor.Int64, q.Codes.Shape[axis:axis+1])), positions)
		blocks, picked.Dequantize = positions.Div(b.Literal(tensor.Int64, dim.ShapeOf(q.Block))), Dequantize{}
	} else if q.Axis > axis {
		picked.Axis += indices.Rank() - 1
	}
	pick := func(parameter *Value) *Value {
		if parameter.Shape[axis].Is(1) {
			return parameter.Unflatten(axis, dim.Ones(indices.Rank())...)
		}
		return parameter.Gather(axis, blocks)
	}
	picked.Scale, picked.Zero = pick(q.Scale), pick(q.Zero)
	return picked
}

// Unpack reads each byte of a uint8 tensor as several codes of type t, from the low bits up. They lengthen the last axis.
func (v *Value) Unpack(t tensor.Type) *Value {
	requireSameType(v, &Value{Type: tensor.Uint8})
	if t == v.Type {
		return v
	}
	last := v.Rank() - 1
	shape := v.Shape.With(last, v.Shape[last].Mul(dim.Of(8/t.Bits())))
	if v.Constant != nil {
		return v.builder.Use(&Constant{t, shape.Now(), v.Constant.Storage})
	}
	return v.builder.Host(func(in, out []tensor.Tensor) { copy(out[0].Data, in[0].Data) }, []*Value{v}, Result{t, shape})[0]
}
