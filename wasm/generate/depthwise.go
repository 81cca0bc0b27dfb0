package main

import (
	"fmt"

	"ortolan/wasm/emit"
	"ortolan/wasm/kernel"
)

func (g *generator) depthwise() {
	for r, row := range kernel.DepthwiseRows {
		for b, pixels := range kernel.DepthwiseBlocks {
			name := fmt.Sprintf("depthwise_%d_by_%d_on_%d", row.Width, row.Stride, pixels)
			f, args := newKernel[kernel.Depthwise[argument]](g, kernel.DepthwiseID(r, b), name)
			inRow, outRow := f.Int(args.In.Int), f.Int(emit.I(0))
			f.Repeat(args.Rows.Int, func() {
				in, out := f.Int(inRow.Int), f.Int(outRow.Int)
				f.Repeat(args.Blocks.Int, func() {
					f.depthwiseBlock(args, row, pixels, in.Int, out.Int)
					in.Advance(args.InBlockStep.Int)
					out.Advance(args.PixelSize.Mul(emit.I(pixels)))
				})
				inRow.Advance(args.InRowStep.Int)
				outRow.Advance(args.OutRowStep.Int)
			})
		}
	}
}

// depthwiseBlock computes neighbouring pixels, four channels at a time, so that each input is loaded once for a filter row.
// position is the offset of the first pixel in Out.
func (f function) depthwiseBlock(args *kernel.Depthwise[argument], row kernel.DepthwiseRow, pixels int, in, position emit.Int) {
	size, step, next := f.Int(args.PixelSize.Int), f.Int(args.InStep.Int), f.Int(emit.I(0))
	f.DoWhile(func() {
		// The last vector overlaps the one before it where the channels are no multiple of four.
		channel := f.Int(next.Min(size.Sub(emit.I(16))))
		sums := make([][]emit.VecVar, pixels)
		for p := range sums {
			sums[p] = f.vectors(1, emit.Zero)
		}
		tap, weight := f.Int(args.Taps.Int), f.Int(args.Weights.Add(channel.Int))
		f.Repeat(args.TapCount.Int, func() {
			weights := make([]emit.VecVar, row.Width)
			for k := range weights {
				weights[k] = f.Vec(weight.At(0).Vec())
				weight.Advance(size.Int)
			}
			at := f.Int(in.Add(channel.Int).Add(tap.At(0).Int()))
			for column := range (pixels-1)*row.Stride + row.Width {
				x := f.Vec(at.At(0).Vec())
				at.Advance(step.Int)
				for p, sum := range sums {
					if k := column - p*row.Stride; k >= 0 && k < row.Width {
						sum[0].Set(f.mulAdd(x.Vec, weights[k].Vec, sum[0].Vec))
					}
				}
			}
			tap.Advance(emit.I(4))
		})
		f.epilogue(&args.Epilogue, sums, channel.Int, position.Add(channel.Int), size.Int)
		out := f.Int(args.Out.Add(position).Add(channel.Int))
		for _, sum := range sums {
			f.Store(out.At(0), sum[0].Vec, 16)
			out.Advance(size.Int)
		}
		next.Advance(emit.I(16))
	}, next.Less(size.Int))
}
