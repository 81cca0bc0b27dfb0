package passes

import (
	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/shaders"
)

// arithmetic is what a product's shader needs to know of its numbers. With aligned, four neighbours are always one vec4.
type arithmetic struct {
	// left supplies aQuad, and centred, which takes the zero point from four weights.
	left func(b *builder, aligned bool)
	// finish supplies Quad, the type of four sums, and finish, which stores four of them. place is as in epilogue.wgsl.
	finish func(b *builder, aligned bool, place [4]int)
}

// floatArithmetic is for a float32 product. Its epilogue's operands start at affine.
func (p *Plan) floatArithmetic(step *provider.Step, e ir.Epilogue, affine []provider.Operand) arithmetic {
	p.requireFloat32(step.In[0])
	return arithmetic{
		left: func(b *builder, aligned bool) {
			b.quads("a", Input{Operand: step.In[0]}, aligned)
			b.choice("WHOLE_QUADS", aligned)
			b.declare("fn centred(weights: vec4f, column: u32) -> vec4f { return weights; }")
		},
		finish: func(b *builder, aligned bool, place [4]int) {
			b.vector("place", place)
			b.epilogue(step, e, affine, aligned)
			b.declare("alias Quad = vec4f;\nfn finish(batch: u32, row: u32, column: u32, sums: vec4f) { finishFloats(batch, row, column, sums); }")
		},
	}
}

// quads supplies a function that gives four floats, or four bytes as integers, from an offset on. With aligned, every offset is a multiple of 4.
func (b *builder) quads(name string, in Input, aligned bool) {
	switch {
	case in.Type.Bits() == 8:
		element, word := "u32", "%[1]sData[i / 4u]"
		if in.Type == tensor.Int8 {
			element = "i32"
		}
		if !aligned {
			word = "(%[1]sData[i / 4u] >> (i %% 4u * 8u)) | ((%[1]sData[min(i / 4u + 1u, arrayLength(&%[1]sData) - 1u)] << 8u) << (24u - i %% 4u * 8u))"
		}
		b.bind(name+"Data", "u32", in)
		b.declare("fn %[1]sQuad(i: u32) -> vec4i { return vec4i((vec4(bitcast<%[2]s>("+word+")) << vec4(24u, 16u, 8u, 0u)) >> vec4(24u)); }", name, element)
	case aligned:
		b.bind(name+"Data", "vec4f", in)
		b.declare("fn %sQuad(i: u32) -> vec4f { return %[1]sData[i / 4u]; }", name)
	default:
		b.bind(name+"Data", "f32", in)
		b.declare("fn %sQuad(i: u32) -> vec4f {\n  let at = min(i + vec4(0u, 1u, 2u, 3u), vec4(arrayLength(&%[1]sData) - 1u));", name)
		b.declare("  return vec4(%sData[at.x], %[1]sData[at.y], %[1]sData[at.z], %[1]sData[at.w]);\n}", name)
	}
}

// results declares out, and storeQuad, which stores as many of four values as there are columns left.
func (b *builder) results(element string, out provider.Operand, aligned bool) {
	body := "for (var n = 0u; n < min(left, 4u); n++) { out[at + n] = values[n]; }"
	if aligned {
		b.write("vec4<"+element+">", out)
		body = "out[at / 4u] = values;"
	} else {
		b.write(element, out)
	}
	b.declare("fn storeQuad(at: u32, values: vec4<%s>, left: u32) { %s }", element, body)
}

// epilogue supplies finishFloats. affine starts with the scale and the bias, if the epilogue uses them.
func (b *builder) epilogue(step *provider.Step, e ir.Epilogue, affine []provider.Operand, aligned bool) {
	// A stage that is switched off still needs a binding.
	unused := b.pass.In[0]
	unused.Type = tensor.Float32
	scale, bias, residual := unused, unused, unused
	if e.Stages&ir.Affine != 0 {
		scale, bias = Input{Operand: affine[0]}, Input{Operand: affine[1]}
	}
	if e.Stages&ir.Residual != 0 {
		residual = Input{Operand: step.In[len(step.In)-1]}
	}
	b.quads("scale", scale, aligned)
	b.quads("bias", bias, aligned)
	b.quads("residual", residual, aligned)
	b.results("f32", step.Out[0], aligned)
	b.param("stages", int(e.Stages))
	b.float("low", e.Low)
	b.float("high", e.High)
	b.float("gateScale", e.GateScale)
	b.float("gateBias", e.GateBias)
	b.float("postScale", e.PostScale)
	b.float("postBias", e.PostBias)
	b.include(&shaders.Float, &shaders.Epilogue)
}
