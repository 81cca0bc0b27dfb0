package ops

import (
	"slices"

	"ortolan/core/fault"
	"ortolan/core/ir"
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

// truePositions lists the positions of the elements that are not zero, in the spare memory.
func (e *Execution) truePositions(x tensor.Tensor) tensor.Tensor {
	switch {
	case x.Type == tensor.Float32:
		return nonZeroPositions(e.Spare, tensor.As[float32](x.Data))
	case x.Type == tensor.Int64:
		return nonZeroPositions(e.Spare, tensor.As[int64](x.Data))
	case x.Type != tensor.Bool:
		truth := tensor.New(tensor.Bool, x.Shape...)
		for i := range truth.Data {
			if x.Type.Code(x.Data, i) != 0 && (!x.Type.Is(tensor.Floats) || x.Type.Float(x.Data, i) != 0) {
				truth.Data[i] = 1
			}
		}
		x = truth
	}
	return nonZeroPositions(e.Spare, x.Data)
}

// nonZeroPositions counts first, so that it can then write without a branch that a mask would make unpredictable.
// It takes four values at a time, because a turn of a loop is costly in wasm.
func nonZeroPositions[T uint8 | float32 | int64](list *tensor.Tensor, values []T) tensor.Tensor {
	one := func(value T) (n int) {
		if value != 0 {
			n = 1
		}
		return n
	}
	count, rest := 0, values
	for ; len(rest) >= 4; rest = rest[4:] {
		count += one(rest[0]) + one(rest[1]) + one(rest[2]) + one(rest[3])
	}
	list.Resize(tensor.Int64, []int{count + len(rest) + 1})
	positions, next, at := tensor.As[int64](list.Data), 0, int64(0)
	for rest = values; len(rest) >= 4; rest, at = rest[4:], at+4 {
		second := next + one(rest[0])
		third := second + one(rest[1])
		fourth := third + one(rest[2])
		positions[next], positions[second], positions[third], positions[fourth] = at, at+1, at+2, at+3
		next = fourth + one(rest[3])
	}
	for i, value := range rest {
		positions[next], next = at+int64(i), next+one(value)
	}
	return tensor.Tensor{Type: tensor.Int64, Shape: []int{next}, Data: list.Data[:8*next]}
}

// newPositions allocates as a tensor does, within the memory limit.
func newPositions(count int) []int64 { return tensor.As[int64](tensor.New(tensor.Int64, count).Data) }

func nonZero(e *Execution) []tensor.Tensor {
	x := e.In[0]
	requireClass("the input", x, tensor.Any&^tensor.Opaque)
	positions := tensor.As[int64](e.truePositions(x).Data)
	e.Kept.Resize(tensor.Int64, []int{len(x.Shape), len(positions)})
	result := *e.Kept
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

// pickPositions copies the given positions of an axis, as the first result.
func (e *Execution) pickPositions(x tensor.Tensor, axis int, positions tensor.Tensor) tensor.Tensor {
	shape := slices.Clone(x.Shape)
	shape[axis] = positions.Count()
	if e.Kept.Resize(x.Type, shape); e.Kept.Count() > 0 {
		e.Prepare(ir.Gather{Axis: axis}, e.Kept, &x, &positions)()
	}
	return *e.Kept
}

func compress(e *Execution) []tensor.Tensor {
	x, axis := flatUnlessAxis(e)
	condition := e.In[1]
	if requireClass("condition", condition, tensor.Bools); len(condition.Shape) != 1 {
		fault.Raise(fault.Shape, "condition has shape %v; expected rank 1", condition.Shape)
	}
	condition.Data = condition.Data[:min(len(condition.Data), x.Shape[axis])]
	return []tensor.Tensor{e.pickPositions(x, axis, e.truePositions(condition))}
}
