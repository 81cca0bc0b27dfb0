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

func convGeometry(step *provider.Step, op ir.Conv) (images int, sliders []window.Slider, filters packing) {
	shape, filter := step.In[0].Shape, step.In[1].Shape
	images, sliders = shape[0], provider.Sliders(op.Window, shape[1:])
	if provider.Pointwise(op, sliders) {
		// Without a window, the pixels of all images are one long row.
		images, sliders = 1, []window.Slider{window.Idle(step.In[0].Count() / filter[1])}
	}
	return images, sliders, packing{
		groups: op.Groups, columns: filter[0] / op.Groups, channels: filter[1],
		taps: step.In[1].Count() / (filter[0] * filter[1]), width: kernel.PanelWidth, columnMajor: true,
	}
}

// depthwise reports whether the filters suit the depthwise kernels.
func (p packing) depthwise() bool { return p.channels == 1 && p.columns == 1 && p.groups >= 4 }

func (r *recorder) conv(step *provider.Step, op ir.Conv) bool {
	images, sliders, p := convGeometry(step, op)
	channels, record, preferred := p.groups*p.channels, r.dense, denseTiling
	if p.depthwise() {
		p.groups, p.columns, p.width = 1, channels, channels
		record, preferred = r.depthwise, depthwiseTiling
	}
	w, ok := newWindows(images, channels, sliders, preferred)
	if !ok {
		return false
	}
	if patches, gains := patchesOf(w, p); gains {
		r.winograd(step, op, w, patches, p)
	} else {
		record(step, op, w, p)
	}
	return true
}

// mergedTaps is how many neighbouring taps make one run, with all their channels.
func (w windows) mergedTaps(groups int) int {
	if groups == 1 && w.axes[width].Dilation == 1 {
		return w.axes[width].Kernel
	}
	return 1
}

// windowRows describes the windows of a tile as the rows of a product, except for where they start. A group has the given channels.
func (r *recorder) windowRows(w windows, merged, channels int) func(tile) kernel.Product[word] {
	run := merged * channels
	jumps := r.tapTable(w, merged, func(offsets []int32) {
		for i, next := range slices.Concat(offsets[1:], offsets[:1]) {
			offsets[i] = next - offsets[i] - int32(w.size*run)
		}
	})
	return func(t tile) kernel.Product[word] {
		args := kernel.Product[word]{
			AStep: number(w.outputStep(t, width)), LineLength: number(t.columns),
			LineGap: number(w.outputStep(t, height) - t.columns*w.outputStep(t, width)),
			Rows:    number(t.rows * t.columns), Run: number(run),
		}
		args.Taps, args.TapCount = jumps(t)
		return args
	}
}

func (r *recorder) dense(step *provider.Step, op ir.Conv, w windows, p packing) {
	weights, scratch := r.pack(step.In[1], p)
	out, e, filters := r.operand(step.Out[0]), r.epilogue(step, op.Epilogue), p.groups*p.columns
	block := r.divideProduct(&w, p.groups, p.columns, p.blockColumns())
	rows := r.windowRows(w, w.mergedTaps(p.groups), p.channels)
	r.tiles(w, r.operand(step.In[0]), scratch, func(t tile) {
		args, offset := rows(t), word{}.at(t.pixel, 4*filters)
		args.OutStep = number(4 * filters)
		r.loop(p.groups, func(group word) {
			r.tileBlocks(p.columns, block, func(column word, columns int) {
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
	out, e, convolve := r.operand(step.Out[0]), r.epilogue(step, op.Epilogue), r.depthwiseTile(w, weights)
	r.wholeTiles(w, r.operand(step.In[0]), scratch, func(t tile) {
		offset := word{}.at(t.pixel, 4*w.channels)
		convolve(t, out.at(offset, 1), epilogue(e.at(word{}, offset)))
	})
}

// depthwiseTile returns the function that records one tile. Its out and e are for the tile's first result.
func (r *recorder) depthwiseTile(w windows, weights word) func(t tile, out word, e epilogue) {
	x, pixelSize := w.axes[width], 4*w.channels
	form := slices.Index(kernel.DepthwiseRows[:], kernel.DepthwiseRow{Width: x.Kernel, Stride: x.Stride})
	if form < 0 || x.Dilation != 1 {
		form = 0
	}
	unrolled := kernel.DepthwiseRows[form]
	taps := r.tapTable(w, unrolled.Width, nil)
	return func(t tile, out word, e epilogue) {
		advance := w.outputStep(t, width)
		args := kernel.Depthwise[word]{
			OutRowStep: number(t.columns * pixelSize), InRowStep: number(w.outputStep(t, height)), InStep: number(advance / unrolled.Stride),
			Weights: weights, PixelSize: number(pixelSize), Rows: number(t.rows),
		}
		args.Taps, args.TapCount = taps(t)
		done := 0
		for block, count := range splitRow(t.columns) {
			if pixels := kernel.DepthwiseBlocks[block]; count > 0 {
				args.Out, args.In, args.Epilogue = out.plus(done*pixelSize), t.in.plus(done*advance), e.at(word{}, number(done*pixelSize))
				args.Blocks, args.InBlockStep = number(count), number(pixels*advance)
				call(r, kernel.DepthwiseID(form, block), &args)
				done += count * pixels
			}
		}
	}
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
