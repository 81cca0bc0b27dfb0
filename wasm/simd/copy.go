//go:build wasm

package simd

import (
	mathbits "math/bits"
	"slices"

	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/wasm/kernel"
)

const (
	// callElements bounds the work of one call of a simple kernel. An engine switches to optimised code only between calls.
	callElements = 16 << 10
	// transposeBlock is the side of a tile whose rows and columns both stay in the first-level cache.
	transposeBlock = 64
	// That cache has at least cacheWays ways of 4 kB.
	cacheWays, cacheWayBits = 8, 12
)

func (r *recorder) moves(step *provider.Step, moves []provider.Move) bool {
	size := step.Out[0].Type.Bits() / 8
	if size == 0 || size > 8 {
		return false
	}
	out := r.operand(step.Out[0])
	for _, move := range moves {
		// A move within the output may read what it has just written, so it stays on one thread.
		source, work := out, 0.0
		if move.Source != provider.FromOutput {
			source, work = r.operand(step.In[move.Source]), elementWork*float64(size*tensor.Count(move.Extents))/4
		}
		r.shared(work, func() { r.copyInTiles(out.plus(move.To*size), source.plus(move.From*size), move.Walk, size) })
	}
	return true
}

// shortCopy gives a kernel in Go for a step that copies a few consecutive bytes, which takes less time than reaching the SIMD module.
func shortCopy(step *provider.Step, moves []provider.Move) provider.Kernel {
	const limit = 2 << 10
	size := step.Out[0].Type.Bits() / 8
	if len(moves) != 1 || size == 0 || size*step.Out[0].Count() > limit {
		return nil
	}
	walk := moves[0].Simplify(1)
	if len(walk.Extents) > 1 || walk.Extents[0] > 1 && walk.Strides[1][0] != 1 {
		return nil
	}
	out, in, from := step.Out[0].Buffer(), step.In[moves[0].Source].Buffer(), moves[0].From*size
	end := from + walk.Extents[0]*size
	return func() { copy(out.Data, in.Data[from:end]) }
}

// copyBytes copies consecutive bytes in one call.
func (r *recorder) copyBytes(to, from word, size int) {
	if size > 0 {
		call(r, kernel.CopyRows, &kernel.Copy[word]{Out: to, In: from, Rows: number(1), Columns: number(size)})
	}
}

func reorder(walk tensor.Walk, order []int) tensor.Walk {
	reordered := tensor.Walk{Extents: ir.Permute(walk.Extents, order)}
	for _, strides := range walk.Strides {
		reordered.Strides = append(reordered.Strides, ir.Permute(strides, order))
	}
	return reordered
}

// copy records a strided copy of elements of the given size. The walk has the destination's strides, then the source's.
func (r *recorder) copy(to, from word, walk tensor.Walk, size int) {
	r.whole(func() { r.copyInTiles(to, from, walk, size) })
}

// copyInTiles is copy for a result of the step.
func (r *recorder) copyInTiles(to, from word, walk tensor.Walk, size int) {
	if walk = walk.Simplify(2); r.weave(to, from, walk, size) {
		return
	}
	last := len(walk.Extents) - 1
	id := kernel.Copy1 + kernel.ID(mathbits.TrailingZeros(uint(size)))
	columns, rows := callElements, callElements/walk.Extents[last]
	dense, sourceAxis := walk.Strides[0][last] == 1, slices.Index(walk.Strides[1], 1)
	switch {
	case dense && walk.Strides[1][last] == 1 && walk.Extents[last]*size >= 16:
		id, columns = kernel.CopyRows, r.narrow(walk.Extents[last], walk.Extents[last], callElements, tensor.Count(walk.Extents[:last]))
	case dense && walk.Strides[1][last] == 0 && size == 4:
		id = kernel.SpreadRows
	case dense && sourceAxis >= 0 && sourceAxis < last:
		walk = reorder(walk, append(slices.Delete(ir.Axes(0, last), sourceAxis, sourceAxis+1), sourceAxis, last))
		columns = min(walk.Extents[last], transposeBlock)
		if rows = transposeBlock * transposeBlock / columns; size == 4 {
			// Lines that are a multiple of a cache way apart share one set, and evict each other before they have been read.
			apart := min(mathbits.TrailingZeros(uint(4*walk.Strides[1][last])), cacheWayBits)
			id, columns = kernel.Transpose, min(columns, cacheWays<<(cacheWayBits-apart))
		}
	}
	r.nest(walk, last-1, []word{to, from}, []int{size, size}, func(at []word) {
		r.blocks(walk.Extents[last-1], rows, func(row word, rows int) {
			r.tileBlocks(walk.Extents[last], columns, func(column word, columns int) {
				step := func(array, axis int) int { return walk.Strides[array][axis] * size }
				r.copyBlock(id, size, &kernel.Copy[word]{
					Out: at[0].at(row, step(0, last-1)).at(column, step(0, last)), OutRowStep: number(step(0, last-1)), OutStep: number(step(0, last)),
					In: at[1].at(row, step(1, last-1)).at(column, step(1, last)), InRowStep: number(step(1, last-1)), InStep: number(step(1, last)),
					Rows: number(rows), Columns: number(columns),
				})
			})
		})
	})
}

func (r *recorder) copyBlock(id kernel.ID, size int, args *kernel.Copy[word]) {
	rows, columns := args.Rows.constant, args.Columns.constant
	if id == kernel.Transpose && min(rows, columns) < 4 {
		id = kernel.Copy4
	}
	if id >= kernel.Copy1 && args.InStep.constant == 0 && args.OutStep.constant == size && columns*size >= 16 {
		id = kernel.SpreadAny
	}
	switch {
	case id == kernel.CopyRows, id == kernel.SpreadAny:
		args.Columns = number(columns * size)
	case id >= kernel.Copy1 && columns < 8 && rows > columns:
		// The inner loop should be the long one.
		args.Rows, args.OutRowStep, args.InRowStep, args.Columns, args.OutStep, args.InStep =
			args.Columns, args.OutStep, args.InStep, args.Rows, args.OutRowStep, args.InRowStep
	}
	call(r, id, args)
}

// fill sets rows runs of floats, which are rowStep bytes apart, to the float at value.
func (r *recorder) fill(to word, rows, rowStep, floats int, value word) {
	if rows > 0 && floats > 0 {
		call(r, kernel.SpreadRows, &kernel.Copy[word]{Out: to, OutRowStep: number(rowStep), In: value, Rows: number(rows), Columns: number(floats)})
	}
}
