package ir

import (
	"math"
	"slices"

	"ortolan/core/dim"
	"ortolan/core/fault"
	"ortolan/core/tensor"
)

// Iota has no input. Its result is the vector 0, 1, 2 and so on, of type int32, int64 or float32.
type Iota struct{ Type tensor.Type }

// Locate turns indices into the int32 offsets that Gather and Scatter take. Its input is int32 or
// int64, and has the result's axes and then one that holds an index for each entry of Extents.
// At each position p of the result:
//
//	offset = sum over a of p[a]*Steps[a] + sum over j of index[p, j]*Strides[j]
//
// A negative index has Extents[j] added first. The provider must check the indices, as for Gather. No sum overflows.
type Locate struct{ Extents, Strides, Steps dim.Shape }

// TruePositions lists, as int32, where a bool tensor is true. The result is a vector that has an entry for each such place.
type TruePositions struct{}

// Scatter copies its first input, [R, W], and then writes row i of the second, [N, W], to the row that
// entry i of the third names. Those entries are int32, come from Locate, and lie from 0 to R - 1.
// Without Combines any type is moved, and a row that is named twice gets the last of its updates.
// With Combines the type is a Computable one, and each update joins the row by Kind: Sum, Product, Max or Min.
type Scatter struct {
	Combines bool
	Kind     Reduction
}

// Iota gives the numbers from 0 to count - 1.
func (b *Builder) Iota(t tensor.Type, count dim.Dim) *Value {
	if t != tensor.Int32 && t != tensor.Float32 {
		return b.emit(Iota{tensor.Int64}, tensor.Int64, dim.Shape{count}).Cast(t)
	}
	return b.emit(Iota{t}, t, dim.Shape{count})
}

// Places names cells of a tensor of some shape. They are numbered in row-major order.
type Places struct {
	offsets *Value
	// within is the shape of the tensor's leading axes. The others make up a cell.
	within dim.Shape
}

// Locate finds cells in the leading axes of a tensor, which have the extents within. v's last axis holds
// an index for each of the axes that indexed lists. Every other axis a is walked by v's own axis a.
func (v *Value) Locate(within dim.Shape, indexed ...int) Places {
	if v.Type != tensor.Int32 && v.Type != tensor.Int64 {
		fault.Raise(fault.Type, "indices have type %v; expected int32 or int64", v.Type)
	}
	shape := v.Shape[:v.Rank()-1]
	if !v.Shape[len(shape)].Is(len(indexed)) {
		fault.Raise(fault.Shape, "the indices have shape %v; expected %d on the last axis", v.Shape, len(indexed))
	}
	if dim.Of(math.MaxInt32).Less(within.Count()) {
		fault.Raise(fault.Limit, "shape %v has too many places to index; the limit is %d", within, math.MaxInt32)
	}
	op := Locate{Extents: Permute(within, indexed), Strides: make(dim.Shape, len(indexed)), Steps: make(dim.Shape, len(shape))}
	for axis, extent := range within {
		switch j, stride := slices.Index(indexed, axis), within[axis+1:].Count(); {
		case j >= 0:
			op.Strides[j] = stride
		case extent.Less(shape[axis]):
			fault.Raise(fault.Shape, "the indices have the dimension %v on axis %d, where the data has only %v", shape[axis], axis, extent)
		default:
			op.Steps[axis] = stride
		}
	}
	return Places{v.builder.emit(op, tensor.Int32, shape, v), within}
}

// cells checks that v has the places, and gives the shape of all their contents.
func (p Places) cells(v *Value) dim.Shape {
	if v.Rank() < len(p.within) || !v.Shape[:len(p.within)].Equal(p.within) {
		fault.Raise(fault.Internal, "places in %v are used on shape %v", p.within, v.Shape)
	}
	return slices.Concat(p.offsets.Shape, v.Shape[len(p.within):])
}

// Take reads v's cells.
func (v *Value) Take(p Places) *Value {
	shape := p.cells(v)
	cells := v.Flatten(0, len(p.within))
	return v.builder.emit(Gather{Located: true}, v.Type, shape, cells, p.offsets)
}

// Put gives v with updates written to its cells.
func (v *Value) Put(p Places, updates *Value, op Scatter) *Value {
	requireSameType(v, updates)
	if want := p.cells(v); !updates.Shape.Equal(want) {
		fault.Raise(fault.Shape, "the dimensions of the updates, %v, mismatch; expected %v", updates.Shape, want)
	}
	data := v
	if op.Combines {
		data, updates = v.computable(tensor.Numbers|tensor.Bools), updates.computable(tensor.Numbers|tensor.Bools)
	}
	count, width := p.offsets.Shape.Count(), v.Shape[len(p.within):].Count()
	data = data.Reshape(dim.Shape{p.within.Count(), width})
	return v.builder.emit(op, data.Type, data.Shape, data, updates.Reshape(dim.Shape{count, width}), p.offsets.Reshape(dim.Shape{count})).
		Reshape(v.Shape).Cast(v.Type)
}

// Along is Locate for indices that each replace one coordinate of their own position, on an axis of shape.
func (v *Value) Along(shape dim.Shape, axis int) Places {
	if v.Rank() != len(shape) {
		fault.Raise(fault.Shape, "the indices have shape %v; expected as many dimensions as the data, %v", v.Shape, shape)
	}
	return v.Unsqueeze(v.Rank()).Locate(shape, axis)
}
