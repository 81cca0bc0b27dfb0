package main

import (
	"ortolan/core/ir"
	"ortolan/wasm/emit"
	"ortolan/wasm/kernel"
)

// epilogue applies an ir.Epilogue to a tile of sums, [row][vector]. column is the tile's
// offset in Scale and Bias, position its offset in Residual, and rowStep the distance between rows there.
func (f function) epilogue(e *kernel.Epilogue[argument], sums [][]emit.VecVar, column, position, rowStep emit.Int) {
	stages := f.Int(e.Stages.Int)
	stage := func(stage ir.Stages, body func()) { f.If(stages.Masked(int(stage)), body) }
	each := func(update func(t emit.Vec) emit.Vec) {
		for _, row := range sums {
			for _, sum := range row {
				sum.Set(update(sum.Vec))
			}
		}
	}
	stage(ir.Affine, func() {
		for v := range sums[0] {
			scale, bias := f.Vec(e.Scale.Add(column).At(16*v).Vec()), f.Vec(e.Bias.Add(column).At(16*v).Vec())
			for _, row := range sums {
				row[v].Set(f.mulAdd(row[v].Vec, scale.Vec, bias.Vec))
			}
		}
	})
	stage(ir.Residual, func() {
		at := f.Int(e.Residual.Add(position))
		for _, row := range sums {
			for v, sum := range row {
				sum.Set(sum.Do(emit.Add, at.At(16*v).Vec()))
			}
			at.Advance(rowStep)
		}
	})
	stage(ir.Clamp, func() {
		low, high := f.Vec(e.Low.float()), f.Vec(e.High.float())
		each(func(t emit.Vec) emit.Vec { return clamp(t, low.Vec, high.Vec) })
	})
	stage(ir.Gate, func() {
		// The sums leave no registers for four constants, so each is loaded where it is used.
		each(func(t emit.Vec) emit.Vec {
			return t.Do(emit.Mul, clamp(f.mulAdd(t, e.GateScale.float(), e.GateBias.float()), e.Low.float(), e.High.float()))
		})
	})
	stage(ir.Rescale, func() {
		scale, bias := f.Vec(e.PostScale.float()), f.Vec(e.PostBias.float())
		each(func(t emit.Vec) emit.Vec { return f.mulAdd(t, scale.Vec, bias.Vec) })
	})
}
