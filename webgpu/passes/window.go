package passes

import (
	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/core/window"
	"ortolan/shaders"
)

// window declares the parameters of window.wgsl. The sliders are the last of its axes.
func (b *builder) window(sliders []window.Slider) {
	axes, ok := provider.ThreeAxes(sliders)
	if !ok {
		b.plan.decline("its window has more than three axes")
		return
	}
	var kernel, stride, dilation, before, extent, padded, outputs [4]int
	for i, s := range axes {
		kernel[i], stride[i], dilation[i], before[i] = s.Kernel, s.Stride, s.Dilation, s.Before
		extent[i], padded[i], outputs[i] = s.In, s.In+s.After, s.Out
		// Every distance that a shader works out must fit in an int32.
		b.word(max(s.Reach(s.Out), s.Before+s.In+s.After))
	}
	b.vector("kernel", kernel)
	b.vector("stride", stride)
	b.vector("dilation", dilation)
	b.vector("before", before)
	b.vector("extent", extent)
	b.vector("padded", padded)
	b.vector("outputs", outputs)
	b.include(&shaders.Window)
}

// windowLoops is loops for a walk over the taps of each axis. Each plane of a window starts two more loops.
func (p *Plan) windowLoops(taps []int) {
	p.loops(tensor.Count(taps))
	if len(taps) == 3 {
		p.loops(3 * taps[0])
	}
}

func (p *Plan) pool(step *provider.Step, op ir.Pool) {
	in, out := step.In[0], step.Out[0]
	sliders := provider.Sliders(op.Window, in.Shape)
	for len(sliders) > 0 && sliders[len(sliders)-1].Idle() {
		sliders = sliders[:len(sliders)-1]
	}
	inner, run := tensor.Count(in.Shape[len(sliders):]), granule(in, len(sliders))
	for len(sliders) > 0 && sliders[0].Idle() {
		sliders = sliders[1:]
	}
	if op.Kind == ir.ArgMax {
		run = 1
	}
	b := p.begin()
	lanes := b.floats(in, run)
	b.reduction(op.Kind, out)
	b.window(sliders)
	b.param("inner", inner/lanes)
	b.flag("countPadding", op.CountPadding)
	var taps []int
	for _, s := range sliders {
		taps = append(taps, min(s.Kernel, s.In))
	}
	p.windowLoops(taps)
	b.pass.Products = out.Count() * tensor.Count(taps)
	b.each(out.Count()/lanes, &shaders.Pool)
}

// maxQuotient keeps window_rows.wgsl's quotients exact.
const maxQuotient = 1 << 20

// depthwisePixels is PIXELS in depthwise.wgsl.
const depthwisePixels = 4

func (p *Plan) conv(step *provider.Step, op ir.Conv, numbers arithmetic) {
	in, weights, out := step.In[0], step.In[1], step.Out[0]
	sliders, channels, filters := provider.Sliders(op.Window, in.Shape[1:]), in.Shape[len(in.Shape)-1], weights.Shape[0]
	m := matrix{
		Operand: weights, groups: op.Groups, columns: filters / op.Groups, channels: weights.Shape[1],
		taps: tensor.Count(weights.Shape[2:]), columnMajor: true,
	}
	x := product{
		out: out, rows: out.Count() / filters, columns: m.columns, depth: m.taps * m.channels, fixedDepth: fixed(weights),
		finish: func(b *builder) {
			numbers.finish(b, inQuads(out) && m.columns%4 == 0, [4]int{filters, m.columns, m.columns})
		},
	}
	if m.channels == 1 && m.columns == 1 && op.Groups > 1 {
		m.groups, m.columns, x.columns = 1, filters, filters
		b := p.begin()
		b.window(sliders)
		numbers.left(b, inQuads(in))
		b.columns(m)
		x.describe(b)
		width := sliders[len(sliders)-1].Out
		taps := 3
		if fixed(weights) && weights.Shape[len(weights.Shape)-1]%5 == 0 {
			taps = 5
		}
		b.constant("TAPS", taps)
		b.repeat(depthwisePixels, taps)
		b.each(x.rows/width*tensor.DivideUp(width, depthwisePixels)*tensor.DivideUp(filters, 4), &shaders.Depthwise)
		p.windowLoops(weights.Shape[2:])
		return
	}
	x.batch = tensor.Walk{Extents: []int{op.Groups}, Strides: [][]int{{m.channels}, {m.groupSize()}, {m.columns}}}
	x.operands = func(b *builder) {
		aligned := inQuads(in) && m.channels%4 == 0
		numbers.left(b, aligned)
		b.columns(m)
		if provider.Pointwise(op, sliders) {
			b.include(&shaders.PlainRows)
			return
		}
		b.window(sliders)
		b.param("pixelSize", channels)
		if x.depth > maxQuotient {
			p.decline(oneThread)
		}
		axes, _ := provider.ThreeAxes(sliders)
		b.float("perTap", 1/float32(m.channels))
		b.float("perLine", 1/float32(m.channels*axes[2].Kernel))
		b.float("perPlane", 1/float32(m.channels*axes[2].Kernel*axes[1].Kernel))
		b.include(&shaders.WindowRows)
	}
	p.multiply(x)
}
