package main

import (
	"fmt"

	"ortolan/wasm/emit"
	"ortolan/wasm/kernel"
)

const (
	panelVectors = kernel.PanelWidth / 4
	panelBytes   = 4 * kernel.PanelWidth
	gemmUnroll   = 4
)

// tileHeight is the most rows whose sums stay in x86's registers. A separate multiplication takes more of them.
func (g *generator) tileHeight() int {
	if g.relaxed {
		return 6
	}
	return 4
}

// gemm splits the rows into tiles of nearly equal height, because a short tile cannot hide the latency of its additions.
func (g *generator) gemm() {
	tallest := g.tileHeight()
	f, args := newKernel[kernel.Product[argument]](g, kernel.Gemm, "gemm")
	// The first word of the working space counts the rows left in the current line of A.
	f.StoreInt(f.frame.At(kernel.WorkOffset), args.LineLength.Int)
	rows := f.Int(args.Rows.Int)
	tiles := f.Int(rows.Add(emit.I(tallest - 1)).Div(emit.I(tallest)))
	f.DoWhile(func() {
		height := f.Int(rows.Div(tiles.Int))
		for h := 1; h <= tallest; h++ {
			f.If(height.Equal(emit.I(h)), func() { f.Call(g.gemmTile(h), f.frame) })
		}
		rows.Set(rows.Sub(height.Int))
		tiles.Advance(emit.I(-1))
	}, tiles.Int)
}

// gemmTile emits the function that computes height rows against every panel, and moves the arguments on to the next rows.
func (g *generator) gemmTile(height int) *emit.Func {
	f, args := newFunction[kernel.Product[argument]](g, fmt.Sprintf("gemm_%d_rows", height))
	rows := f.takeRows(args, height)
	b, column := f.Int(args.B.Int), f.Int(emit.I(0))
	f.DoWhile(func() {
		sums := f.multiplyPanel(args, rows, b)
		f.epilogue(&args.Epilogue, sums, column.Int, column.Int, args.OutStep.Int)
		f.storeTile(sums, args.Out.Add(column.Int), args.OutStep.Int, args.Columns.Sub(column.Div(emit.I(4))))
		column.Advance(emit.I(panelBytes))
	}, column.Less(args.Columns.Mul(emit.I(4))))
	for _, pointer := range []argument{args.Out, args.Residual} {
		f.StoreInt(pointer.at, pointer.Add(args.OutStep.Mul(emit.I(height))))
	}
	return f.Func
}

func (f function) takeRows(args *kernel.Product[argument], height int) []emit.IntVar {
	rows := make([]emit.IntVar, height)
	next, left := f.Int(args.A.Int), f.Int(f.frame.At(kernel.WorkOffset).Int())
	for i := range rows {
		rows[i] = f.Int(next.Int)
		left.Advance(emit.I(-1))
		next.Advance(args.AStep.Add(left.Select(emit.I(0), args.LineGap.Int)))
		left.Set(left.Select(left.Int, args.LineLength.Int))
	}
	f.StoreInt(args.A.at, next.Int)
	f.StoreInt(f.frame.At(kernel.WorkOffset), left.Int)
	return rows
}

// multiplyPanel moves b to the next panel, and leaves rows as they were.
func (f function) multiplyPanel(args *kernel.Product[argument], rows []emit.IntVar, b emit.IntVar) [][]emit.VecVar {
	// A short tile keeps several sets of sums, so that eight additions are under way at once.
	sets := make([][][]emit.VecVar, max(gemmUnroll/len(rows), 1))
	for i := range sets {
		for range rows {
			sets[i] = append(sets[i], f.vectors(panelVectors, emit.Zero))
		}
	}
	advance := func(amount emit.Int) {
		for _, row := range rows {
			row.Advance(amount)
		}
	}
	tap := f.Int(args.Taps.Int)
	f.Repeat(args.TapCount.Int, func() {
		left := f.Int(args.Run.Int)
		for _, unroll := range []int{gemmUnroll, 1} {
			f.While(left.AtLeast(emit.I(unroll)), func() {
				for k := range unroll {
					f.multiplyOnce(sets[k%len(sets)], rows, b, k)
				}
				advance(emit.I(4 * unroll))
				b.Advance(emit.I(panelBytes * unroll))
				left.Advance(emit.I(-unroll))
			})
		}
		advance(f.Int(tap.At(0).Int()).Int)
		tap.Advance(emit.I(4))
	})
	for _, set := range sets[1:] {
		for i, row := range set {
			for v, sum := range row {
				sets[0][i][v].Set(sets[0][i][v].Do(emit.Add, sum.Vec))
			}
		}
	}
	return sets[0]
}

func (f function) multiplyOnce(sums [][]emit.VecVar, rows []emit.IntVar, b emit.IntVar, k int) {
	weights := make([]emit.VecVar, panelVectors)
	for v := range weights {
		weights[v] = f.Vec(b.At(panelBytes*k + 16*v).Vec())
	}
	for i, row := range rows {
		a := f.Vec(row.At(4 * k).Splat(4))
		for v, sum := range sums[i] {
			sum.Set(f.mulAdd(a.Vec, weights[v].Vec, sum.Vec))
		}
	}
}

// storeTile stores at most a panel's width of the columns that are left.
func (f function) storeTile(sums [][]emit.VecVar, address, rowStep, columns emit.Int) {
	at, step, left := f.Int(address), f.Int(rowStep), f.Int(columns)
	f.IfElse(left.AtLeast(emit.I(kernel.PanelWidth)), func() {
		for _, row := range sums {
			for v, sum := range row {
				f.Store(at.At(16*v), sum.Vec, 16)
			}
			at.Advance(step.Int)
		}
	}, func() {
		for _, row := range sums {
			f.IfElse(left.Masked(4), func() {
				f.Store(at.At(0), row[0].Vec, 16)
				f.storePart(at.Add(emit.I(16)), row[1].Vec, left.Int, 4)
			}, func() { f.storePart(at.Int, row[0].Vec, left.Int, 4) })
			at.Advance(step.Int)
		}
	})
}
