//go:build wasm

package simd

import (
	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/wasm/kernel"
)

// wrappingMatMul multiplies int32 matrices, a row at a time. The multiplier is its limit, so packing would gain nothing.
func (r *recorder) wrappingMatMul(step *provider.Step, op ir.MatMul) bool {
	const widestSweep = 32
	sizes := step.Product()
	k, n := sizes.K, sizes.N
	origins, block := []word{r.operand(step.Out[0]), r.operand(step.In[0]), r.operand(step.In[1])}, tensor.RoundUp(weightBlockFloats/k+1, widestSweep)
	r.nest(sizes.Batch, len(sizes.Batch.Extents), origins, []int{4, 4, 4}, func(at []word) {
		r.blocks(n, block, func(column word, columns int) {
			matrix, rowLength := at[2].at(column, 4), n
			if op.TransposeB {
				matrix, rowLength = r.temporary(0, 4*k*columns), columns
				r.copy(matrix, at[2].at(column, 4*k), tensor.Walk{Extents: []int{k, columns}, Strides: [][]int{{columns, 1}, {1, k}}}, 4)
			}
			r.tileBlocks(sizes.M, weightBlockFloats/k/columns, func(first word, rows int) {
				r.loop(rows, func(row word) {
					row = row.at(first, 1)
					call(r, kernel.CombineIntRows, &kernel.VectorProduct[word]{
						Out: at[0].at(row, 4*n).at(column, 4), Vector: at[1].at(row, 4*k), Matrix: matrix, Step: number(4 * rowLength), Rows: number(k), Columns: number(columns),
					})
				})
			})
		})
	})
	return true
}
