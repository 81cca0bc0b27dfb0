package passes

import (
	"fmt"
	"slices"

	"ortolan/core/expr"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/shaders"
)

// maxMapInputs is the number of strides that map.wgsl has room for.
const maxMapInputs = 7

// quadStores gives, for each size of element in bytes, the type of out and the statement that stores four results.
var quadStores = [...][2]string{
	1: {"u32", "out[quad] = dot(low, vec4(1u, 0x100u, 0x10000u, 0x1000000u));"},
	2: {"vec2u", "out[quad] = low.xz | (low.yw << vec2(16u));"},
	4: {"vec4u", "out[quad] = low;"},
	8: {"vec4u", "out[2u * quad] = vec4(low.x, high.x, low.y, high.y); out[2u * quad + 1u] = vec4(low.z, high.z, low.w, high.w);"},
}

func inputName(i int) string { return fmt.Sprint("x", i) }

func (p *Plan) elementwise(step *provider.Step, program expr.Program) {
	out := step.Out[0]
	switch {
	case len(step.In) > maxMapInputs:
		p.decline("it has more inputs than one shader can bind")
		return
	case out.Type.Bits() < 8:
		p.decline("its results are narrower than a byte")
		return
	}
	walk := step.Broadcast().Simplify(1)
	last := len(walk.Extents) - 1
	inOneRow := last == 0 || granule(out, slices.Index(tensor.Strides(out.Shape), walk.Extents[last])+1)%4 == 0

	b, loads := p.begin(), ""
	inQuads := func(i int) bool { return inOneRow && step.In[i].Type.Bits() == 32 && walk.Strides[1+i][last] == 1 }
	offset := func(i int) string { return fmt.Sprintf("at[%d][%d]", i/4, i%4) }
	for i, in := range step.In {
		if inQuads(i) {
			b.units(inputName(i), 128, in)
			b.declare("var<private> quad%d: vec4u;", i)
			loads += fmt.Sprintf(" quad%d = x%[1]d(%s / 4u);", i, offset(i))
		} else {
			b.units(inputName(i), in.Type.Bits(), in)
		}
	}
	b.renderer().function("compute(lane: u32)", program, func(i int, in expr.Instr) string {
		switch input := in.Args[0]; {
		case in.Op == expr.Const:
			return b.scalar(fmt.Sprint("c", i), in)
		case inQuads(input):
			return decode(in.Type, fmt.Sprintf("quad%d[lane]", input))
		default:
			return decode(in.Type, inputName(input)+"("+offset(input)+")")
		}
	})
	if p.Declined != "" {
		return
	}
	store := quadStores[out.Type.Bits()/8]
	b.write(store[0], out)
	b.declare("fn loadQuads() {%s }", loads)
	b.declare("fn evaluate(lane: u32) -> vec2u { return %s; }", encode(out.Type, "compute(lane)"))
	b.declare("fn storeQuad(quad: u32, low: vec4u, high: vec4u) { %s }", store[1])
	b.choice("IN_ONE_ROW", inOneRow)
	b.constant("RANK", last+1)
	b.list("axes", mapAxes(walk))
	b.param("elements", out.Count())
	b.each(tensor.DivideUp(out.Count(), 4), &shaders.Map)
}

// scalar makes a program's constant a parameter, so that programs of one form share a pipeline.
func (b *builder) scalar(name string, in expr.Instr) string {
	if in.Type.Is(tensor.Floats) {
		b.float(name, float32(in.Float))
		return "p." + name
	}
	b.vector(name, [4]int{int(int32(in.Int)), int(in.Int >> 32)})
	return "p." + name + ".xy"
}

func mapAxes(walk tensor.Walk) [][4]int {
	var axes [][4]int
	for axis, extent := range slices.Backward(walk.Extents) {
		entries := [8]int{maxMapInputs: extent}
		for i, strides := range walk.Strides[1:] {
			entries[i] = strides[axis]
		}
		axes = append(axes, [4]int(entries[:4]), [4]int(entries[4:]))
	}
	return axes
}
