//go:build wasm

package simd

import (
	"slices"

	"ortolan/core/expr"
	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/core/window"
	"ortolan/wasm/kernel"
)

const (
	// maxFloatTaps is the most products of two centred bytes whose sum a float32 holds exactly.
	maxFloatTaps = 1 << 24 / (255 * 255)
	// pairBlockBytes is weightBlockFloats for integer weights.
	pairBlockBytes = 128 << 10
)

// integers records an integer product. Its input is staged tile by tile, as bytes or in wider elements less its zero point.
type integers struct {
	*recorder
	step *provider.Step
	// args holds the addresses for the result's first element.
	args kernel.IntegerProduct[word]
	// columns and size are the result's last extent and the bytes of its elements.
	columns, size int
	// narrowed is set where the input is staged as bytes.
	narrowed bool
}

func (r *recorder) newIntegers(step *provider.Step, e ir.Epilogue, q ir.Requantization) *integers {
	out := step.Out[0]
	p := &integers{recorder: r, step: step, columns: out.Shape[len(out.Shape)-1], size: out.Type.Bits() / 8}
	p.args = kernel.IntegerProduct[word]{
		Result: number(int(out.Type)), Zero: number(q.Zero), Least: float(float32(q.Least - q.Zero)), Greatest: float(float32(q.Greatest - q.Zero)),
	}
	p.args.Out, p.args.OutStep, p.args.Epilogue = r.operand(out), number(p.size*p.columns), kernel.Epilogue[word](r.epilogue(step, e))
	if out.Type != tensor.Int32 {
		p.args.Offsets, p.args.Scales = r.operand(step.In[ir.SumOffset]), r.operand(step.In[ir.SumScale])
	}
	return p
}

// at gives the arguments for count columns from column on, in the row that starts at the given element of the result.
func (p *integers) at(rows kernel.Product[word], element, column word, count int) *kernel.IntegerProduct[word] {
	args := p.args
	rows.Out, rows.OutStep, rows.Columns = args.Out.at(element, p.size).at(column, p.size), args.OutStep, number(count)
	rows.Epilogue = epilogue(args.Epilogue).at(column, word{}.at(element, 4))
	args.Product, args.Offsets, args.Scales = rows, args.Offsets.at(column, 4), args.Scales.at(column, 4)
	args.Zeros = args.Zeros.at(column, args.ZeroStep.constant/kernel.PanelWidth)
	return &args
}

func signFlip(t tensor.Type) word {
	if t.Is(tensor.Signed) {
		return number(0x80)
	}
	return word{}
}

// stageWith makes w stage its input with a kernel that takes a kernel.Centering, and whose results have the given size.
func (p *integers) stageWith(w *windows, id kernel.ID, size int, flip word) {
	zero := p.operand(p.step.In[ir.InputZero])
	w.size, w.widen = size, func(to, from word, walk tensor.Walk) {
		p.nest(walk, 1, []word{to, from}, []int{size, 1}, func(at []word) {
			call(p.recorder, id, &kernel.Centering[word]{
				Out: at[0], OutRowStep: number(size * walk.Strides[0][1]), In: at[1], InRowStep: number(walk.Strides[1][1]),
				Rows: number(walk.Extents[1]), Columns: number(walk.Extents[2]), Zero: zero, Flip: flip,
			})
		})
	}
}

// chooseGemm picks the kernel for the weights, and lays out their zero points for it.
func (p *integers) chooseGemm() kernel.ID {
	zeros, id := p.step.In[ir.WeightsZero], kernel.UnsignedGemm
	if zeros.Type == tensor.Int8 {
		if id = kernel.SignedGemm; zeros.Constant != nil && !slices.ContainsFunc(zeros.Buffer().Data, func(zero byte) bool { return zero != 0 }) {
			return kernel.SymmetricGemm
		}
	}
	count, stride := kernel.PanelWidth, 0
	if zeros.Count() > 1 {
		count, stride, p.args.ZeroStep = zeros.Count(), 1, number(kernel.PairBytes)
	}
	p.args.Zeros = p.claim(2 * count)
	p.copy(p.args.Zeros, p.operand(zeros), tensor.Walk{Extents: []int{2, count}, Strides: [][]int{{1, 2}, {0, stride}}}, 1)
	return id
}

// tiling chooses how a product with the given number of rows is staged.
func (p *integers) tiling(rows int) tiling {
	if p.narrowed = rows >= byteRows && byteType() != tensor.Undefined; p.narrowed {
		return byteTiling
	}
	return denseTiling
}

// multiplier makes w stage its input, and returns the function that records the product of a tile.
func (p *integers) multiplier(w *windows, layout pairs) func(args *kernel.IntegerProduct[word]) {
	id := p.chooseGemm()
	if p.narrowed {
		return p.inBytes(w, id, layout)
	}
	p.stageWith(w, kernel.CenterToInt16, 2, signFlip(p.step.In[0].Type))
	return func(args *kernel.IntegerProduct[word]) { call(p.recorder, id, args) }
}

// dense records the product of every tile of the input with packed weights. first is the result's first element.
func (p *integers) dense(multiply func(*kernel.IntegerProduct[word]), w windows, layout pairs, input, weights, first word, scratch int) {
	block := p.divideProduct(&w, layout.groups, layout.columns, max(pairBlockBytes/layout.panelBytes(), 1)*kernel.PanelWidth)
	rows := p.windowRows(w, layout.merged, layout.channels)
	p.tiles(w, input, scratch, func(t tile) {
		product := rows(t)
		p.loop(layout.groups, func(group word) {
			p.tileBlocks(layout.columns, block, func(column word, columns int) {
				product.A = t.in.at(group, w.size*layout.channels)
				product.B = weights.at(group, layout.groupBytes()).at(column, layout.panelBytes()/kernel.PanelWidth)
				multiply(p.at(product, first.at(t.pixel, p.columns), column.at(group, layout.columns), columns))
			})
		})
	})
}

func (r *recorder) integerMatMul(step *provider.Step, op ir.IntegerMatMul) bool {
	sizes := step.Product()
	p, layout := r.newIntegers(step, op.Epilogue, op.Requantization), pairs{matrixPacking(sizes.K, sizes.N, op.TransposeB), 1}
	w, ok := newWindows(1, sizes.K, []window.Slider{window.Idle(sizes.M)}, p.tiling(sizes.M))
	if !ok {
		return false
	}
	multiply, weights := p.multiplier(&w, layout), r.packPairs(step.In[1], layout)
	scratch := r.unclaimed()
	r.nest(sizes.Batch, len(sizes.Batch.Extents), []word{{}, r.operand(step.In[0]), {}}, []int{1, 1, 1}, func(at []word) {
		p.dense(multiply, w, layout, at[1], weights(at[2]), at[0], scratch)
	})
	return true
}

func (r *recorder) integerConv(step *provider.Step, op ir.IntegerConv) bool {
	images, sliders, filters := convGeometry(step, op.Conv)
	p := r.newIntegers(step, op.Epilogue, op.Requantization)
	channels, preferred := filters.groups*filters.channels, p.tiling(step.Out[0].Count()/p.columns/images)
	depthwise := filters.depthwise() && filters.taps <= maxFloatTaps
	if depthwise {
		preferred = depthwiseTiling
	}
	w, ok := newWindows(images, channels, sliders, preferred)
	if !ok {
		return false
	}
	if depthwise {
		p.depthwise(w, filters.taps)
		return true
	}
	layout := pairs{filters, w.mergedTaps(op.Groups)}
	multiply, weights := p.multiplier(&w, layout), r.packPairs(step.In[1], layout)(word{})
	p.dense(multiply, w, layout, r.operand(step.In[0]), weights, word{}, r.unclaimed())
	return true
}

// depthwise sums in float32, where one instruction multiplies and adds. Integers would need two, and a shuffle.
func (p *integers) depthwise(w windows, taps int) {
	channels, zeros := w.channels, p.step.In[ir.WeightsZero]
	codes, weights, wideZeros := p.claim(taps*channels), p.claim(4*taps*channels), p.claim(4*zeros.Count())
	p.copy(codes, p.operand(p.step.In[1]), tensor.Walk{Extents: []int{taps, channels}, Strides: [][]int{{channels, 1}, {1, taps}}}, 1)
	widen := func(to, from word, count int) {
		call(p.recorder, widening[zeros.Type], &kernel.Elementwise[word]{Out: to, Rows: number(1), Columns: number(count), In: [3]kernel.Operand[word]{{At: from}}})
	}
	widen(weights, codes, taps*channels)
	widen(wideZeros, p.operand(zeros), zeros.Count())
	call(p.recorder, kernel.OperationID(expr.Sub), &kernel.Elementwise[word]{
		Out: weights, OutRowStep: number(4 * channels), Rows: number(taps), Columns: number(channels),
		In: [3]kernel.Operand[word]{{At: weights, RowStep: number(4 * channels)}, {At: wideZeros, Scalar: flag(zeros.Count() == 1)}},
	})

	p.stageWith(&w, kernel.CenterToFloat, 4, signFlip(p.step.In[0].Type))
	sums, convolve := p.claim(4*w.rows*w.columns*channels), p.depthwiseTile(w, weights)
	p.wholeTiles(w, p.operand(p.step.In[0]), p.unclaimed(), func(t tile) {
		convolve(t, sums, epilogue{})
		call(p.recorder, kernel.Requantize, p.at(p.plainRows(sums, t.rows*t.columns, channels), word{}.at(t.pixel, channels), word{}, channels))
	})
}

// pairs is an arrangement of byte weights. A run is merged neighbouring taps of all channels.
// Packed, the weights are [group][panel][run][pair][column][2].
type pairs struct {
	packing
	merged int
}

func (p pairs) runBytes() int   { return (p.merged*p.channels + 1) / 2 * kernel.PairBytes }
func (p pairs) panelBytes() int { return p.taps / p.merged * p.runBytes() }
func (p pairs) groupBytes() int { return p.panels() * p.panelBytes() }

// interleave records the packing, or with undo its inverse. Even and odd taps and channels are copied apart, because only then are the steps even.
func (r *recorder) interleave(p pairs, packed, plain word, undo bool) {
	column, channel := p.columnStride(), p.channelStride()
	p.eachPanelWidth(p.columns, func(first, panels, width int) {
		if !undo && !p.columnMajor && p.channels%2 == 0 && width == p.width && panels > 0 {
			r.pairRows(p, packed, plain, panels)
			return
		}
		for parities := range 4 {
			tap, c := parities/2, parities%2
			position := tap*p.channels + c
			r.move(packed.plus(first/p.width*p.panelBytes()+position/2*kernel.PairBytes+position%2), plain.plus(first*column+tap+c*channel), tensor.Walk{
				Extents: []int{p.groups, panels, p.taps / p.merged, (p.merged - tap + 1) / 2, (p.channels - c + 1) / 2, width},
				Strides: [][]int{
					{p.groupBytes(), p.panelBytes(), p.runBytes(), p.channels * kernel.PairBytes, kernel.PairBytes, 2},
					{p.columns * column, p.width * column, p.merged, 2, 2 * channel, column},
				},
			}, 1, undo)
		}
	})
}

// pairRows packs the whole panels of a row-major matrix with an even number of rows, a few panels at a time, whose lines then stay in the cache.
func (r *recorder) pairRows(p pairs, packed, plain word, panels int) {
	r.whole(func() {
		r.blocks(panels, 8, func(panel word, count int) {
			call(r, kernel.PairRows, &kernel.Copy[word]{
				Out: packed.at(panel, p.panelBytes()), OutRowStep: number(kernel.PairBytes), OutStep: number(p.panelBytes()),
				In: plain.at(panel, p.width), InRowStep: number(2 * p.channelStride()), InStep: number(p.width), Rows: number(p.channels / 2), Columns: number(count),
			})
		})
	})
}

// packPairs gives a function from an offset in the weights to the address of those that start there, packed.
// Unless they are one constant matrix or filter, it records their packing.
func (r *recorder) packPairs(weights provider.Operand, p pairs) func(offset word) word {
	size := p.groups * p.groupBytes()
	if weights.Constant != nil && weights.Count() == p.count() {
		packed := r.packOnce(weights.Constant, p, size, func(now *recorder, packed, plain word, undo bool) { now.interleave(p, packed, plain, undo) })
		return func(word) word { return packed }
	}
	packed, plain := r.claim(size), r.operand(weights)
	return func(offset word) word {
		r.interleave(p, packed, plain.at(offset, 1), false)
		return packed
	}
}
