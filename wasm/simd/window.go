//go:build wasm

package simd

import (
	"cmp"
	"slices"

	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/core/window"
)

const (
	// maxStagedFloats and maxTaps bound a window. A wider one is mostly padding, which the portable kernels skip.
	maxStagedFloats = 8 << 20
	maxTaps         = 1 << 16
)

// The axes of an image.
const (
	depth = iota
	height
	width
)

// windows is a sliding window over images of [depth][height][width] pixels. It is
// cut into tiles. A tile that touches the padding is staged: copied, with its
// border, to scratch memory. So no kernel knows about padding, and no im2col buffer exists.
type windows struct {
	images, channels int
	axes             [3]window.Slider
	// padding is the address of the four bytes that fill the border, unless those are 0.
	padding word
	// rows and columns are the outputs of a full tile.
	rows, columns int
	// size is the bytes of an element as a kernel reads it.
	size int
	// widen is set for an input of bytes, all of whose tiles are staged. It stands in for the copy, and the walk has three axes.
	widen func(to, from word, walk tensor.Walk)
}

// tiling says what tiles suit a kernel: about this many floats of input, and parts of a row that are a multiple of unit.
type tiling struct{ floats, unit int }

// newWindows reports false for a window that these kernels do not take.
func newWindows(images, channels int, sliders []window.Slider, preferred tiling) (windows, bool) {
	axes, ok := provider.ThreeAxes(sliders)
	w := windows{images: images, channels: channels, axes: axes, size: 4}
	if !ok {
		return w, false
	}
	reach, taps := float64(channels), 1.0
	for _, s := range w.axes {
		if reach, taps = reach*float64(s.Reach(1)), taps*float64(s.Kernel); s.Stride > maxStagedFloats {
			return w, false
		}
	}
	if reach > maxStagedFloats || taps > maxTaps {
		return w, false
	}
	// Neighbouring tiles stage the same input again. For a wide or dilated window, they grow until that costs little.
	d, h, x := w.axes[depth], w.axes[height], w.axes[width]
	cheap := max(int(taps)/2, 4*d.Kernel*h.Stride*x.Stride)
	for preferred.floats = max(preferred.floats, 4*int(reach)); ; preferred.floats *= 2 {
		w.rows, w.columns = w.tileSize(preferred)
		staged, outputs := d.Reach(1)*h.Reach(w.rows)*x.Reach(w.columns), w.rows*w.columns
		if staged/outputs <= cheap || outputs == h.Out*x.Out || preferred.floats >= maxStagedFloats {
			return w, staged/outputs <= 64*cheap
		}
	}
}

func (w windows) tileSize(limit tiling) (rows, columns int) {
	fit := func(s window.Slider, positions int) int { return max(min((positions-s.Reach(1))/s.Stride+1, s.Out), 1) }
	h, x := w.axes[height], w.axes[width]
	pixels := limit.floats / (w.channels * w.axes[depth].Reach(1))
	if line := x.Reach(x.Out); line <= 2*pixels/h.Reach(1) {
		rows = fit(h, pixels/line)
		bands := tensor.DivideUp(h.Out, rows)
		return tensor.DivideUp(h.Out, bands), x.Out
	}
	if columns = fit(x, pixels/h.Reach(1)); columns > limit.unit {
		columns -= columns % limit.unit
	}
	return 1, columns
}

// tile is rows by columns outputs at one depth. It has whole rows, or part of one, so its outputs are consecutive.
type tile struct {
	// in is the first tap of the first output, and pitches are the bytes between input pixels on each axis.
	in      word
	pitches [3]int
	// pixel numbers the first output among all, and line its row within its image.
	image, pixel, line, column word
	rows, columns              int
}

func (w windows) outputStep(t tile, axis int) int { return w.axes[axis].Stride * t.pitches[axis] }

// tapTable gives a tile's table of taps, and their number. Tiles with the same pitches share one.
type tapTable func(t tile) (table, count word)

// tapTable lists the distance from a window's first tap to every stepth of its taps on the width axis. encode may rewrite the list.
func (r *recorder) tapTable(w windows, step int, encode func(offsets []int32)) tapTable {
	d, h, x := w.axes[depth], w.axes[height], w.axes[width]
	tables := map[[3]int]word{}
	return func(t tile) (table, count word) {
		if _, known := tables[t.pitches]; !known {
			var offsets []int32
			for plane := range d.Kernel {
				for row := range h.Kernel {
					for column := 0; column < x.Kernel; column += step {
						offset := plane*d.Dilation*t.pitches[depth] + row*h.Dilation*t.pitches[height] + column*x.Dilation*t.pitches[width]
						offsets = append(offsets, int32(offset))
					}
				}
			}
			if encode != nil {
				encode(offsets)
			}
			tables[t.pitches] = r.table(offsets...)
		}
		return tables[t.pitches], number(d.Kernel * h.Kernel * x.Kernel / step)
	}
}

// span is the part of an input axis under count outputs: lead positions of padding, then inside real ones, of reach in all.
type span struct{ count, lead, inside, reach int }

// spans covers an axis in blocks. Neighbouring blocks that are alike share one loop.
func (r *recorder) spans(s window.Slider, block int, body func(output, input word, sp span)) {
	spanAt := func(first int) span {
		sp := span{count: min(block, s.Out-first)}
		sp.reach = s.Reach(sp.count)
		sp.lead = min(max(-s.Start(first), 0), sp.reach)
		sp.inside = max(min(s.In-s.Start(first), sp.reach)-sp.lead, 0)
		return sp
	}
	for first := 0; first < s.Out; {
		sp, alike := spanAt(first), 1
		for first+alike*block < s.Out && spanAt(first+alike*block) == sp {
			alike++
		}
		r.loop(alike, func(index word) {
			body(number(first).at(index, block), number(s.Start(first)+sp.lead).at(index, block*s.Stride), sp)
		})
		first += alike * block
	}
}

func (w windows) sourceSize() int {
	if w.widen != nil {
		return 1
	}
	return w.size
}

// tiles records body for every tile. Staging uses the scratch memory from the given offset on.
func (r *recorder) tiles(w windows, source word, scratch int, body func(tile)) {
	d, h, x := w.axes[depth], w.axes[height], w.axes[width]
	strides := tensor.Strides([]int{w.images, d.In, h.In, x.In, w.channels})
	padding, size := cmp.Or(w.padding, r.table(0)), w.sourceSize()
	r.loop(w.images, func(image word) {
		r.spans(d, 1, func(outD, inD word, spanD span) {
			r.spans(h, w.rows, func(outH, inH word, spanH span) {
				r.spans(x, w.columns, func(outX, inX word, spanX span) {
					t := tile{image: image, line: outH.at(outD, h.Out), column: outX, rows: spanH.count, columns: spanX.count}
					t.pixel = outX.at(t.line, x.Out).at(image, d.Out*h.Out*x.Out)
					t.in = source.at(image, size*strides[0]).at(inD, size*strides[1]).at(inH, size*strides[2]).at(inX, size*strides[3])
					t.pitches = [3]int{size * strides[1], size * strides[2], size * strides[3]}
					r.stage(w, &t, [3]span{spanD, spanH, spanX}, scratch, padding)
					body(t)
				})
			})
		})
	})
}

// wholeTiles is tiles for a body that one thread runs.
func (r *recorder) wholeTiles(w windows, source word, scratch int, body func(tile)) {
	// Each tile stages the rows that it shares with its neighbours, so a flatter one would mostly copy.
	r.divide(&w, w.axes[height].Kernel+1)
	r.tiles(w, source, scratch, func(t tile) { r.tile(func() { body(t) }) })
}

// stage points a tile at a padded copy of its input, if it needs one.
func (r *recorder) stage(w windows, t *tile, spans [3]span, scratch int, padding word) {
	if w.widen == nil && !slices.ContainsFunc(spans[:], func(sp span) bool { return sp.inside < sp.reach }) {
		return
	}
	d, h, x := spans[depth], spans[height], spans[width]
	row := x.reach * w.channels
	plane := h.reach * row
	// Fills are of whole words. What they write too much is in the interior, which comes after them, or in the spare word.
	staged := r.temporary(scratch, w.size*d.reach*plane+4)
	fill := func(at word, runs, step, count int) {
		r.fill(staged.at(at, w.size), runs, w.size*step, (w.size*count+3)/4, padding)
	}
	interior := tensor.Walk{Extents: []int{d.inside, h.inside, x.inside * w.channels}, Strides: [][]int{
		{plane, row, 1}, {t.pitches[depth] / w.sourceSize(), t.pitches[height] / w.sourceSize(), 1},
	}}
	if slices.Contains(interior.Extents, 0) {
		fill(word{}, 1, 0, d.reach*plane)
	} else {
		// The border is the gaps between the runs that are copied: at both ends, between planes, and between rows.
		run := interior.Extents[2]
		block := (h.inside-1)*row + run
		first := d.lead*plane + h.lead*row + x.lead*w.channels
		end := first + (d.inside-1)*plane + block
		fill(word{}, 1, 0, first)
		fill(number(end), 1, 0, d.reach*plane-end)
		fill(number(first+block), d.inside-1, plane, plane-block)
		r.loop(d.inside, func(index word) { fill(number(first+run).at(index, plane), h.inside-1, row, row-run) })
		if to := staged.plus(w.size * first); w.widen != nil {
			w.widen(to, t.in, interior)
		} else {
			r.copy(to, t.in, interior, w.size)
		}
	}
	t.in, t.pitches = staged, [3]int{w.size * plane, w.size * row, w.size * w.channels}
}
