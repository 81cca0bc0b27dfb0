package ir

import (
	"ortolan/core/dim"
	"ortolan/core/fault"
	"ortolan/core/tensor"
)

// Attention is scaled dot-product attention in float32. Its inputs are the queries q, the keys k, the
// values v and optionally a mask. Its result is [batch, queries, heads, width]. For batch b and head h:
//
//	score[i, j]        = Scale * sum over d < Depth of q[b, h, i, d] * k[b, h/Group, j, d] + mask[b, h, i, j]
//	result[b, i, h, w] = sum over j of softmax(score[i])[j] * v[b, h/Group, j, w]
//
// j is below Keys and, with Causal, at most i + Offset. A query with no key, or whose scores are all -Inf, has weights of 0.
// The inputs' own shapes mean nothing: each is read through its entry of Reads, which stays inside it.
// A provider needs no room for all the scores at once.
type Attention struct {
	Scale  float64
	Causal bool
	// With Replaces, an element of the mask that is at most HidesScore is the score, whatever the product is, even NaN.
	Replaces bool
	// With Guarded, a query whose softmax is NaN has weights of 0 too.
	Guarded bool
	// Offset is not negative.
	Offset      dim.Dim
	Keys, Depth dim.Dim
	// Group is the number of neighbouring heads that share keys and values. It divides the number of heads.
	Group int
	Reads [4]Strides
}

// HidesScore is so far below any ordinary score that adding it is the same as replacing the score with it.
const HidesScore = -1e30

// Strides places the element [b, h, row, column] of an input at Start + b*Batch + h*Head + row*Row + column.
// They count elements. None is negative, and one is 0 where the input repeats.
type Strides struct{ Start, Batch, Head, Row dim.Dim }

// plainStrides reads a tensor of rank 4 as it is, and repeats it along axes whose extent is 1.
func plainStrides(shape dim.Shape) Strides {
	stride := func(axis int) dim.Dim {
		if shape[axis] == dim.One {
			return dim.Dim{}
		}
		return shape[axis+1:].Count()
	}
	return Strides{Batch: stride(0), Head: stride(1), Row: stride(2)}
}

// Attend takes float32 queries v, keys and values, each [batch, heads, positions, size], and gives
// the same order of axes. Keys and values may have fewer heads. mask is nil, or broadcasts to
// [batch, heads, queries, keys]. Of op, the caller sets Scale, Offset and the bools.
func (v *Value) Attend(keys, values, mask *Value, op Attention) *Value {
	requireSameType(v, keys, values)
	if v.Type != tensor.Float32 || op.Offset.Negative() {
		fault.Raise(fault.Unsupported, "attention takes float32 and an offset of 0 or more, not %v and %v", v.Type, op.Offset)
	}
	op.Group = HeadGroup(v, keys, values)
	op.Keys, op.Depth = keys.Shape[2], v.Shape[3]
	in := []*Value{v, keys, values}
	if mask != nil {
		requireSameType(v, mask)
		mask = FitMask(mask, v.Shape.With(3, op.Keys))
		in = append(in, mask.Expand(mask.Shape.With(3, op.Keys)))
	}
	for i, value := range in {
		op.Reads[i] = plainStrides(value.Shape)
	}
	return v.builder.emit(op, v.Type, dim.Shape{v.Shape[0], v.Shape[2], v.Shape[1], values.Shape[3]}, in...).Transpose(0, 2, 1, 3)
}

// HeadGroup checks the shapes that Attend takes, and gives the number of query heads for each head of keys.
func HeadGroup(queries, keys, values *Value) int {
	q, k, v := queries.Shape, keys.Shape, values.Shape
	if len(q) != 4 || len(k) != 4 || len(v) != 4 || !k[:3].Equal(v[:3]) || !q[0].Equal(k[0]) || !q[3].Equal(k[3]) {
		fault.Raise(fault.Shape, "the queries %v, keys %v and values %v mismatch; expected [batch, heads, positions, size] with one batch, "+
			"one size for queries and keys, and the same heads and positions for keys and values", q, k, v)
	}
	if q[1].Equal(k[1]) {
		return 1
	}
	if q[1].Is(0) || k[1].Is(0) || !q[1].Mod(k[1]).Is(0) {
		fault.Raise(fault.Shape, "the queries have %v heads; expected a multiple of the keys' %v", q[1], k[1])
	}
	return q[1].FloorDiv(k[1]).Pin()
}

// FitMask gives a mask the rank of the scores that it must broadcast to. Each of its extents is then dim.One or that of the scores.
func FitMask(mask *Value, scores dim.Shape) *Value {
	if !Broadcast(mask.Shape, scores).Equal(scores) {
		fault.Raise(fault.Shape, "the mask has shape %v; expected one that broadcasts to %v", mask.Shape, scores)
	}
	mask = mask.Lift(len(scores))
	shape := dim.Ones(len(scores))
	for axis, extent := range mask.Shape {
		if extent != dim.One && extent.Equal(scores[axis]) {
			shape[axis] = scores[axis]
		}
	}
	return mask.Reshape(shape)
}
