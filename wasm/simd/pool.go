//go:build wasm

package simd

import (
	"math"

	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/window"
	"ortolan/wasm/kernel"
)

func (r *recorder) pool(step *provider.Step, op ir.Pool) bool {
	// Axes that the window leaves alone are images where they lead, and channels where they trail. That serves both layouts.
	sliders, images, channels := provider.Sliders(op.Window, step.In[0].Shape), 1, 1
	for len(sliders) > 0 && sliders[len(sliders)-1].Idle() {
		sliders, channels = sliders[:len(sliders)-1], channels*sliders[len(sliders)-1].In
	}
	for len(sliders) > 0 && sliders[0].Idle() {
		sliders, images = sliders[1:], images*sliders[0].In
	}
	w, ok := newWindows(images, channels, sliders, tiling{floats: min(max(channels, 8), 64) << 10, unit: 16})
	if !ok || op.Kind == ir.ArgMax {
		return false
	}
	x, id, evens := w.axes[width], kernel.PoolSum, kernel.PoolSumOfEvens
	var rowScales, scales word
	if op.Kind == ir.Max {
		id, evens, w.padding = kernel.PoolMax, kernel.PoolMaxOfEvens, r.table(bits(float32(math.Inf(-1))))
	} else {
		rowScales, scales = r.poolScales(w, op)
	}
	wholeRows := x.Stride == 1
	if x.Stride == 2 && channels == 1 {
		id, wholeRows = evens, true
	}
	out, taps := r.operand(step.Out[0]), r.tapTable(w, 1, nil)
	r.wholeTiles(w, r.operand(step.In[0]), 0, func(t tile) {
		args := kernel.Pool[word]{
			Out: out.at(t.pixel, 4*channels), OutRowStep: number(4 * channels * t.columns),
			In: t.in, InRowStep: number(w.outputStep(t, height)), InStep: number(w.outputStep(t, width)),
			Rows: number(t.rows), Pixels: number(t.columns), Length: number(channels),
			RowScales: rowScales.at(t.line, 4), Scales: scales.at(t.column, 4*channels),
		}
		if args.Taps, args.TapCount = taps(t); wholeRows {
			args.Pixels, args.Length = number(1), number(channels*t.columns)
		}
		call(r, id, &args)
	})
	return true
}

// poolScales gives the tables that turn sums into means. A window's count of cells is the product of those on each axis.
func (r *recorder) poolScales(w windows, op ir.Pool) (rowScales, scales word) {
	share := func(s window.Slider, o int) float32 {
		if op.Kind == ir.Sum {
			return 1
		}
		return 1 / float32(max(s.Divisor(o, op.CountPadding), 1))
	}
	var lines, row []int32
	for d := range w.axes[depth].Out {
		for h := range w.axes[height].Out {
			lines = append(lines, bits(share(w.axes[depth], d)*share(w.axes[height], h)))
		}
	}
	for x := range w.axes[width].Out {
		scale := bits(share(w.axes[width], x))
		for range w.channels {
			row = append(row, scale)
		}
	}
	return r.table(lines...), r.table(row...)
}
