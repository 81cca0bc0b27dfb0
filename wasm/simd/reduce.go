//go:build wasm

package simd

import (
	"math"

	"ortolan/core/expr"
	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/wasm/kernel"
)

// Rows of up to shortRow floats are transposed, so that each has a lane of its own.
const shortRow = 24

// reducer has the kernels of one kind of reduction.
type reducer struct {
	alongRows, alongColumns kernel.ID
	identity                float64
}

var reducers = [...]reducer{
	ir.Sum:     {kernel.SumRows, kernel.SumColumns, 0},
	ir.Mean:    {kernel.SumRows, kernel.SumColumns, 0},
	ir.Product: {alongColumns: kernel.ProductColumns},
	ir.Max:     {kernel.MaxRows, kernel.MaxColumns, math.Inf(-1)},
	ir.Min:     {kernel.MinRows, kernel.MinColumns, math.Inf(1)},
	ir.ArgMax:  {alongRows: kernel.ArgMaxRows, alongColumns: kernel.ArgMaxColumns},
	ir.ArgMin:  {alongRows: kernel.ArgMinRows, alongColumns: kernel.ArgMinColumns},
}

func (r *recorder) reduce(step *provider.Step, op ir.Reduce) bool {
	outer, extent, inner := step.Reduced(op)
	// A product keeps the order of its factors, so it has no kernel along rows.
	product := op.Kind == ir.Product
	if product && inner == 1 && extent > shortRow {
		return false
	}
	kernels, scale, outSize := reducers[op.Kind], float(1), step.Out[0].Type.Bits()/8
	if op.Kind == ir.Mean {
		scale = float(1 / float32(extent))
	}
	in, out, identity := r.operand(step.In[0]), r.operand(step.Out[0]), r.table(bits(float32(kernels.identity)))
	columns := func(out, in word, count int) {
		args := kernel.Lines[word]{Out: out, In: in, InStep: number(4 * count), Rows: number(extent), Columns: number(count), Scale: scale}
		if product || op.Kind >= ir.ArgMax {
			r.blocks(count, tensor.RoundUp(callElements/extent+1, 16), func(first word, count int) {
				args.Out, args.In, args.Columns = out.at(first, outSize), in.at(first, 4), number(count)
				call(r, kernels.alongColumns, &args)
			})
			return
		}
		r.fill(out, 1, 0, count, identity)
		// A block has few enough rows to be read as parallel streams, and enough that little is rounded away between blocks.
		r.blocks(extent, max(8, min(callElements/2/count, 256), int(math.Sqrt(float64(extent)))/8), func(row word, rows int) {
			args.In, args.Rows = in.at(row, 4*count), number(rows)
			call(r, kernels.alongColumns, &args)
		})
	}
	r.shared(elementWork*float64(step.In[0].Count()), func() {
		switch {
		case inner > 1:
			r.tileBlocks(outer, 1, func(index word, _ int) { columns(out.at(index, outSize*inner), in.at(index, 4*extent*inner), inner) })
		case extent <= shortRow && outer >= 16 || product:
			r.tileBlocks(outer, mapTileElements/4, func(row word, rows int) {
				turned := r.temporary(0, 4*extent*rows)
				r.copy(turned, in.at(row, 4*extent), tensor.Walk{Extents: []int{extent, rows}, Strides: [][]int{{rows, 1}, {1, extent}}}, 4)
				columns(out.at(row, outSize), turned, rows)
			})
		default:
			r.rows(step, kernels.alongRows, extent, outSize, kernel.Lines[word]{Scale: scale})
		}
	})
	return true
}

// reduceIntegers combines whole rows where they are wide enough for vectors.
func (r *recorder) reduceIntegers(step *provider.Step, op ir.Reduce) bool {
	combine, alongRows := expr.Add, kernel.SumLongs
	switch op.Kind {
	case ir.Sum:
	case ir.Max:
		combine, alongRows = expr.Max, kernel.MaxLongs
	case ir.Min:
		combine, alongRows = expr.Min, kernel.MinLongs
	default:
		return false
	}
	outer, extent, inner := step.Reduced(op)
	t, size := step.In[0].Type, step.In[0].Type.Bits()/8
	if t == tensor.Int32 {
		alongRows += kernel.SumInts - kernel.SumLongs
	}
	if inner == 1 {
		return r.rows(step, alongRows, extent, size, kernel.Lines[word]{})
	}
	id, _ := kernel.Typed{Op: combine, Type: t}.ID()
	in, out, width := r.operand(step.In[0]), r.operand(step.Out[0]), size*inner
	r.loop(outer, func(index word) {
		r.combineRows(id, out.at(index, width), 0, in.at(index, extent*width), extent, inner, size)
	})
	return true
}

// combineRows copies the first row, and joins each later one with the result for the one before. The results are outStep bytes apart.
func (r *recorder) combineRows(id kernel.ID, out word, outStep int, in word, total, columns, size int) {
	width := columns * size
	r.copyBytes(out, in, width)
	r.blocks(total-1, callElements/columns, func(row word, rows int) {
		before := out.at(row, outStep)
		call(r, id, &kernel.Elementwise[word]{
			Out: before.plus(outStep), OutRowStep: number(outStep), Rows: number(rows), Columns: number(columns),
			In: [3]kernel.Operand[word]{{At: before, RowStep: number(outStep)}, {At: in.at(row, width).plus(width), RowStep: number(width)}},
		})
	})
}
