package main

import (
	"fmt"

	"ortolan/wasm/emit"
	"ortolan/wasm/kernel"
)

// bulkCopyBytes is the row size from which memory.copy, with the engine's widest vectors, repays the cost of calling it.
const bulkCopyBytes = 256

func (g *generator) copies() {
	g.copyKernel(kernel.CopyRows, "copy_rows", function.copyRow)
	g.copyKernel(kernel.SpreadRows, "spread_rows", func(f function, args *kernel.Copy[argument], out, in emit.Int) {
		value := f.Vec(in.At(0).Splat(4))
		f.sweep(args.Columns.Int, 4, func(s stretch) {
			for i := range s.vectors {
				s.store(out, i, value.Vec)
			}
		})
	})
	g.copyKernel(kernel.SpreadAny, "spread_any", func(f function, args *kernel.Copy[argument], out, in emit.Int) {
		places := f.Lanes(0x03020100, 0x07060504).Do(emit.And, args.OutStep.Sub(emit.I(1)).Mul(emit.I(0x01010101)).Splat())
		value := f.Vec(in.At(0).Splat(8).Do(emit.Swizzle, places))
		f.coverBytes(f.Int(args.Columns.Sub(emit.I(16))).Int, func(offset emit.Int) { f.Store(out.Add(offset).At(0), value.Vec, 16) })
	})
	for i := range 4 {
		size := 1 << i
		g.copyKernel(kernel.Copy1+kernel.ID(i), fmt.Sprint("copy_", size), func(f function, args *kernel.Copy[argument], out, in emit.Int) {
			to, from, toStep, fromStep := f.Int(out), f.Int(in), f.Int(args.OutStep.Int), f.Int(args.InStep.Int)
			left := f.Int(args.Columns.Int)
			for _, unroll := range []int{4, 1} {
				f.While(left.AtLeast(emit.I(unroll)), func() {
					for range unroll {
						f.Move(to.At(0), from.At(0), size)
						to.Advance(toStep.Int)
						from.Advance(fromStep.Int)
					}
					left.Advance(emit.I(-unroll))
				})
			}
		})
	}
	g.copyKernel(kernel.PairRows, "pair_rows", function.pairRow)
	g.transpose()
	for count := 2; count <= kernel.MaxWoven; count++ {
		g.weave(count)
	}
}

func (g *generator) weave(count int) {
	f, args := newKernel[kernel.Weaving[argument]](g, kernel.Weave2+kernel.ID(count-2), fmt.Sprint("weave_", count))
	in, out, masks, sources := make([]emit.IntVar, count), make([]emit.IntVar, count), make([]emit.Vec, count*count), make([]emit.Vec, count)
	for i := range count {
		in[i], out[i] = f.Int(args.In.Add(args.InGap.Mul(emit.I(i)))), f.Int(args.Out.Add(args.OutGap.Mul(emit.I(i))))
	}
	for i := range masks {
		masks[i] = f.Vec(args.Masks.At(16 * i).Vec()).Vec
	}
	inStep, outStep := f.Int(args.InStep.Int), f.Int(args.OutStep.Int)
	f.Repeat(args.Count.Int, func() {
		for i := range sources {
			sources[i] = f.Vec(in[i].At(0).Vec()).Vec
		}
		for j := range out {
			result := sources[0].Do(emit.Swizzle, masks[j*count])
			for i := 1; i < count; i++ {
				result = result.Do(emit.Or, sources[i].Do(emit.Swizzle, masks[j*count+i]))
			}
			f.Store(out[j].At(0), result, 16)
		}
		advanceAll(in, inStep.Int)
		advanceAll(out, outStep.Int)
	})
}

func (g *generator) copyKernel(id kernel.ID, name string, row func(f function, args *kernel.Copy[argument], out, in emit.Int)) {
	f, args := newKernel[kernel.Copy[argument]](g, id, name)
	out, in := f.Int(args.Out.Int), f.Int(args.In.Int)
	f.Repeat(args.Rows.Int, func() {
		row(f, args, out.Int, in.Int)
		out.Advance(args.OutRowStep.Int)
		in.Advance(args.InRowStep.Int)
	})
}

func (f function) copyRow(args *kernel.Copy[argument], out, in emit.Int) {
	size := f.Int(args.Columns.Int)
	// The subtraction wraps for a row shorter than one vector.
	last := f.Int(size.Sub(emit.I(16)))
	f.IfElse(last.AtLeast(emit.I(bulkCopyBytes)), func() { f.CopyMemory(out, in, size.Int) }, func() {
		f.coverBytes(last.Int, func(offset emit.Int) { f.Store(out.Add(offset).At(0), in.Add(offset).At(0).Vec(), 16) })
	})
}

// coverBytes visits a row vector by vector. The last one may overlap the one before it.
func (f function) coverBytes(last emit.Int, visit func(offset emit.Int)) {
	offset := f.Int(emit.I(0))
	f.While(offset.Less(last), func() {
		visit(offset.Int)
		offset.Advance(emit.I(16))
	})
	visit(last)
}

func (f function) pairRow(args *kernel.Copy[argument], out, in emit.Int) {
	to, from, gap := f.Int(out), f.Int(in), f.Int(args.InRowStep.Div(emit.I(2)))
	f.Repeat(args.Columns.Int, func() {
		f.Store(to.At(0), from.At(0).Splat(8).Shuffle(from.Add(gap.Int).At(0).Splat(8), 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23), 16)
		to.Advance(args.OutStep.Int)
		from.Advance(args.InStep.Int)
	})
}

// transpose works in blocks of 4 by 4. The last block on each axis overlaps the one before it.
func (g *generator) transpose() {
	f, args := newKernel[kernel.Copy[argument]](g, kernel.Transpose, "transpose")
	blocks := func(extent argument, body func(first emit.Int)) {
		count, next := f.Int(extent.Int), f.Int(emit.I(0))
		f.DoWhile(func() {
			body(f.Int(next.Min(count.Sub(emit.I(4)))).Int)
			next.Advance(emit.I(4))
		}, next.Less(count.Int))
	}
	inStep, outStep := f.Int(args.InStep.Int), f.Int(args.OutRowStep.Int)
	blocks(args.Rows, func(row emit.Int) {
		inRow, outRow := f.Int(args.In.Add(row.Mul(emit.I(4)))), f.Int(args.Out.Add(row.Mul(outStep.Int)))
		blocks(args.Columns, func(column emit.Int) {
			in, out := f.Int(inRow.Add(column.Mul(inStep.Int))), f.Int(outRow.Add(column.Mul(emit.I(4))))
			var v [4]emit.Vec
			for i := range v {
				v[i] = f.Vec(in.At(0).Vec()).Vec
				in.Advance(inStep.Int)
			}
			for _, pairs := range [][]int{{0, 4, 1, 5}, {2, 6, 3, 7}} {
				first, second := f.Vec(v[0].Shuffle(v[1], pairs...)), f.Vec(v[2].Shuffle(v[3], pairs...))
				for _, halves := range [][]int{{0, 1, 4, 5}, {2, 3, 6, 7}} {
					f.Store(out.At(0), first.Shuffle(second.Vec, halves...), 16)
					out.Advance(outStep.Int)
				}
			}
		})
	})
}
