package cpu

import (
	"math"

	"ortolan/core/expr"
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

// A register holds a run of values: float64 for the float types, and int64 for all others.
type register []byte

func (r register) floats() []float64 { return tensor.As[float64](r) }
func (r register) ints() []int64     { return tensor.As[int64](r) }

var floatFunctions = [expr.OpCount]func(float64) float64{
	expr.Neg: func(x float64) float64 { return -x },
	expr.Abs: math.Abs, expr.Sqrt: math.Sqrt, expr.Floor: math.Floor, expr.Ceil: math.Ceil, expr.Round: math.RoundToEven,
	expr.Exp: math.Exp, expr.Log: math.Log, expr.Tanh: math.Tanh, expr.Erf: math.Erf,
	expr.Sigmoid:  func(x float64) float64 { return 1 / (1 + math.Exp(-x)) },
	expr.Gelu:     func(x float64) float64 { return max(x, -math.MaxFloat64) * (math.Erfc(-x/math.Sqrt2) / 2) },
	expr.GeluTanh: func(x float64) float64 { return x / (1 + math.Exp(-2*expr.GeluSlope*(x+expr.GeluBend*x*x*x))) },
	expr.Sin:      math.Sin, expr.Cos: math.Cos, expr.Tan: math.Tan, expr.Asin: math.Asin, expr.Acos: math.Acos, expr.Atan: math.Atan,
	expr.Sinh: math.Sinh, expr.Cosh: math.Cosh, expr.Asinh: math.Asinh, expr.Acosh: math.Acosh, expr.Atanh: math.Atanh,
}

// execute runs one instruction, whose last operand has the type operand.
func execute(in *expr.Instr, operand tensor.Type, out, a, b, c register) {
	switch {
	case in.Op == expr.Cast:
		convert(in.Type, operand, out, a)
	case in.Op == expr.Select:
		results, ifTrue, ifFalse := out.ints(), b.ints(), c.ints()
		for i, condition := range a.ints() {
			if results[i] = ifFalse[i]; condition != 0 {
				results[i] = ifTrue[i]
			}
		}
	case operand.Is(tensor.Floats):
		executeFloats(in.Op, out, a.floats(), b.floats(), c.floats())
	case operand == tensor.Uint64:
		executeInts(in.Op, out, tensor.As[uint64](a), tensor.As[uint64](b))
	case operand == tensor.Bool && in.Op == expr.Not:
		each(out.ints(), a.ints(), a.ints(), func(x, _ int64) int64 { return 1 - x })
	default:
		executeInts(in.Op, out, a.ints(), b.ints())
	}
	narrow(in.Type, out)
}

// narrow rounds or wraps each value to its type.
func narrow(t tensor.Type, r register) {
	switch {
	case t.Bits() == 64 || t == tensor.Bool:
	case t == tensor.Float32:
		each(r.floats(), r.floats(), r.floats(), func(x, _ float64) float64 { return float64(float32(x)) })
	case t.Is(tensor.Floats):
		each(r.floats(), r.floats(), r.floats(), func(x, _ float64) float64 { return t.Round(x) })
	default:
		each(r.ints(), r.ints(), r.ints(), func(x, _ int64) int64 { return t.Wrap(x) })
	}
}

// each is small enough to be inlined together with f.
func each[Out, In any](out []Out, a, b []In, f func(x, y In) Out) {
	for i := range out {
		out[i] = f(a[i], b[i])
	}
}

func convert(to, from tensor.Type, out, in register) {
	switch {
	case from.Is(tensor.Floats) && to.Is(tensor.Floats):
		copy(out, in)
	case from.Is(tensor.Floats):
		each(out.ints(), in.floats(), in.floats(), func(x, _ float64) int64 { return to.Truncate(x) })
	case to.Is(tensor.Floats):
		each(out.floats(), in.ints(), in.ints(), func(x, _ int64) float64 { return from.Widen(x) })
	default:
		each(out.ints(), in.ints(), in.ints(), func(x, _ int64) int64 { return to.Wrap(x) })
	}
}

func bit(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}

// executeShared runs the operations that read the same for floats and integers.
func executeShared[T number](op expr.Op, result register, a, b []T) {
	switch out := tensor.As[T](result); op {
	case expr.Add:
		each(out, a, b, func(x, y T) T { return x + y })
	case expr.Sub:
		each(out, a, b, func(x, y T) T { return x - y })
	case expr.Mul:
		each(out, a, b, func(x, y T) T { return x * y })
	case expr.Div:
		each(out, a, b, func(x, y T) T { return x / y })
	case expr.Min:
		each(out, a, b, func(x, y T) T { return min(x, y) })
	case expr.Max:
		each(out, a, b, func(x, y T) T { return max(x, y) })
	case expr.Equal:
		each(result.ints(), a, b, func(x, y T) int64 { return bit(x == y) })
	case expr.Less:
		each(result.ints(), a, b, func(x, y T) int64 { return bit(x < y) })
	case expr.LessEqual:
		each(result.ints(), a, b, func(x, y T) int64 { return bit(x <= y) })
	default:
		fault.Raise(fault.Internal, "no portable kernel runs scalar operation %d", op)
	}
}

func executeFloats(op expr.Op, result register, a, b, c []float64) {
	out := result.floats()
	switch function := floatFunctions[op]; {
	case function != nil:
		each(out, a, a, func(x, _ float64) float64 { return function(x) })
	case op == expr.Rem:
		each(out, a, b, math.Mod)
	case op == expr.Pow:
		each(out, a, b, math.Pow)
	case op == expr.MulAdd:
		for i := range out {
			out[i] = a[i]*b[i] + c[i]
		}
	case op == expr.Clamp:
		for i := range out {
			out[i] = min(max(a[i], b[i]), c[i])
		}
	default:
		executeShared(op, result, a, b)
	}
}

func executeInts[T int64 | uint64](op expr.Op, result register, a, b []T) {
	if op == expr.Div || op == expr.Rem {
		for _, divisor := range b {
			if divisor == 0 {
				ir.RaiseZeroDivisor()
			}
		}
	}
	switch out := tensor.As[T](result); op {
	case expr.Neg:
		each(out, a, a, func(x, _ T) T { return -x })
	case expr.Abs:
		each(out, a, a, func(x, _ T) T { return x - 2*min(x, 0) })
	case expr.Not:
		each(out, a, a, func(x, _ T) T { return ^x })
	case expr.Rem:
		each(out, a, b, func(x, y T) T { return x % y })
	case expr.Pow:
		each(out, a, b, power[T])
	case expr.And:
		each(out, a, b, func(x, y T) T { return x & y })
	case expr.Or:
		each(out, a, b, func(x, y T) T { return x | y })
	case expr.Xor:
		each(out, a, b, func(x, y T) T { return x ^ y })
	default:
		executeShared(op, result, a, b)
	}
}

// power rounds toward zero, so a negative exponent gives 0 unless the base is 1 or -1.
func power[T int64 | uint64](base, exponent T) T {
	if exponent < 0 {
		if base != 1 && base+1 != 0 {
			return 0
		}
		exponent &= 1
	}
	result := T(1)
	for ; exponent > 0; exponent, base = exponent>>1, base*base {
		if exponent&1 == 1 {
			result *= base
		}
	}
	return result
}
