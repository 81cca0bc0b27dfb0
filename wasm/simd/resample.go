//go:build wasm

package simd

import (
	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/wasm/kernel"
)

func (r *recorder) resample(step *provider.Step, op ir.Resample) bool {
	outer, extent, inner := tensor.Around(step.In[0].Shape, op.Axis)
	t, count := step.In[0].Type, step.Out[0].Shape[op.Axis]
	filter, size := op.Filter(extent, count), inner*t.Bits()/8
	in, out := r.operand(step.In[0]), r.operand(step.Out[0])
	// each covers the result in blocks of rows and positions. A block starts at a multiple of four.
	each := func(limit int, body func(out, in, first word, rows, positions int)) {
		limit = tensor.RoundUp(max(limit, 1), 4)
		r.blocks(outer, limit/count, func(row word, rows int) {
			r.tileBlocks(count, limit, func(first word, positions int) {
				body(out.at(first.at(row, count), size), in.at(row, extent*size), first, rows, positions)
			})
		})
	}
	if filter.Weights == nil && t.Bits() >= 8 {
		entries := make([]int32, count)
		for i, index := range filter.Indices {
			entries[i] = int32(index)
		}
		table := r.table(entries...)
		each(cellsPerCall(size), func(out, in, first word, rows, positions int) {
			call(r, kernel.PickCells, &kernel.Cells[word]{
				Dense: out, DenseRowStep: number(count * size), Sparse: in, SparseRowStep: number(extent * size),
				Offsets: table.at(first, 4), Rows: number(rows), Count: number(positions), Size: number(size),
			})
		})
		return true
	}
	if t != tensor.Float32 {
		return false
	}
	id, lanes, entries := kernel.Resample, 1, runEntries
	if inner < 3 {
		id, lanes, entries = kernel.ResampleLanes, inner, laneEntries
	}
	table := r.table(entries(filter, inner)...)
	each(callElements/inner, func(out, in, first word, rows, positions int) {
		call(r, id, &kernel.Filter[word]{
			Out: out, OutRowStep: number(count * size), In: in, InRowStep: number(extent * size), Rows: number(rows),
			Count: number(positions), Length: number(inner), Table: table.at(first, 8*filter.Taps*lanes), TapCount: number(filter.Taps),
		})
	})
	return true
}

// runEntries is the table of kernel.Resample.
func runEntries(filter ir.Filter, inner int) []int32 {
	entries := make([]int32, 0, 2*len(filter.Indices))
	for i, index := range filter.Indices {
		entries = append(entries, int32(4*index*inner), bits(float32(filter.Weights[i])))
	}
	return entries
}

// laneEntries is the table of kernel.ResampleLanes. Spare lanes read the row's first float.
func laneEntries(filter ir.Filter, inner int) []int32 {
	floats := len(filter.Indices) / filter.Taps * inner
	entries := make([]int32, 2*tensor.RoundUp(floats, 4)*filter.Taps)
	for i := range floats {
		for tap := range filter.Taps {
			from, to := i/inner*filter.Taps+tap, 8*(i/4*filter.Taps+tap)+i%4
			entries[to], entries[to+4] = int32(4*(filter.Indices[from]*inner+i%inner)), bits(float32(filter.Weights[from]))
		}
	}
	return entries
}
