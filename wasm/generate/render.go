package main

import (
	"ortolan/core/expr"
	"ortolan/wasm/emit"
)

var opcodes = map[expr.Op]emit.Opcode{
	expr.Neg: emit.Neg, expr.Abs: emit.Abs, expr.Not: emit.Not, expr.Sqrt: emit.Sqrt,
	expr.Floor: emit.Floor, expr.Ceil: emit.Ceil, expr.Round: emit.Nearest,
	expr.Add: emit.Add, expr.Sub: emit.Sub, expr.Mul: emit.Mul, expr.Div: emit.Div, expr.Min: emit.Min, expr.Max: emit.Max,
	expr.And: emit.And, expr.Or: emit.Or, expr.Xor: emit.Xor,
	expr.Equal: emit.Equal, expr.Less: emit.Less, expr.LessEqual: emit.LessEqual,
}

// render emits an operation's expr.Definition, and returns the variable that holds the result.
func (f function) render(op expr.Op, inputs ...emit.Vec) emit.Vec {
	program := expr.Definition(op)
	values := make([]emit.Vec, len(program))
	for i, in := range program {
		a, b, c := values[in.Args[0]], values[in.Args[1]], values[in.Args[2]]
		var value emit.Vec
		switch in.Op {
		case expr.Input:
			value = inputs[in.Args[0]]
		case expr.Const:
			value = f.Float(in.Float)
		case expr.Select:
			value = choose(a, b, c)
		case expr.MulAdd:
			value = f.mulAdd(a, b, c)
		case expr.Clamp:
			value = clamp(a, b, c)
		case expr.Exp2Int: // The sum has the biased exponent in its lowest bits.
			value = a.Do(emit.Add, f.Float(0x1p23+127)).ShiftLeft(23)
		case expr.Exponent:
			value = a.ShiftRight(23).Do(emit.IntToFloat).Do(emit.Sub, f.Float(127))
		default:
			value = a.Do(opcodes[in.Op], []emit.Vec{b, c}[:in.Op.Arity()-1]...)
		}
		values[i] = f.Vec(value).Vec
	}
	return values[len(values)-1]
}

// lowBytes gathers the low size bytes of each lane at the start of the vector.
func (f function) lowBytes(x emit.Vec, size int) emit.Vec {
	if size == 1 {
		return x.Do(emit.Swizzle, f.Lanes(0x0c080400))
	}
	return x.Do(emit.Swizzle, f.Lanes(0x05040100, 0x0d0c0908))
}

const (
	floatSign     = 0x80000000
	floatInfinity = 0x7f800000
	halfInfinity  = 0x7c00
	halfNaN       = 0x7e00
	// A half's mantissa is this much shorter than a float's, and its exponent's bias this much smaller.
	halfShift  = 13
	halfRebias = 127 - 15
)

func (f function) fromHalf(packed emit.Vec) emit.Vec {
	half := f.Vec(packed.Do(emit.WidenUint16))
	magnitude := f.Vec(half.Do(emit.And, f.Lanes(0x7fff)))
	// The multiplication moves the exponent's bias, and makes subnormal halves normal.
	value := magnitude.ShiftLeft(halfShift).Do(emit.Mul, f.Float(1<<halfRebias))
	special := f.Lanes(halfInfinity-1).Do(emit.IntLess, magnitude.Vec).Do(emit.And, f.Lanes(floatInfinity))
	return value.Do(emit.Or, special).Do(emit.Or, half.Do(emit.Xor, magnitude.Vec).ShiftLeft(16))
}

// toHalf rounds to nearest, ties to even.
func (f function) toHalf(input emit.Vec) emit.Vec {
	x := f.Vec(input)
	size := f.Vec(x.Do(emit.Abs).Do(emit.PseudoMin, f.Float(0x1p16)))
	odd := size.ShiftRight(halfShift).Do(emit.And, f.Lanes(1))
	normal := size.Do(emit.IntAdd, odd).Do(emit.IntAdd, f.Lanes(1<<32-halfRebias<<23+1<<(halfShift-1)-1)).ShiftRight(halfShift)
	// The spacing of floats above 0.5 is that of subnormal halves.
	subnormal := size.Do(emit.Add, f.Float(0.5))
	half := choose(size.Do(emit.Less, f.Float(0x1p-14)), subnormal, normal)
	half = choose(x.Do(emit.NotEqual, x.Vec), f.Lanes(halfNaN), half)
	return f.lowBytes(half.Do(emit.Or, x.Do(emit.And, f.Lanes(floatSign)).ShiftRight(16)), 2)
}
