package main

import (
	"math"

	"ortolan/wasm/emit"
	"ortolan/wasm/kernel"
)

type filterArgs = kernel.Filter[argument]

func (g *generator) resample() {
	g.filter(kernel.Resample, "resample", function.resampleRuns)
	g.filter(kernel.ResampleLanes, "resample_lanes", function.resampleLanes)
}

func (g *generator) filter(id kernel.ID, name string, row func(f function, args *filterArgs, out, in emit.Int, table emit.IntVar)) {
	f, args := newKernel[filterArgs](g, id, name)
	in, out := f.Int(args.In.Int), f.Int(args.Out.Int)
	f.Repeat(args.Rows.Int, func() {
		row(f, args, out.Int, in.Int, f.Int(args.Table.Int))
		in.Advance(args.InRowStep.Int)
		out.Advance(args.OutRowStep.Int)
	})
}

// emptySum is -0, so that a single tap comes back exactly.
func (f function) emptySum() emit.Vec { return f.Float(math.Copysign(0, -1)) }

func (f function) resampleRuns(args *filterArgs, outRow, in emit.Int, table emit.IntVar) {
	out, length, taps := f.Int(outRow), f.Int(args.Length.Int), f.Int(args.TapCount.Int)
	f.Repeat(args.Count.Int, func() {
		f.sweep(length.Int, 4, func(s stretch) {
			totals, tap := f.vectors(s.vectors, f.emptySum()), f.Int(table.Int)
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

func (f function) resampleLanes(args *filterArgs, out, in emit.Int, table emit.IntVar) {
	taps := f.Int(args.TapCount.Int)
	f.sweep(args.Count.Mul(args.Length.Int), 1, func(s stretch) {
		total := f.Vec(f.emptySum())
		f.Repeat(taps.Int, func() {
			x := emit.Gather(func(lane int) emit.Address { return in.Add(table.At(4 * lane).Int()).At(0) })
			total.Set(f.mulAdd(x, table.At(16).Vec(), total.Vec))
			table.Advance(emit.I(32))
		})
		s.store(out, 0, total.Vec)
	})
}
