package ops

import (
	"slices"

	"ortolan/core/fault"
	"ortolan/core/tensor"
)

// The shapes of these operators' results depend on the data, so they run between segments.
func init() {
	register("NonZero", spec{since: 9, run: nonZero})
	register("Compress", spec{since: 9, inputs: 2, attributes: "axis", run: compress})
}

func requireClass(name string, t tensor.Tensor, class tensor.Class) {
	if !t.Type.Is(class) {
		fault.Raise(fault.Type, "the type of %s is %v; expected %v", name, t.Type, class)
	}
}

// truePositions lists the positions of the elements that are not zero.
func truePositions(x tensor.Tensor) []int64 {
	switch {
	case x.Type == tensor.Float32:
		return nonZeroPositions(tensor.As[float32](x.Data))
	case x.Type == tensor.Int64:
		return nonZeroPositions(tensor.As[int64](x.Data))
	case x.Type != tensor.Bool:
		truth := tensor.New(tensor.Bool, x.Shape...)
		for i := range truth.Data {
			if x.Type.Code(x.Data, i) != 0 && (!x.Type.Is(tensor.Floats) || x.Type.Float(x.Data, i) != 0) {
				truth.Data[i] = 1
			}
		}
		x = truth
	}
	return nonZeroPositions(x.Data)
}

// nonZeroPositions counts first, so that it can then write without a branch that a mask would make unpredictable.
func nonZeroPositions[T uint8 | float32 | int64](values []T) []int64 {
	one := func(value T) (n int) {
		if value != 0 {
			n = 1
		}
		return n
	}
	count := 0
	for _, value := range values {
		count += one(value)
	}
	positions, next := newPositions(count+1), 0
	for i, value := range values {
		positions[next], next = int64(i), next+one(value)
	}
	return positions[:count]
}

// newPositions allocates as a tensor does, within the memory limit.
func newPositions(count int) []int64 { return tensor.As[int64](tensor.New(tensor.Int64, count).Data) }

func nonZero(e *Execution) []tensor.Tensor {
	x := e.In[0]
	requireClass("the input", x, tensor.Any&^tensor.Opaque)
	positions := truePositions(x)
	result := tensor.New(tensor.Int64, len(x.Shape), len(positions))
	for axis, extent := range slices.Backward(x.Shape) {
		coordinates := tensor.As[int64](result.Data)[axis*len(positions):]
		// The positions rise, so most lie in the same row as the one before, and need no division.
		var row, start int64
		for i, position := range positions {
			if position-start >= int64(extent) {
				row = position / int64(extent)
				start = row * int64(extent)
			}
			positions[i], coordinates[i] = row, position-start
		}
	}
	return []tensor.Tensor{result}
}

// flatUnlessAxis gives the first input and the attribute axis, or without that the flattened input and 0.
func flatUnlessAxis(e *Execution) (x tensor.Tensor, axis int) {
	if x = e.In[0]; e.has("axis") {
		return x, checkAxis(e.int("axis", 0), len(x.Shape))
	}
	x.Shape = []int{x.Count()}
	return x, 0
}

// pickPositions copies the given positions of an axis.
func pickPositions(x tensor.Tensor, axis int, positions []int64) tensor.Tensor {
	shape := slices.Clone(x.Shape)
	shape[axis] = len(positions)
	result := tensor.New(x.Type, shape...)
	if result.Count() == 0 {
		return result
	}
	outer, extent, inner := tensor.Around(x.Shape, axis)
	if bits := inner * x.Type.Bits(); bits%32 == 0 && bits <= 256 {
		pickWords(tensor.As[uint32](result.Data), tensor.As[uint32](x.Data), extent, bits/32, positions)
		return result
	}
	for o := range outer {
		for i, position := range positions {
			x.Type.Copy(result.Data, (o*len(positions)+i)*inner, 1, x.Data, (o*extent+int(position))*inner, 1, inner)
		}
	}
	return result
}

// pickWords is for cells of a few words, where a call of copy costs more than a loop.
func pickWords(out, in []uint32, extent, width int, positions []int64) {
	for ; len(out) > 0; in, out = in[extent*width:], out[len(positions)*width:] {
		for i, position := range positions {
			cell := out[i*width:][:width]
			for k, word := range in[int(position)*width:][:len(cell)] {
				cell[k] = word
			}
		}
	}
}

func compress(e *Execution) []tensor.Tensor {
	x, axis := flatUnlessAxis(e)
	condition := e.In[1]
	if requireClass("condition", condition, tensor.Bools); len(condition.Shape) != 1 {
		fault.Raise(fault.Shape, "condition has shape %v; expected rank 1", condition.Shape)
	}
	condition.Data = condition.Data[:min(len(condition.Data), x.Shape[axis])]
	return []tensor.Tensor{pickPositions(x, axis, truePositions(condition))}
}
