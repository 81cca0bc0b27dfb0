package dim

import (
	"slices"

	"ortolan/core/tensor"
)

// Shape is a list of Dims. Shapes are shared, so nothing changes one in place.
type Shape []Dim

// ShapeOf returns a shape of constants.
func ShapeOf(extents ...int) Shape {
	shape := make(Shape, len(extents))
	for axis, extent := range extents {
		shape[axis] = Of(extent)
	}
	return shape
}

// Ones returns a shape with rank axes of extent 1.
func Ones(rank int) Shape { return slices.Repeat(Shape{One}, rank) }

// Now gives the extents for the current inputs, without a guard.
func (s Shape) Now() []int {
	extents := make([]int, len(s))
	for axis, extent := range s {
		extents[axis] = extent.Now()
	}
	return extents
}

// Pin is Dim.Pin for each extent.
func (s Shape) Pin() []int {
	for _, extent := range s {
		extent.Pin()
	}
	return s.Now()
}

// Fixed reports whether the shape is the same for all inputs.
func (s Shape) Fixed() bool {
	return !slices.ContainsFunc(s, func(extent Dim) bool { return !extent.Fixed() })
}

// Equal compares the extents, and guards the outcome.
func (s Shape) Equal(other Shape) bool { return slices.EqualFunc(s, other, Dim.Equal) }

// Count is the product of the extents, which must not be negative.
func (s Shape) Count() Dim {
	for _, extent := range s {
		// An empty tensor's other extents may be too large to multiply.
		if extent.Now() == 0 && extent.Is(0) {
			return Dim{}
		}
	}
	tensor.Count(s.Now()) // An overflow is reported with the whole shape.
	count := One
	for _, extent := range s {
		count = count.Mul(extent)
	}
	return count
}

// With returns the shape with one extent replaced.
func (s Shape) With(axis int, extent Dim) Shape {
	changed := slices.Clone(s)
	changed[axis] = extent
	return changed
}
