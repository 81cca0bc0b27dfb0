package tensor

import "math"

// minifloat describes a floating-point format narrower than float32.
// Its codes are magnitudes: the sign bit is handled apart.
type minifloat struct {
	bits, mantissa, bias int
	largest              uint64 // the code of the largest finite value
	overflow             uint64 // the code that larger values become
	nan                  uint64
}

var minifloats = [len(types)]*minifloat{
	Float16:        {16, 10, 15, 0x7bff, 0x7c00, 0x7e00},
	BFloat16:       {16, 7, 127, 0x7f7f, 0x7f80, 0x7fc0},
	Float8E4M3FN:   {8, 3, 7, 0x7e, 0x7f, 0x7f},
	Float8E4M3FNUZ: {8, 3, 8, 0x7f, 0x80, 0x80},
	Float8E5M2:     {8, 2, 15, 0x7b, 0x7c, 0x7e},
	Float8E5M2FNUZ: {8, 2, 16, 0x7f, 0x80, 0x80},
	Float4E2M1:     {4, 1, 1, 0x7, 0x7, 0x8},
	Float6E2M3:     {6, 3, 1, 0x1f, 0x1f, 0x20},
	Float6E3M2:     {6, 2, 3, 0x1f, 0x1f, 0x20},
}

// Largest is the largest finite value of a floating-point type.
func (t Type) Largest() float64 {
	switch t {
	case Float64:
		return math.MaxFloat64
	case Float32:
		return math.MaxFloat32
	default:
		return minifloats[t].decode(minifloats[t].largest)
	}
}

func (f *minifloat) sign() uint64 { return 1 << (f.bits - 1) }

// nanIsNegativeZero holds for the FNUZ formats. Float4 and float6 have no NaN, and encode one as -0.
func (f *minifloat) nanIsNegativeZero() bool { return f.overflow == f.sign() }

func powerOfTwo(exponent int) float64 { return math.Float64frombits(uint64(exponent+1023) << 52) }

func (f *minifloat) decode(code uint64) float64 {
	magnitude := code &^ f.sign()
	var value float64
	switch {
	case code == f.nan && f.nanIsNegativeZero():
		return math.NaN()
	case magnitude <= f.largest:
		exponent := max(int(magnitude>>f.mantissa), 1)
		significand := magnitude - uint64(exponent-1)<<f.mantissa
		value = float64(significand) * powerOfTwo(exponent-f.bias-f.mantissa)
	case magnitude == f.overflow && f.overflow != f.nan:
		value = math.Inf(1)
	default:
		return math.NaN()
	}
	if code != magnitude {
		return -value
	}
	return value
}

// encode rounds to the nearest value, ties to even.
func (f *minifloat) encode(value float64) uint64 {
	if value != value {
		return f.nan
	}
	code := f.overflow
	exponent := max(int(math.Float64bits(value)>>52&0x7ff)-1023+f.bias, 1)
	if exponent <= int(f.largest>>f.mantissa) {
		significand := math.RoundToEven(math.Abs(value) * powerOfTwo(f.bias+f.mantissa-exponent))
		if rounded := uint64(exponent-1)<<f.mantissa + uint64(significand); rounded <= f.largest {
			code = rounded
		}
	}
	if math.Signbit(value) && (code != 0 || !f.nanIsNegativeZero()) {
		code |= f.sign()
	}
	return code
}
