//go:build wasm

package simd

import (
	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/wasm/kernel"
)

// weightBlockFloats is how much of the weights every row passes over before the next part is read. It fits the second-level cache.
const weightBlockFloats = 64 << 10

const (
	// Fewer rows than packedRows do not repay the packing of the matrix that they are multiplied by.
	packedRows = 4
	// With unpackedDepth positions for each row, adding up lanes costs less than packing a transposed matrix.
	unpackedDepth = 8
	// With fewer rows than lookaheadRows, touching the next weights would outrun the memory, and stall.
	lookaheadRows = 16
	// These count floats. From streamedWeights on, a matrix does not fit the first-level cache.
	streamedWeights = 16 << 10
	largeWeights    = 1 << 20
)

// blockColumns is the width of that part.
func (p packing) blockColumns() int { return max(weightBlockFloats/p.panelSize(), 1) * p.width }

// epilogue holds the addresses for the result's first element.
type epilogue kernel.Epilogue[word]

func (r *recorder) epilogue(step *provider.Step, e ir.Epilogue) epilogue {
	args := epilogue{
		Stages: number(int(e.Stages)), Low: float(e.Low), High: float(e.High), GateScale: float(e.GateScale), GateBias: float(e.GateBias),
		PostScale: float(e.PostScale), PostBias: float(e.PostBias),
	}
	last := len(step.In) - 1
	if e.Stages&ir.Residual != 0 {
		args.Residual, last = r.operand(step.In[last]), last-1
	}
	if e.Stages&ir.Affine != 0 {
		args.Scale, args.Bias = r.operand(step.In[last-1]), r.operand(step.In[last])
	}
	return args
}

// at moves to a column, and to the position in the result that lies offset bytes further on.
func (e epilogue) at(column, offset word) kernel.Epilogue[word] {
	if ir.Stages(e.Stages.constant)&ir.Affine != 0 {
		e.Scale, e.Bias = e.Scale.at(column, 4), e.Bias.at(column, 4)
	}
	if ir.Stages(e.Stages.constant)&ir.Residual != 0 {
		e.Residual = e.Residual.at(column, 4).at(offset, 1)
	}
	return kernel.Epilogue[word](e)
}

// plainRows describes rows of k floats that follow each other.
func (r *recorder) plainRows(a word, rows, k int) kernel.Product[word] {
	return kernel.Product[word]{
		A: a, AStep: number(4 * k), LineLength: number(rows), Rows: number(rows),
		Taps: r.table(int32(-4 * k)), TapCount: number(1), Run: number(k),
	}
}

func (r *recorder) matMul(step *provider.Step, op ir.MatMul) bool {
	sizes := step.Product()
	p := matrixPacking(sizes.K, sizes.N, op.TransposeB)
	out, e := r.operand(step.Out[0]), r.epilogue(step, op.Epilogue)
	weights, prepacked := step.In[1], step.In[1].Constant != nil && step.In[1].Count() == sizes.K*sizes.N
	// A large matrix that another step keeps as it is, such as an embedding, is not worth a second copy.
	prepacked = prepacked && (!weights.Constant.Held() || weights.Count() < largeWeights)
	var b word
	if prepacked {
		b = r.packConstant(weights.Constant, p)
	} else {
		b = r.operand(weights)
	}
	batch, rowBlock := tensor.Count(sizes.Batch.Extents), sizes.M
	if sizes.M > sizes.N {
		rowBlock = r.narrowRows(sizes.M, sizes.M, batch)
	}
	columnBlock := r.narrow(p.blockColumns(), sizes.N, p.width, batch*tensor.DivideUp(sizes.M, rowBlock))
	r.nest(sizes.Batch, len(sizes.Batch.Extents), []word{{}, r.operand(step.In[0]), b}, []int{4, 4, 4}, func(at []word) {
		result, done := out.at(at[0], 1), 0
		finish := func(column word, columns int) {
			r.applyEpilogue(result.at(column, 4), sizes.M, columns, sizes.N, e.at(column, at[0]))
		}
		switch {
		case !prepacked && sizes.M < packedRows:
			r.plainProduct(p, result, at[1], at[2], sizes.M, batch, finish)
			done = sizes.N
		case sizes.M == 1 && sizes.K*sizes.N >= streamedWeights:
			done = r.streamedProduct(p, result, at[1], at[2], batch, finish)
		}
		args, id := r.plainRows(at[1], sizes.M, sizes.K), kernel.Gemm
		if !prepacked && p.columnMajor && sizes.K/unpackedDepth >= sizes.M {
			id = kernel.TransposedGemm
		}
		r.blocks(sizes.N-done, columnBlock, func(column word, columns int) {
			column = column.plus(done)
			if args.B = at[2].at(column, 4*sizes.K); !prepacked && id == kernel.Gemm {
				args.B = r.temporary(0, tensor.Bytes(tensor.Float32, []int{columns + p.width, sizes.K}))
				r.rearrange(p, args.B, at[2].at(column, 4*p.columnStride()), columns, false)
			}
			if rowBlock == sizes.M && sizes.M >= lookaheadRows && (prepacked || p.columnMajor) {
				args.Lookahead = kernel.Lookahead[word]{
					Ahead: at[2].at(column.plus(columnBlock), 4*sizes.K), AheadSize: number(4 * sizes.K * columnBlock), AheadEnd: at[2].plus(4 * sizes.K * sizes.N),
				}
			}
			r.tileBlocks(sizes.M, rowBlock, func(row word, rows int) {
				offset := at[0].at(row, 4*sizes.N)
				args.A, args.Rows, args.Epilogue = at[1].at(row, 4*sizes.K), number(rows), e.at(column, offset)
				args.Out, args.OutStep, args.Columns = out.at(offset, 1).at(column, 4), number(4*sizes.N), number(columns)
				call(r, id, &args)
			})
		})
	})
	return true
}
