//go:build wasm

package simd

import (
	"slices"

	"ortolan/core/tensor"
	"ortolan/wasm/kernel"
)

// weave takes a copy that interleaves a few long rows, such as the colours of a picture, or that separates them. The walk is simplified.
func (r *recorder) weave(to, from word, walk tensor.Walk, size int) bool {
	last, lanes := len(walk.Extents)-1, 16/size
	if walk.Strides[0][last] != 1 {
		return false
	}
	// woven is the side on which the rows' elements alternate.
	short, long, woven := last, last-1, 0
	if walk.Extents[last] > walk.Extents[last-1] {
		short, long, woven = last-1, last, 1
	}
	count, length, mixed, apart := walk.Extents[short], walk.Extents[long], walk.Strides[woven], walk.Strides[1-woven]
	// Four rows of floats are quicker with Transpose.
	if count < 2 || count > kernel.MaxWoven || count*size >= 16 || length < 4*lanes || mixed[short] != 1 || mixed[long] != count || apart[long] != 1 {
		return false
	}
	masks := slices.Repeat([]byte{0x80}, 16*count*count)
	for i := range 16 * count {
		// Byte i of the woven side, which is in its vector i/16, is a byte of this row.
		row, place := i/size%count, i/size/count*size+i%size
		if woven == 0 {
			masks[16*(i/16*count+row)+i%16] = byte(place)
		} else {
			masks[16*(row*count+i/16)+place] = byte(i % 16)
		}
	}
	gaps, steps := [2]int{}, [2]int{}
	gaps[woven], steps[woven], gaps[1-woven], steps[1-woven] = 16, 16*count, size*apart[short], 16
	table := r.table(tensor.As[int32](masks)...)
	r.nest(walk, last-1, []word{to, from}, []int{size, size}, func(at []word) {
		run := func(first word, vectors int) {
			call(r, kernel.Weave2+kernel.ID(count-2), &kernel.Weaving[word]{
				Out: at[0].at(first, steps[0]/lanes), OutGap: number(gaps[0]), OutStep: number(steps[0]),
				In: at[1].at(first, steps[1]/lanes), InGap: number(gaps[1]), InStep: number(steps[1]), Count: number(vectors), Masks: table,
			})
		}
		// The last vectors may overlap those before them, so one thread does both.
		whole := length/lanes - 1
		r.tileBlocks(whole, callElements/16, func(first word, vectors int) { run(word{}.at(first, lanes), vectors) })
		r.tile(func() {
			if run(number(whole*lanes), 1); length%lanes > 0 {
				run(number(length-lanes), 1)
			}
		})
	})
	return true
}
