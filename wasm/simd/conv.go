//go:build wasm

package simd

import (
	"slices"

	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/window"
	"ortolan/wasm/kernel"
)

var (
	// The unit is a multiple of each variant's tallest tile of rows.
	denseTiling     = tiling{floats: 64 << 10, unit: 24}
	depthwiseTiling = tiling{floats: 32 << 10, unit: kernel.DepthwiseBlocks[0]}
)

func (r *recorder) conv(step *provider.Step, op ir.Conv) bool {
	shape, filter := step.In[0].Shape, step.In[1].Shape
	channels := shape[len(shape)-1]
	sliders := provider.Sliders(op.Window, shape[1:])
	if op.Groups == 1 && !slices.ContainsFunc(sliders, func(s window.Slider) bool { return !s.Idle() }) {
		// Without a window, the pixels of all images are one long row.
		pixels := step.In[0].Count() / channels
		shape, sliders = []int{1}, []window.Slider{{Kernel: 1, Stride: 1, Dilation: 1, In: pixels, Out: pixels}}
	}
	p := packing{
		groups: op.Groups, columns: filter[0] / op.Groups, channels: filter[1],
		taps: step.In[1].Count() / (filter[0] * filter[1]), width: kernel.PanelWidth, columnMajor: true,
	}
	record, preferred := r.dense, denseTiling
	if p.channels == 1 && p.columns == 1 && channels >= 4 {
		p.groups, p.columns, p.width = 1, channels, channels
		record, preferred = r.depthwise, depthwiseTiling
	}
	w, ok := newWindows(shape[0], channels, sliders, preferred)
	if ok {
		record(step, op, w, p)
	}
	return ok
}

func (r *recorder) dense(step *provider.Step, op ir.Conv, w windows, p packing) {
	weights, scratch := r.pack(step.In[1], p)
	out, e, filters := r.operand(step.Out[0]), r.epilogue(step, op.Epilogue), p.groups*p.columns
	// Neighbouring taps of all channels are one run.
	merged := 1
	if p.groups == 1 && w.axes[width].Dilation == 1 {
		merged = w.axes[width].Kernel
	}
	run := merged * p.channels
	jumps := r.tapTable(w, merged, func(offsets []int32) {
		for i, next := range slices.Concat(offsets[1:], offsets[:1]) {
			offsets[i] = next - offsets[i] - int32(4*run)
		}
	})
	r.tiles(w, r.operand(step.In[0]), scratch, func(t tile) {
		args := kernel.Product[word]{
			AStep: number(w.outputStep(t, width)), LineLength: number(t.columns),
			LineGap: number(w.outputStep(t, height) - t.columns*w.outputStep(t, width)),
			Rows:    number(t.rows * t.columns), OutStep: number(4 * filters), Run: number(run),
		}
		args.Taps, args.TapCount = jumps(t)
		offset := word{}.at(t.pixel, 4*filters)
		r.loop(p.groups, func(group word) {
			r.blocks(p.columns, p.blockColumns(), func(column word, columns int) {
				filter := column.at(group, p.columns)
				args.A, args.B = t.in.at(group, 4*p.channels), weights.at(group, 4*p.groupSize()).at(column, 4*p.taps*p.channels)
				args.Out, args.Columns, args.Epilogue = out.at(offset, 1).at(filter, 4), number(columns), e.at(filter, offset)
				call(r, kernel.Gemm, &args)
			})
		})
	})
}

func (r *recorder) depthwise(step *provider.Step, op ir.Conv, w windows, p packing) {
	weights, scratch := r.pack(step.In[1], p)
	out, e, pixelSize := r.operand(step.Out[0]), r.epilogue(step, op.Epilogue), 4*w.channels
	x := w.axes[width]
	form := slices.Index(kernel.DepthwiseRows[:], kernel.DepthwiseRow{Width: x.Kernel, Stride: x.Stride})
	if form < 0 || x.Dilation != 1 {
		form = 0
	}
	unrolled := kernel.DepthwiseRows[form]
	taps := r.tapTable(w, unrolled.Width, nil)
	r.tiles(w, r.operand(step.In[0]), scratch, func(t tile) {
		advance := w.outputStep(t, width)
		args := kernel.Depthwise[word]{
			OutRowStep: number(t.columns * pixelSize), InRowStep: number(w.outputStep(t, height)), InStep: number(advance / unrolled.Stride),
			Weights: weights, PixelSize: number(pixelSize), Rows: number(t.rows),
		}
		args.Taps, args.TapCount = taps(t)
		done := 0
		for block, count := range splitRow(t.columns) {
			if pixels := kernel.DepthwiseBlocks[block]; count > 0 {
				offset := word{}.at(t.pixel.plus(done), pixelSize)
				args.Out, args.In, args.Epilogue = out.at(offset, 1), t.in.plus(done*advance), e.at(word{}, offset)
				args.Blocks, args.InBlockStep = number(count), number(pixels*advance)
				call(r, kernel.DepthwiseID(form, block), &args)
				done += count * pixels
			}
		}
	})
}

// splitRow says how many blocks of each of kernel.DepthwiseBlocks make up a row. It avoids single pixels, which are slow.
func splitRow(pixels int) (best [len(kernel.DepthwiseBlocks)]int) {
	sizes := kernel.DepthwiseBlocks
	best[3] = pixels + 1
	for long := pixels / sizes[0]; long >= max(pixels/sizes[0]-3, 0); long-- {
		rest := pixels - long*sizes[0]
		for medium := rest / sizes[1]; medium >= 0; medium-- {
			if left := rest - medium*sizes[1]; left%sizes[2] < best[3] {
				best = [...]int{long, medium, left / sizes[2], left % sizes[2]}
			}
		}
	}
	return best
}
