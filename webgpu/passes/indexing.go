package passes

import (
	"math"

	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/shaders"
)

// indices supplies the functions index and resolve.
func (b *builder) indices(in provider.Operand) {
	b.units("indices", in.Type.Bits(), in)
	b.declare("fn index(i: u32) -> vec2u { return %s; }", decode(in.Type, "indices(i)"))
	b.include(&shaders.Float, &shaders.Integer, &shaders.Index)
	b.defers()
}

// picks describes a step that gives an axis count new positions, and moves lanes elements at a time.
func (b *builder) picks(in provider.Operand, axis, count, lanes int) {
	_, extent, inner := tensor.Around(in.Shape, axis)
	b.param("extent", extent)
	b.param("inner", inner/lanes)
	b.param("picks", count)
}

func (p *Plan) gather(step *provider.Step, op ir.Gather, indices provider.Operand) {
	b, in, out, axis := p.begin(), step.In[0], step.Out[0], op.Axis
	u := widest(in.Type, granule(in, axis+1))
	b.units("x", u.bits, in)
	if op.Located {
		b.units("pick", 32, indices)
	} else {
		b.indices(indices)
		b.declare("fn pick(i: u32) -> u32 { return resolve(index(i), p.extent); }")
	}
	b.picks(in, axis, indices.Count(), u.elements)
	b.store(out, u, out.Count()/u.elements, strip{}, &shaders.Gather)
}

func (p *Plan) iota(out provider.Operand) {
	b, code := p.begin(), "i"
	switch out.Type {
	case tensor.Float32:
		code = "bitcast<u32>(f32(i))"
	case tensor.Int64:
		code = "vec2(i, 0u)"
	}
	b.declare("fn element(i: u32) -> V { return %s; }", code)
	b.store(out, unit{out.Type.Bits(), 1}, out.Count(), strip{})
}

func (p *Plan) locate(step *provider.Step, op ir.Locate) {
	b, indexed := p.begin(), make([][4]int, len(op.Extents))
	for j, extent := range op.Extents {
		indexed[j] = [4]int{extent.Now(), op.Strides[j].Now()}
	}
	b.indices(step.In[0])
	b.constant("INDICES", len(indexed))
	b.list("indexed", indexed)
	b.walk(step.Located(op))
	b.store(step.Out[0], unit{32, 1}, step.Out[0].Count(), strip{}, &shaders.Locate)
}

func (p *Plan) scatter(step *provider.Step, op ir.Scatter) {
	out, updates := step.Out[0], step.In[1]
	u := widest(out.Type, granule(out, 1))
	if op.Combines || u.bits < 32 {
		p.decline("its updates would race for the same words")
		return
	}
	p.copy(out, step.In[0])
	last := temporary(tensor.Int32, out.Shape[0])
	for _, statement := range []string{"atomicStore(&out[rows[i]], 0u)", "atomicMax(&out[rows[i]], i)"} {
		b := p.begin()
		b.read("rows", "u32", step.In[2])
		b.write("atomic<u32>", last)
		b.declare("fn each(i: u32) { %s; }", statement)
		b.each(updates.Shape[0])
	}
	b := p.begin()
	b.read("last", "u32", last)
	b.units("x", u.bits, updates)
	b.read("rows", "u32", step.In[2])
	b.write(unitType(u.bits), out)
	b.param("width", out.Shape[1]/u.elements)
	b.each(updates.Count()/u.elements, &shaders.Scatter)
}

func (p *Plan) resample(step *provider.Step, op ir.Resample) {
	in, out := step.In[0], step.Out[0]
	filter := op.Filter(in.Shape[op.Axis], out.Shape[op.Axis])
	fields := 1 + min(len(filter.Weights), 1)
	entries := tensor.New(tensor.Int32, len(filter.Indices), fields)
	words := tensor.As[uint32](entries.Data)
	for i, index := range filter.Indices {
		words[i*fields] = uint32(index)
	}
	for i, weight := range filter.Weights {
		words[2*i+1] = math.Float32bits(float32(weight))
	}
	if filter.Weights == nil {
		p.gather(step, ir.Gather{Axis: op.Axis, Located: true}, table(entries))
		return
	}
	b := p.begin()
	lanes := b.floats(in, granule(in, op.Axis+1))
	b.read("table", "vec2u", table(entries))
	b.write("V", out)
	b.picks(in, op.Axis, out.Shape[op.Axis], lanes)
	b.param("taps", filter.Taps)
	b.each(out.Count()/lanes, &shaders.Resample)
}
