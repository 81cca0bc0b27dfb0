package cpu

import (
	"math"

	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
)

// blockMatMulKernel expands one column of the weights at a time.
func blockMatMulKernel(step *provider.Step, op ir.BlockMatMul, scratch *provider.Scratch) provider.Kernel {
	rows, k, n := step.Blocks()
	input, codes, result := step.In[0].Buffer(), step.In[1].Buffer(), step.Out[0].Buffer()
	// strides gives the distance between columns, and that along the inner axis.
	strides := func(o provider.Operand) (column, inner int) {
		if op.TransposeB {
			return o.Shape[1], 1
		}
		return 1, n
	}
	parameter := func(o provider.Operand) func(column, block int) float32 {
		buffer, columnStride, blockStride := o.Buffer(), 0, 0
		if o.Count() != 1 {
			columnStride, blockStride = strides(o)
		}
		return func(column, block int) float32 {
			return float32(o.Type.Float(buffer.Data, column*columnStride+block*blockStride))
		}
	}
	scale, zero := parameter(step.In[2]), parameter(step.In[3])
	columnStride, stride := strides(step.In[1])
	least, _ := step.In[1].Type.Range()
	width := step.In[1].Type.Bits()
	flip, mask := byte(-least), byte(1<<width-1)
	scratch.Reserve(4 * (rows + rows*k + k))
	return withEpilogue(step, op.Epilogue, func() {
		a, out, floats := tensor.As[float32](input.Data), tensor.As[float32](result.Data), tensor.As[float32](scratch.Data)
		weights, sums := floats[:k], floats[k:][:rows]
		if op.Coarse {
			a = coarsen(floats[k+rows:][:len(a)], a, k, op.CoarseRun())
		}
		for column := range n {
			step.Deadline.Spend(rows * k)
			for first := 0; first < k; first += op.Block {
				s, z := scale(column, first/op.Block), zero(column, first/op.Block)
				for i := first; i < min(first+op.Block, k); i++ {
					at := (column*columnStride + i*stride) * width
					weights[i] = (float32(int(codes.Data[at>>3]>>(at&7)&mask^flip)+least) - z) * s
				}
			}
			dotRows(sums, weights, a)
			tensor.CopyStrided(out, column, n, sums, 0, 1, rows)
		}
	})
}

// coarsen rounds rows of k elements as ir.BlockMatMul allows.
func coarsen(rounded, a []float32, k, run int) []float32 {
	for row := 0; row < len(a); row += k {
		for first := row; first < row+k; first += run {
			values, peak := a[first:min(first+run, row+k)], float32(0x1p-120)
			for _, value := range values {
				peak = max(peak, value, -value)
			}
			for i, value := range values {
				rounded[first+i] = float32(math.RoundToEven(float64(value*(127/peak)))) * (peak / 127)
			}
		}
	}
	return rounded
}
