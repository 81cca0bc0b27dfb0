package provider

import (
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

// Located gives the walk of a Locate: first its result's strides, then the steps of the offset.
func (s *Step) Located(op ir.Locate) tensor.Walk {
	shape := s.Out[0].Shape
	return tensor.Walk{Extents: shape, Strides: [][]int{tensor.Strides(shape), op.Steps.Now()}}
}
