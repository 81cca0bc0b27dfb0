package main

import (
	"math"

	"ortolan/wasm/emit"
	"ortolan/wasm/kernel"
)

func (g *generator) pools() {
	g.pool(kernel.PoolMax, "pool_max", emit.PseudoMax, 1)
	g.pool(kernel.PoolSum, "pool_sum", emit.Add, 1)
	g.pool(kernel.PoolMaxOfEvens, "pool_max_of_evens", emit.PseudoMax, 2)
	g.pool(kernel.PoolSumOfEvens, "pool_sum_of_evens", emit.Add, 2)
}

func (g *generator) pool(id kernel.ID, name string, combine emit.Opcode, stride int) {
	f, args := newKernel[kernel.Pool[argument]](g, id, name)
	identity := emit.Zero
	if combine == emit.PseudoMax {
		identity = f.Float(math.Inf(-1))
	}
	inRow, outRow, rowScale := f.Int(args.In.Int), f.Int(args.Out.Int), f.Int(args.RowScales.Int)
	f.Repeat(args.Rows.Int, func() {
		in, position := f.Int(inRow.Int), f.Int(emit.I(0))
		f.Repeat(args.Pixels.Int, func() {
			f.sweep(args.Length.Int, 4, func(s stretch) {
				totals := f.vectors(s.vectors, identity)
				tap, start := f.Int(args.Taps.Int), f.Int(in.Add(s.offset.Mul(emit.I(stride))))
				f.Repeat(args.TapCount.Int, func() {
					at := f.Int(start.Add(tap.At(0).Int()))
					for i, total := range totals {
						x := at.At(16 * stride * i).Vec()
						if stride == 2 {
							x = x.Shuffle(at.At(32*i+16).Vec(), 0, 2, 4, 6)
						}
						total.Set(total.Do(combine, x))
					}
					tap.Advance(emit.I(4))
				})
				for i, total := range totals {
					if combine == emit.Add {
						total.Set(total.Do(emit.Mul, s.load(args.Scales.Add(position.Int), i).Do(emit.Mul, rowScale.At(0).Splat(4))))
					}
					s.store(outRow.Add(position.Int), i, total.Vec)
				}
			})
			in.Advance(args.InStep.Int)
			position.Advance(args.Length.Mul(emit.I(4)))
		})
		inRow.Advance(args.InRowStep.Int)
		outRow.Advance(args.OutRowStep.Int)
		rowScale.Advance(emit.I(4))
	})
}

func (g *generator) resample() {
	f, args := newKernel[kernel.Filter[argument]](g, kernel.Resample, "resample")
	in, out, table := f.Int(args.In.Int), f.Int(args.Out.Int), f.Int(args.Table.Int)
	length, taps := f.Int(args.Length.Int), f.Int(args.TapCount.Int)
	f.Repeat(args.Count.Int, func() {
		f.sweep(length.Int, 4, func(s stretch) {
			// A sum that starts at -0 gives a single tap back exactly.
			totals, tap := f.vectors(s.vectors, f.Float(math.Copysign(0, -1))), f.Int(table.Int)
			f.Repeat(taps.Int, func() {
				run, weight := f.Int(in.Add(tap.At(0).Int())), f.Vec(tap.At(4).Splat(4))
				for i, total := range totals {
					total.Set(f.mulAdd(s.load(run.Int, i), weight.Vec, total.Vec))
				}
				tap.Advance(emit.I(8))
			})
			for i, total := range totals {
				s.store(out.Int, i, total.Vec)
			}
		})
		out.Advance(length.Mul(emit.I(4)))
		table.Advance(taps.Mul(emit.I(8)))
	})
}
