package passes

import (
	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/shaders"
)

// product is a batch of products of [rows, depth] by [depth, columns].
type product struct {
	out                  provider.Operand
	rows, columns, depth int
	// batch has the strides of the two operands, and that of the columns.
	batch tensor.Walk
	// operands supplies rowOfA, quadOfA and quadOfB. finish supplies Quad, the type of four sums, and finish.
	operands, finish func(*builder)
}

func (x product) describe(b *builder) {
	b.param("rows", x.rows)
	b.param("columns", x.columns)
	b.param("depth", x.depth)
	x.finish(b)
}

// tiling has the constants of tiled.wgsl. Each fits the 16 KiB of workgroup memory that all devices have.
type tiling struct{ across, down, each, depth int }

func (t tiling) groups(x product) int {
	return ceilDiv(x.columns, 4*t.across) * ceilDiv(x.rows, t.down*t.each) * tensor.Count(x.batch.Extents)
}

// tilings lists the candidates, from the largest tile down. Smaller ones split the inner dimension, to make work for more threads.
func (x product) tilings() []tiling {
	large, small, tiny := tiling{16, 16, 4, 16}, tiling{8, 8, 4, 32}, tiling{4, 4, 4, 64}
	switch columns := x.columns; {
	case !x.out.Fixed(len(x.out.Shape) - 1):
	case columns <= 16:
		large, small = tiling{4, 64, 2, 16}, tiny
	case ceilDiv(columns, 32)%2 == 1 && columns < 256:
		large = tiling{8, 32, 4, 16}
	case fixed(x.out):
		return []tiling{{16, 16, 8, 16}, large, small, tiny}
	}
	if fixed(x.out) {
		return []tiling{large, small, tiny}
	}
	// Each candidate is compiled in advance, so there are only two.
	return []tiling{large, small}
}

func (p *Plan) multiply(x product) {
	p.Products = x.out.Count() * x.depth
	begin := func() *builder {
		b := p.begin()
		x.operands(b)
		x.describe(b)
		b.walk(x.batch)
		return b
	}
	if x.rows == 1 {
		across := 16
		if x.columns < 4096 || !x.out.Fixed(len(x.out.Shape)-1) {
			across = 4
		}
		b := begin()
		b.constant("ACROSS", across)
		b.run(tiling{across, 1, 1, 0}.groups(x), shaders.Vector)
		return
	}
	tilings, chosen := x.tilings(), 0
	for chosen < len(tilings)-1 && tilings[chosen].groups(x)*threads < busyThreads && tilings[chosen+1].depth/2 < x.depth {
		chosen++
	}
	for i, t := range tilings {
		if i != chosen && fixed(x.out) {
			continue
		}
		b := begin()
		b.declare("const ACROSS = %du;\nconst DOWN = %du;\nconst EACH = %du;\nconst DEPTH = %du;", t.across, t.down, t.each, t.depth)
		b.constant("SPLIT", threads/t.across/t.down)
		if b.include(shaders.Tiled); i == chosen {
			b.run(t.groups(x))
		} else {
			p.Standby = append(p.Standby, b.shader(0))
		}
	}
}

func (p *Plan) matMul(step *provider.Step, op ir.MatMul, numbers arithmetic) {
	a, out, sizes := step.In[0], step.Out[0], step.Product()
	m := matrix{Operand: step.In[1], groups: step.In[1].Count() / (sizes.K * sizes.N), columns: sizes.N, channels: sizes.K, taps: 1, columnMajor: op.TransposeB}
	strides := sizes.Batch.Strides[1:]
	for axis, stride := range strides[1] {
		strides[1][axis] = stride / (sizes.K * sizes.N) * m.groupSize()
	}
	p.multiply(product{
		out: out, rows: sizes.M, columns: sizes.N, depth: sizes.K, batch: tensor.Walk{Extents: sizes.Batch.Extents, Strides: strides},
		operands: func(b *builder) {
			numbers.left(b, inQuads(a))
			b.columns(m)
			b.include(shaders.PlainRows)
		},
		finish: func(b *builder) { numbers.finish(b, inQuads(out), [4]int{sizes.N, sizes.M * sizes.N}) },
	})
}
