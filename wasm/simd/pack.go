//go:build wasm

package simd

import (
	"runtime"
	"slices"

	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/wasm/kernel"
)

// collectAfter is how many bytes of replaced weights may lie about. A wasm memory never
// shrinks, so they are collected early, and the next packed weights take their place.
const collectAfter = 6 << 20

// packing is an arrangement of weights, which are [group][column][channel][tap] or,
// without columnMajor, [channel][column]. Packed, they are [group][panel][tap][channel][width].
type packing struct {
	groups, columns, channels, taps, width int
	columnMajor                            bool
	// gap is the number of floats to skip after each column or, without columnMajor, each channel.
	gap int
}

func matrixPacking(k, n int, transposed bool) packing {
	return packing{groups: 1, columns: n, channels: k, taps: 1, width: kernel.PanelWidth, columnMajor: transposed}
}

// panelSize and groupSize count floats of the packed form.
func (p packing) panelSize() int { return p.taps * p.channels * p.width }
func (p packing) groupSize() int { return (p.columns + p.width - 1) / p.width * p.panelSize() }

func (p packing) columnStride() int {
	if p.columnMajor {
		return p.channels*p.taps + p.gap
	}
	return 1
}

// rearrange records the packing of count columns, or with undo its inverse.
func (r *recorder) rearrange(p packing, packed, plain word, count int, undo bool) {
	column, channel := p.columnStride(), p.taps
	if !p.columnMajor {
		channel = p.columns + p.gap
	}
	part := func(first, panels, width int) {
		to, from := packed.plus(4*first/p.width*p.panelSize()), plain.plus(4*first*column)
		walk := tensor.Walk{Extents: []int{p.groups, panels, p.channels, p.taps, width}, Strides: [][]int{
			{p.groupSize(), p.panelSize(), p.width, p.channels * p.width, 1},
			{p.columns * p.channels * p.taps, p.width * column, channel, 1, column},
		}}
		switch {
		case slices.Contains(walk.Extents, 0):
		case undo:
			slices.Reverse(walk.Strides)
			r.copy(from, to, walk, 4)
		default:
			r.copy(to, from, walk, 4)
		}
	}
	part(0, count/p.width, p.width)
	part(count-count%p.width, 1, count%p.width)
}

// packConstant gives the address of packed weights. Each constant is packed once for the whole session.
func (r *recorder) packConstant(weights *ir.Constant, p packing) word {
	owner := r.Provider
	convert := func(from []byte, floats int, undo bool) []byte {
		if owner.discarded >= collectAfter {
			owner.discarded = 0
			runtime.GC()
		}
		to, now := tensor.Alloc(4*floats), owner.newRecorder()
		packed, plain := now.bytes(to), now.bytes(from)
		if undo {
			packed, plain = plain, packed
		}
		now.rearrange(p, packed, plain, p.columns, undo)
		now.kernel()()
		owner.discarded += len(from)
		return to
	}
	return r.bytes(weights.Packed(p,
		func(plain []byte) []byte { return convert(plain, p.groups*p.groupSize(), false) },
		func(packed []byte) []byte { return convert(packed, p.groups*p.columns*p.channels*p.taps, true) }))
}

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
