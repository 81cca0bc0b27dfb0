package passes

import (
	"fmt"
	"sync"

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
	b.param("rows", x.rows)
	b.param("columns", x.columns)
	b.param("depth", x.depth)
	x.finish(b)
}

// tiling has the constants of tiled.wgsl. Each fits the 16 KiB of workgroup memory that all devices have.
type tiling struct {
	across, down, split, each, depth int
	source                           func() string
}

func newTiling(across, down, split, each, depth int) tiling {
	return tiling{across, down, split, each, depth, sync.OnceValue(func() string {
		constants := fmt.Sprintf("const ACROSS = %du;\nconst DOWN = %du;\nconst SPLIT = %du;\nconst EACH = %du;\nconst DEPTH = %du;\n", across, down, split, each, depth)
		return constants + unroll(unroll(shaders.Tiled, "#", each), "$", each*depth/4/across/split)
	})}
}

func (t tiling) threads() int { return t.across * t.down * t.split }

func (t tiling) groups(x product) int {
	return tensor.DivideUp(x.columns, 4*t.across) * tensor.DivideUp(x.rows, t.down*t.each) * tensor.Count(x.batch.Extents)
}

// The tilings, named by their rows and columns. The smallest split the inner dimension, to make work for more threads.
var (
	tile128x64 = newTiling(16, 16, 1, 8, 16)
	tile64x64  = newTiling(16, 16, 1, 4, 16)
	tile64x32  = newTiling(8, 8, 1, 8, 8)
	tile64x16  = newTiling(4, 16, 1, 4, 8)
	tile32x32  = newTiling(8, 8, 1, 4, 16)
	tile16x16  = newTiling(4, 4, 4, 4, 32)
	tileDeep   = newTiling(4, 4, 16, 4, 64)
)

// tilings lists the candidates, from the largest tile down. Where sizes vary, each is compiled in advance, so there are only two.
func (x product) tilings() []tiling {
	large := []tiling{tile128x64, tile64x64}
	switch {
	case !x.out.Fixed(len(x.out.Shape) - 1):
	case x.columns <= 16:
		large = []tiling{tile64x16}
	case tensor.DivideUp(x.columns, 32)%2 == 1 && x.columns < 256:
		large = []tiling{tile64x32}
	}
	if fixed(x.out) {
		return append(large, tile32x32, tile16x16, tileDeep)
	}
	return []tiling{large[len(large)-1], tile16x16}
}

// suits reports whether a tiling keeps a GPU busy, or the next would split an inner dimension that is too short for it.
func (t tiling) suits(x product, next tiling) bool {
	const leastRounds = 4
	return t.groups(x)*t.threads() >= busyThreads/2 || next.split > 1 && x.depth < leastRounds*next.depth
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
		p.vectorProduct(x, begin())
		return
	}
	tilings, chosen := x.tilings(), 0
	for chosen < len(tilings)-1 && !tilings[chosen].suits(x, tilings[chosen+1]) {
		chosen++
	}
	p.loops(x.depth / tilings[chosen].depth)
	for i, t := range tilings {
		if i != chosen && fixed(x.out) {
			continue
		}
		b := begin()
		b.threads = t.threads()
		if b.include(t.source()); i == chosen {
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
		out: out, rows: sizes.M, columns: sizes.N, depth: sizes.K, fixedDepth: a.Fixed(len(a.Shape) - 1), batch: tensor.Walk{Extents: sizes.Batch.Extents, Strides: strides},
		operands: func(b *builder) {
			numbers.left(b, inQuads(a))
			b.columns(m)
			b.include(shaders.PlainRows)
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
	b.run(tiling{across: across, down: 1, each: 1}.groups(x), shaders.Vector)
}
