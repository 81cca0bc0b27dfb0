//go:build wasm

package simd

import (
	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/wasm/kernel"
)

// rows records a kernel over the input's rows of the given length. The results are outStep bytes apart.
func (r *recorder) rows(step *provider.Step, id kernel.ID, length, outStep int, args kernel.Lines[word]) bool {
	in, out, inStep := r.operand(step.In[0]), r.operand(step.Out[0]), length*step.In[0].Type.Bits()/8
	r.tileBlocks(step.In[0].Count()/length, callElements/length, func(row word, rows int) {
		args.Out, args.In, args.InStep = out.at(row, outStep), in.at(row, inStep), number(inStep)
		args.Rows, args.Columns = number(rows), number(length)
		call(r, id, &args)
	})
	return true
}

func lastExtent(step *provider.Step) int { return step.In[0].Shape[len(step.In[0].Shape)-1] }

func (r *recorder) softmax(step *provider.Step) bool {
	return r.rows(step, kernel.Softmax, lastExtent(step), 4*lastExtent(step), kernel.Lines[word]{})
}

func (r *recorder) normalize(step *provider.Step, op ir.Normalize) bool {
	length := lastExtent(step)
	args := kernel.Lines[word]{Scale: float(1 / float32(length)), Epsilon: float(float32(op.Epsilon)), Center: flag(op.Center)}
	if op.Affine {
		args.Affine, args.Gains, args.Biases = flag(true), r.operand(step.In[1]), r.operand(step.In[2])
	}
	return r.rows(step, kernel.Normalize, length, 4*length, args)
}
