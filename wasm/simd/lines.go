//go:build wasm

package simd

import (
	"math"

	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/wasm/kernel"
)

// rows records a kernel over the input's rows of the given length. The results are outStep bytes apart.
func (r *recorder) rows(step *provider.Step, id kernel.ID, length, outStep int, args kernel.Lines[word]) bool {
	in, out := r.operand(step.In[0]), r.operand(step.Out[0])
	r.tileBlocks(step.In[0].Count()/length, callElements/length, func(row word, rows int) {
		args.Out, args.In, args.InStep = out.at(row, outStep), in.at(row, 4*length), number(4*length)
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

func (r *recorder) reduce(step *provider.Step, op ir.Reduce) bool {
	outer, extent, inner := step.Reduced(op)
	alongRows, alongColumns, identity, scale := kernel.SumRows, kernel.SumColumns, 0.0, float32(1)
	switch op.Kind {
	case ir.Sum:
	case ir.Mean:
		scale /= float32(extent)
	case ir.Max:
		alongRows, alongColumns, identity = kernel.MaxRows, kernel.MaxColumns, math.Inf(-1)
	case ir.Min:
		alongRows, alongColumns, identity = kernel.MinRows, kernel.MinColumns, math.Inf(1)
	default:
		return false
	}
	work := elementWork * float64(step.In[0].Count())
	if inner == 1 {
		r.shared(work, func() { r.rows(step, alongRows, extent, 4, kernel.Lines[word]{Scale: float(scale)}) })
		return true
	}
	in, out := r.operand(step.In[0]), r.operand(step.Out[0])
	r.fill(out, 1, 0, outer*inner, r.table(bits(float32(identity))))
	// A block has few enough rows to be read as parallel streams, and enough that little is rounded away between blocks.
	block := max(8, min(callElements/2/inner, 256), int(math.Sqrt(float64(extent)))/8)
	combine := func(index word, _ int) {
		r.blocks(extent, block, func(row word, rows int) {
			call(r, alongColumns, &kernel.Lines[word]{
				Out: out.at(index, 4*inner), In: in.at(row.at(index, extent), 4*inner), InStep: number(4 * inner),
				Rows: number(rows), Columns: number(inner), Scale: float(scale),
			})
		})
	}
	r.shared(work, func() { r.tileBlocks(outer, 1, combine) })
	return true
}

func (r *recorder) resample(step *provider.Step, op ir.Resample) bool {
	outer, extent, inner := tensor.Around(step.In[0].Shape, op.Axis)
	count := step.Out[0].Shape[op.Axis]
	filter := op.Filter(extent, count)
	entries := make([]int32, 0, 2*len(filter.Indices))
	for i, index := range filter.Indices {
		weight := float32(1)
		if filter.Weights != nil {
			weight = float32(filter.Weights[i])
		}
		entries = append(entries, int32(4*index*inner), bits(weight))
	}
	in, out, table := r.operand(step.In[0]), r.operand(step.Out[0]), r.table(entries...)
	r.loop(outer, func(index word) {
		r.tileBlocks(count, callElements/inner, func(first word, positions int) {
			call(r, kernel.Resample, &kernel.Filter[word]{
				Out: out.at(first.at(index, count), 4*inner), In: in.at(index, 4*extent*inner),
				Count: number(positions), Length: number(inner), Table: table.at(first, 8*filter.Taps), TapCount: number(filter.Taps),
			})
		})
	})
	return true
}
