// Package window is the geometry of pooling and convolution. Every windowed
// operator gets its sizes here, and providers receive only what has passed these checks.
package window

import (
	"slices"

	"ortolan/core/dim"
	"ortolan/core/fault"
)

// Spec holds a node's attributes as they were written. An absent list is nil.
type Spec struct {
	Kernel, Strides, Dilations, Pads []int
	AutoPad                          string
	Ceil                             bool
}

// Axis is how a window slides along one axis. Output position o reads the input at
// o*Stride + k*Dilation - Before for each k below Kernel, and none of these sums
// overflows. A position outside the input is padding.
type Axis struct {
	Kernel, Stride, Dilation int
	Before, After, Out       dim.Dim
}

// Point is the window that leaves an axis of the given extent as it is.
func Point(extent dim.Dim) Axis { return Axis{Kernel: 1, Stride: 1, Dilation: 1, Out: extent} }

// Spatial returns the spatial extents of an input with a batch and a channel axis.
func Spatial(shape dim.Shape, channelsLast bool) dim.Shape {
	if len(shape) < 3 {
		fault.Raise(fault.Shape, "the input has rank %d (shape %v); expected a batch, a channel and at least one spatial dimension", len(shape), shape)
	}
	if channelsLast {
		return shape[1 : len(shape)-1]
	}
	return shape[2:]
}

// axes checks the lists against each other and the spatial rank. It leaves Out unset.
func (s Spec) axes(rank int) []Axis {
	if s.Pads != nil && len(s.Pads) != 2*len(s.Kernel) {
		fault.Raise(fault.Attribute, "pads %v has %d entries; expected %d, two for each axis of kernel_shape %v", s.Pads, len(s.Pads), 2*len(s.Kernel), s.Kernel)
	}
	kernel, strides, dilations := s.positive("kernel_shape", s.Kernel), s.positive("strides", s.Strides), s.positive("dilations", s.Dilations)
	if len(kernel) != rank {
		fault.Raise(fault.Shape, "kernel_shape %v has rank %d; expected the input's spatial rank, %d", kernel, len(kernel), rank)
	}
	if !slices.Contains([]string{"", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"}, s.AutoPad) {
		fault.Raise(fault.Attribute, "auto_pad is %q; expected NOTSET, VALID, SAME_UPPER or SAME_LOWER", s.AutoPad)
	}
	if slices.ContainsFunc(s.Pads, func(pad int) bool { return pad < 0 }) {
		fault.Raise(fault.Attribute, "pads %v has a negative entry; expected 0 or more", s.Pads)
	}
	axes := make([]Axis, rank)
	for i := range axes {
		axes[i] = Axis{Kernel: kernel[i], Stride: strides[i], Dilation: dilations[i]}
		if s.Pads != nil && s.explicit() {
			axes[i].Before, axes[i].After = dim.Of(s.Pads[i]), dim.Of(s.Pads[rank+i])
		}
	}
	return axes
}

func (s Spec) positive(name string, values []int) []int {
	if values == nil {
		return slices.Repeat([]int{1}, len(s.Kernel))
	}
	if len(values) != len(s.Kernel) {
		fault.Raise(fault.Attribute, "%s %v has %d entries; expected %d, one for each axis of kernel_shape %v", name, values, len(values), len(s.Kernel), s.Kernel)
	}
	if slices.ContainsFunc(values, func(value int) bool { return value < 1 }) {
		fault.Raise(fault.Attribute, "%s %v has an entry below 1; expected positive values", name, values)
	}
	return values
}

// explicit reports whether pads applies. Where both are given, auto_pad wins.
func (s Spec) explicit() bool { return s.AutoPad == "" || s.AutoPad == "NOTSET" }

func (s Spec) same() bool { return s.AutoPad == "SAME_UPPER" || s.AutoPad == "SAME_LOWER" }

// each runs size for every axis, and names the attributes behind any overflow.
func (s Spec) each(rank int, size func(i int, a *Axis, span dim.Dim)) []Axis {
	axes := s.axes(rank)
	for i := range axes {
		a := &axes[i]
		err := fault.Try(func() { size(i, a, dim.Of(a.Kernel-1).Mul(dim.Of(a.Dilation)).Add(dim.One)) })
		if err != nil {
			fault.Raise(err.Code, "on spatial axis %d (kernel_shape %d, stride %d, dilation %d, pads %v and %v): %s",
				i, a.Kernel, a.Stride, a.Dilation, a.Before, a.After, err.Message)
		}
	}
	return axes
}

// split shares padding between the two ends. The odd cell goes last for SAME_UPPER, and first otherwise.
func (s Spec) split(a *Axis, total dim.Dim) {
	a.Before = total.FloorDiv(dim.Of(2))
	a.After = total.Sub(a.Before)
	if s.AutoPad != "SAME_UPPER" {
		a.Before, a.After = a.After, a.Before
	}
}

func requireExtent(out, in dim.Dim) {
	if out.Negative() {
		fault.Raise(fault.Shape, "the window gives a negative output dimension, %v, from an input extent of %v", out, in)
	}
}

// Slide gives the geometry of a pool or a convolution over the given spatial extents.
func (s Spec) Slide(input dim.Shape) []Axis {
	return s.each(len(input), func(i int, a *Axis, span dim.Dim) {
		in, stride := input[i], dim.Of(a.Stride)
		if s.same() {
			a.Out = in.CeilDiv(stride)
			s.split(a, a.Out.Sub(dim.One).Mul(stride).Add(span).Sub(in).Max(dim.Dim{}))
		}
		room := in.Add(a.Before).Add(a.After).Sub(span)
		switch {
		case s.same():
		case s.Ceil && s.explicit():
			a.Out = room.CeilDiv(stride).Add(dim.One)
			// A window may overhang the padding, but may not start in the trailing part.
			a.Out = a.Out.Sub(dim.One.Sub(a.Out.Sub(dim.One).Mul(stride).LessBit(in.Add(a.Before))))
		default:
			a.Out = room.FloorDiv(stride).Add(dim.One)
		}
		requireExtent(a.Out, in)
		a.Out.Sub(dim.One).Mul(stride).Add(span) // The last position that is read must not overflow.
	})
}

// Spread gives the geometry of a transposed convolution. Input position p adds to the
// output at p*Stride + k*Dilation - Before. Before and After may be negative.
// outputShape is nil or has an extent for each spatial axis.
func (s Spec) Spread(input dim.Shape, outputPadding, outputShape []int) []Axis {
	if outputPadding == nil {
		outputPadding = make([]int, len(input))
	}
	if len(outputPadding) != len(input) || slices.ContainsFunc(outputPadding, func(pad int) bool { return pad < 0 }) {
		fault.Raise(fault.Attribute, "output_padding is %v; expected %d entries of 0 or more", outputPadding, len(input))
	}
	if outputShape != nil && len(outputShape) != len(input) {
		fault.Raise(fault.Attribute, "output_shape is %v; expected %d spatial dimensions", outputShape, len(input))
	}
	return s.each(len(input), func(i int, a *Axis, span dim.Dim) {
		in, stride := input[i], dim.Of(a.Stride)
		full := in.Sub(dim.One).Mul(stride).Add(span).Add(dim.Of(outputPadding[i]))
		switch {
		case outputShape != nil:
			a.Out = dim.Of(outputShape[i])
		case s.same():
			a.Out = in.Mul(stride)
		default:
			a.Out = full.Sub(a.Before).Sub(a.After)
		}
		requireExtent(a.Out, in)
		if outputShape != nil || s.same() {
			s.split(a, full.Sub(a.Out).Max(dim.Dim{}))
			a.After = full.Sub(a.Out).Sub(a.Before)
		}
	})
}
