package main

import (
	"math"

	"ortolan/core/ir"
	"ortolan/wasm/emit"
	"ortolan/wasm/kernel"
)

func (g *generator) weigh() {
	f, args := newKernel[kernel.Scores[argument]](g, kernel.Weigh, "weigh")
	row, mask, reach := f.Int(args.At.Int), f.Int(args.Mask.Int), f.Int(args.Reach.Int)
	f.Repeat(args.Rows.Int, func() {
		seen, scale, peak := f.Int(reach.Min(args.Columns.Int)), f.Vec(args.Scale.float()), f.Vec(emit.Zero)
		adjust := func(score func(s stretch, i int) emit.Vec) func() {
			return func() {
				peak.Set(f.fold(quickGreatest, seen.Int, func(s stretch, i int) emit.Vec {
					adjusted := f.Vec(score(s, i))
					s.store(row.Int, i, adjusted.Vec)
					return adjusted.Vec
				}))
			}
		}
		added := func(s stretch, i int) emit.Vec { return f.mulAdd(s.load(row.Int, i), scale.Vec, s.load(mask.Int, i)) }
		replaced := func(s stretch, i int) emit.Vec {
			return choose(s.load(mask.Int, i).Do(emit.LessEqual, f.Float(ir.HidesScore)), s.load(mask.Int, i), added(s, i))
		}
		f.IfElse(args.Masked.Int,
			func() { f.IfElse(args.Replaces.Int, adjust(replaced), adjust(added)) },
			adjust(func(s stretch, i int) emit.Vec { return s.load(row.Int, i).Do(emit.Mul, scale.Vec) }))
		// A finite peak makes every exponential of a hidden row 0. Any other row's add up to 1 or more.
		peak.Set(peak.Do(emit.PseudoMax, f.Float(-math.MaxFloat32)))
		f.softmaxBelow(peak.Vec, f.Float(0.5), seen.Int, row.Int, row.Int)
		// If one weight is NaN, all are.
		isNaN := row.At(0).Int().Masked(math.MaxInt32).AtLeast(emit.I(int(math.Float32bits(float32(math.Inf(1))))))
		f.If(args.Guarded.Mul(isNaN), func() { seen.Set(emit.I(0)) })
		unseen := f.Int(row.Add(seen.Mul(emit.I(4))))
		f.mapRow(args.Columns.Sub(seen.Int), unseen.Int, unseen.Int, func(emit.Vec) emit.Vec { return emit.Zero })
		row.Advance(args.Step.Int)
		mask.Advance(args.MaskStep.Int)
		reach.Advance(emit.I(1))
	})
}
