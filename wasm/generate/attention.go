package main

import (
	"math"

	"ortolan/wasm/emit"
	"ortolan/wasm/kernel"
)

type vectorArgs = kernel.VectorProduct[argument]

func (g *generator) attention() {
	g.weigh()
	g.dotRows()
	g.combineRows()
}

func (g *generator) weigh() {
	f, args := newKernel[kernel.Scores[argument]](g, kernel.Weigh, "weigh")
	row, mask, reach := f.Int(args.At.Int), f.Int(args.Mask.Int), f.Int(args.Reach.Int)
	f.Repeat(args.Rows.Int, func() {
		seen, scale, peak := f.Int(reach.Min(args.Columns.Int)), f.Vec(args.Scale.float()), f.Vec(emit.Zero)
		adjust := func(score func(s stretch, i int) emit.Vec) func() {
			return func() {
				peak.Set(f.fold(quickGreatest, seen.Int, 4, func(s stretch, i int) emit.Vec {
					adjusted := f.Vec(score(s, i))
					s.store(row.Int, i, adjusted.Vec)
					return adjusted.Vec
				}))
			}
		}
		f.IfElse(args.Masked.Int,
			adjust(func(s stretch, i int) emit.Vec { return f.mulAdd(s.load(row.Int, i), scale.Vec, s.load(mask.Int, i)) }),
			adjust(func(s stretch, i int) emit.Vec { return s.load(row.Int, i).Do(emit.Mul, scale.Vec) }))
		// A finite peak makes every exponential of a hidden row 0. Any other row's add up to 1 or more.
		peak.Set(peak.Do(emit.PseudoMax, f.Float(-math.MaxFloat32)))
		f.softmaxBelow(peak.Vec, f.Float(0.5), seen.Int, row.Int, row.Int)
		unseen := f.Int(row.Add(seen.Mul(emit.I(4))))
		f.mapRow(args.Columns.Sub(seen.Int), unseen.Int, unseen.Int, func(emit.Vec) emit.Vec { return emit.Zero })
		row.Advance(args.Step.Int)
		mask.Advance(args.MaskStep.Int)
		reach.Advance(emit.I(1))
	})
}

// dotRows takes four rows at a time, so that they share the vector's loads and the final additions.
// Where fewer are left, the last one stands in for those that are missing.
func (g *generator) dotRows() {
	const unroll = 2
	f, args := newKernel[vectorArgs](g, kernel.DotRows, "dot_rows")
	vector, first := f.Int(args.Vector.Int), f.Int(emit.I(0))
	f.DoWhile(func() {
		var rows [4]emit.IntVar
		var sums [4][]emit.VecVar
		for k := range rows {
			rows[k] = f.Int(args.Matrix.Add(first.Add(emit.I(k)).Min(args.Rows.Sub(emit.I(1))).Mul(args.Step.Int)))
			sums[k] = f.vectors(unroll, emit.Zero)
		}
		f.sweep(args.Columns.Int, unroll, func(s stretch) {
			for i := range s.vectors {
				x := f.Vec(s.valid(s.load(vector.Int, i), emit.Zero))
				for k, row := range rows {
					sums[k][i].Set(f.mulAdd(x.Vec, s.valid(s.load(row.Int, i), emit.Zero), sums[k][i].Vec))
				}
			}
		})
		pairs := func(a, b emit.Vec) emit.Vec {
			return f.Vec(a.Shuffle(b, 0, 2, 4, 6).Do(emit.Add, a.Shuffle(b, 1, 3, 5, 7))).Vec
		}
		total := func(k int) emit.Vec { return f.Vec(sums[k][0].Do(emit.Add, sums[k][1].Vec)).Vec }
		dots := pairs(pairs(total(0), total(1)), pairs(total(2), total(3)))
		out, left := args.Out.Add(first.Mul(emit.I(4))), args.Rows.Sub(first.Int)
		f.IfElse(left.AtLeast(emit.I(4)), func() { f.Store(out.At(0), dots, 16) }, func() { f.storePart(out, dots, left, 4) })
		first.Advance(emit.I(4))
	}, first.Less(args.Rows.Int))
}

func (g *generator) combineRows() {
	f, args := newKernel[vectorArgs](g, kernel.CombineRows, "combine_rows")
	step := f.Int(args.Step.Int)
	f.sweep(args.Columns.Int, 8, func(s stretch) {
		sums, row, factor := f.vectors(s.vectors, emit.Zero), f.Int(args.Matrix.Add(s.offset)), f.Int(args.Vector.Int)
		f.Repeat(args.Rows.Int, func() {
			x := f.Vec(factor.At(0).Splat(4))
			for i, sum := range sums {
				sum.Set(f.mulAdd(x.Vec, row.At(16*i).Vec(), sum.Vec))
			}
			row.Advance(step.Int)
			factor.Advance(emit.I(4))
		})
		for i, sum := range sums {
			s.store(args.Out.Int, i, sum.Vec)
		}
	})
}
