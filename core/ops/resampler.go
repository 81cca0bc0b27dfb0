package ops

import (
	"math"

	"ortolan/core/dim"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

// resampler is how Resize treats one axis.
type resampler struct {
	mode, transform, rounding string
	cubic                     float64
	antialias, excludeOutside bool
	axis                      int
	extent                    dim.Dim
	// scale is 0 where it follows from the two extents.
	scale float64
	// start and end are the region of interest, as fractions of the axis.
	start, end float64
}

func (r resampler) crops() bool { return r.transform == "tf_crop_and_resize" }

// source gives the input coordinate of an output position.
func (r resampler) source(position, inExtent, outExtent int) float64 {
	x, in, out := float64(position), float64(inExtent), float64(outExtent)
	exact := out // the output's length before it was rounded down
	if r.scale != 0 {
		exact = in * r.scale
	}
	centred := (x+0.5)*in/exact - 0.5
	switch {
	case r.transform == "asymmetric":
		return x * in / exact
	case r.transform == "tf_half_pixel_for_nn":
		return centred + 0.5
	case r.transform == "half_pixel_symmetric":
		return centred + in/2*(1-out/exact)
	case r.crops() && outExtent == 1:
		return (r.start + r.end) / 2 * (in - 1)
	case r.crops():
		return (r.start + x*(r.end-r.start)/(out-1)) * (in - 1)
	case outExtent == 1 && r.transform != "half_pixel":
		return 0
	case r.transform == "align_corners":
		return x * (in - 1) / (out - 1)
	}
	return centred
}

func (r resampler) nearest(source float64, shrinks bool) float64 {
	// Scales are float32, so a coordinate that is meant to be whole is so only to that precision.
	if rounded := float64(float32(source)); math.Abs(source) < 1<<22 {
		source = rounded
	}
	switch {
	case r.rounding == "round_prefer_floor":
		return math.Ceil(source - 0.5)
	case r.rounding == "round_prefer_ceil":
		return math.Floor(source + 0.5)
	case r.rounding == "ceil", r.rounding == "legacy" && shrinks:
		return math.Ceil(source)
	}
	return math.Floor(source)
}

// weight is the interpolation kernel at a distance of 0 or more.
func (r resampler) weight(distance float64) float64 {
	switch a := r.cubic; {
	case r.mode != "cubic":
		return max(1-distance, 0)
	case distance <= 1:
		return ((a+2)*distance-(a+3))*distance*distance + 1
	case distance < 2:
		return a * (((distance-5)*distance+8)*distance - 4)
	}
	return 0
}

func clampPosition(position float64, extent int) int {
	if !(position > 0) {
		return 0
	}
	return int(min(position, float64(extent-1)))
}

func (r resampler) filter(in, out int) ir.Filter {
	if r.mode == "nearest" {
		filter := ir.Filter{Taps: 1, Indices: make([]int, tensor.CheckedBytes(tensor.Int64, []int{out})/8)}
		for i := range filter.Indices {
			filter.Indices[i] = clampPosition(r.nearest(r.source(i, in, out), out < in), in)
		}
		return filter
	}
	radius, stretch := 1.0, 1.0
	if r.mode == "cubic" {
		radius = 2
	}
	if r.antialias && r.scale != 0 {
		stretch = max(1/r.scale, 1)
	} else if r.antialias {
		stretch = max(float64(in)/float64(out), 1)
	}
	reach := int(math.Ceil(radius * stretch))
	size := tensor.CheckedBytes(tensor.Complex128, []int{out, 2 * reach}) / 16
	filter := ir.Filter{Taps: 2 * reach, Indices: make([]int, size), Weights: make([]float64, size)}
	for i := range out {
		source, total := r.source(i, in, out), 0.0
		weights := filter.Weights[i*filter.Taps:][:filter.Taps]
		for tap := range weights {
			position := math.Floor(source) + float64(tap-reach+1)
			filter.Indices[i*filter.Taps+tap] = clampPosition(position, in)
			if !r.excludeOutside || position >= 0 && position < float64(in) {
				weights[tap] = r.weight(math.Abs(position-source) / stretch)
				total += weights[tap]
			}
		}
		for tap := range weights {
			weights[tap] /= total
		}
	}
	return filter
}
