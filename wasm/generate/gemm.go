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

type productArgs = kernel.Product[argument]

// tileHeight is the most rows whose sums stay in x86's registers. A separate multiplication takes more of them.
func (g *generator) tileHeight() int {
	if g.relaxed {
		return 6
	}
	return 4
}

func (g *generator) gemm() {
	g.floatGemm(kernel.Gemm, "gemm", function.multiplyPanel)
	g.floatGemm(kernel.TransposedGemm, "transposed_gemm", function.dotColumns)
}

// floatGemm emits a product whose sums for each panel come from multiply. That calls eachPass at most once for every gemmUnroll positions.
func (g *generator) floatGemm(id kernel.ID, name string, multiply func(f function, args *productArgs, rows []emit.IntVar, b emit.IntVar, eachPass func()) [][]emit.VecVar) {
	tiled(g, id, name, g.tileHeight(), func(f function, args *productArgs, rows []emit.IntVar) {
		b, ahead, pace := f.Int(args.B.Int), f.Int(args.Ahead.Int), f.Int(args.AheadSize.Int)
		lookAhead := func() {
			f.Touch(ahead.At(0))
			f.Touch(ahead.Add(args.AheadEnd.Int).At(0))
			ahead.Advance(pace.Int)
		}
		f.panels(args.Columns.Int, func(column emit.Int) { f.finishTile(args, multiply(f, args, rows, b, lookAhead), column) })
		f.StoreInt(args.Ahead.at, ahead.Int)
	})
}

// pace prepares to touch both halves of the next weights, because two streams arrive faster than one. It turns AheadEnd into the distance
// between them, and AheadSize into the step for each unrolled pass of some tiles. Where both are 0, Ahead is just an address that may be read.
func (f function) pace(args *productArgs, tiles emit.Int) {
	size := f.Int(args.AheadEnd.Sub(args.Ahead.Min(args.AheadEnd.Int)))
	size.Set(size.Min(args.AheadSize.Int).Div(emit.I(2)))
	f.StoreInt(args.AheadEnd.at, size.Int)
	f.IfElse(size.Int, func() {
		panels := args.Columns.Add(emit.I(kernel.PanelWidth - 1)).Div(emit.I(kernel.PanelWidth))
		passes := panels.Mul(args.TapCount.Int).Mul(args.Run.Div(emit.I(gemmUnroll))).Add(emit.I(1))
		size.Set(size.Div(passes).Div(tiles))
	}, func() { f.StoreInt(args.Ahead.at, f.frame) })
	f.StoreInt(args.AheadSize.at, size.Int)
}

// tiled emits a kernel whose Args start with a kernel.Product. tile emits the code that computes some rows against every panel.
// The tiles are of nearly equal height, because a short one cannot hide the latency of its additions.
func tiled[Args any](g *generator, id kernel.ID, name string, tallest int, tile func(f function, args *Args, rows []emit.IntVar)) {
	f, args := newKernel[productArgs](g, id, name)
	// The first word of the working space counts the rows left in the current line of A.
	f.StoreInt(f.frame.At(kernel.WorkOffset), args.LineLength.Int)
	rows := f.Int(args.Rows.Int)
	tiles := f.Int(rows.Add(emit.I(tallest - 1)).Div(emit.I(tallest)))
	if id == kernel.Gemm || id == kernel.TransposedGemm {
		f.pace(args, tiles.Int)
	}
	f.DoWhile(func() {
		height := f.Int(rows.Div(tiles.Int))
		for h := 1; h <= tallest; h++ {
			// Both functions have the frame as their first parameter, so args serves in either.
			callee, all := newFunction[Args](g, fmt.Sprintf("%s_%d_rows", name, h))
			tile(callee, all, callee.takeRows(args, h))
			f.If(height.Equal(emit.I(h)), func() { f.Call(callee.Func, f.frame) })
		}
		for _, pointer := range []argument{args.Out, args.Residual} {
			f.StoreInt(pointer.at, pointer.Add(args.OutStep.Mul(height.Int)))
		}
		rows.Set(rows.Sub(height.Int))
		tiles.Advance(emit.I(-1))
	}, tiles.Int)
}

// panels runs body for each panel, with its offset in a row of floats.
func (f function) panels(columns emit.Int, body func(column emit.Int)) {
	column := f.Int(emit.I(0))
	f.DoWhile(func() {
		body(column.Int)
		column.Advance(emit.I(panelBytes))
	}, column.Less(columns.Mul(emit.I(4))))
}

// tile gives zeros for some rows of a panel.
func (f function) tile(height int) [][]emit.VecVar {
	sums := make([][]emit.VecVar, height)
	for i := range sums {
		sums[i] = f.vectors(panelVectors, emit.Zero)
	}
	return sums
}

func (f function) finishTile(args *productArgs, sums [][]emit.VecVar, column emit.Int) {
	f.epilogue(&args.Epilogue, sums, column, column, args.OutStep.Int)
	f.storeTile(sums, args.Out.Add(column), args.OutStep.Int, args.Columns.Sub(column.Div(emit.I(4))))
}

func advanceAll(pointers []emit.IntVar, amount emit.Int) {
	for _, pointer := range pointers {
		pointer.Advance(amount)
	}
}

// takeRows moves the arguments on to the next rows.
func (f function) takeRows(args *productArgs, height int) []emit.IntVar {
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

// runs repeats body for each run of some rows. It must move them to the run's end, which is left positions away.
func (f function) runs(args *productArgs, rows []emit.IntVar, body func(left emit.IntVar)) {
	tap := f.Int(args.Taps.Int)
	f.Repeat(args.TapCount.Int, func() {
		body(f.Int(args.Run.Int))
		advanceAll(rows, f.Int(tap.At(0).Int()).Int)
		tap.Advance(emit.I(4))
	})
}

// multiplyPanel moves b to the next panel, and leaves rows as they were.
func (f function) multiplyPanel(args *productArgs, rows []emit.IntVar, b emit.IntVar, eachPass func()) [][]emit.VecVar {
	// A short tile keeps several sets of sums, so that eight additions are under way at once.
	sets := make([][][]emit.VecVar, max(gemmUnroll/len(rows), 1))
	for i := range sets {
		sets[i] = f.tile(len(rows))
	}
	f.runs(args, rows, func(left emit.IntVar) {
		for _, unroll := range []int{gemmUnroll, 1} {
			// The loads of even one step leave a taller tile no registers, and it is then faster in one piece.
			steps := unroll
			if len(rows) > 4 {
				steps = 1
			}
			f.Unrolled(left.Int, unroll, steps, func(step int) {
				for k := step; k < unroll; k += steps {
					f.multiplyOnce(sets[k%len(sets)], rows, b, k)
				}
			}, func() {
				if unroll > 1 {
					eachPass()
				}
				advanceAll(rows, emit.I(4*unroll))
				b.Advance(emit.I(panelBytes * unroll))
				left.Advance(emit.I(-unroll))
			})
		}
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

// dotColumns is multiplyPanel for columns that lie one after another. It takes two at a time, and sums along them in each lane.
// Past the last column, it takes that one again.
func (f function) dotColumns(args *productArgs, rows []emit.IntVar, b emit.IntVar, eachPass func()) [][]emit.VecVar {
	const work, pairBytes = kernel.WorkOffset + 16, 8
	size, slot := f.Int(args.Run.Mul(emit.I(4))), f.Int(f.frame)
	last := f.Int(args.B.Add(args.Columns.Sub(emit.I(1)).Mul(size.Int)))
	f.Repeat(emit.I(panelBytes/pairBytes), func() {
		var columns [panelVectors]emit.IntVar
		for v := range columns {
			columns[v] = f.Int(b.Int)
			b.Advance(b.Less(last.Int).Select(size.Int, emit.I(0)))
		}
		sums := f.tile(len(rows))
		f.sweep(args.Run.Int, gemmUnroll, func(s stretch) {
			for k := range s.vectors {
				var weights [panelVectors]emit.VecVar
				for v, column := range columns {
					weights[v] = f.Vec(s.valid(s.load(column.Int, k), emit.Zero))
				}
				for i, row := range rows {
					a := f.Vec(s.valid(s.load(row.Int, k), emit.Zero))
					for v, sum := range sums[i] {
						sum.Set(f.mulAdd(a.Vec, weights[v].Vec, sum.Vec))
					}
				}
			}
			if s.vectors > 1 {
				eachPass()
			}
		})
		for i, pair := range sums {
			halves := f.Vec(pair[0].Shuffle(pair[1].Vec, 0, 4, 1, 5).Do(emit.Add, pair[0].Shuffle(pair[1].Vec, 2, 6, 3, 7)))
			f.Store(slot.At(work+panelBytes*i), halves.Do(emit.Add, halves.Shuffle(halves.Vec, 2, 3, 2, 3)), pairBytes)
		}
		slot.Advance(emit.I(pairBytes))
	})
	tile := f.tile(len(rows))
	for i, row := range tile {
		for v, sum := range row {
			sum.Set(f.frame.At(work + panelBytes*i + 16*v).Vec())
		}
	}
	return tile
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
