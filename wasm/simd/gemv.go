//go:build wasm

package simd

import "ortolan/wasm/kernel"

// vectorUnit is the columns that threads divide an unpacked matrix by. Shorter runs would be read slowly.
const vectorUnit = 64

// plainProduct multiplies a few rows, one by one, by a matrix that is not packed. p describes that.
// finish is called for each block of columns whose sums are complete.
func (r *recorder) plainProduct(p packing, out, a, matrix word, rows, batch int, finish func(column word, columns int)) {
	// One row reads the matrix once, so it gains from long streams, and not from a block that stays in the cache.
	block := p.blockColumns()
	if rows == 1 {
		// The odd row keeps the streams from sharing cache sets.
		block = block*(largeWeights/weightBlockFloats) + kernel.Streams
	}
	r.blocks(p.columns, block, func(first word, count int) {
		r.tileBlocks(count, r.narrow(count, p.columns, vectorUnit, batch), func(column word, columns int) {
			column = column.at(first, 1)
			r.loop(rows, func(row word) {
				id, args := kernel.CombineRows, kernel.VectorProduct[word]{
					Out: out.at(row, 4*p.columns).at(column, 4), Vector: a.at(row, 4*p.channels), Matrix: matrix.at(column, 4*p.columnStride()),
					Step: number(4 * p.channelStride()), Rows: number(p.channels), Columns: number(columns),
				}
				if p.columnMajor {
					id, args.Step, args.Rows, args.Columns = kernel.DotRows, number(4*p.columnStride()), args.Columns, args.Rows
				}
				call(r, id, &args)
			})
			finish(column, columns)
		})
	})
}

// streamedProduct multiplies a vector by as many panels as make equal streams, and returns their columns.
func (r *recorder) streamedProduct(p packing, out, vector, packed word, batch int, finish func(column word, columns int)) int {
	panels := p.columns / p.width / kernel.Streams
	r.tileBlocks(panels, r.narrow(weightBlockFloats/p.panelSize(), panels, 1, batch), func(first word, count int) {
		call(r, kernel.DotPanels, &kernel.PanelProduct[word]{
			Out: out.at(first, 4*p.width), OutGap: number(4 * panels * p.width), Vector: vector,
			B: packed.at(first, 4*p.panelSize()), BGap: number(4 * panels * p.panelSize()), Panels: number(count), Run: number(p.channels),
		})
		r.loop(kernel.Streams, func(stream word) { finish(word{}.at(first, p.width).at(stream, panels*p.width), count*p.width) })
	})
	return panels * kernel.Streams * p.width
}

// applyEpilogue finishes the first columns of rows of sums, in place. A row is a packed matrix of one channel, so it is multiplied by 1.
func (r *recorder) applyEpilogue(sums word, rows, columns, rowLength int, e kernel.Epilogue[word]) {
	if columns == 0 || e.Stages.constant == 0 {
		return
	}
	args := r.plainRows(r.table(bits(1)), 1, 1)
	r.loop(rows, func(row word) {
		offset := word{}.at(row, 4*rowLength)
		args.Out, args.Columns, args.Epilogue = sums.at(offset, 1), number(columns), epilogue(e).at(word{}, offset)
		args.B = args.Out
		call(r, kernel.Gemm, &args)
	})
}
