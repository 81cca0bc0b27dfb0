package provider

import (
	"slices"

	"ortolan/core/ir"
	"ortolan/core/tensor"
	"ortolan/core/window"
)

// Broadcast gives the walk of a Map: first its result's strides, then each input's.
func (s *Step) Broadcast() tensor.Walk {
	walk := tensor.Walk{Extents: s.Out[0].Shape, Strides: [][]int{tensor.Strides(s.Out[0].Shape)}}
	for _, in := range s.In {
		walk.Strides = append(walk.Strides, tensor.BroadcastStrides(in.Shape))
	}
	return walk
}

// Reduced gives the element counts before, on and after the axes of a Reduce.
func (s *Step) Reduced(op ir.Reduce) (outer, extent, inner int) {
	shape := s.In[0].Shape
	return tensor.Count(shape[:op.From]), tensor.Count(shape[op.From:op.To]), tensor.Count(shape[op.To:])
}

// Sliders fixes a window over the given input extents.
func Sliders(axes []window.Axis, extents []int) []window.Slider {
	sliders := make([]window.Slider, len(axes))
	for i, axis := range axes {
		sliders[i] = axis.Now(extents[i])
	}
	return sliders
}

// ThreeAxes puts idle axes in front of a window until it has three. It reports false for one that has more.
func ThreeAxes(sliders []window.Slider) (axes [3]window.Slider, ok bool) {
	if len(sliders) > len(axes) {
		return axes, false
	}
	axes[0], axes[1], axes[2] = window.Idle(1), window.Idle(1), window.Idle(1)
	copy(axes[len(axes)-len(sliders):], sliders)
	return axes, true
}

// Pointwise reports whether a Conv with these sliders is a plain product, with a row for each pixel.
func Pointwise(op ir.Conv, sliders []window.Slider) bool {
	return op.Groups == 1 && !slices.ContainsFunc(sliders, func(s window.Slider) bool { return !s.Idle() })
}

// Product is a batch of [M, K] by [K, N] products.
type Product struct {
	M, N, K int
	// Batch has the strides, in elements, of the result, of A and of B.
	Batch tensor.Walk
}

// Product gives the sizes of a MatMul. Where one B serves the whole batch, the batch joins the rows.
func (s *Step) Product() Product {
	a, b, out := s.In[0], s.In[1], s.Out[0]
	axes := len(out.Shape) - 2
	p := Product{M: out.Shape[axes], N: out.Shape[axes+1], K: a.Shape[axes+1]}
	if tensor.Count(b.Shape[:axes]) == 1 {
		p.M, axes = out.Count()/p.N, 0
	}
	p.Batch = tensor.Walk{Extents: out.Shape[:axes], Strides: [][]int{
		tensor.Strides(out.Shape), tensor.BroadcastStrides(a.Shape), tensor.BroadcastStrides(b.Shape),
	}}.Simplify(0)
	return p
}
