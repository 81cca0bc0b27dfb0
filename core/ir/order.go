package ir

import (
	"math"

	"ortolan/core/dim"
	"ortolan/core/fault"
	"ortolan/core/tensor"
)

// Accumulate makes each position on an axis the Sum or Product of the input up to and with it. The type is a Computable one.
type Accumulate struct {
	Kind Reduction
	Axis int
}

// Top gives the int64 positions of the greatest values on the last axis, or with Least of the least, best
// first. The result's last extent says how many, and is at most the input's, which fits in an int32.
// Of equal values the earlier comes first. NaN is the greatest value, and -0 equals 0. The input's type is a Computable one.
type Top struct{ Least bool }

// Suppress picks float32 boxes [N, 4] by their falling scores [N], and skips those that overlap one that it has picked. Of equal
// scores the earlier comes first. The result is a vector of at most N int32 positions, which ends in -1s where too few are picked.
type Suppress struct {
	// Centered boxes are x, y, width and height. The others are y and x of two opposite corners.
	Centered bool
	// A box needs a score above Score, or where that is NaN any but NaN. It is skipped for an intersection over union above Overlap, which is not negative.
	Score, Overlap float32
}

// Accumulate gives the running Sum or Product along an axis.
func (v *Value) Accumulate(kind Reduction, axis int) *Value {
	x := v.computable(tensor.Numbers)
	return v.builder.emit(Accumulate{kind, axis}, x.Type, x.Shape, x).Cast(v.Type)
}

// Top gives the positions of the count greatest or least values along an axis.
func (v *Value) Top(axis int, count dim.Dim, least bool) *Value {
	if count.Negative() || v.Shape[axis].Less(count) {
		fault.Raise(fault.Value, "k is %v; expected 0 to the dimension of axis %d, %v", count, axis, v.Shape[axis])
	}
	if dim.Of(math.MaxInt32).Less(v.Shape[axis]) {
		fault.Raise(fault.Limit, "axis %d has %v values to order, and the limit is %d", axis, v.Shape[axis], math.MaxInt32)
	}
	last := v.Rank() - 1
	x := v.comparable(tensor.Numbers).MoveAxis(axis, last)
	return v.builder.emit(Top{least}, tensor.Int64, x.Shape.With(last, count), x).MoveAxis(last, axis)
}
