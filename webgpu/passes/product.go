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
	// fixedDepth is set where depth is known to be the same for all inputs.
	fixedDepth bool
	// batch has the strides of the two operands, and that of the columns.
	batch tensor.Walk
	// operands supplies rowOfA, quadOfA and quadOfB. finish supplies Quad, the type of four sums, and finish.
	operands, finish func(*builder)
}

func (x product) describe(b *builder) {
	b.pass.Products = x.out.Count() * x.depth
	b.param("rows", x.rows)
	b.param("columns", x.columns)
	b.param("depth", x.depth)
	x.finish(b)
}

// groups counts the tiles of a size.
func (x product) groups(rows, columns int) int {
	return tensor.DivideUp(x.rows, rows) * tensor.DivideUp(x.columns, columns) * tensor.Count(x.batch.Extents)
}

func (p *Plan) multiply(x product) {
	begin := func() *builder {
		b := p.begin()
		x.operands(b)
		x.describe(b)
		b.walk(x.batch)
		return b
	}
	if x.rows == 1 {
		p.vectorProduct(x, begin())
		return
	}
	tilings := x.tilings(p.software)
	chosen := x.choose(tilings)
	p.loops(x.depth / chosen.depth)
	for _, t := range tilings {
		if t != chosen && fixed(x.out) && x.fixedDepth {
			continue
		}
		b := begin()
		if b.tiled(t); t == chosen {
			b.run(x.groups(t.rows, t.columns))
		} else {
			p.Standby = append(p.Standby, b.shader())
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
		out: out, rows: sizes.M, columns: sizes.N, depth: sizes.K, fixedDepth: a.Fixed(len(a.Shape) - 1), batch: tensor.Walk{Extents: sizes.Batch.Extents, Strides: strides},
		operands: func(b *builder) {
			numbers.left(b, inQuads(a))
			b.columns(m)
			b.include(&shaders.PlainRows)
		},
		finish: func(b *builder) { numbers.finish(b, inQuads(out), [4]int{sizes.N, sizes.M * sizes.N}) },
	})
}

// shortDepth is the longest inner dimension that is not worth splitting among threads.
const shortDepth = 64

func (p *Plan) vectorProduct(x product, b *builder) {
	across := 16
	switch {
	case !x.out.Fixed(len(x.out.Shape) - 1):
		across = 4
	case x.fixedDepth && x.depth <= shortDepth:
		across = min(powerOfTwoAbove(tensor.DivideUp(x.columns, 4)), 64)
		b.threads = across
	case x.columns < 4096:
		across = 4
	}
	p.loops(x.depth / (4 * b.threads / across))
	b.constant("ACROSS", across)
	b.run(x.groups(1, 4*across), &shaders.Vector)
}
