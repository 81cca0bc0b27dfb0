package ops

import (
	"slices"

	"ortolan/core/dim"
	"ortolan/core/ir"
	"ortolan/core/tensor"
	"ortolan/core/window"
)

func init() {
	define("DeformConv", spec{
		since: 19, inputs: 3, optional: 2, attributes: "dilations kernel_shape pads strides group offset_group", types: tensor.Floats, widen: true,
	}, deformConv)
}

// deformConv samples every tap of every window, and leaves the products to MatMul.
func deformConv(c *Call) *ir.Value {
	x, weights := c.In[0], c.In[1]
	axes := filterSpec(c, x, weights).Slide(x.Shape[2:])
	groups, offsetGroups := dim.Of(c.positive("group", 1)), dim.Of(c.positive("offset_group", 1))
	batch, taps := x.Shape[0], weights.Shape[2:].Count()
	var outs dim.Shape
	for _, axis := range axes {
		outs = append(outs, axis.Out)
	}
	requireShape("the weights", weights, weights.Shape.With(1, divideExactly("the channel dimension", x.Shape[1], groups))...)
	perOutput := func(name string, v *ir.Value, perTap dim.Dim) *ir.Value {
		v.Require(tensor.Floats)
		requireShape(name, v, slices.Concat(dim.Shape{batch, offsetGroups.Mul(taps).Mul(perTap)}, outs)...)
		return v.Unflatten(1, offsetGroups, taps, perTap)
	}
	planes := x.Unflatten(1, offsetGroups, divideExactly("the channel dimension", x.Shape[1], offsetGroups))
	samples := sampleDeformed(c, planes, perOutput("offset", c.In[2], dim.Of(len(axes))), axes)
	if mask := c.optional(4); mask != nil {
		samples = samples.Mul(perOutput("mask", mask, dim.One).MoveAxis(3, 2))
	}
	depth := weights.Shape[1:].Count()
	weights = weights.Reshape(dim.Shape{groups, divideExactly("the number of output channels", weights.Shape[0], groups), depth})
	y := weights.MatMul(samples.Reshape(dim.Shape{batch, groups, depth, outs.Count()}), false)
	return addBias(y.Unflatten(3, outs...).Flatten(1, 3), c.optional(3))
}

// sampleDeformed reads planes [N, G, C, spatial...] at offsets [N, G, taps, axis, out...], and gives [N, G, C, taps, out...].
func sampleDeformed(c *Call, planes, offsets *ir.Value, axes []window.Axis) *ir.Value {
	rank, kernel := len(axes), dim.Shape{}
	for _, axis := range axes {
		kernel = append(kernel, dim.Of(axis.Kernel))
	}
	images, points := planes.Flatten(0, 2), offsets.Flatten(0, 2).Unflatten(1, kernel...)
	// Positions are [image, kernel..., out...].
	positions := func(i int) *ir.Value {
		along := func(at int, count dim.Dim, step int) *ir.Value {
			return onAxis(c.Iota(offsets.Type, count), at, 1+2*rank).Times(float64(step))
		}
		regular := along(1+i, kernel[i], axes[i].Dilation).Add(along(1+rank+i, axes[i].Out, axes[i].Stride))
		return points.Part(1+rank, i, dim.One).Unflatten(1 + rank).Add(regular.Sub(size(c.Builder, axes[i].Before).Cast(offsets.Type)))
	}
	samples := gridSampler{mode: "linear", padding: "zeros"}.sample(images, 1+2*rank, positions)
	return samples.Flatten(2, 2+rank).Unflatten(0, planes.Shape[:2]...)
}
