package expr

import (
	"math"

	"ortolan/core/tensor"
)

// Defined reports whether op has a Definition.
func (op Op) Defined() bool { return op > Cast && (op < Sin || op > Tan) && op != Rem && op != Pow }

// Definition gives op on float32 inputs in terms of basic arithmetic, for providers
// that have no maths library. A basic operation is its own definition. The
// approximations are within 4e-7 of the true value, relatively, and results below
// 2e-38 may be flushed to zero. For the GELUs, that error is relative to the input.
func Definition(op Op) Program {
	f := &formula{}
	args := make([]int, op.Arity())
	for i := range args {
		args[i] = f.Append(Instr{Op: Input, Type: tensor.Float32, Args: [3]int{i}})
	}
	switch op {
	case Exp:
		f.exp(args[0])
	case Log:
		f.log(args[0])
	case Sigmoid:
		f.do(Div, f.of(1), f.do(Add, f.exp(f.do(Neg, args[0])), f.of(1)))
	case Tanh:
		f.tanh(args[0])
	case Erf:
		f.erf(args[0])
	case Atan:
		f.atan(args[0])
	case Asin, Acos:
		f.inverseSine(op, args[0])
	case Sinh, Cosh:
		f.hyperbolic(op, args[0])
	case Asinh, Acosh, Atanh:
		f.inverseHyperbolic(op, args[0])
	case Gelu:
		f.gelu(args[0])
	case GeluTanh:
		f.geluTanh(args[0])
	default:
		f.do(op, args...)
	}
	return f.Program
}

type formula struct{ Program }

func (f *formula) of(value float64) int {
	return f.Append(Instr{Op: Const, Type: tensor.Float32, Float: value})
}

func (f *formula) do(op Op, args ...int) int {
	in := Instr{Op: op, Type: tensor.Float32}
	if op.Compares() {
		in.Type = tensor.Bool
	}
	copy(in.Args[:], args)
	return f.Append(in)
}

func (f *formula) ifBelow(x int, limit float64, below, otherwise int) int {
	return f.do(Select, f.do(Less, x, f.of(limit)), below, otherwise)
}

// polynomial takes its coefficients from the constant term up. Those below are minimax fits.
func (f *formula) polynomial(x int, coefficients ...float64) int {
	if len(coefficients) == 1 {
		return f.of(coefficients[0])
	}
	return f.do(MulAdd, f.polynomial(x, coefficients[1:]...), x, f.of(coefficients[0]))
}

// exp is 2e^r * 2^(n-1) with |r| <= ln(2)/2. The factor 2 keeps the largest results finite.
func (f *formula) exp(x int) int {
	const ln2High = 0.693359375 // n * ln2High is exact
	x = f.do(Clamp, x, f.of(-87.6), f.of(89.4))
	n := f.do(Round, f.do(Mul, x, f.of(math.Log2E)))
	r := f.do(MulAdd, n, f.of(ln2High-math.Ln2), f.do(MulAdd, n, f.of(-ln2High), x))
	twice := f.polynomial(r, 2, 2, 1.00000002, 0.33333026, 0.083332375, 0.0167391805, 0.00279034062)
	return f.do(Mul, twice, f.do(Exp2Int, f.do(Sub, n, f.of(1))))
}

// log is n*ln(2) + 2*atanh((m-1)/(m+1)), where x = m * 2^n and m is near 1.
func (f *formula) log(x int) int {
	shift := f.ifBelow(x, 1, f.of(60), f.of(-60)) // brings subnormal and huge values into range
	normal := f.do(Mul, x, f.do(Exp2Int, shift))
	n := f.do(Exponent, f.do(Mul, normal, f.of(math.Sqrt2)))
	m := f.do(Mul, normal, f.do(Exp2Int, f.do(Neg, n)))
	t := f.do(Div, f.do(Sub, m, f.of(1)), f.do(Add, m, f.of(1)))
	series := f.do(Mul, t, f.polynomial(f.do(Mul, t, t), 2, 2.0/3, 2.0/5, 2.0/7, 2.0/9))
	finite := f.do(MulAdd, f.do(Sub, n, shift), f.of(math.Ln2), series)
	nonPositive := f.ifBelow(x, 0, f.of(math.NaN()), f.of(math.Inf(-1)))
	return f.ifBelow(x, math.SmallestNonzeroFloat32, nonPositive, f.ifBelow(x, math.Inf(1), finite, x))
}

func (f *formula) tanh(x int) int {
	far := f.do(Sub, f.of(1), f.do(Div, f.of(2), f.do(Add, f.exp(f.do(Add, x, x)), f.of(1))))
	near := f.do(Mul, x, f.polynomial(f.do(Mul, x, x),
		1, -0.333332639, 0.13331198, -0.0537262391, 0.020606483, -0.00567623579))
	return f.ifBelow(f.do(Abs, x), 0.624, near, far)
}

func (f *formula) erf(x int) int {
	size := f.do(Clamp, f.do(Abs, x), f.of(0), f.of(4))
	complement := f.exp(f.polynomial(size,
		-0.000353708929, -1.12704008, -0.638225602, -0.103037436, 0.0218053512, -0.00293961574, 0.000185574893))
	far := f.do(Sub, f.of(1), complement)
	near := f.do(Mul, x, f.polynomial(f.do(Mul, x, x),
		1.12837917, -0.376126271, 0.112836002, -0.0268544446, 0.00518953534, -0.000802084128, 7.88911953e-05))
	return f.ifBelow(size, 1, near, f.ifBelow(x, 0, f.do(Neg, far), far))
}

// atan starts from the nearest of 0, π/4 and π/2, and adds the angle that is left, whose tangent is below √2 - 1.
func (f *formula) atan(x int) int {
	size, one := f.do(Abs, x), f.of(1)
	byRange := func(small, middle, large int) int {
		return f.ifBelow(size, math.Sqrt2-1, small, f.ifBelow(size, math.Sqrt2+1, middle, large))
	}
	t := f.do(Div, byRange(size, f.do(Sub, size, one), f.of(-1)), byRange(one, f.do(Add, size, one), size))
	series := f.polynomial(f.do(Mul, t, t), 1, -1.0/3, 1.0/5, -1.0/7, 1.0/9, -1.0/11, 1.0/13, -1.0/15)
	angle := f.do(MulAdd, t, series, byRange(f.of(0), f.of(math.Pi/4), f.of(math.Pi/2)))
	return f.odd(x, angle)
}

// odd finishes an odd function whose slope at 0 is 1, from its value for |x|.
func (f *formula) odd(x, ofSize int) int {
	return f.ifBelow(f.do(Abs, x), 0x1p-12, x, f.ifBelow(x, 0, f.do(Neg, ofSize), ofSize))
}

func (f *formula) inverseSine(op Op, x int) int {
	below, above := f.do(Sub, f.of(1), x), f.do(Add, f.of(1), x)
	if op == Asin {
		return f.atan(f.do(Div, x, f.do(Sqrt, f.do(Mul, below, above))))
	}
	return f.do(Mul, f.atan(f.do(Sqrt, f.do(Div, below, above))), f.of(2))
}

// hyperbolic squares e^(|x|/2), which stays finite for as long as the result does.
func (f *formula) hyperbolic(op Op, x int) int {
	size := f.do(Abs, x)
	root := f.exp(f.do(Mul, size, f.of(0.5)))
	rising := f.do(Mul, f.do(Mul, root, f.of(0.5)), root)
	falling := f.do(Div, f.of(0.25), rising)
	if op == Cosh {
		return f.do(Add, rising, falling)
	}
	near := f.do(Mul, size, f.polynomial(f.do(Mul, x, x), 1, 1.0/6, 1.0/120, 1.0/5040, 1.0/362880, 1.0/39916800))
	return f.odd(x, f.ifBelow(size, 1.5, near, f.do(Sub, rising, falling)))
}

// inverseHyperbolic is log(1 + u). For a large x, u is x itself, and ln(2) is added.
func (f *formula) inverseHyperbolic(op Op, x int) int {
	const large = 0x1p26
	one, size := f.of(1), f.do(Abs, x)
	var u int
	switch op {
	case Atanh:
		return f.odd(x, f.do(Mul, f.log1p(f.do(Div, f.do(Add, size, size), f.do(Sub, one, size))), f.of(0.5)))
	case Asinh:
		square := f.do(Mul, x, x)
		u = f.do(Add, size, f.do(Div, square, f.do(Add, one, f.do(Sqrt, f.do(Add, square, one)))))
	default:
		size, u = x, f.do(Sub, x, one)
		u = f.ifBelow(x, 1, f.of(math.NaN()), f.do(Add, u, f.do(Sqrt, f.do(Mul, u, f.do(Add, x, one)))))
	}
	result := f.do(Add, f.log1p(f.ifBelow(size, large, u, size)), f.ifBelow(size, large, f.of(0), f.of(math.Ln2)))
	if op == Asinh {
		return f.odd(x, result)
	}
	return result
}

// log1p adds what was rounded away in 1 + u, times the logarithm's slope.
func (f *formula) log1p(u int) int {
	sum := f.do(Add, u, f.of(1))
	lost := f.do(Div, f.do(Sub, u, f.do(Sub, sum, f.of(1))), sum)
	return f.do(Add, f.log(sum), f.ifBelow(u, 1, lost, f.of(0)))
}

// gelu is max(x, 0) - |x| * Φ(-|x|), with a polynomial for the logarithm of Φ. Beyond 6, the second term is below 1e-8.
func (f *formula) gelu(x int) int {
	size := f.do(Clamp, f.do(Abs, x), f.of(0), f.of(6))
	tail := f.exp(f.polynomial(size,
		-math.Ln2, -0.797891939, -0.318228455, -0.0366271679, 0.00526327824, -0.000382671308, -1.01909837e-05, 2.82419559e-06))
	return f.do(Sub, f.do(Clamp, x, f.of(0), f.of(math.Inf(1))), f.do(Mul, size, tail))
}

// geluTanh uses that (1 + tanh(u)) / 2 is 1 / (1 + e^-2u).
func (f *formula) geluTanh(x int) int {
	exponent := f.do(Mul, x, f.polynomial(f.do(Mul, x, x), -2*GeluSlope, -2*GeluSlope*GeluBend))
	return f.do(Div, x, f.do(Add, f.exp(exponent), f.of(1)))
}
