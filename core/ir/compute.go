package ir

import (
	"math"
	"slices"

	"ortolan/core/dim"
	"ortolan/core/fault"
	"ortolan/core/tensor"
	"ortolan/core/window"
)

// Computable is the type in which the primitives of this file work on values of type t.
// It is one of float32, float64, int64 and uint64, so kernels exist for only those. MatMul, and a Reduce by Sum, Max or Min, also take int32.
func Computable(t tensor.Type) tensor.Type {
	switch {
	case t == tensor.Float64 || t == tensor.Uint64:
		return t
	case t.Is(tensor.Floats):
		return tensor.Float32
	default:
		return tensor.Int64
	}
}

func (v *Value) computable(class tensor.Class) *Value {
	v.Require(class)
	return v.Cast(Computable(v.Type))
}

// wrapping is computable for sums and products that are cast back to v's type. Their low 32 bits depend on no higher ones.
func (v *Value) wrapping(class tensor.Class) *Value {
	if v.Require(class); v.Type.Is(tensor.Integers) && v.Type.Bits() <= 32 {
		return v.Cast(tensor.Int32)
	}
	return v.computable(class)
}

// comparable is computable for a primitive that only compares. Short integers are exact in float32, which has the fastest kernels.
func (v *Value) comparable(class tensor.Class) *Value {
	if v.Require(class); v.Type.Bits() <= 16 {
		return v.Cast(tensor.Float32)
	}
	return v.computable(class)
}

// Reduce combines the given axes, which keep an extent of 1. ArgMax and ArgMin take one axis.
func (v *Value) Reduce(kind Reduction, axes ...int) *Value {
	axes = slices.Compact(slices.Sorted(slices.Values(axes)))
	convert := v.computable
	switch {
	case kind == Sum, v.Type == tensor.Int32 && (kind == Max || kind == Min):
		convert = v.wrapping
	case kind >= Max:
		convert = v.comparable
	}
	x := convert(tensor.Numbers | tensor.Bools)
	result := x.Type
	if kind == ArgMax || kind == ArgMin {
		result = tensor.Int64
	}
	if kind >= Max && Permute(v.Shape, axes).Count().Is(0) {
		return v.reduceNothing(kind, axes)
	}
	// A mean of integer means would be rounded twice.
	if kind == Mean && !v.Type.Is(tensor.Floats) {
		count := v.builder.Literal(tensor.Int64, dim.Shape{Permute(v.Shape, axes).Count().Max(dim.One)})
		return x.Reduce(Sum, axes...).Div(count.Cast(x.Type)).Cast(v.Type)
	}
	for len(axes) > 0 {
		to := axes[len(axes)-1] + 1
		from := to
		for len(axes) > 0 && axes[len(axes)-1] == from-1 {
			from, axes = from-1, axes[:len(axes)-1]
		}
		shape := slices.Concat(x.Shape[:from], dim.Ones(to-from), x.Shape[to:])
		if kind >= ArgMax || !slices.Equal(shape, x.Shape) {
			x = v.builder.emit(Reduce{kind, from, to}, result, shape, x)
		}
	}
	if kind >= ArgMax {
		return x
	}
	return x.Cast(v.Type)
}

// reduceNothing gives the extreme of no values, which is the opposite end of the type's range.
func (v *Value) reduceNothing(kind Reduction, axes []int) *Value {
	if kind >= ArgMax {
		fault.Raise(fault.Shape, "axis %d of shape %v is empty, so it has no extreme", axes[0], v.Shape)
	}
	identity := tensor.New(v.Type)
	switch {
	case v.Type.Is(tensor.Floats) && kind == Max:
		v.Type.SetFloat(identity.Data, 0, math.Inf(-1))
	case v.Type.Is(tensor.Floats):
		v.Type.SetFloat(identity.Data, 0, math.Inf(1))
	default:
		least, greatest := v.Type.Range()
		if kind == Min {
			least = greatest
		}
		v.Type.SetCode(identity.Data, 0, uint64(v.Type.Wrap(int64(least))))
	}
	shape := v.Shape
	for _, axis := range axes {
		shape = shape.With(axis, dim.One)
	}
	return v.builder.Constant(identity).Expand(shape)
}

// Pool slides a window, which has an entry for every axis, over a float tensor.
func (v *Value) Pool(op Pool) *Value {
	x := v.computable(tensor.Floats)
	shape := make(dim.Shape, len(op.Window))
	for i, axis := range op.Window {
		shape[i] = axis.Out
	}
	if op.Kind == ArgMax {
		return v.builder.emit(op, tensor.Int64, shape, x)
	}
	return v.builder.emit(op, x.Type, shape, x).Cast(v.Type)
}

// MatMul multiplies matrices, whose leading axes broadcast. With transposeB, other is [..., N, K].
func (v *Value) MatMul(other *Value, transposeB bool) *Value {
	requireSameType(v, other)
	if original := other.untransposed(); original != nil {
		other, transposeB = original, !transposeB
	}
	rank := max(v.Rank(), other.Rank())
	a, b := v.wrapping(tensor.Numbers).Lift(rank), other.wrapping(tensor.Numbers).Lift(rank)
	inner, columns := b.Shape[rank-2], b.Shape[rank-1]
	if transposeB {
		inner, columns = columns, inner
	}
	if !a.Shape[rank-1].Equal(inner) {
		fault.Raise(fault.Shape, "the inner dimensions of shapes %v and %v mismatch: %v and %v", v.Shape, other.Shape, a.Shape[rank-1], inner)
	}
	shape := append(Broadcast(a.Shape[:rank-2], b.Shape[:rank-2]), a.Shape[rank-2], columns)
	return v.builder.emit(MatMul{TransposeB: transposeB}, a.Type, shape, a, b).Cast(v.Type)
}

// Conv convolves a channels-last input with weights [M, C/groups, kernel...]. The window must come from both their shapes.
func (v *Value) Conv(weights *Value, axes []window.Axis, groups int) *Value {
	requireSameType(v, weights)
	channels, filters := v.Shape[v.Rank()-1], weights.Shape[0]
	if !channels.Equal(weights.Shape[1].Mul(dim.Of(groups))) {
		fault.Raise(fault.Shape, "the input has %v channels; expected %v for each of %d groups, as in the weights %v", channels, weights.Shape[1], groups, weights.Shape)
	}
	if !filters.Mod(dim.Of(groups)).Is(0) {
		fault.Raise(fault.Shape, "the weights have %v output channels; expected a multiple of group, %d", filters, groups)
	}
	shape := dim.Shape{v.Shape[0]}
	for _, axis := range axes {
		shape = append(shape, axis.Out)
	}
	x := v.computable(tensor.Numbers)
	return v.builder.emit(Conv{Window: axes, Groups: groups}, x.Type, append(shape, filters), x, weights.Cast(x.Type)).Cast(v.Type)
}

// Softmax normalises the exponentials along an axis.
func (v *Value) Softmax(axis int) *Value {
	last := v.Rank() - 1
	x := v.computable(tensor.Floats).MoveAxis(axis, last)
	return v.builder.emit(Softmax{}, x.Type, x.Shape, x).MoveAxis(last, axis).Cast(v.Type)
}

// Normalize works on all the axes from from on, taken together.
func (v *Value) Normalize(from int, op Normalize) *Value {
	x := v.computable(tensor.Floats).Flatten(from, v.Rank())
	return v.builder.emit(op, x.Type, x.Shape, x).Reshape(v.Shape).Cast(v.Type)
}

// Resample gives an axis a new extent. A filter with weights needs a float32 or float64 tensor.
func (v *Value) Resample(op Resample, extent dim.Dim) *Value {
	if v.Shape[op.Axis].Is(0) && !extent.Is(0) {
		fault.Raise(fault.Shape, "axis %d is empty, and cannot be resized to %v", op.Axis, extent)
	}
	return v.builder.emit(op, v.Type, v.Shape.With(op.Axis, extent), v)
}

// Recur applies step to each position on v's first axis. step gets that position
// without the axis, then the states, then the shared values. It may use no other
// values but constants, and returns the next states, which keep their types and shapes.
// Recur returns the first state after each step, stacked, and then the final states.
func (v *Value) Recur(states, shared []*Value, step func(in []*Value) []*Value) []*Value {
	b := v.builder
	if v.Shape[0] == dim.One {
		next := step(slices.Concat([]*Value{v.Unflatten(0)}, states, shared))
		return append([]*Value{next[0].Unsqueeze(0)}, next...)
	}
	outer, inner := []*Value{v}, []*Value{b.Input(v.Type, v.Shape[1:], nil)}
	arguments := slices.Clone(inner)
	for i, value := range slices.Concat(states, shared) {
		// A weight is passed as it is, so that it is packed once.
		if !value.isWeight() || i < len(states) {
			outer, inner = append(outer, value), append(inner, b.Input(value.Type, value.Shape, nil))
			value = inner[len(inner)-1]
		}
		arguments = append(arguments, value)
	}
	next := step(arguments)
	results := []Result{{states[0].Type, slices.Concat(v.Shape[:1], states[0].Shape)}}
	for i, state := range states {
		requireSameType(state, next[i])
		next[i] = next[i].Reshape(state.Shape)
		results = append(results, Result{state.Type, state.Shape})
	}
	return b.emitAll(Recur{Body: Collect(inner, next), States: len(states)}, outer, results)
}
