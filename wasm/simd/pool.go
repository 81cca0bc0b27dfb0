//go:build wasm

package simd

import (
	"math"
	"slices"

	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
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
	if channels == 1 && op.Kind <= ir.Mean && !slices.ContainsFunc(sliders, partial) {
		length, scale := step.In[0].Count()/images, float32(1)
		if op.Kind == ir.Mean {
			scale /= float32(length)
		}
		return r.rows(step, kernel.SumRows, length, 4, kernel.Lines[word]{Scale: float(scale)})
	}
	w, ok := newWindows(images, channels, sliders, tiling{floats: min(max(channels, 8), 64) << 10, unit: 16})
	if !ok {
		return false
	}
	x, id, evens, size := w.axes[width], kernel.PoolSum, kernel.PoolSumOfEvens, step.Out[0].Type.Bits()/8
	taps, strides := r.tapTable(w, 1, nil), tensor.Strides([]int{images, w.axes[depth].In, w.axes[height].In, x.In, channels})
	var rowScales, scales, places word
	switch op.Kind {
	case ir.Max:
		id, evens, w.padding = kernel.PoolMax, kernel.PoolMaxOfEvens, r.table(bits(float32(math.Inf(-1))))
	case ir.ArgMax:
		id, evens, w.padding = kernel.PoolArgMax, kernel.PoolArgMaxOfEvens, r.table(bits(float32(math.NaN())))
		// The kernel keeps the last of equal taps, and the first is wanted.
		taps = r.tapTable(w, 1, slices.Reverse)
		places, _ = taps(tile{pitches: [3]int(strides[1:])})
		rowScales, scales = r.poolTables(w, func(d, h int) int32 {
			return int32(w.axes[depth].Start(d)*strides[1] + w.axes[height].Start(h)*strides[2])
		}, func(column, channel int) int32 { return int32(x.Start(column)*channels + channel) })
	default:
		rowScales, scales = r.poolScales(w, op)
	}
	wholeRows := x.Stride == 1
	if x.Stride > 1 && channels == 1 {
		if id, wholeRows = evens, true; x.Stride > 2 {
			id += kernel.PoolMaxOfSteps - kernel.PoolMaxOfEvens
		}
	}
	out, down := r.operand(step.Out[0]), func(tile, *kernel.Pool[word]) {}
	if op.Kind != ir.ArgMax && w.separable() {
		down, taps = r.poolDown(w, op.Kind)
	}
	r.wholeTiles(w, r.operand(step.In[0]), 0, func(t tile) {
		args := kernel.Pool[word]{
			Out: out.at(t.pixel, size*channels), OutRowStep: number(size * channels * t.columns),
			In: t.in, InRowStep: number(w.outputStep(t, height)), InStep: number(w.outputStep(t, width)),
			Rows: number(t.rows), Pixels: number(t.columns), Length: number(channels),
			RowScales: rowScales.at(t.line, 4), Scales: scales.at(t.column, 4*channels), Places: places, Base: word{}.at(t.image, strides[0]),
		}
		if args.Taps, args.TapCount = taps(t); wholeRows {
			args.Pixels, args.Length = number(1), number(channels*t.columns)
		}
		down(t, &args)
		call(r, id, &args)
	})
	return true
}

// separable reports whether to pool the lines under a window first, and then along the result. That may
// save loads, and it fills the vectors where one channel and a long stride would leave a single lane.
func (w windows) separable() bool {
	lines, x := w.axes[depth].Kernel*w.axes[height].Kernel, w.axes[width]
	return lines*x.Kernel > lines*x.Stride+x.Kernel || lines > 1 && w.channels == 1 && x.Stride > 2 && x.Kernel >= x.Stride
}

// poolDown returns the function that records that first pass and points the second at its result, and the taps of the second.
func (r *recorder) poolDown(w windows, kind ir.Reduction) (func(tile, *kernel.Pool[word]), tapTable) {
	id, down, along := kernel.PoolAdd, w, w
	if kind == ir.Max {
		id = kernel.PoolMax
	}
	down.axes[width].Kernel, along.axes[depth].Kernel, along.axes[height].Kernel = 1, 1, 1
	taps := r.tapTable(down, 1, nil)
	staged := 4 * w.channels * w.axes[depth].Reach(1) * w.axes[height].Reach(w.rows) * w.axes[width].Reach(w.columns)
	return func(t tile, next *kernel.Pool[word]) {
		length := w.axes[width].Reach(t.columns) * w.channels
		args := kernel.Pool[word]{
			Out: r.temporary(tensor.RoundUp(staged+4, tensor.Alignment), 4*length*t.rows), OutRowStep: number(4 * length),
			In: t.in, InRowStep: number(w.outputStep(t, height)), Rows: number(t.rows), Pixels: number(1), Length: number(length),
		}
		args.Taps, args.TapCount = taps(t)
		call(r, id, &args)
		next.In, next.InRowStep = args.Out, args.OutRowStep
	}, r.tapTable(along, 1, nil)
}

// partial reports whether a window is anything but its whole axis.
func partial(s window.Slider) bool {
	return s.Kernel != s.In || s.Dilation != 1 || s.Before != 0 || s.Out != 1
}

// poolScales gives the tables that turn sums into means. A window's count of cells is the product of those on each axis.
func (r *recorder) poolScales(w windows, op ir.Pool) (rowScales, scales word) {
	share := func(s window.Slider, o int) float32 {
		if op.Kind == ir.Sum {
			return 1
		}
		return 1 / float32(max(s.Divisor(o, op.CountPadding), 1))
	}
	return r.poolTables(w, func(d, h int) int32 { return bits(share(w.axes[depth], d) * share(w.axes[height], h)) },
		func(column, _ int) int32 { return bits(share(w.axes[width], column)) })
}

// poolTables gives a table with an entry for each row of an image's results, and one that is laid out like such a row.
func (r *recorder) poolTables(w windows, ofRow func(d, h int) int32, inRow func(column, channel int) int32) (rows, row word) {
	var lines, elements []int32
	for d := range w.axes[depth].Out {
		for h := range w.axes[height].Out {
			lines = append(lines, ofRow(d, h))
		}
	}
	for column := range w.axes[width].Out {
		for channel := range w.channels {
			elements = append(elements, inRow(column, channel))
		}
	}
	return r.table(lines...), r.table(elements...)
}
