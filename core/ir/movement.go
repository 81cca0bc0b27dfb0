package ir

import (
	"slices"

	"ortolan/core/dim"
	"ortolan/core/fault"
	"ortolan/core/tensor"
)

// Reshape keeps the elements and their order.
func (v *Value) Reshape(shape dim.Shape) *Value {
	if slices.Equal(v.Shape, shape) {
		return v
	}
	if have, want := v.Shape.Count(), shape.Count(); !have.Equal(want) {
		fault.Raise(fault.Shape, "shape %v has %v elements, and the requested shape %v has %v", v.Shape, have, shape, want)
	}
	if source, ok := v.reshapeOf(); ok {
		return source.Reshape(shape)
	}
	return v.builder.emit(Reshape{}, v.Type, shape, v)
}

func (v *Value) reshapeOf() (source *Value, ok bool) {
	if v.Node == nil || v.Node.Op != Op(Reshape{}) {
		return nil, false
	}
	return v.Node.In[0], true
}

// Flatten merges the axes from from up to, but without, to.
func (v *Value) Flatten(from, to int) *Value {
	return v.Reshape(slices.Concat(v.Shape[:from], dim.Shape{v.Shape[from:to].Count()}, v.Shape[to:]))
}

// Unflatten replaces an axis with several, or with none.
func (v *Value) Unflatten(axis int, extents ...dim.Dim) *Value {
	return v.Reshape(slices.Concat(v.Shape[:axis], extents, v.Shape[axis+1:]))
}

// Unsqueeze inserts an axis of extent 1.
func (v *Value) Unsqueeze(axis int) *Value { return v.Flatten(axis, axis) }

// Whole returns the axes of a View that copies v as it is.
func (v *Value) Whole() []ViewAxis {
	axes := make([]ViewAxis, v.Rank())
	for i := range axes {
		axes[i] = ViewAxis{From: i, Step: 1}
	}
	return axes
}

// View reads v through axes, and gives a result of the given shape.
func (v *Value) View(axes []ViewAxis, shape dim.Shape) *Value {
	unchanged := func(a, whole ViewAxis) bool { return a.From == whole.From && a.Step == 1 && a.Start.Is(0) }
	if slices.EqualFunc(axes, v.Whole(), unchanged) && shape.Equal(v.Shape) {
		return v
	}
	for i, axis := range axes {
		extent := v.Shape[axis.From]
		if axis.Step == 1 && axis.Start == (dim.Dim{}) && shape[i] == extent || shape[i].Is(0) {
			continue
		}
		last := axis.Start.Add(shape[i].Sub(dim.One).Mul(dim.Of(axis.Step)))
		if axis.Start.Min(last).Negative() || !axis.Start.Max(last).Less(extent) {
			fault.Raise(fault.Shape, "positions %v to %v lie outside an axis of extent %v", axis.Start, last, extent)
		}
	}
	return v.builder.emit(View{axes}, v.Type, shape, v)
}

// Transpose makes axis perm[i] of v the result's axis i.
func (v *Value) Transpose(perm ...int) *Value {
	valid := len(perm) == v.Rank()
	for axis := range v.Rank() {
		valid = valid && slices.Contains(perm, axis)
	}
	if !valid {
		fault.Raise(fault.Attribute, "perm is %v; expected each of the %d axes once", perm, v.Rank())
	}
	return v.View(Permute(v.Whole(), perm), Permute(v.Shape, perm))
}

// Permute returns the list whose entry i is list[perm[i]].
func Permute[List ~[]T, T any](list List, perm []int) List {
	permuted := make(List, len(perm))
	for i, from := range perm {
		permuted[i] = list[from]
	}
	return permuted
}

// MoveAxis transposes one axis to a new position, and keeps the order of the others.
func (v *Value) MoveAxis(from, to int) *Value {
	return v.Transpose(slices.Insert(slices.Delete(Axes(0, v.Rank()), from, from+1), to, from)...)
}

// Axes lists the numbers from from up to, but without, to.
func Axes(from, to int) []int {
	axes := make([]int, max(to-from, 0))
	for i := range axes {
		axes[i] = from + i
	}
	return axes
}

// Slice takes count positions of an axis, step apart.
func (v *Value) Slice(axis int, start, count dim.Dim, step int) *Value {
	axes := v.Whole()
	axes[axis].Start, axes[axis].Step = start, step
	return v.View(axes, v.Shape.With(axis, count))
}

// Part is the index-th of the consecutive pieces of an axis that each have the given size.
func (v *Value) Part(axis, index int, size dim.Dim) *Value {
	return v.Slice(axis, size.Mul(dim.Of(index)), size, 1)
}

// Flip reverses an axis.
func (v *Value) Flip(axis int) *Value {
	return v.Slice(axis, v.Shape[axis].Sub(dim.One), v.Shape[axis], -1)
}

// Expand broadcasts v against a shape.
func (v *Value) Expand(shape dim.Shape) *Value {
	shape = Broadcast(v.Shape, shape)
	v = v.Lift(len(shape))
	axes := v.Whole()
	for i := range axes {
		if v.Shape[i] == dim.One && shape[i] != dim.One || !v.Shape[i].Equal(shape[i]) {
			axes[i].Step = 0
		}
	}
	return v.View(axes, shape)
}

// Join concatenates one or more values along an axis of the first.
func Join(axis int, values ...*Value) *Value {
	requireSameType(values...)
	first := values[0]
	if len(values) == 1 {
		return first
	}
	var total dim.Dim
	for _, value := range values {
		if value.Rank() != first.Rank() || !value.Shape.With(axis, dim.One).Equal(first.Shape.With(axis, dim.One)) {
			fault.Raise(fault.Shape, "shapes %v and %v mismatch; expected equal dimensions except on axis %d", first.Shape, value.Shape, axis)
		}
		total = total.Add(value.Shape[axis])
	}
	return first.builder.emit(Concat{axis}, first.Type, first.Shape.With(axis, total), values...)
}

// Pad adds a border on each axis. A negative amount crops, before any border is made. fill has one element.
func (v *Value) Pad(mode PadMode, before, after dim.Shape, fill *Value) *Value {
	requireSameType(v, fill)
	var zero dim.Dim
	crop, kept, padded := v.Whole(), slices.Clone(v.Shape), slices.Clone(v.Shape)
	leading, grows := make(dim.Shape, v.Rank()), false
	for axis, extent := range v.Shape {
		lead, trail := before[axis].Max(zero), after[axis].Max(zero)
		crop[axis].Start = lead.Sub(before[axis])
		kept[axis] = extent.Add(before[axis].Min(zero)).Add(after[axis].Min(zero))
		leading[axis], padded[axis] = lead, extent.Add(before[axis]).Add(after[axis])
		widest := lead.Max(trail)
		switch {
		case padded[axis].Negative() || mode != PadConstant && kept[axis].Negative():
			fault.Raise(fault.Shape, "pads %v and %v on axis %d crop more than its extent, %v, which leaves a negative dimension", before[axis], after[axis], axis, extent)
		case kept[axis].Negative():
			// The crop reaches into the opposite border, so all that is left is border.
			kept[axis], leading[axis] = zero, zero
		case mode == PadConstant || widest.Is(0):
		case mode == PadReflect && !widest.Less(kept[axis]):
			fault.Raise(fault.Value, "reflect pads %v and %v on axis %d are too wide; expected at most extent - 1, where the extent after cropping is %v",
				before[axis], after[axis], axis, kept[axis])
		case kept[axis].Is(0):
			fault.Raise(fault.Value, "pads %v and %v on axis %d have nothing to copy, because the axis is empty", before[axis], after[axis], axis)
		}
		grows = grows || !widest.Is(0)
	}
	if v = v.View(crop, kept); !grows {
		return v
	}
	return v.builder.emit(Pad{mode, leading}, v.Type, padded, v, fill.Reshape(nil))
}

// Gather replaces an axis with the axes of indices.
func (v *Value) Gather(axis int, indices *Value) *Value {
	if indices.Type != tensor.Int32 && indices.Type != tensor.Int64 {
		fault.Raise(fault.Type, "indices have type %v; expected int32 or int64", indices.Type)
	}
	if index, single := indices.Number(); single && max(index, -index) < 1<<53 {
		position := dim.Of(int(index))
		if index < 0 {
			position = position.Add(v.Shape[axis])
		}
		if position.Negative() || !position.Less(v.Shape[axis]) {
			RaiseIndex(int(index), v.Shape[axis].Now())
		}
		return v.Slice(axis, position, dim.One, 1).Unflatten(axis, indices.Shape...)
	}
	return v.builder.emit(Gather{Axis: axis}, v.Type, slices.Concat(v.Shape[:axis], indices.Shape, v.Shape[axis+1:]), v, indices)
}

// RaiseIndex reports an index that lies outside an axis.
func RaiseIndex(index, extent int) {
	fault.Raise(fault.Value, "index %d is out of range for an axis of extent %d; expected %d to %d", index, extent, -extent, extent-1)
}
