//go:build wasm

package main

import (
	"ortolan/core"
	"ortolan/core/tensor"
)

var (
	inputs []core.Tensor
	// extents is where the host writes the shape of the input that it stages.
	extents [tensor.MaxRank]float64
	// results has the number of outputs, and then describes each by its type, address, size in bytes, rank and extents.
	results []float64
)

// Stage makes room for an input, and returns the address for its bytes.
//
//go:wasmexport stage
func Stage(index, elementType, rank int32, size float64) uint32 {
	t := &inputs[index]
	if attempt(func() error { t.Resize(tensor.Uint8, []int{int(size)}); return nil }) == 0 {
		return 0
	}
	t.Type, t.Shape, t.Strings = tensor.Type(elementType), t.Shape[:0], nil
	for _, extent := range extents[:rank] {
		t.Shape = append(t.Shape, int(extent))
	}
	return address(t.Data)
}

// AppendString adds the request to the strings of a staged input.
//
//go:wasmexport appendString
func AppendString(index int32) {
	inputs[index].Strings = append(inputs[index].Strings, string(request))
}

// Run returns the address of results. It replies with the elements of each string output, in order.
//
//go:wasmexport run
func Run() uint32 {
	if attempt(func() error { return session.Borrow(inputs, describeResults) }) == 0 {
		return 0
	}
	return address(results)
}

func describeResults(outputs []core.Tensor) {
	var texts []any
	results = append(results[:0], float64(len(outputs)))
	for _, t := range outputs {
		results = append(results, float64(t.Type), float64(address(t.Data)), float64(len(t.Data)), float64(len(t.Shape)))
		for _, extent := range t.Shape {
			results = append(results, float64(extent))
		}
		if t.Type == tensor.String {
			texts = append(texts, list(t.Strings, same))
		}
	}
	if texts != nil {
		reply(texts)
	}
}

// SetTimed turns the timing of steps on or off.
//
//go:wasmexport setTimed
func SetTimed(timed int32) { session.SetTimed(timed != 0) }

// Steps replies with the steps of the last run.
//
//go:wasmexport steps
func Steps() {
	reply(list(session.Steps(), func(step core.Step) any {
		return object{
			"node": step.Node, "operator": step.Operator, "primitive": step.Primitive, "provider": step.Provider,
			"dims": list(step.Shape, same), "nanoseconds": int(step.Elapsed),
		}
	}))
}
