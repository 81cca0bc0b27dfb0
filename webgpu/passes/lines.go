package passes

import (
	"math/bits"

	"ortolan/core/expr"
	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/shaders"
)

func (p *Plan) requireFloat32(in provider.Operand) {
	if in.Type != tensor.Float32 {
		p.decline("it computes in " + in.Type.String())
	}
}

// floats binds x as an array of V, which is a vec4 if run is a multiple of 4. It returns the number of lanes.
func (b *builder) floats(x provider.Operand, run int) int {
	b.plan.requireFloat32(x)
	b.include(&shaders.Float)
	b.read("x", "V", x)
	if run%4 == 0 {
		b.declare("alias V = vec4f;\nconst LANES = 4u;\nfn narrow(v: vec4f) -> V { return v; }")
		return 4
	}
	b.declare("alias V = f32;\nconst LANES = 1u;\nfn narrow(v: vec4f) -> V { return v.x; }")
	return 1
}

// reduction declares KIND, out, and the function result, which chooses between a value and its position.
func (b *builder) reduction(kind ir.Reduction, out provider.Operand) {
	b.constant("KIND", int(kind))
	b.include(&shaders.Reductions)
	if kind >= ir.ArgMax {
		b.write("vec2i", out)
		b.declare("fn result(value: vec4f, position: i32) -> vec2i { return vec2(position, position >> 31u); }")
	} else {
		b.write("V", out)
		b.declare("fn result(value: vec4f, position: i32) -> V { return narrow(value); }")
	}
}

func powerOfTwoAbove(n int) int { return 1 << bits.Len(uint(max(n, 1)-1)) }

// busyThreads is about how many invocations keep a mid-range GPU busy.
const busyThreads = 32 << 10

const oneThread = "too much of its work would fall to one thread"

// loops declines a step in which one invocation would go through too many rounds. The CPU is
// faster at such work, a hardware GPU may be reset during it, and lavapipe cuts a loop short at 65,535.
func (p *Plan) loops(rounds int) {
	const most = 1 << 14
	if rounds > most {
		p.decline(oneThread)
	}
}

// teamFor gives the number of threads that share each of lines lines. The values of a line are contiguous, or else neighbouring lines are.
func teamFor(lines, length int, contiguous bool) int {
	const perThread, coalesced = 4, 8
	team := min(powerOfTwoAbove(length/perThread), threads)
	if contiguous {
		return team
	}
	return min(team, powerOfTwoAbove(busyThreads/lines), threads/min(powerOfTwoAbove(lines), coalesced))
}

// teams ends a pass in which a team shares each line.
func (b *builder) teams(lines, length int, contiguous bool, part *string) {
	team, spacing := teamFor(lines, length, contiguous), 1
	if !contiguous {
		spacing = threads / team
	}
	b.plan.loops(length / team)
	b.param("lines", lines)
	b.param("team", team)
	b.param("spacing", spacing)
	b.run(tensor.DivideUp(lines, threads/team), &shaders.Team, part)
}

// piecesFor cuts lines that are too few to keep a GPU busy, or too long for one team, where that pays for a second pass.
func piecesFor(lines, length int, contiguous bool) int {
	const perThread, leastGain, longest = 4, 6, 32 << 10
	team := teamFor(lines, length, contiguous)
	if pieces := min(length/team/perThread, busyThreads/(lines*team)); pieces >= leastGain {
		return max(pieces, tensor.DivideUp(length, longest))
	}
	return tensor.DivideUp(length, longest)
}

func (p *Plan) reduce(step *provider.Step, op ir.Reduce) {
	in := step.In[0]
	outer, extent, inner := step.Reduced(op)
	pass := func(out provider.Operand, pieces, divisor int) {
		b := p.begin()
		b.floats(in, 1)
		b.reduction(op.Kind, out)
		b.param("extent", extent)
		b.param("inner", inner)
		b.param("pieces", pieces)
		b.param("pieceSize", tensor.DivideUp(extent, pieces))
		b.float("divisor", float32(divisor))
		b.teams(out.Count(), tensor.DivideUp(extent, pieces), inner == 1, &shaders.Reduce)
		in, extent = out, pieces
	}
	count := extent
	if pieces := piecesFor(outer*inner, extent, inner == 1); pieces > 1 && op.Kind < ir.ArgMax {
		pieces = tensor.DivideUp(extent, tensor.DivideUp(extent, pieces)) // None may be empty.
		pass(temporary(tensor.Float32, outer, pieces, inner), pieces, 1)
	}
	pass(step.Out[0], 1, count)
}

func (p *Plan) accumulate(step *provider.Step, op ir.Accumulate) {
	in, b := step.In[0], p.begin()
	outer, extent, inner := tensor.Around(in.Shape, op.Axis)
	operation, start := expr.Add, "0"
	if op.Kind == ir.Product {
		operation, start = expr.Mul, "1"
	}
	if in.Type == tensor.Int64 {
		start += "u, 0u"
	} else {
		p.requireFloat32(in)
	}
	b.declare("alias Tally = %s;\nconst START = %[1]s(%s);", valueType(in.Type), start)
	b.declare("fn merge(a: Tally, b: Tally) -> Tally { return %s(a, b); }", b.renderer().operation(operation, in.Type))
	b.read("x", "Tally", in)
	b.write("Tally", step.Out[0])
	b.param("extent", extent)
	b.param("inner", inner)
	b.teams(outer*inner, extent, false, &shaders.Accumulate)
}

// rows begins a pass over the last axis, and returns the function that ends it.
func (p *Plan) rows(step *provider.Step) (b *builder, end func(part *string)) {
	b, in := p.begin(), step.In[0]
	last := len(in.Shape) - 1
	extent := in.Shape[last] / b.floats(in, granule(in, last))
	b.write("V", step.Out[0])
	b.param("extent", extent)
	return b, func(part *string) { b.teams(in.Count()/in.Shape[last], extent, true, part) }
}

func (p *Plan) softmax(step *provider.Step) {
	_, end := p.rows(step)
	end(&shaders.Softmax)
}

func (p *Plan) normalize(step *provider.Step, op ir.Normalize) {
	b, end := p.rows(step)
	affine := "t"
	if op.Affine {
		b.read("scale", "V", step.In[1])
		b.read("bias", "V", step.In[2])
		affine = "t * scale[column] + bias[column]"
	}
	b.declare("fn affine(t: V, column: u32) -> V { return %s; }", affine)
	b.flag("center", op.Center)
	b.float("epsilon", float32(op.Epsilon))
	end(&shaders.Normalize)
}
