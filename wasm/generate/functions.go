package main

import (
	"math"
	"math/big"

	"ortolan/core/expr"
	"ortolan/wasm/emit"
)

// inDoubles has the operations that need more precision than an expr.Definition has. Each takes and gives floats.
var inDoubles = map[expr.Op]func(f function, in []emit.Vec) emit.Vec{
	expr.Sin: func(f function, in []emit.Vec) emit.Vec { return f.sin(in[0]) },
	expr.Cos: func(f function, in []emit.Vec) emit.Vec { return f.cos(in[0]) },
	expr.Tan: func(f function, in []emit.Vec) emit.Vec { return f.sin(in[0]).Do(emit.Div, f.cos(in[0])) },
	expr.Pow: func(f function, in []emit.Vec) emit.Vec { return f.power(f.Vec(in[0]).Vec, f.Vec(in[1]).Vec) },
	expr.Rem: func(f function, in []emit.Vec) emit.Vec { return f.remainder(f.Vec(in[0]).Vec, f.Vec(in[1]).Vec) },
}

// wholeDouble is a float64 whose lowest bits, once a number below 2^51 in size is added, are that number rounded.
const wholeDouble = 0x1.8p52

// half moves the first or the second pair of x's 32-bit lanes to the front.
func half(x emit.Vec, which int) emit.Vec {
	if which == 0 {
		return x
	}
	return x.Shuffle(x, 2, 3, 2, 3)
}

// demote gives two pairs of doubles as four floats.
func demote(low, high emit.Vec) emit.Vec {
	return low.Do(emit.Demote).Shuffle(high.Do(emit.Demote), 0, 1, 4, 5)
}

// byHalves computes both pairs of lanes side by side, as doubles, and gives them as floats.
func (f function) byHalves(compute func(promoted func(emit.Vec) emit.Vec) emit.Vec) emit.Vec {
	var halves [2]emit.Vec
	f.Interleave(2, func(i int) {
		halves[i] = f.Vec(compute(func(x emit.Vec) emit.Vec { return f.Vec(half(x, i).Do(emit.Promote)).Vec }).Do(emit.Demote)).Vec
	})
	return halves[0].Shuffle(halves[1], 0, 1, 4, 5)
}

// doubleSeries sums count terms of a power series.
func (f function) doubleSeries(x emit.Vec, count int, coefficient func(power float64) float64) emit.Vec {
	x = f.Vec(x).Vec
	total := f.Double(coefficient(float64(count - 1)))
	for power := count - 2; power >= 0; power-- {
		total = f.Vec(total.Do(emit.DoubleMul, x).Do(emit.DoubleAdd, f.Double(coefficient(float64(power))))).Vec
	}
	return total
}

// turnsPerRadian gives 1/2π as a sum. Each term but the last has 28 bits, so its product with a float is exact.
func turnsPerRadian(count int) []float64 {
	const precision = 256
	turn, _ := new(big.Float).SetPrec(precision).SetString("6.28318530717958647692528676655900576839433879875021164194988918461563281257")
	rest := new(big.Float).SetPrec(precision).Quo(big.NewFloat(1), turn)
	terms := make([]float64, count)
	for i := range terms {
		if terms[i], _ = rest.Float64(); i < count-1 {
			terms[i] = math.Ldexp(math.Trunc(math.Ldexp(terms[i], 28*(i+1))), -28*(i+1))
		}
		rest.Sub(rest, big.NewFloat(terms[i]))
	}
	return terms
}

func (f function) sin(x emit.Vec) emit.Vec {
	return choose(x.Do(emit.Abs).Do(emit.Less, f.Float(0x1p-12)), x, f.sine(f.Vec(x).Vec, 0))
}

func (f function) cos(x emit.Vec) emit.Vec { return f.sine(f.Vec(x).Vec, 0.25) }

// sine is that of x plus a share of a turn. Whole turns are dropped exactly, however large x is.
func (f function) sine(x emit.Vec, phase float64) emit.Vec {
	fraction := func(turns emit.Vec) emit.Vec {
		turns = f.Vec(turns).Vec
		return f.Vec(turns.Do(emit.DoubleSub, turns.Do(emit.DoubleNearest))).Vec
	}
	angle := f.Vec(emit.Zero)
	reduce := func(terms int) func() {
		return func() {
			angle.Set(f.byHalves(func(promoted func(emit.Vec) emit.Vec) emit.Vec {
				wide, turns := promoted(x), f.Double(phase)
				for _, term := range turnsPerRadian(terms) {
					turns = fraction(turns.Do(emit.DoubleAdd, fraction(wide.Do(emit.DoubleMul, f.Double(term)))))
				}
				size := f.Vec(turns.Do(emit.DoubleAbs))
				mirrored := size.Do(emit.DoublePseudoMin, f.Double(0.5).Do(emit.DoubleSub, size.Vec))
				return mirrored.Do(emit.Or, size.Do(emit.Xor, turns)).Do(emit.DoubleMul, f.Double(2*math.Pi))
			}))
		}
	}
	f.IfElse(f.Float(0x1p24).Do(emit.Less, x.Do(emit.Abs)).AnySet(), reduce(6), reduce(2))
	square, series := f.Vec(angle.Do(emit.Mul, angle.Vec)), f.Float(1/math.Gamma(14))
	for power := 5.0; power >= 0; power-- {
		series = f.mulAdd(series, square.Vec, f.Float(math.Pow(-1, power)/math.Gamma(2*power+2)))
	}
	return clamp(series.Do(emit.Mul, angle.Vec), f.Float(-1), f.Float(1))
}

// power is 2^(y * log2|x|) to some ten digits, so a result that a float can hold is exact. Its special cases are those of C.
func (f function) power(x, y emit.Vec) emit.Vec {
	one, infinity, size := f.Float(1), f.Float(math.Inf(1)), f.Vec(x.Do(emit.Abs)).Vec
	finite := f.Vec(size.Do(emit.Less, infinity)).Vec
	// This is added to the logarithm, which is finite by itself.
	extreme := f.Vec(choose(size.Do(emit.Equal, emit.Zero), f.Float(math.Inf(-1)), choose(finite, emit.Zero, size))).Vec
	result := f.byHalves(func(promoted func(emit.Vec) emit.Vec) emit.Vec {
		logarithm := f.doubleLog2(promoted(size)).Do(emit.DoubleAdd, promoted(extreme))
		return f.doubleExp2(logarithm.Do(emit.DoubleMul, promoted(y)))
	})
	fractional := func(v emit.Vec) emit.Vec { return v.Do(emit.NotEqual, v.Do(emit.Nearest)) }
	broken := f.Vec(fractional(y)).Vec
	odd := choose(broken, emit.Zero, fractional(f.Vec(y.Do(emit.Mul, f.Float(0.5))).Vec))
	unit := y.Do(emit.Equal, emit.Zero).Do(emit.Or, size.Do(emit.Equal, one))
	// A lane of all ones is a NaN.
	undefined := x.Do(emit.Less, emit.Zero).Do(emit.And, finite).Do(emit.And, broken)
	return choose(unit, one, result).Do(emit.Or, odd.Do(emit.And, x.Do(emit.Xor, size))).Do(emit.Or, undefined)
}

// doubleLog2 is n + 2*atanh((m-1)/(m+1))/ln(2), where x = m * 2^n and m is near 1.
func (f function) doubleLog2(x emit.Vec) emit.Vec {
	one, least := f.Double(1), math.Float64bits(math.Sqrt2/2)
	shifted := f.Vec(x.Do(emit.Add64, f.Longs(math.Float64bits(1)-least)))
	n := shifted.ShiftRight64(52).Do(emit.Or, f.Double(wholeDouble)).Do(emit.DoubleSub, f.Double(wholeDouble+1023))
	m := f.Vec(shifted.Do(emit.And, f.Longs(1<<52-1)).Do(emit.Add64, f.Longs(least)))
	t := f.Vec(m.Do(emit.DoubleSub, one).Do(emit.DoubleDiv, m.Do(emit.DoubleAdd, one)))
	series := f.doubleSeries(t.Do(emit.DoubleMul, t.Vec), 7, func(power float64) float64 { return 2 * math.Log2E / (2*power + 1) })
	return series.Do(emit.DoubleMul, t.Vec).Do(emit.DoubleAdd, n)
}

// doubleExp2 serves the range of floats, and a little more.
func (f function) doubleExp2(x emit.Vec) emit.Vec {
	x = f.Vec(x.Do(emit.DoublePseudoMax, f.Double(-200)).Do(emit.DoublePseudoMin, f.Double(200))).Vec
	bias := f.Double(wholeDouble + 1023)
	biased := f.Vec(x.Do(emit.DoubleAdd, bias))
	rest := x.Do(emit.DoubleSub, biased.Do(emit.DoubleSub, bias))
	series := f.doubleSeries(rest, 9, func(power float64) float64 { return math.Pow(math.Ln2, power) / math.Gamma(power+1) })
	return series.Do(emit.DoubleMul, biased.ShiftLeft64(52))
}

// remainder is exact. Each pass takes away the leading 24 bits of the quotient, whose product with the divisor is not rounded.
func (f function) remainder(x, y emit.Vec) emit.Vec {
	size := f.Vec(x.Do(emit.Abs)).Vec
	var rests [2]emit.Vec
	for i := range rests {
		rest := f.Vec(half(size, i).Do(emit.Promote))
		divisor := f.Vec(half(y, i).Do(emit.Abs).Do(emit.Promote).Do(emit.DoublePseudoMin, f.Double(0x1p200)))
		f.DoWhile(func() {
			quotient := rest.Do(emit.DoubleDiv, divisor.Vec).Do(emit.DoubleTruncate).Do(emit.And, f.Longs(1<<64-1<<29))
			rest.Set(rest.Do(emit.DoubleSub, quotient.Do(emit.DoubleMul, divisor.Vec)))
		}, divisor.Do(emit.DoubleLessEqual, rest.Vec).AnySet())
		rests[i] = rest.Vec
	}
	return demote(rests[0], rests[1]).Do(emit.Or, x.Do(emit.Xor, size))
}
