package ops

import (
	"math"
	"math/bits"
	"slices"

	"ortolan/core/expr"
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

// truth marks the elements that are not zero.
func (e *Execution) truth(x tensor.Tensor) tensor.Tensor {
	if x.Type == tensor.Bool {
		return x
	}
	mask := tensor.New(tensor.Bool, x.Shape...)
	if x.Type.Is(tensor.Numbers) && len(mask.Data) > 0 {
		e.Prepare(ir.Map{Program: expr.Program{{Op: expr.Input, Type: x.Type}, {Op: expr.Cast, Type: tensor.Bool}}}, &mask, &x)()
		return mask
	}
	for i := range mask.Data {
		if x.Type.Code(x.Data, i) != 0 {
			mask.Data[i] = 1
		}
	}
	return mask
}

// truePositions lists them as int32, in the spare memory.
func (e *Execution) truePositions(mask []byte) tensor.Tensor {
	if len(mask) > math.MaxInt32 {
		fault.Raise(fault.Limit, "there are %d elements to select from, and the limit is %d", len(mask), math.MaxInt32)
	}
	const lowBits = 0x0101010101010101
	count, whole := 0, len(mask)&^7
	for _, word := range tensor.As[uint64](mask[:whole]) {
		count += bits.OnesCount64(word & lowBits)
	}
	for _, truth := range mask[whole:] {
		count += int(truth & 1)
	}
	if e.Spare.Resize(tensor.Int32, []int{count}); count > 0 {
		e.Prepare(ir.TruePositions{}, e.Spare, &tensor.Tensor{Type: tensor.Bool, Shape: []int{len(mask)}, Data: mask})()
	}
	return *e.Spare
}

// newPositions allocates as a tensor does, within the memory limit.
func newPositions(count int) []int64 { return tensor.As[int64](tensor.New(tensor.Int64, count).Data) }

func nonZero(e *Execution) []tensor.Tensor {
	x := e.In[0]
	requireClass("the input", x, tensor.Any&^tensor.Opaque)
	positions := tensor.As[int32](e.truePositions(e.truth(x).Data).Data)
	e.Kept.Resize(tensor.Int64, []int{len(x.Shape), len(positions)})
	result := *e.Kept
	for axis, extent := range slices.Backward(x.Shape) {
		coordinates := tensor.As[int64](result.Data)[axis*len(positions):]
		// What is left of a position on the first axis is its coordinate.
		if axis == 0 {
			for i, position := range positions {
				coordinates[i] = int64(position)
			}
			break
		}
		// The positions rise, so most lie in the same row as the one before, and need no division.
		var row, start int32
		for i, position := range positions {
			if position-start >= int32(extent) {
				row = position / int32(extent)
				start = row * int32(extent)
			}
			positions[i], coordinates[i] = row, int64(position-start)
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
		e.Prepare(ir.Gather{Axis: axis, Located: positions.Type == tensor.Int32}, e.Kept, &x, &positions)()
	}
	return *e.Kept
}

func compress(e *Execution) []tensor.Tensor {
	x, axis := flatUnlessAxis(e)
	condition := e.In[1]
	if requireClass("condition", condition, tensor.Bools); len(condition.Shape) != 1 {
		fault.Raise(fault.Shape, "condition has shape %v; expected rank 1", condition.Shape)
	}
	mask := condition.Data[:min(len(condition.Data), x.Shape[axis])]
	return []tensor.Tensor{e.pickPositions(x, axis, e.truePositions(mask))}
}
