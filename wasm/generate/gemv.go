package main

import (
	"ortolan/wasm/emit"
	"ortolan/wasm/kernel"
)

type vectorArgs = kernel.VectorProduct[argument]

func (g *generator) gemv() {
	g.dotRows()
	g.dotPanels()
	g.combineRows(kernel.CombineRows, "combine_rows", function.mulAdd)
	g.combineRows(kernel.CombineIntRows, "combine_int_rows", func(_ function, a, b, c emit.Vec) emit.Vec { return a.Do(emit.Mul32, b).Do(emit.IntAdd, c) })
	g.dots()
}

// dotRows takes a row from each quarter of the matrix at a time. Where a quarter is short, the last row is done again.
func (g *generator) dotRows() {
	const unroll = 2
	f, args := newKernel[vectorArgs](g, kernel.DotRows, "dot_rows")
	vector, first := f.Int(args.Vector.Int), f.Int(emit.I(0))
	quarter := f.Int(args.Rows.Add(emit.I(kernel.Streams - 1)).Div(emit.I(kernel.Streams)))
	f.Repeat(quarter.Int, func() {
		var indices, rows [kernel.Streams]emit.IntVar
		var sums [kernel.Streams][]emit.VecVar
		for k := range rows {
			indices[k] = f.Int(first.Add(quarter.Mul(emit.I(k))).Min(args.Rows.Sub(emit.I(1))))
			rows[k], sums[k] = f.Int(args.Matrix.Add(indices[k].Mul(args.Step.Int))), f.vectors(unroll, emit.Zero)
		}
		f.sweep(args.Columns.Int, unroll, func(s stretch) {
			for i := range s.vectors {
				x := f.Vec(s.valid(s.load(vector.Int, i), emit.Zero))
				for k, row := range rows {
					sums[k][i].Set(f.mulAdd(x.Vec, s.valid(s.load(row.Int, i), emit.Zero), sums[k][i].Vec))
				}
			}
		})
		total := func(k int) emit.Vec { return f.Vec(sums[k][0].Do(emit.Add, sums[k][1].Vec)).Vec }
		dots := f.addPairs(f.addPairs(total(0), total(1)), f.addPairs(total(2), total(3)))
		for k, index := range indices {
			f.Store(args.Out.Add(index.Mul(emit.I(4))).At(0), dots.Shuffle(dots, k, k, k, k), 4)
		}
		first.Advance(emit.I(1))
	})
}

func (g *generator) dotPanels() {
	f, args := newKernel[kernel.PanelProduct[argument]](g, kernel.DotPanels, "dot_panels")
	var panels [kernel.Streams]emit.IntVar
	for k := range panels {
		panels[k] = f.Int(args.B.Add(args.BGap.Mul(emit.I(k))))
	}
	out := f.Int(args.Out.Int)
	f.Repeat(args.Panels.Int, func() {
		sums, factor := f.tile(kernel.Streams), f.Int(args.Vector.Int)
		f.Repeat(args.Run.Int, func() {
			x := f.Vec(factor.At(0).Splat(4))
			for k, panel := range panels {
				for v, sum := range sums[k] {
					sum.Set(f.mulAdd(x.Vec, panel.At(16*v).Vec(), sum.Vec))
				}
				panel.Advance(emit.I(panelBytes))
			}
			factor.Advance(emit.I(4))
		})
		f.storeTile(sums, out.Int, args.OutGap.Int, emit.I(kernel.PanelWidth))
		out.Advance(emit.I(panelBytes))
	})
}

func (g *generator) combineRows(id kernel.ID, name string, mulAdd func(f function, a, b, c emit.Vec) emit.Vec) {
	f, args := newKernel[vectorArgs](g, id, name)
	step := f.Int(args.Step.Int)
	f.sweep(args.Columns.Int, 8, func(s stretch) {
		sums, row, factor := f.vectors(s.vectors, emit.Zero), f.Int(args.Matrix.Add(s.offset)), f.Int(args.Vector.Int)
		f.Repeat(args.Rows.Int, func() {
			x := f.Vec(factor.At(0).Splat(4))
			for i, sum := range sums {
				sum.Set(mulAdd(f, x.Vec, row.At(16*i).Vec(), sum.Vec))
			}
			row.Advance(step.Int)
			factor.Advance(emit.I(4))
		})
		for i, sum := range sums {
			s.store(args.Out.Int, i, sum.Vec)
		}
	})
}
