package passes

import (
	"slices"

	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/shaders"
)

// unit is how a copy moves a tensor: so many bits at a time, which is so many elements.
type unit struct{ bits, elements int }

// widest gives the largest unit for copies whose every offset and length is a multiple of each of runs.
func widest(t tensor.Type, runs ...int) unit {
	for bits := 128; bits >= 32 && bits > t.Bits(); bits /= 2 {
		if !slices.ContainsFunc(runs, func(run int) bool { return run%(bits/t.Bits()) != 0 }) {
			return unit{bits, bits / t.Bits()}
		}
	}
	return unit{t.Bits(), 1}
}

// strip is the part of each row of a result that one pass writes, in units. The zero strip is all of it.
type strip struct{ width, rowWidth, first int }

// store ends a pass whose parts have the function element, which gives each of count units.
func (b *builder) store(out provider.Operand, u unit, count int, s strip, parts ...*string) {
	b.declare("alias V = %s;", unitType(u.bits))
	b.write("V", out)
	if u.bits < 32 {
		b.constant("BITS", u.bits)
		b.param("elements", count)
		b.each(tensor.DivideUp(count, 32/u.bits), append(parts, &shaders.StoreWords)...)
		return
	}
	b.choice("STRIP", s != strip{})
	b.vector("strip", [4]int{s.width, s.rowWidth, s.first})
	b.each(count, append(parts, &shaders.StoreUnits)...)
}

// strided copies what a walk of the input reaches from start on. Both count units.
func (p *Plan) strided(out, in provider.Operand, u unit, start int, walk tensor.Walk) {
	b := p.begin()
	b.units("x", u.bits, in)
	b.walk(walk)
	b.param("start", start)
	b.param("last", tensor.DivideUp(in.Count(), u.elements)-1)
	b.store(out, u, tensor.Count(walk.Extents), strip{}, &shaders.View)
}

func (p *Plan) copy(out, in provider.Operand) {
	words := tensor.DivideUp(tensor.Bytes(in.Type, in.Shape), 4)
	in.Type, in.Shape = tensor.Uint32, []int{words}
	p.strided(out, in, unit{32, 1}, 0, tensor.Walk{Extents: in.Shape, Strides: [][]int{{1}}})
}

func (p *Plan) view(step *provider.Step, op ir.View) {
	moves, _ := step.Moves()
	move, in, out, last := moves[0], step.In[0], step.Out[0], len(op.Axes)-1
	u := unit{in.Type.Bits(), 1}
	if last >= 0 && op.Axes[last].From == last && op.Axes[last].Step == 1 && op.Axes[last].Start.Fixed() {
		u = widest(in.Type, granule(in, last), granule(out, last), op.Axes[last].Start.Now())
	}
	if u == (unit{32, 1}) && p.transpose(out, in, move) {
		return
	}
	extents, strides := slices.Clone(move.Extents), move.Strides[1]
	if u.elements > 1 {
		extents[last] /= u.elements
		for axis := range last {
			strides[axis] /= u.elements
		}
	}
	p.strided(out, in, u, move.From/u.elements, tensor.Walk{Extents: extents, Strides: [][]int{strides}})
}

// transposeTile is the side of a tile in transpose.wgsl.
const transposeTile = 32

// transpose reports false unless the input is contiguous along another axis than the result, and both axes are worth a tile.
func (p *Plan) transpose(out, in provider.Operand, move provider.Move) bool {
	walk := move.Simplify(1)
	rows, columns := slices.Index(walk.Strides[1], 1), len(walk.Extents)-1
	if rows < 0 || rows == columns {
		return false
	}
	for _, axis := range []int{rows, columns} {
		if walk.Extents[axis] < transposeTile/4 && fixedRun(out, walk.Strides[0][axis], walk.Extents[axis]) {
			return false
		}
	}
	b := p.begin()
	b.threads = 2 * transposeTile
	b.units("x", 32, in)
	b.write("u32", out)
	b.param("start", move.From)
	b.param("rows", walk.Extents[rows])
	b.param("columns", walk.Extents[columns])
	b.param("rowStride", walk.Strides[0][rows])
	b.param("columnStride", walk.Strides[1][columns])
	tiles := tensor.DivideUp(walk.Extents[rows], transposeTile) * tensor.DivideUp(walk.Extents[columns], transposeTile)
	walk.Extents[rows], walk.Extents[columns] = 1, 1
	b.walk(walk)
	b.run(tiles*tensor.Count(walk.Extents), &shaders.Transpose)
	return true
}

// fixedRun reports whether the axes that a simplified walk merged into one, of the given stride and extent, are all fixed.
func fixedRun(o provider.Operand, stride, extent int) bool {
	for axis, own := range tensor.Strides(o.Shape) {
		if own >= stride && own < stride*extent && !o.Fixed(axis) {
			return false
		}
	}
	return true
}

// maxJoined is the number of inputs that fit beside the result in the eight bindings that every device has.
const maxJoined = 7

func (p *Plan) concat(step *provider.Step, op ir.Concat) {
	out := step.Out[0]
	inputs := slices.DeleteFunc(slices.Clone(step.In), func(in provider.Operand) bool { return in.Count() == 0 })
	runs := make([]int, len(inputs))
	for i, in := range inputs {
		runs[i] = granule(in, op.Axis)
	}
	u, rows := widest(out.Type, runs...), tensor.Count(out.Shape[:op.Axis])
	if u.bits < 32 && len(inputs) > maxJoined {
		p.decline("it joins more narrow tensors than one shader can bind")
		return
	}
	s := strip{rowWidth: out.Count() / rows / u.elements}
	for chunk := range slices.Chunk(inputs, maxJoined) {
		b, parts := p.begin(), make([][4]int, len(chunk))
		s.first, s.width = s.first+s.width, 0
		for i, in := range chunk {
			b.units(inputName(i), u.bits, in)
			parts[i] = [4]int{s.width, in.Count() / rows / u.elements}
			s.width += parts[i][1]
		}
		b.list("parts", parts)
		b.param("width", s.width)
		b.declare("fn element(i: u32) -> V {\n  let column = i %% p.width;")
		for i := len(chunk) - 1; i >= 0; i-- {
			b.declare("  if (column >= p.parts[%d].x) { return %s(i / p.width * p.parts[%[1]d].y + column - p.parts[%[1]d].x); }", i, inputName(i))
		}
		b.declare("  return V();\n}")
		if len(inputs) > maxJoined {
			b.store(out, u, rows*s.width, s)
		} else {
			b.store(out, u, rows*s.width, strip{})
		}
	}
}

func (p *Plan) pad(step *provider.Step, op ir.Pad) {
	in, out, last := step.In[0], step.Out[0], len(op.Before)-1
	u := widest(in.Type, 1)
	if in.Type.Bits() == 32 && out.Fixed(last) && in.Shape[last] == out.Shape[last] {
		u = widest(in.Type, granule(in, last))
	}
	var axes [][4]int
	for axis := last; axis >= 0; axis-- {
		if axis == last || out.Shape[axis] > 1 {
			axes = append(axes, [4]int{out.Shape[axis], in.Shape[axis], op.Before[axis].Now()})
		}
	}
	axes[0][0], axes[0][1] = axes[0][0]/u.elements, axes[0][1]/u.elements
	b := p.begin()
	b.units("x", u.bits, in)
	b.units("fill", in.Type.Bits(), step.In[1])
	b.constant("MODE", int(op.Mode))
	b.constant("RANK", len(axes))
	b.list("axes", axes)
	b.store(out, u, out.Count()/u.elements, strip{}, &shaders.Pad)
}
