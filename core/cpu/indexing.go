package cpu

import (
	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
)

func iotaKernel(step *provider.Step) provider.Kernel {
	t, out := step.Out[0].Type, step.Out[0].Buffer()
	return func() {
		switch t {
		case tensor.Int32:
			countUp(tensor.As[int32](out.Data))
		case tensor.Int64:
			countUp(tensor.As[int64](out.Data))
		default:
			countUp(tensor.As[float32](out.Data))
		}
	}
}

func countUp[T int32 | int64 | float32](values []T) {
	for i := range values {
		values[i] = T(i)
	}
}

// position reads an index, checks it, and counts a negative one from the end.
func position(indices []byte, wide bool, at, extent int) int {
	var index int
	if wide {
		index = int(tensor.As[int64](indices)[at])
	} else {
		index = int(tensor.As[int32](indices)[at])
	}
	if index < -extent || index >= extent {
		ir.RaiseIndex(index, extent)
	}
	return index + extent&(index>>63)
}

func gatherKernel(step *provider.Step, op ir.Gather) provider.Kernel {
	indices, wide, extent := step.In[1].Buffer(), step.In[1].Type == tensor.Int64, step.In[0].Shape[op.Axis]
	count := step.In[1].Count()
	resolve := func(at int) int { return position(indices.Data, wide, at, extent) }
	if step.Out[0].Count() > 0 {
		return pickKernel(step, op.Axis, count, resolve)
	}
	return func() {
		for at := range count {
			resolve(at)
		}
	}
}

func locateKernel(step *provider.Step, op ir.Locate) provider.Kernel {
	indices, wide, out := step.In[0].Buffer(), step.In[0].Type == tensor.Int64, step.Out[0].Buffer()
	walk, extents, strides := step.Located(op).Simplify(1), op.Extents.Now(), op.Strides.Now()
	last := len(walk.Extents) - 1
	cursor, columns, pace := walk.Cursor(last), walk.Extents[last], walk.Strides[1][last]
	return func() {
		offsets := tensor.As[int32](out.Data)
		for more := cursor.Start(); more; more = cursor.Next() {
			for i := range columns {
				at, offset := cursor.Offsets[0]+i, cursor.Offsets[1]+i*pace
				for j, extent := range extents {
					offset += position(indices.Data, wide, at*len(extents)+j, extent) * strides[j]
				}
				offsets[at] = int32(offset)
			}
		}
	}
}

// scatterKernel copies the data, and then has update write each row. Its positions count elements.
func scatterKernel(step *provider.Step, update func(out []byte, to int, updates []byte, from, width int)) provider.Kernel {
	data, updates, rows, out := step.In[0].Buffer(), step.In[1].Buffer(), step.In[2].Buffer(), step.Out[0].Buffer()
	width := step.Out[0].Shape[1]
	return func() {
		copy(out.Data, data.Data)
		for i, row := range tensor.As[int32](rows.Data) {
			update(out.Data, int(row)*width, updates.Data, i*width, width)
		}
	}
}

func replaceKernel(step *provider.Step) provider.Kernel {
	t := step.Out[0].Type
	return scatterKernel(step, func(out []byte, to int, updates []byte, from, width int) { t.Copy(out, to, 1, updates, from, 1, width) })
}

func combineKernel[T number](step *provider.Step, kind ir.Reduction) provider.Kernel {
	return scatterKernel(step, func(out []byte, to int, updates []byte, from, width int) {
		row := tensor.As[T](out)[to:][:width]
		join(kind, row, row, tensor.As[T](updates)[from:])
	})
}

// join combines a and b element by element. out may be a, or lie ahead of it.
func join[T number](kind ir.Reduction, out, a, b []T) {
	switch kind {
	case ir.Sum:
		each(out, a, b, func(x, y T) T { return x + y })
	case ir.Product:
		each(out, a, b, func(x, y T) T { return x * y })
	case ir.Max:
		each(out, a, b, func(x, y T) T { return max(x, y) })
	default:
		each(out, a, b, func(x, y T) T { return min(x, y) })
	}
}

func accumulateKernel[T number](step *provider.Step, op ir.Accumulate) provider.Kernel {
	input, output := step.In[0].Buffer(), step.Out[0].Buffer()
	outer, extent, inner := tensor.Around(step.In[0].Shape, op.Axis)
	size := extent * inner
	return func() {
		for o := range outer {
			in, out := tensor.As[T](input.Data)[o*size:][:size], tensor.As[T](output.Data)[o*size:][:size]
			copy(out, in[:inner])
			join(op.Kind, out[inner:], out, in[inner:])
		}
	}
}

// truePositionsKernel has no branch that a mask would make unpredictable.
func truePositionsKernel(step *provider.Step) provider.Kernel {
	mask, result := step.In[0].Buffer(), step.Out[0].Buffer()
	return func() {
		positions, truths := tensor.As[int32](result.Data), mask.Data
		for i, next := 0, 0; next < len(positions); i++ {
			positions[next], next = int32(i), next+int(truths[i]&1)
		}
	}
}
