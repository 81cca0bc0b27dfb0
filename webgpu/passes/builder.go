package passes

import (
	"fmt"
	"math"
	"slices"

	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/shaders"
)

// threads is the usual size of a workgroup. It is the most that all devices allow.
const threads = 256

// builder assembles one pass.
type builder struct {
	plan *Plan
	pass Pass
	// threads is the size of a workgroup.
	threads int
	// text has the declarations, and fields those of the parameters' struct.
	text, fields []byte
}

func (p *Plan) begin() *builder { return &builder{plan: p, threads: threads} }

func (b *builder) declare(format string, args ...any) {
	b.text = append(fmt.Appendf(b.text, format, args...), '\n')
}

// include adds parts from package shaders, each only once.
func (b *builder) include(parts ...*string) {
	for _, part := range parts {
		if all := b.pass.parts[:]; !slices.Contains(all, part) {
			all[slices.Index(all, nil)] = part
		}
	}
}

// repeat says how often the parts' lines with each of the marks are written.
func (b *builder) repeat(counts ...int) { copy(b.pass.repeats[:], counts) }

func (b *builder) constant(name string, value int) { b.declare("const %s = %du;", name, value) }

func (b *builder) choice(name string, value bool) { b.declare("const %s = %t;", name, value) }

func (b *builder) field(name, wgslType string, words ...uint32) {
	b.fields = append(append(append(append(b.fields, name...), ':'), wgslType...), ',')
	b.pass.Params = append(b.pass.Params, words...)
}

// word is a number as a shader gets it. A negative one wraps around.
func (b *builder) word(value int) uint32 {
	if value != int(int32(value)) {
		b.plan.decline("a size does not fit in 32 bits")
	}
	return uint32(value)
}

func (b *builder) param(name string, value int) { b.field(name, "u32", b.word(value)) }

func (b *builder) float(name string, value float32) { b.field(name, "f32", math.Float32bits(value)) }

func (b *builder) flag(name string, set bool) {
	if set {
		b.param(name, 1)
	} else {
		b.param(name, 0)
	}
}

func (b *builder) vectors(name, wgslType string, vectors [][4]int) {
	b.field(name, wgslType, make([]uint32, -len(b.pass.Params)&3)...)
	for _, vector := range vectors {
		for _, value := range vector {
			b.pass.Params = append(b.pass.Params, b.word(value))
		}
	}
}

func (b *builder) vector(name string, values [4]int) { b.vectors(name, "vec4u", [][4]int{values}) }

func (b *builder) list(name string, vectors [][4]int) {
	b.vectors(name, fmt.Sprintf("array<vec4u,%d>", len(vectors)), vectors)
}

// walk supplies the function of that name, for a walk with at most three sets of strides.
func (b *builder) walk(w tensor.Walk) {
	w = w.Simplify(1)
	axes := make([][4]int, len(w.Extents))
	for axis, extent := range w.Extents {
		axes[axis][0] = extent
		for i, strides := range w.Strides {
			axes[axis][1+i] = strides[axis]
		}
	}
	slices.Reverse(axes)
	b.constant("RANK", len(axes))
	b.list("axes", axes)
	b.include(&shaders.Walk)
}

// bind declares a read-only array.
func (b *builder) bind(name, element string, in Input) {
	b.word(in.Count())
	b.declare("@group(0) @binding(%d) var<storage> %s: array<%s>;", 2+len(b.pass.In), name, element)
	b.pass.In = append(b.pass.In, in)
}

func (b *builder) read(name, element string, in provider.Operand) {
	b.bind(name, element, Input{Operand: in})
}

// write declares the array out.
func (b *builder) write(element string, out provider.Operand) {
	b.word(out.Count())
	b.declare("@group(0) @binding(1) var<storage, read_write> out: array<%s>;", element)
	b.pass.Out = out
}

// unitType is the WGSL type that carries the given number of bits.
func unitType(bits int) string {
	return [...]string{"u32", "u32", "vec2u", 4: "vec4u"}[bits/32]
}

// units supplies a function that gives the i-th unit of so many bits of an operand.
func (b *builder) units(name string, bits int, in provider.Operand) {
	b.read(name+"Data", unitType(bits), in)
	if bits >= 32 {
		b.declare("fn %s(i: u32) -> %s { return %[1]sData[i]; }", name, unitType(bits))
	} else {
		b.declare("fn %s(i: u32) -> u32 { return extractBits(%[1]sData[i / %[2]du], i %% %[2]du * %[3]du, %[3]du); }", name, 32/bits, bits)
	}
}

// defers supplies deferToCPU.
func (b *builder) defers() { b.pass.Defers = true }

// shader ends the text.
func (b *builder) shader() Shader {
	if b.pass.Defers {
		b.declare("@group(0) @binding(%d) var<storage, read_write> status: atomic<u32>;", 2+len(b.pass.In))
		b.declare("fn deferToCPU() { atomicStore(&status, 1u); }")
	}
	b.constant("THREADS", b.threads)
	b.declare("struct Params {%sfirst:u32,end:u32,}\n@group(0) @binding(0) var<uniform> p: Params;", b.fields)
	b.include(&shaders.Entry)
	b.pass.declarations, b.pass.Reads = string(b.text), len(b.pass.In)
	return b.pass.Shader
}

// run ends a pass whose parts have the function run.
func (b *builder) run(groups int, parts ...*string) {
	b.include(parts...)
	b.pass.Shader, b.pass.Groups = b.shader(), int(b.word(groups))
	b.plan.Passes = append(b.plan.Passes, b.pass)
}

// each ends a pass whose parts have the function each.
func (b *builder) each(count int, parts ...*string) {
	b.param("count", count)
	b.run(tensor.DivideUp(count, threads), append(parts, &shaders.Each)...)
}
