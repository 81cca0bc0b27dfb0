package ops

import (
	"math"
	"slices"

	"ortolan/core/dim"
	"ortolan/core/expr"
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

func init() {
	define("Resize", spec{
		since: 10, optional: 3, types: tensor.Numbers | tensor.Bools | tensor.Strings, widen: true,
		attributes: "antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside extrapolation_value keep_aspect_ratio_policy mode nearest_mode",
	}, resize)
	define("Upsample", spec{optional: 1, attributes: "mode scales height_scale width_scale", widen: true}, func(c *Call) *ir.Value {
		scales := c.optional(1)
		if list := c.floats("scales"); list != nil {
			scales = c.Constant(tensor.Of(list, len(list)))
		} else if scales == nil {
			scales = c.Constant(tensor.Of([]float32{1, 1, float32(c.float("height_scale", 0)), float32(c.float("width_scale", 0))}, 4))
		}
		return upsample(c, scales)
	})
}

// upsample is Resize before opset 11.
func upsample(c *Call, scales *ir.Value) *ir.Value {
	x := c.In[0]
	common := resampler{mode: c.choice("mode", "nearest", "linear", "bilinear"), transform: "asymmetric", rounding: "legacy"}
	return resampleAxes(c, x, byScales(x, scales, resamplers(common, ir.Axes(0, x.Rank()))))
}

func resize(c *Call) *ir.Value {
	// Opset 11 has no way to omit an input in the middle, so exporters pass an empty tensor.
	given := func(input int) *ir.Value {
		if value := c.optional(input); value != nil && !value.Shape.Count().Is(0) {
			return value
		}
		return nil
	}
	if c.Node.Opset < 11 && given(1) != nil {
		return upsample(c, c.In[1])
	}
	x := c.In[0]
	plan := resamplers(resampler{
		mode: c.choice("mode", "nearest", "linear", "cubic"),
		transform: c.choice("coordinate_transformation_mode", "half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
			"align_corners", "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"),
		rounding:  c.choice("nearest_mode", "round_prefer_floor", "round_prefer_ceil", "floor", "ceil"),
		cubic:     c.float("cubic_coeff_a", -0.75),
		antialias: c.flag("antialias"), excludeOutside: c.flag("exclude_outside"), end: 1,
	}, c.axesOrAll(variadic, x.Rank()))
	if len(plan) > 0 && plan[0].crops() && given(1) != nil {
		roi := c.In[1].Floats()
		requireLength("roi", len(roi), 2*len(plan))
		for i := range plan {
			plan[i].start, plan[i].end = roi[i], roi[len(plan)+i]
		}
	}
	switch scales, sizes := given(2), given(3); {
	case (scales == nil) == (sizes == nil):
		fault.Raise(fault.Graph, "exactly one of the inputs scales and sizes must be given")
	case scales != nil:
		byScales(x, scales, plan)
	default:
		bySizes(x, extents(sizes.Ints()), c.choice("keep_aspect_ratio_policy", "stretch", "not_larger", "not_smaller"), plan)
	}
	return resampleAxes(c, x, plan)
}

func resamplers(common resampler, axes []int) []resampler {
	plan := slices.Repeat([]resampler{common}, len(axes))
	for i, axis := range axes {
		plan[i].axis = axis
	}
	return plan
}

func byScales(x, scales *ir.Value, plan []resampler) []resampler {
	factors := scales.Floats()
	requireLength("scales", len(factors), len(plan))
	for i, factor := range factors {
		if !(factor > 0) {
			fault.Raise(fault.Value, "scales is %v; expected values above 0", factors)
		}
		plan[i].scale, plan[i].extent = factor, x.Shape[plan[i].axis].Scale(factor)
	}
	return plan
}

func bySizes(x *ir.Value, sizes dim.Shape, policy string, plan []resampler) {
	requireLength("sizes", len(sizes), len(plan))
	ratios := make([]float64, len(plan))
	for i := range plan {
		if plan[i].extent = sizes[i]; policy != "stretch" {
			ratios[i] = float64(sizes[i].Pin()) / float64(max(x.Shape[plan[i].axis].Pin(), 1))
		}
	}
	if policy == "stretch" {
		return
	}
	scale := slices.Min(ratios)
	if policy == "not_smaller" {
		scale = slices.Max(ratios)
	}
	for i := range plan {
		plan[i].scale = scale
		plan[i].extent = dim.Of(int(min(math.Round(scale*float64(x.Shape[plan[i].axis].Pin())), 1<<62)))
	}
}

// resampleAxes shrinks from the first axis to the last, and then enlarges from the last to the first. So the largest passes have the longest runs.
func resampleAxes(c *Call, x *ir.Value, plan []resampler) *ir.Value {
	y := x
	if len(plan) > 0 && plan[0].mode != "nearest" && !x.Type.Is(tensor.Floats) {
		precision := tensor.Float64
		if x.Type.Bits() <= 8 {
			precision = tensor.Float32
		}
		y = x.Cast(precision)
	}
	turn := func(r resampler) int {
		if r.extent.Less(x.Shape[r.axis]) {
			return r.axis - 2*x.Rank()
		}
		return -r.axis
	}
	slices.SortFunc(plan, func(a, b resampler) int { return turn(a) - turn(b) })
	for _, r := range plan {
		if r.scale != 0 && r.scale != 1 || r.crops() || !r.extent.Equal(x.Shape[r.axis]) {
			y = y.Resample(ir.Resample{Axis: r.axis, Filter: r.filter}, r.extent)
		}
	}
	for _, r := range plan {
		if r.crops() {
			y.Require(tensor.Numbers | tensor.Bools)
			y = r.insideMask(c, x).Select(y, y.Like(c.float("extrapolation_value", 0)))
		}
	}
	if y.Type == x.Type {
		return y
	}
	if y = y.Apply(expr.Round); x.Type.Bits() < 64 {
		least, greatest := x.Type.Range()
		y = y.AtLeast(float64(least)).AtMost(float64(greatest))
	}
	return y.Cast(x.Type)
}

// insideMask marks the output positions whose source lies inside x.
func (r resampler) insideMask(c *Call, x *ir.Value) *ir.Value {
	return c.Host(func(in, out []tensor.Tensor) {
		extent, mask := int(tensor.As[int64](in[0].Data)[0]), tensor.As[bool](out[0].Data)
		for i := range mask {
			source := r.source(i, extent, len(mask))
			mask[i] = source >= 0 && source <= float64(extent-1)
		}
	}, []*ir.Value{c.Literal(tensor.Int64, dim.Shape{x.Shape[r.axis]})},
		ir.Result{Type: tensor.Bool, Shape: dim.Ones(x.Rank()).With(r.axis, r.extent)})[0]
}
