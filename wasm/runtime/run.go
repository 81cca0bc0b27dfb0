//go:build wasm

package main

import (
	"ortolan/core"
	"ortolan/core/tensor"
	"ortolan/webgpu"
)

var (
	inputs []core.Tensor
	// stages numbers the places that the host fills: the inputs, and then the items of those that are containers.
	stages []*core.Tensor
	// extents is where the host writes the shape of the input that it stages.
	extents [tensor.MaxRank]float64
	// results describes the outputs as a list: a count, and then that many values. A tensor is its type, address, size
	// in bytes, rank and extents. On the GPU, its address is the negated handle of its buffer.
	// A container is its type and a list. A map with the keys of the last one lists only its values.
	results []float64
)

func addStages(items []core.Tensor) {
	for i := range items {
		stages = append(stages, &items[i])
	}
}

// StageContainer makes a stage a container, and returns the number of the stage for its first item.
//
//go:wasmexport stageContainer
func StageContainer(index, containerType, count int32) uint32 {
	first := uint32(len(stages))
	return first * attempt(func() error {
		*stages[index] = core.Tensor{Type: tensor.Type(containerType), Items: tensor.MakeItems(int(count), 0)}
		addStages(stages[index].Items)
		return nil
	})
}

// Stage makes room for a tensor, and returns the address for its bytes.
//
//go:wasmexport stage
func Stage(index, elementType, rank int32, size float64) uint32 {
	t := stages[index]
	if attempt(func() error { t.Resize(tensor.Uint8, []int{int(size)}); return nil }) == 0 {
		return 0
	}
	t.Type, t.Shape, t.Strings = tensor.Type(elementType), t.Shape[:0], nil
	for _, extent := range extents[:rank] {
		t.Shape = append(t.Shape, int(extent))
	}
	return address(t.Data)
}

// AppendString adds the request to the strings of a staged tensor.
//
//go:wasmexport appendString
func AppendString(index int32) {
	stages[index].Strings = append(stages[index].Strings, string(request))
}

// Run returns the address of results, or paused. It replies with the elements of each string tensor in it, in order.
//
//go:wasmexport run
func Run() uint32 {
	if gpu != nil {
		return Resume(false)
	}
	return runStaged()
}

func runStaged() uint32 {
	kernels.ForgetThreads()
	clear(stages[len(inputs):])
	stages = stages[:len(inputs)]
	if attempt(func() error { return session.Borrow(inputs, describeResults) }) == 0 {
		return 0
	}
	return address(results)
}

func describeResults(outputs []core.Tensor) {
	var d describer
	results = results[:0]
	if d.list(outputs); d.texts != nil {
		reply(d.texts)
	}
}

type describer struct {
	texts []any
	// keys are those of the last map. The maps of a ZipMap all share theirs.
	keys *core.Tensor
}

func (d *describer) list(values []core.Tensor) {
	results = append(results, float64(len(values)))
	for i := range values {
		t := &values[i]
		if t.Type.Container() {
			results = append(results, float64(t.Type))
			d.list(d.unsent(t))
			continue
		}
		place := float64(address(t.Data))
		if buffer, kept := t.Remote.(*webgpu.Buffer); kept {
			place = -float64(buffer.Handle)
		}
		results = append(results, float64(t.Type), place, float64(len(t.Data)), float64(len(t.Shape)))
		for _, extent := range t.Shape {
			results = append(results, float64(extent))
		}
		if t.Type == tensor.String {
			d.texts = append(d.texts, list(t.Strings, same))
		}
	}
}

func (d *describer) unsent(container *core.Tensor) []core.Tensor {
	if container.Type != tensor.Map {
		return container.Items
	}
	last, keys := d.keys, &container.Items[0]
	if d.keys = keys; last != nil && last.Type == keys.Type && last.Shape[0] == keys.Shape[0] &&
		pointer(last.Data) == pointer(keys.Data) && pointer(last.Strings) == pointer(keys.Strings) {
		return container.Items[1:]
	}
	return container.Items
}

// SetTimed turns the timing of steps on or off.
//
//go:wasmexport setTimed
func SetTimed(timed int32) { session.SetTimed(timed != 0) }

// Steps replies with the steps and the threads of the last run, with why it left the GPU, if it did, and with the planned memory.
//
//go:wasmexport steps
func Steps() {
	failure := ""
	if gpu != nil {
		failure = gpu.Failure()
	}
	reply(object{"failure": failure, "threads": kernels.ThreadsUsed(), "arenaBytes": session.ArenaBytes(), "steps": list(session.Steps(), func(step core.Step) any {
		return object{
			"node": step.Node, "operator": step.Operator, "primitive": step.Primitive, "provider": step.Provider,
			"reason": step.Reason, "dims": list(step.Shape, same), "nanoseconds": int(step.Elapsed),
		}
	})})
}
