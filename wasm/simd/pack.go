//go:build wasm

package simd

import (
	"cmp"
	"slices"

	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/wasm/kernel"
)

// packing is an arrangement of weights, which are [group][column][channel][tap] or,
// without columnMajor, [channel][column]. Packed, they are [group][panel][tap][channel][width].
type packing struct {
	groups, columns, channels, taps, width int
	columnMajor                            bool
	// gap is the number of floats to skip after each column or, without columnMajor, each channel.
	gap int
	// size is the bytes of an element, if they are not floats.
	size int
}

func matrixPacking(k, n int, transposed bool) packing {
	return packing{groups: 1, columns: n, channels: k, taps: 1, width: kernel.PanelWidth, columnMajor: transposed}
}

// panelSize and groupSize count elements of the packed form, and count those of the plain one.
func (p packing) panelSize() int { return p.taps * p.channels * p.width }
func (p packing) groupSize() int { return p.panels() * p.panelSize() }
func (p packing) count() int     { return p.groups * p.columns * p.channels * p.taps }

func (p packing) panels() int      { return tensor.DivideUp(p.columns, p.width) }
func (p packing) elementSize() int { return cmp.Or(p.size, 4) }

func (p packing) columnStride() int {
	if p.columnMajor {
		return p.channels*p.taps + p.gap
	}
	return 1
}

func (p packing) channelStride() int {
	if p.columnMajor {
		return p.taps
	}
	return p.columns + p.gap
}

// eachPanelWidth calls part for the whole panels of count columns, and then for the narrower last one. Either may be empty.
func (p packing) eachPanelWidth(count int, part func(first, panels, width int)) {
	part(0, count/p.width, p.width)
	part(count-count%p.width, 1, count%p.width)
}

// move records a copy from plain to packed, or with undo the reverse. The walk has packed's strides first.
func (r *recorder) move(packed, plain word, walk tensor.Walk, size int, undo bool) {
	switch {
	case slices.Contains(walk.Extents, 0):
	case undo:
		slices.Reverse(walk.Strides)
		r.copy(plain, packed, walk, size)
	default:
		r.copy(packed, plain, walk, size)
	}
}

// rearrange records the packing of count columns, or with undo its inverse.
func (r *recorder) rearrange(p packing, packed, plain word, count int, undo bool) {
	column, size := p.columnStride(), p.elementSize()
	p.eachPanelWidth(count, func(first, panels, width int) {
		r.move(packed.plus(size*first/p.width*p.panelSize()), plain.plus(size*first*column), tensor.Walk{
			Extents: []int{p.groups, panels, p.channels, p.taps, width},
			Strides: [][]int{
				{p.groupSize(), p.panelSize(), p.width, p.channels * p.width, 1},
				{p.columns * p.channels * p.taps, p.width * column, p.channelStride(), 1, column},
			},
		}, size, undo)
	})
}

// conversion packs weights, or with undo unpacks them. It writes every byte that matters.
type conversion func(packed, plain []byte, undo bool)

// convertOnce gives size bytes of weights in the arrangement that key stands for. Each constant is converted once for the whole session.
// Where it can, the packed form overwrites the plain one. inPlace may be nil, or do that without a copy of all the weights.
func (p *Provider) convertOnce(weights *ir.Constant, key any, size int, convert conversion, inPlace func(packed []byte)) []byte {
	plainSize := tensor.Bytes(weights.Type, weights.Shape)
	return weights.Packed(key, func(plain []byte, spent bool) []byte {
		switch {
		case !spent || size > cap(plain):
			packed := tensor.Alloc(size)
			convert(packed, plain, false)
			return packed
		case inPlace != nil:
			inPlace(plain[:size])
		default:
			p.overwrite(plain[:size], plain, convert)
		}
		return plain[:size]
	}, func(packed []byte) []byte {
		plain := tensor.Alloc(plainSize)
		convert(packed, plain, true)
		return plain
	})
}

// byKernels makes a conversion of its record.
func (p *Provider) byKernels(record func(now *recorder, packed, plain word, undo bool)) conversion {
	return func(packed, plain []byte, undo bool) {
		now := p.newRecorder()
		record(now, now.bytes(packed), now.bytes(plain), undo)
		now.kernel()()
	}
}

// packOnce is convertOnce for a conversion by kernels. It gives the address.
func (r *recorder) packOnce(weights *ir.Constant, key any, size int, record func(now *recorder, packed, plain word, undo bool)) word {
	return r.bytes(r.convertOnce(weights, key, size, r.byKernels(record), nil))
}

func (p *Provider) rearranging(layout packing) conversion {
	return p.byKernels(func(now *recorder, packed, plain word, undo bool) {
		now.rearrange(layout, packed, plain, layout.columns, undo)
	})
}

func (r *recorder) packConstant(weights *ir.Constant, p packing) word {
	return r.bytes(r.convertOnce(weights, p, p.elementSize()*p.groups*p.groupSize(), r.rearranging(p), r.inPlace(p)))
}

// claim gives size bytes of scratch memory that the step has not used so far.
func (r *recorder) claim(size int) word {
	return r.temporary(r.unclaimed(), size)
}

func (r *recorder) unclaimed() int { return tensor.RoundUp(r.scratchSize, tensor.Alignment) }

// pack gives the address of packed weights, and the scratch memory that they take. Variable ones are packed in every run.
func (r *recorder) pack(weights provider.Operand, p packing) (packed word, scratch int) {
	if weights.Constant != nil {
		return r.packConstant(weights.Constant, p), 0
	}
	scratch = 4 * p.groups * p.groupSize()
	packed = r.temporary(0, scratch)
	r.rearrange(p, packed, r.operand(weights), p.columns, false)
	return packed, scratch
}
