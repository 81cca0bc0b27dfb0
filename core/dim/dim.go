// Package dim is checked integer arithmetic that remembers how it was done.
//
// A model is lowered once, with the sizes of its first inputs. Each size is a Dim:
// a value together with its formula on a Tape. Each comparison of Dims leaves a
// guard there. Other inputs replay the tape, and reuse the lowering if every guard
// holds. So each check that lowering made is also made for them.
package dim

import (
	"math"
	"strconv"

	"ortolan/core/fault"
)

// Dim is an integer that may depend on the inputs. The zero Dim is the constant 0.
// Dims that are == are equal for all inputs; Equal compares their values.
type Dim struct {
	term     *term
	constant int
}

// One is the constant 1.
var One = Of(1)

// Of returns a constant.
func Of(value int) Dim { return Dim{constant: value} }

// Fixed reports whether d is the same for all inputs.
func (d Dim) Fixed() bool { return d.term == nil }

// Now is the value for the current inputs. It leaves no guard, so lowering may use it only in messages.
func (d Dim) Now() int {
	if d.term == nil {
		return d.constant
	}
	return d.term.value
}

// Pin returns the value, and restricts the lowering to inputs that give the same one.
func (d Dim) Pin() int {
	d.Equal(Of(d.Now()))
	return d.Now()
}

func (d Dim) String() string { return strconv.Itoa(d.Now()) }

func combine(op operator, a, b Dim) Dim {
	value, ok := op.apply(a.Now(), b.Now())
	switch {
	case !ok && op == floorDiv && b.Now() == 0:
		fault.Raise(fault.Value, "a size of %v is divided by zero", a)
	case !ok && op == scale:
		fault.Raise(fault.Overflow, "size %v scaled by %v overflows int64", a, math.Float64frombits(uint64(b.Now())))
	case !ok:
		fault.Raise(fault.Overflow, "the size %v %s %v overflows int64", a, operatorNames[op], b)
	case a.term != nil:
		return a.term.tape.record(formula{op, a, b}, value)
	case b.term != nil:
		return b.term.tape.record(formula{op, a, b}, value)
	}
	return Of(value)
}

// Add is d + other.
func (d Dim) Add(other Dim) Dim {
	switch {
	case other == Dim{}:
		return d
	case d.Fixed() && !other.Fixed():
		return other.Add(d)
	case !d.Fixed() && other.Fixed() && d.term.op == add && d.term.b.Fixed():
		// Offsets merge, so that a padded convolution's output is recognised as its input's size.
		if offset, ok := add.apply(d.term.b.constant, other.constant); ok {
			return d.term.a.Add(Of(offset))
		}
	}
	return combine(add, d, other)
}

// Sub is d - other.
func (d Dim) Sub(other Dim) Dim {
	switch {
	case d == other:
		return Dim{}
	// A range from the past's length to the total is recognised as the number of new positions, which may be fixed.
	case !d.Fixed() && d.term.op == add && d.term.a == other:
		return d.term.b
	case !d.Fixed() && d.term.op == add && d.term.b == other:
		return d.term.a
	case other.Fixed() && other.constant != math.MinInt:
		return d.Add(Of(-other.constant))
	}
	return combine(sub, d, other)
}

// Mul is d * other.
func (d Dim) Mul(other Dim) Dim {
	switch {
	case other == One || d == Dim{}:
		return d
	case d.Fixed() && !other.Fixed():
		return other.Mul(d)
	case other == Dim{}:
		return other
	}
	return combine(mul, d, other)
}

// FloorDiv is d / other, rounded toward negative infinity.
func (d Dim) FloorDiv(other Dim) Dim {
	if other == One {
		return d
	}
	return combine(floorDiv, d, other)
}

// CeilDiv is d / other, rounded toward positive infinity.
func (d Dim) CeilDiv(other Dim) Dim {
	if other == One {
		return d
	}
	return d.Neg().FloorDiv(other).Neg()
}

// Mod is the remainder of FloorDiv.
func (d Dim) Mod(other Dim) Dim { return d.Sub(d.FloorDiv(other).Mul(other)) }

// Neg is -d.
func (d Dim) Neg() Dim { return Dim{}.Sub(d) }

// Min is the lesser of the two. It leaves no guard.
func (d Dim) Min(other Dim) Dim { return combine(minimum, d, other) }

// Max is the greater of the two. It leaves no guard.
func (d Dim) Max(other Dim) Dim { return combine(maximum, d, other) }

// Scale is d * factor in float32, rounded down. That is how exporters expect 10 * 0.7 to give 7.
func (d Dim) Scale(factor float64) Dim {
	if factor == 1 {
		return d
	}
	return combine(scale, d, Of(int(math.Float64bits(factor))))
}

// LessBit is 1 where d < other, and 0 otherwise. It leaves no guard.
func (d Dim) LessBit(other Dim) Dim { return combine(less, d, other) }

// EqualBit is 1 where the values are equal, and 0 otherwise. It leaves no guard.
func (d Dim) EqualBit(other Dim) Dim {
	if d == other {
		return One
	}
	return combine(equal, d, other)
}

// Less compares the values, and guards the outcome.
func (d Dim) Less(other Dim) bool { return d.LessBit(other).decide() }

// Equal compares the values, and guards the outcome.
func (d Dim) Equal(other Dim) bool { return d.EqualBit(other).decide() }

// Is is Equal with a constant.
func (d Dim) Is(value int) bool { return d.Equal(Of(value)) }

// Negative is Less with zero.
func (d Dim) Negative() bool { return d.Less(Dim{}) }

func (d Dim) decide() bool {
	if d.term != nil {
		d.term.pinned = true
	}
	return d.Now() != 0
}
