package ops

import (
	"slices"

	"ortolan/core/dim"
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
	"ortolan/core/window"
)

const convAttributes = windowAttributes + "group "

func init() {
	define("Conv", spec{inputs: 2, optional: 1, attributes: convAttributes, types: tensor.Floats, widen: true}, func(c *Call) *ir.Value {
		return addBias(convNode(c, c.In[0], c.In[1]), c.optional(2))
	})
	define("ConvTranspose", spec{inputs: 2, optional: 1, attributes: convAttributes + "output_padding output_shape", types: tensor.Floats, widen: true}, convTranspose)
	defineMany("CausalConvWithState", spec{since: 27, inputs: 2, optional: 2, outputs: 2, attributes: "activation dilation", types: tensor.Floats, widen: true}, causalConv)
}

// filterSpec is the node's window, whose kernel is that of the weights.
func filterSpec(c *Call, x, weights *ir.Value) window.Spec {
	window.Spatial(x.Shape, false)
	requireRank("the filter", weights, x.Rank())
	s, kernel := windowSpec(c), weights.Shape[2:].Pin()
	if s.Kernel != nil && !slices.Equal(s.Kernel, kernel) {
		fault.Raise(fault.Shape, "kernel_shape is %v; expected %v, the dimensions of the filter", s.Kernel, kernel)
	}
	s.Kernel = kernel
	return s
}

// convolve works on ONNX's channels-first layout. The layout pass cancels the transposes between neighbours.
func convolve(x, weights *ir.Value, s window.Spec, groups int) *ir.Value {
	last := x.Rank() - 1
	pixels := x.MoveAxis(1, last)
	// A few filters on each channel would leave most of a vector idle. With the channels repeated, they are a depthwise convolution.
	if count := dim.Of(groups); groups > 1 && weights.Shape[1].Is(1) && x.Shape[1].Equal(count) && weights.Shape[0].Mod(count).Is(0) {
		if each := weights.Shape[0].FloorDiv(count); dim.One.Less(each) && each.Less(dim.Of(8)) {
			pixels, groups = pixels.Unsqueeze(last+1).Expand(dim.Shape{each}).Flatten(last, last+2), weights.Shape[0].Pin()
		}
	}
	return pixels.Conv(weights, s.Slide(x.Shape[2:]), groups).MoveAxis(last, 1)
}

func convNode(c *Call, x, weights *ir.Value) *ir.Value {
	return convolve(x, weights, filterSpec(c, x, weights), c.positive("group", 1))
}

func addBias(y, bias *ir.Value) *ir.Value {
	if bias == nil {
		return y
	}
	return y.Add(perChannel("the bias", bias, y))
}

// convTranspose is an ordinary convolution. Output position q*stride + r takes only
// the taps j*stride + r, so each remainder r is a filter of its own, and the results interleave.
func convTranspose(c *Call) *ir.Value {
	x, weights, groups := c.In[0], c.In[1], dim.Of(c.positive("group", 1))
	s, outputShape := filterSpec(c, x, weights), c.ints("output_shape")
	if len(outputShape) == x.Rank() {
		outputShape = outputShape[2:]
	}
	axes := s.Spread(x.Shape[2:], c.ints("output_padding"), outputShape)
	if !x.Shape[1].Equal(weights.Shape[0]) {
		fault.Raise(fault.Shape, "the input has %v channels; expected %v, as in the weights %v", x.Shape[1], weights.Shape[0], weights.Shape)
	}
	rank, filters := len(axes), weights.Shape[1]
	phased := window.Spec{Kernel: make([]int, rank), Pads: make([]int, 2*rank)}
	longer := make([]int, rank)
	strides, tapAxes, phaseAxes := make(dim.Shape, rank), make([]int, rank), make([]int, rank)
	weights = weights.Unflatten(0, groups, divideExactly("the channel dimension", x.Shape[1], groups))
	for i, axis := range axes {
		if x.Shape[2+i].Is(1) {
			// One position never takes its stride, and the kernel's own span makes each phase a single tap.
			axis.Stride = (axis.Kernel-1)*axis.Dilation + 1
		}
		strides[i], tapAxes[i], phaseAxes[i] = dim.Of(axis.Stride), 3+2*i, 4+2*i
		weights = splitPhases(weights, tapAxes[i], axis)
		taps := weights.Shape[tapAxes[i]].Pin()
		phased.Kernel[i], phased.Pads[i], phased.Pads[rank+i] = taps, taps-1, taps-1
		// Phases that lack a tap are computed apart where that saves more than joining the parts costs.
		if taps > 1 && taps <= 4 && !weights.Shape[1].Less(dim.Of(8)) {
			longer[i] = ((axis.Kernel-1)*axis.Dilation + 1) % axis.Stride
		}
	}
	// One view reverses the taps and reorders the axes, so the weights are copied once.
	view, perm := weights.Whole(), slices.Concat([]int{0}, phaseAxes, []int{2, 1}, tapAxes)
	for _, axis := range tapAxes {
		view[axis].Start, view[axis].Step = weights.Shape[axis].Sub(dim.One), -1
	}
	y := convolvePhases(x, weights.View(ir.Permute(view, perm), ir.Permute(weights.Shape, perm)), phased, longer)
	order, shape := []int{0}, dim.Shape{y.Shape[0]}
	for i := range axes {
		order, shape = append(order, 1+i, rank+2+i), append(shape, y.Shape[1+i].Mul(strides[i]))
	}
	y = y.Transpose(append(order, rank+1, 2*rank+2)...).Reshape(append(shape, groups.Mul(filters))).MoveAxis(rank+1, 1)
	before, after := make(dim.Shape, rank+2), make(dim.Shape, rank+2)
	for i, axis := range axes {
		before[2+i], after[2+i] = axis.Before.Neg(), axis.Out.Add(axis.Before).Sub(y.Shape[2+i])
	}
	return addBias(y.Pad(ir.PadConstant, before, after, c.Zero(y.Type)), c.optional(2))
}

// convolvePhases takes weights [groups, phases..., filters, channels, taps...], and gives [N, spatial..., groups, phases..., filters].
// Where an axis's entry in longer is not 0, only that many phases have a first tap.
func convolvePhases(x, weights *ir.Value, s window.Spec, longer []int) *ir.Value {
	rank := len(longer)
	i := slices.IndexFunc(longer, func(count int) bool { return count > 0 })
	if i < 0 {
		y := convolve(x, weights.Flatten(0, rank+2), s, weights.Shape[0].Pin()).MoveAxis(1, rank+1)
		return y.Unflatten(rank+1, weights.Shape[:rank+2]...)
	}
	count, rest := dim.Of(longer[i]), slices.Clone(longer)
	short := window.Spec{Kernel: slices.Clone(s.Kernel), Pads: slices.Clone(s.Pads)}
	rest[i], short.Kernel[i], short.Pads[i] = 0, s.Kernel[i]-1, s.Pads[i]-1
	others := weights.Slice(1+i, count, weights.Shape[1+i].Sub(count), 1).Slice(rank+3+i, dim.One, dim.Of(short.Kernel[i]), 1)
	return ir.Join(rank+2+i, convolvePhases(x, weights.Part(1+i, 0, count), s, rest), convolvePhases(x, others, short, rest))
}

// splitPhases turns a kernel axis into two: the taps of each phase, and the phases.
func splitPhases(weights *ir.Value, at int, axis window.Axis) *ir.Value {
	if axis.Kernel == 1 {
		axis.Dilation = 1
	}
	var none dim.Dim
	stride := dim.Of(axis.Stride)
	taps := dim.Of((axis.Kernel-1)*axis.Dilation + 1).CeilDiv(stride)
	dilated := padAxis(weights.Unsqueeze(at+1), at+1, none, dim.Of(axis.Dilation-1)).Flatten(at, at+2)
	return padAxis(dilated, at, none, taps.Mul(stride).Sub(dilated.Shape[at])).Unflatten(at, taps, stride)
}

func causalConv(c *Call) []*ir.Value {
	x, weights := c.In[0], c.In[1]
	requireRank("the input", x, 3)
	s := filterSpec(c, x, weights)
	s.Dilations = []int{c.positive("dilation", 1)}
	history := dim.Of(max(s.Kernel[0]-1, 0)).Mul(dim.Of(s.Dilations[0]))
	whole := padAxis(x, 2, history, dim.Dim{})
	if past := c.optional(3); past != nil {
		whole = ir.Join(2, requireShape("past_state", past, x.Shape.With(2, history)...), x)
	}
	y := addBias(convolve(whole, requireShape("the weight", weights, x.Shape[1], dim.One, weights.Shape[2]), s, max(x.Shape[1].Pin(), 1)), c.optional(2))
	if c.choice("activation", "none", "silu", "swish") != "none" {
		y = activations["Swish"].apply(y, 1, 0)
	}
	return []*ir.Value{y, whole.Slice(2, x.Shape[2], history, 1)}
}
