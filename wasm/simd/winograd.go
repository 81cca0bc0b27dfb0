//go:build wasm

package simd

import (
	"slices"

	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/core/window"
	"ortolan/wasm/kernel"
)

const (
	// A tile has about patchPixels pixels, which repay the transform of the filters, and from leastPatchFloats to mostPatchFloats floats.
	patchPixels                       = 300
	leastPatchFloats, mostPatchFloats = 24 << 10, 160 << 10
	// termBlockFloats is how many weights of each term are made at once. All terms of a block stay in the second-level cache.
	termBlockFloats = 2 << 10
	// These are what the transforms cost for each channel of a patch, each filter of a square and each pair of the two, in multiplications.
	patchWork, squareWork, filterWork = 50, 70, 50
)

// patchesOf gives the windows of Winograd's patches for a convolution that gains from them.
func patchesOf(direct windows, p packing) (windows, bool) {
	sliders := slices.Clone(direct.axes[height:])
	for i, s := range sliders {
		if s.Kernel != 3 || s.Stride != 1 || s.Dilation != 1 {
			return windows{}, false
		}
		sliders[i] = window.Slider{Kernel: 4, Stride: 2, Dilation: 1, Before: s.Before, In: s.In, Out: tensor.DivideUp(s.Out, 2)}
	}
	if p.groups > 1 || p.channels == 1 || direct.axes[depth] != window.Idle(1) {
		return windows{}, false
	}
	floats := min(max(patchPixels*p.channels, leastPatchFloats), mostPatchFloats)
	w, ok := newWindows(direct.images, p.channels, sliders, tiling{floats, rowUnit})
	if !ok {
		return w, false
	}
	channels, filters := float64(p.channels), float64(tensor.RoundUp(p.columns, p.width))
	square := channels*filters*(kernel.WinogradTerms+filterWork/float64(w.rows*w.columns)) + patchWork*channels + squareWork*filters
	pixelsInSquare := float64(direct.axes[height].Out) * float64(direct.axes[width].Out) / float64(sliders[0].Out) / float64(sliders[1].Out)
	return w, square < 0.8*pixelsInSquare*float64(p.taps)*channels*filters
}

// winograd records a 3×3 convolution in 4/9 of the multiplications. The filters are transformed block by block in every
// run, so they are held once, in the form that dense reads. Its differences turn an infinity into NaN, and may overflow.
// So a run that meets any result that is not finite is repeated by dense.
func (r *recorder) winograd(step *provider.Step, op ir.Conv, direct, w windows, p packing) {
	second := r.newRecorder()
	second.shared(workOf(step), func() { second.dense(step, op, direct, p) })
	spoiled, repeat := tensor.Alloc(4), second.kernel()
	r.check = func() {
		if spoiled[0] != 0 {
			clear(spoiled)
			repeat()
		}
	}

	weights, _ := r.pack(step.In[1], p)
	block := r.divideProduct(&w, 1, p.columns, min(max(termBlockFloats/p.channels/p.width, 1), 4)*p.width)
	// The odd line keeps the terms from sharing cache sets.
	terms := func(floats int) (first word, gap int) {
		gap = tensor.RoundUp(4*floats, 2*tensor.Alignment) + tensor.Alignment
		return r.claim(kernel.WinogradTerms * gap), gap
	}
	patchFloats := tensor.RoundUp(p.channels, 4)
	patches, patchGap := terms(w.rows * w.columns * patchFloats)
	filters, filterGap := terms(p.channels * block)
	sums, sumGap := terms(w.rows * w.columns * block)

	out, e, report := r.operand(step.Out[0]), r.epilogue(step, op.Epilogue), r.bytes(spoiled)
	h, x, pixelSize := direct.axes[height].Out, direct.axes[width].Out, 4*p.columns
	r.tiles(w, r.operand(step.In[0]), r.unclaimed(), func(t tile) {
		call(r, kernel.TransformInput, &kernel.WinogradInput[word]{
			Out: patches, OutStep: number(4 * patchFloats), Gap: number(patchGap),
			In: t.in, InRowStep: number(t.pitches[height]), PixelSize: number(t.pitches[width]), Rows: number(t.rows), Columns: number(t.columns),
		})
		product := r.plainRows(word{}, t.rows*t.columns, p.channels)
		offset := word{}.at(t.image, h*x*pixelSize).at(t.line, 2*x*pixelSize).at(t.column, 2*pixelSize)
		r.tileBlocks(p.columns, block, func(column word, columns int) {
			whole := tensor.RoundUp(columns, p.width)
			call(r, kernel.TransformFilters, &kernel.WinogradFilters[word]{
				Out: filters, Gap: number(filterGap), In: weights.at(column, 4*p.taps*p.channels),
				Panels: number(whole / p.width), TapSize: number(4 * p.channels * p.width),
			})
			r.loop(kernel.WinogradTerms, func(term word) {
				product.A, product.AStep, product.B = patches.at(term, patchGap), number(4*patchFloats), filters.at(term, filterGap)
				product.Out, product.OutStep, product.Columns = sums.at(term, sumGap), number(4*whole), number(whole)
				call(r, kernel.Gemm, &product)
			})
			call(r, kernel.TransformOutput, &kernel.WinogradOutput[word]{
				Out: out.at(offset, 1).at(column, 4), OutRowStep: number(x * pixelSize), OutStep: number(pixelSize),
				Height: number(h).at(t.line, -2), Width: number(x).at(t.column, -2),
				In: sums, Gap: number(sumGap), Rows: number(t.rows), Columns: number(t.columns), Filters: number(columns),
				Spoiled: report, Epilogue: e.at(column, offset),
			})
		})
	})
}
