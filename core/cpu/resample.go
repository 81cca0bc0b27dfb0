package cpu

import (
	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
)

func resampleKernel(step *provider.Step, op ir.Resample) provider.Kernel {
	count := step.Out[0].Shape[op.Axis]
	filter := op.Filter(step.In[0].Shape[op.Axis], count)
	switch {
	case filter.Weights == nil:
		return pickKernel(step, op.Axis, count, func(position int) int { return filter.Indices[position] })
	case step.In[0].Type == tensor.Float32:
		return filterKernel[float32](step, op.Axis, filter)
	default:
		return filterKernel[float64](step, op.Axis, filter)
	}
}

func filterKernel[T number](step *provider.Step, axis int, filter ir.Filter) provider.Kernel {
	input, output := step.In[0].Buffer(), step.Out[0].Buffer()
	outer, extent, inner := tensor.Around(step.In[0].Shape, axis)
	count := step.Out[0].Shape[axis]
	return func() {
		in, out := tensor.As[T](input.Data), tensor.As[T](output.Data)
		clear(out)
		for o := range outer {
			step.Deadline.Spend(len(filter.Indices) * inner)
			for tap, index := range filter.Indices {
				addScaled(out[(o*count+tap/filter.Taps)*inner:][:inner], in[(o*extent+index)*inner:], T(filter.Weights[tap]))
			}
		}
	}
}
