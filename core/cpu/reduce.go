package cpu

import (
	"math"

	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
)

// reduceKernel accumulates float32 in float64, so that long sums stay accurate.
func reduceKernel[T number](step *provider.Step, op ir.Reduce) provider.Kernel {
	input, output := step.In[0].Buffer(), step.Out[0].Buffer()
	outer, extent, inner := step.Reduced(op)
	combine := accumulate[T, T]
	if step.In[0].Type == tensor.Float32 {
		combine = accumulate[float64, T]
	}
	return func() {
		in, out := tensor.As[T](input.Data), tensor.As[T](output.Data)
		for at := range outer * inner {
			values := in[min(at/inner*extent*inner+at%inner, len(in)):]
			switch op.Kind {
			case ir.ArgMax, ir.ArgMin:
				tensor.As[int64](output.Data)[at] = int64(extreme(op.Kind == ir.ArgMax, values, extent, inner))
			case ir.Max, ir.Min:
				out[at] = values[extreme(op.Kind == ir.Max, values, extent, inner)*inner]
			default:
				out[at] = combine(op.Kind, values, extent, inner)
			}
		}
	}
}

// extreme finds the first NaN, or else the first of the greatest or least values.
func extreme[T number](greatest bool, values []T, count, stride int) int {
	best := 0
	for i := range count {
		switch value, record := values[i*stride], values[best*stride]; {
		case math.IsNaN(float64(value)):
			return i
		case greatest && value > record, !greatest && value < record:
			best = i
		}
	}
	return best
}

func accumulate[Wide, T number](kind ir.Reduction, values []T, count, stride int) T {
	var total Wide
	if kind == ir.Product {
		total = 1
		for i := range count {
			total *= Wide(values[i*stride])
		}
		return T(total)
	}
	for i := range count {
		total += Wide(values[i*stride])
	}
	if kind == ir.Mean {
		total /= Wide(count)
	}
	return T(total)
}

// rowKernel applies f to each run of the last axis.
func rowKernel[T number](step *provider.Step, f func(out, in []T)) provider.Kernel {
	input, output := step.In[0].Buffer(), step.Out[0].Buffer()
	length := step.In[0].Shape[len(step.In[0].Shape)-1]
	return func() {
		in, out := tensor.As[T](input.Data), tensor.As[T](output.Data)
		for start := 0; start < len(in); start += length {
			f(out[start:][:length], in[start:][:length])
		}
	}
}

func softmax[T number](out, in []T) {
	peak, total := float64(in[extreme(true, in, len(in), 1)]), 0.0
	for i, value := range in {
		exponential := math.Exp(float64(value) - peak)
		out[i], total = T(exponential), total+exponential
	}
	for i, value := range out {
		out[i] = T(float64(value) / total)
	}
}

func normalize[T number](out, in []T, op ir.Normalize) {
	mean, squares := 0.0, 0.0
	if op.Center {
		mean = float64(accumulate[float64](ir.Mean, in, len(in), 1))
	}
	for _, value := range in {
		squares += (float64(value) - mean) * (float64(value) - mean)
	}
	scale := 1 / math.Sqrt(squares/float64(len(in))+op.Epsilon)
	for i, value := range in {
		out[i] = T((float64(value) - mean) * scale)
	}
}
