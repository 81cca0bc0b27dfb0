package passes

import (
	"ortolan/core/expr"
	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/shaders"
)

// values supplies a function that gives four elements, from anywhere in an operand of float32 or of small integers, as floats.
func (b *builder) values(name string, in provider.Operand) {
	b.units(name, in.Type.Bits(), in)
	value := decode(in.Type, name+"(i)")
	if in.Type != tensor.Float32 {
		value = "f32(toInt32(" + value + "))"
	}
	b.declare("fn %sValue(i: u32) -> f32 { return %s; }", name, value)
	b.declare("fn %sAt(at: vec4u) -> vec4f { return vec4(%[1]sValue(at.x), %[1]sValue(at.y), %[1]sValue(at.z), %[1]sValue(at.w)); }", name)
	b.include(&shaders.Float, &shaders.Integer)
}

// columnTable gathers an integer product's small operands into one, as they would take more bindings than a device has.
func (p *Plan) columnTable(step *provider.Step) provider.Operand {
	out, b := step.Out[0], p.begin()
	columns := out.Shape[len(out.Shape)-1]
	b.values("inputZero", step.In[ir.InputZero])
	b.values("weightsZero", step.In[ir.WeightsZero])
	b.param("last", step.In[ir.WeightsZero].Count()-1)
	rescaling := "0.0, 0.0"
	if out.Type != tensor.Int32 {
		b.read("offset", "f32", step.In[ir.SumOffset])
		b.read("scale", "f32", step.In[ir.SumScale])
		rescaling = "offset[i], scale[i]"
	}
	b.declare("fn each(i: u32) { out[i] = vec4(weightsZeroValue(min(i, p.last)), %s, inputZeroValue(0u)); }", rescaling)
	entries := temporary(tensor.Float32, columns, 4)
	b.write("vec4f", entries)
	b.each(columns)
	return entries
}

// integerProduct runs the schedule of a float product on int32 sums.
func (p *Plan) integerProduct(step *provider.Step, r ir.Requantization, e ir.Epilogue, schedule func(arithmetic)) {
	entries, out, words := p.columnTable(step), step.Out[0], provider.Operand{}
	schedule(arithmetic{
		left: func(b *builder, aligned bool) {
			b.quads("codes", Input{Operand: step.In[0]}, aligned)
			b.choice("WHOLE_QUADS", aligned)
			b.read("table", "vec4f", entries)
			b.vector("codes", [4]int{r.Zero, r.Least, r.Greatest})
			b.include(&shaders.Float, &shaders.Requantize)
		},
		finish: func(b *builder, aligned bool, place [4]int) {
			const at, scaled = "row * p.place.x + batch * p.place.y + column", "rescaled(sums, batch * p.place.z + column)"
			b.vector("place", place)
			body := "storeQuad(" + at + ", sums, p.columns - column);"
			switch {
			case out.Type == tensor.Float32:
				b.epilogue(step, e, step.In[ir.SumScale+1:], aligned)
				body = "finishFloats(batch, row, column, " + scaled + ");"
			case out.Type == tensor.Int32:
				b.results("i32", out, aligned)
			case aligned:
				b.write("u32", out)
				body = "out[(" + at + ") / 4u] = dot(vec4u(requantized(" + scaled + ") & vec4(255)), vec4(1u, 0x100u, 0x10000u, 0x1000000u));"
			default: // Threads would share words of the result, so another pass narrows it.
				if words.Variable == nil {
					words = temporary(tensor.Int32, out.Shape...)
				}
				b.results("i32", words, false)
				body = "storeQuad(" + at + ", requantized(" + scaled + "), p.columns - column);"
			}
			b.declare("alias Quad = vec4i;\nfn finish(batch: u32, row: u32, column: u32, sums: vec4i) { %s }", body)
		},
	})
	if words.Variable != nil {
		p.elementwise(&provider.Step{In: []provider.Operand{words}, Out: step.Out}, expr.Program{{Op: expr.Input, Type: tensor.Int32}, {Op: expr.Cast, Type: out.Type}})
	}
}

func (p *Plan) blockMatMul(step *provider.Step, op ir.BlockMatMul) {
	rows, depth, columns := step.Blocks()
	a, codes, out, floats := step.In[0], step.In[1], step.Out[0], p.floatArithmetic(step, op.Epilogue, step.In[4:])
	strides := make([][4]int, 3)
	for i, in := range step.In[1:4] {
		switch {
		case in.Count() == 1:
		case op.TransposeB:
			strides[i] = [4]int{in.Shape[1], 1}
		default:
			strides[i] = [4]int{1, in.Shape[1]}
		}
	}
	x := product{
		out: out, rows: rows, columns: columns, depth: depth, batch: tensor.Walk{Strides: [][]int{nil}},
		operands: func(b *builder) {
			floats.left(b, inQuads(a))
			b.values("code", codes)
			b.values("step", step.In[2])
			b.values("zero", step.In[3])
			b.list("strides", strides)
			b.param("block", op.Block)
			b.include(&shaders.PlainRows, &shaders.Blocks)
		},
		finish: func(b *builder) { floats.finish(b, inQuads(out), [4]int{columns}) },
	}
	bits := codes.Type.Bits()
	if rows > 1 || !op.TransposeB || codes.Shape[1]*bits%32 != 0 {
		p.multiply(x)
		return
	}
	b := p.begin()
	x.operands(b)
	x.describe(b)
	least, _ := codes.Type.Range()
	b.constant("BITS", bits)
	b.constant("SIGN", -least)
	b.teams(tensor.DivideUp(columns, 4), depth*bits/32, true, &shaders.BlockVector)
}
