package ops

import (
	"math"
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

// deformConv samples every tap of every window in Go, and leaves the products to MatMul.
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
	samples := c.Host(func(in, out []tensor.Tensor) { sampleDeformed(axes, in[0], in[1], out[0]) },
		[]*ir.Value{planes, perOutput("offset", c.In[2], dim.Of(len(axes)))},
		ir.Result{Type: x.Type, Shape: slices.Concat(planes.Shape[:3], dim.Shape{taps}, outs)})[0]
	if mask := c.optional(4); mask != nil {
		samples = samples.Mul(perOutput("mask", mask, dim.One).MoveAxis(3, 2))
	}
	depth := weights.Shape[1:].Count()
	weights = weights.Reshape(dim.Shape{groups, divideExactly("the number of output channels", weights.Shape[0], groups), depth})
	y := weights.MatMul(samples.Reshape(dim.Shape{batch, groups, depth, outs.Count()}), false)
	return addBias(y.Unflatten(3, outs...).Flatten(1, 3), c.optional(3))
}

// sampleDeformed reads x [N, G, C, spatial...] at offsets [N, G, taps, axis, out...] into samples [N, G, C, taps, out...].
func sampleDeformed(axes []window.Axis, x, offsets, samples tensor.Tensor) {
	rank, spatial := len(axes), x.Shape[3:]
	kernel := make([]int, rank)
	for i, axis := range axes {
		kernel[i] = axis.Kernel
	}
	taps, positions, planeSize := tensor.Count(kernel), tensor.Count(samples.Shape[4:]), tensor.Count(spatial)
	cursor := tensor.Walk{Extents: slices.Concat(kernel, samples.Shape[4:])}.Cursor(2 * rank)
	point := make([]float64, rank)
	for plane := range tensor.Count(x.Shape[:3]) {
		for at, more := 0, cursor.Start(); more; at, more = at+1, cursor.Next() {
			tap := plane/x.Shape[2]*taps + at/positions
			for i, axis := range axes {
				regular := cursor.Index[rank+i]*axis.Stride + cursor.Index[i]*axis.Dilation - axis.Before.Now()
				point[i] = float64(regular) + offsets.Type.Float(offsets.Data, (tap*rank+i)*positions+at%positions)
			}
			samples.Type.SetFloat(samples.Data, plane*taps*positions+at, interpolate(x, plane*planeSize, spatial, point))
		}
	}
}

// interpolate is linear along each axis, with zeros outside the extents.
func interpolate(x tensor.Tensor, offset int, extents []int, point []float64) float64 {
	if len(point) == 0 {
		return x.Type.Float(x.Data, offset)
	}
	sum, below := 0.0, math.Floor(point[0])
	for _, position := range [2]float64{below, below + 1} {
		if weight := 1 - math.Abs(point[0]-position); weight > 0 && position >= 0 && position < float64(extents[0]) {
			sum += weight * interpolate(x, offset+int(position)*tensor.Count(extents[1:]), extents[1:], point[1:])
		}
	}
	return sum
}
