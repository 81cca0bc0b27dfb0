package main

import (
	"fmt"

	"ortolan/wasm/emit"
	"ortolan/wasm/kernel"
)

// dots emits the kernels for products of very few columns. A vector holds part of a row, and its lanes are summed at the end.
func (g *generator) dots() {
	for i, tallest := range [kernel.DotColumns]int{6, 4, 3} {
		tiled(g, kernel.Dots1+kernel.ID(i), fmt.Sprint("dots_", 1+i), tallest, func(f function, args *kernel.Product[argument], rows []emit.IntVar) {
			totals := make([][]emit.VecVar, len(rows))
			for row, sums := range f.multiplyColumns(args, rows, 1+i) {
				pair := func(first int) emit.Vec { return f.addPairs(sums[min(first, i)].Vec, sums[min(first+1, i)].Vec) }
				low := pair(0)
				high := low
				if i > 1 {
					high = pair(2)
				}
				totals[row] = []emit.VecVar{f.Vec(f.addPairs(low, high))}
			}
			f.epilogue(&args.Epilogue, totals, emit.I(0), emit.I(0), args.OutStep.Int)
			out := f.Int(args.Out.Int)
			for _, total := range totals {
				if f.Store(out.At(0), total[0].Vec, min(4+4*i, 8)); i > 1 {
					f.Store(out.At(8), half(total[0].Vec, 1), 4)
				}
				out.Advance(args.OutStep.Int)
			}
		})
	}
}

// addPairs gives the sums of neighbouring lanes, first of a and then of b.
func (f function) addPairs(a, b emit.Vec) emit.Vec {
	return f.Vec(a.Shuffle(b, 0, 2, 4, 6).Do(emit.Add, a.Shuffle(b, 1, 3, 5, 7))).Vec
}

// multiplyColumns gives partial sums, [row][column].
func (f function) multiplyColumns(args *kernel.Product[argument], rows []emit.IntVar, count int) [][]emit.VecVar {
	sums, columns := make([][]emit.VecVar, len(rows)), make([]emit.IntVar, count)
	for i := range sums {
		sums[i] = f.vectors(count, emit.Zero)
	}
	for i := range columns {
		columns[i] = f.Int(args.B.Add(args.TapCount.Mul(args.Run.Int).Mul(emit.I(4 * i))))
	}
	tap, size := f.Int(args.Taps.Int), f.Int(args.Run.Mul(emit.I(4)))
	f.Repeat(args.TapCount.Int, func() {
		f.sweep(args.Run.Int, 1, func(s stretch) {
			weights := make([]emit.VecVar, count)
			for i, column := range columns {
				weights[i] = f.Vec(s.valid(s.load(column.Int, 0), emit.Zero))
			}
			for i, row := range rows {
				x := f.Vec(s.valid(s.load(row.Int, 0), emit.Zero))
				for j, sum := range sums[i] {
					sum.Set(f.mulAdd(x.Vec, weights[j].Vec, sum.Vec))
				}
			}
		})
		advanceAll(columns, size.Int)
		advanceAll(rows, f.Int(size.Add(tap.At(0).Int())).Int)
		tap.Advance(emit.I(4))
	})
	return sums
}
