//go:build wasm

package simd

import (
	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/wasm/kernel"
)

const (
	// leastDotRun is the shortest run of floats that repays summing a vector's lanes.
	leastDotRun = 8
	// bundle is how many neighbouring pixels of few channels are taken as one.
	bundle = 4
)

// thinConv takes the convolutions whose filters are too few to fill a vector, such as a network's last.
func (r *recorder) thinConv(step *provider.Step, op ir.Conv) bool {
	images, sliders, p := convGeometry(step, op)
	if p.columns > kernel.DotColumns || p.depthwise() {
		return false
	}
	w, ok := newWindows(images, p.groups*p.channels, sliders, denseTiling)
	switch x := w.axes[width]; {
	case !ok:
		return false
	case p.channels == 1 && p.columns == 1 && x.Stride == 1 && w.columns >= bundle && (x.Out%w.columns == 0 || x.Out%w.columns >= bundle):
		r.bundled(step, op, w, p)
	case w.mergedTaps(p.groups)*p.channels >= leastDotRun:
		r.dots(step, op, w, p)
	default:
		return false
	}
	return true
}

func (r *recorder) dots(step *provider.Step, op ir.Conv, w windows, p packing) {
	p.width = 1
	weights, scratch := r.pack(step.In[1], p)
	out, e, filters := r.operand(step.Out[0]), r.epilogue(step, op.Epilogue), p.groups*p.columns
	rows := r.windowRows(w, w.mergedTaps(p.groups), p.channels)
	r.wholeTiles(w, r.operand(step.In[0]), scratch, func(t tile) {
		args, offset := rows(t), word{}.at(t.pixel, 4*filters)
		r.loop(p.groups, func(group word) {
			filter := word{}.at(group, p.columns)
			args.A, args.B = t.in.at(group, 4*p.channels), weights.at(group, 4*p.groupSize())
			args.Out, args.OutStep, args.Epilogue = out.at(offset, 1).at(filter, 4), number(4*filters), e.at(filter, offset)
			call(r, kernel.Dots1+kernel.ID(p.columns-1), &args)
		})
	})
}

// bundled is a depthwise convolution of under four channels, whose stride along a row is 1. Each bundle gets the filters
// of all its pixels. The last of a row may overlap the one before it.
func (r *recorder) bundled(step *provider.Step, op ir.Conv, w windows, p packing) {
	pixelSize := 4 * w.channels
	repeated := func(source word, taps int) word {
		copied := r.claim(taps * bundle * pixelSize)
		r.copy(copied, source, tensor.Walk{
			Extents: []int{taps, bundle, w.channels}, Strides: [][]int{{bundle * w.channels, w.channels, 1}, {1, 0, taps}},
		}, 4)
		return copied
	}
	weights, e := repeated(r.operand(step.In[1]), p.taps), r.epilogue(step, op.Epilogue)
	if op.Epilogue.Stages&ir.Affine != 0 {
		e.Scale, e.Bias = repeated(e.Scale, 1), repeated(e.Bias, 1)
	}
	wide := w
	wide.channels, wide.axes[width].Stride = bundle*w.channels, bundle
	out, convolve := r.operand(step.Out[0]), r.depthwiseTile(wide, weights)
	r.wholeTiles(w, r.operand(step.In[0]), r.unclaimed(), func(t tile) {
		r.loop(t.rows, func(row word) {
			from := func(column, bundles int) {
				offset := word{}.at(t.pixel.at(row, t.columns).plus(column), pixelSize)
				in := t.in.at(row, w.outputStep(t, height)).plus(column * pixelSize)
				convolve(tile{in: in, pitches: t.pitches, rows: 1, columns: bundles}, out.at(offset, 1), epilogue(e.at(word{}, offset)))
			}
			if from(0, t.columns/bundle); t.columns%bundle > 0 {
				from(t.columns-bundle, 1)
			}
		})
	})
}
