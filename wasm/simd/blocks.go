//go:build wasm

package simd

import (
	"slices"

	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/wasm/kernel"
)

const (
	// expandedRows is the number of rows from which it pays to make floats of a part of the weights, and use Gemm.
	expandedRows = 4
	// stagedBytes bounds the rows that are staged at once, and codeBlockBytes the codes that they then pass over.
	stagedBytes, codeBlockBytes = 128 << 10, 64 << 10
)

// blockMatMul takes constant weights only.
func (r *recorder) blockMatMul(step *provider.Step, op ir.BlockMatMul) bool {
	if slices.ContainsFunc(step.In[1:4], func(in provider.Operand) bool { return in.Constant == nil }) {
		return false
	}
	rows, k, n := step.Blocks()
	run, codeType := op.CoarseRun(), step.In[1].Type
	block := min(op.Block, tensor.RoundUp(step.In[1].Count()/n, run))
	depth, bits := tensor.RoundUp(k, block), slices.Index(kernel.CodeBits[:], codeType.Bits())
	a, out, e := r.padRows(r.operand(step.In[0]), rows, k, depth), r.operand(step.Out[0]), r.epilogue(step, op.Epilogue)

	words, blocks := matrixPacking(depth*codeType.Bits()/32, n, true), matrixPacking(depth/block, n, op.TransposeB)
	least, _ := codeType.Range()
	first := kernel.BlockProduct[word]{Runs: number(block / run), ZeroFlip: signFlip(step.In[3].Type)}
	first.Scales, first.ScaleStep = r.blockParameter(step.In[2], blocks)
	first.Zeros, first.ZeroStep = r.blockParameter(step.In[3], blocks)
	if first.ZeroStep.constant == kernel.PanelWidth {
		least += first.ZeroFlip.constant
	}
	first.ZeroBias = float(float32(-least))
	codes := r.packCodes(step.In[1], words, op.TransposeB)
	// results aims a product at count columns from column on, and weights gives it their codes.
	results := func(product kernel.Product[word], row, column word, count int) kernel.Product[word] {
		offset := word{}.at(row, 4*n)
		product.Out, product.OutStep, product.Columns, product.Epilogue = out.at(offset, 1).at(column, 4), number(4*n), number(count), e.at(column, offset)
		return product
	}
	weights := func(product kernel.Product[word], column word) *kernel.BlockProduct[word] {
		args := first
		args.Product = product
		args.B, args.TapCount, args.Run = codes.at(column, 4*words.channels), number(blocks.channels), number(run/kernel.ChunkCodes)
		args.Scales = args.Scales.at(column, blocks.channels*args.ScaleStep.constant/kernel.PanelWidth)
		args.Zeros = args.Zeros.at(column, blocks.channels*args.ZeroStep.constant/kernel.PanelWidth)
		return &args
	}

	if !op.Coarse && rows >= expandedRows {
		width := r.narrow(min(matrixPacking(depth, n, false).blockColumns(), tensor.RoundUp(n, kernel.PanelWidth)), n, kernel.PanelWidth, 1)
		product := r.plainRows(a, rows, depth)
		product.B = r.claim(4 * width * depth)
		r.tileBlocks(n, width, func(column word, count int) {
			call(r, kernel.ExpandBlocks.ID(bits), weights(kernel.Product[word]{Out: product.B, Columns: number(count)}, column))
			args := results(product, word{}, column, count)
			call(r, kernel.Gemm, &args)
		})
		return true
	}
	stage, multiply, size := kernel.StageFine, kernel.FineGemm, kernel.FineBytes
	if op.Coarse {
		stage, multiply, size = kernel.StageCoarse, kernel.CoarseGemm, kernel.CoarseBytes
	}
	rowBytes := depth*size + depth/run*kernel.TrailerBytes
	height := min(tensor.RoundUp(stagedBytes/rowBytes+1, 4), rows)
	staged := r.claim(height * rowBytes)
	width := r.narrow(max(codeBlockBytes/4/words.panelSize(), 1)*kernel.PanelWidth, n, kernel.PanelWidth, tensor.DivideUp(rows, height))
	r.blocks(rows, height, func(row word, height int) {
		r.loop(height, func(i word) {
			call(r, stage.ID(bits), &kernel.Staging[word]{
				Out: staged.at(i, rowBytes), In: a.at(row, 4*depth).at(i, 4*depth), Runs: number(depth / run), Chunks: number(run / kernel.ChunkCodes),
			})
		})
		product := kernel.Product[word]{A: staged, AStep: number(rowBytes), LineLength: number(height), Rows: number(height)}
		r.tileBlocks(n, width, func(column word, count int) {
			call(r, multiply.ID(bits), weights(results(product, row, column, count), column))
		})
	})
	return true
}

// padRows gives rows of k floats as rows of depth, which end in zeros.
func (r *recorder) padRows(a word, rows, k, depth int) word {
	if k == depth {
		return a
	}
	padded := r.claim(4 * rows * depth)
	r.fill(padded.plus(4*k), rows, 4*depth, depth-k, r.table(0))
	r.copy(padded, a, tensor.Walk{Extents: []int{rows, k}, Strides: [][]int{{depth, 1}, {k, 1}}}, 4)
	return padded
}

// blockParameter gives the address of packed scales or zero points, and their step for each block.
func (r *recorder) blockParameter(o provider.Operand, p packing) (at, step word) {
	if o.Count() == 1 {
		return r.table(slices.Repeat([]int32{bits(float32(o.Type.Float(o.Buffer().Data, 0)))}, kernel.PanelWidth)...), word{}
	}
	p.size = o.Type.Bits() / 8
	return r.packConstant(o.Constant, p), number(p.size * kernel.PanelWidth)
}

// codePacking is an arrangement of codes as unsigned ones, in words that are packed like floats. A stored row has stride codes.
type codePacking struct {
	words      packing
	codes      tensor.Type
	stride     int
	transposed bool
}

func (r *recorder) packCodes(o provider.Operand, words packing, transposed bool) word {
	p := codePacking{words, o.Type, o.Shape[1], transposed}
	perWord := 32 / o.Type.Bits()
	if transposed && o.Type.Is(tensor.Unsigned) && p.stride == words.channels*perWord {
		return r.packConstant(o.Constant, words)
	}
	return r.bytes(r.convertOnce(o.Constant, p, 4*words.groupSize(), func(packed, plain []byte, undo bool) {
		p.transcode(tensor.As[uint32](packed), plain, o.Count()/words.columns, undo)
	}, nil))
}

// transcode packs length codes for each column, or with undo unpacks them. Unpacking needs zeros to write to.
func (p codePacking) transcode(packed []uint32, plain []byte, length int, undo bool) {
	if !undo {
		clear(packed)
	}
	least, _ := p.codes.Range()
	width, columnStep, step := uint(p.codes.Bits()), uint(1), uint(p.stride)
	if p.transposed {
		columnStep, step = step, columnStep
	}
	flip, mask, panelSize := byte(-least), byte(1<<width-1), uint(p.words.panelSize())
	for column := range uint(p.words.columns) {
		words := packed[column/kernel.PanelWidth*panelSize+column%kernel.PanelWidth:]
		for to, from := uint(0), column*columnStep*width; to < uint(length)*width; to, from = to+width, from+step*width {
			if word := &words[to/32*kernel.PanelWidth]; undo {
				plain[from/8] |= (byte(*word>>(to%32))&mask ^ flip) << (from % 8)
			} else {
				*word |= uint32(plain[from/8]>>(from%8)&mask^flip) << (to % 32)
			}
		}
	}
}
