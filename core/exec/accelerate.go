package exec

import (
	"slices"

	"ortolan/core/fault"
	"ortolan/core/graph"
	"ortolan/core/provider"
	"ortolan/core/tensor"
)

// completes reports false if the accelerator gave up during work.
func completes(work func()) bool {
	err := fault.Try(work)
	if err != nil && err.Code != provider.Abandoned {
		panic(err)
	}
	return err == nil
}

// runAccelerated starts again on the CPU if the accelerator gives up. A run changes nothing but its outputs, so that is always safe.
func (e *Engine) runAccelerated(inputs []tensor.Tensor) (outputs []tensor.Tensor) {
	defer e.accelerator.End()
	e.accelerated = e.accelerator.Begin()
	if e.accelerated && completes(func() { outputs = e.runMain(inputs); e.accelerator.Finish(outputs) }) {
		return outputs
	}
	e.accelerated = false
	g := e.model.Main
	e.feed(g, inputs)
	if err := fault.Try(func() { e.fetch(e.remoteSlots(slices.Values(g.Inputs), tensor.MaxBytes)) }); err != nil {
		name := g.Inputs[slices.IndexFunc(inputs, func(t tensor.Tensor) bool { return t.Remote != nil })].Name
		fault.Raise(fault.Device, "input %q is on the GPU, and cannot be read: %s", name, err.Message)
	}
	outputs = e.runMain(e.read(nil, g.Inputs))
	completes(func() { e.accelerator.Finish(outputs) })
	return outputs
}

// remoteSlots lists the slots of those values that are only on the accelerator, and have at most so many elements.
func (e *Engine) remoteSlots(values func(func(*graph.Value) bool), limit int) (slots []int) {
	for value := range values {
		if slot := &e.slots[value.Slot]; value.Constant == nil && slot.Remote != nil && slot.Count() <= limit {
			slots = append(slots, value.Slot)
		}
	}
	return slots
}

// fetchFor brings to the CPU what a node may be waiting for, and reports whether there was anything.
// Small tensors go first, because a node mostly needs only a shape, and can leave its data where it is.
func (e *Engine) fetchFor(node *graph.Node) bool {
	const small = 1 << 10
	slots := e.remoteSlots(node.Reads, small)
	if slots == nil {
		slots = e.remoteSlots(node.Reads, tensor.MaxBytes)
	}
	e.fetch(slots)
	return slots != nil
}

func (e *Engine) fetch(slots []int) {
	if len(slots) == 0 {
		return
	}
	buffers := make([]*provider.Buffer, len(slots))
	for i, slot := range slots {
		storage := e.storage(slot)
		storage.Resize(e.slots[slot].Type, e.slots[slot].Shape)
		buffers[i] = &provider.Buffer{Data: storage.Data, Remote: e.slots[slot].Remote}
	}
	e.accelerator.Fetch(buffers...)
	for _, slot := range slots {
		e.slots[slot].Tensor = *e.storage(slot)
		e.slots[slot].NormalizeBools()
	}
}

// accelerate gives an instance whose steps have been offered to the accelerator.
func (e *Engine) accelerate(g *graph.Graph, v *variant) *instance {
	in, nodes := v.program.instantiate()
	program := &provider.Program{
		Outputs: in.outputs, Nested: g != e.model.Main, Interrupted: v.End < len(g.Nodes),
		OnCPU: func(i int) provider.Kernel { return nodes[i].onCPU(e.providers).kernel },
	}
	for _, node := range nodes {
		program.Steps = append(program.Steps, node.sized)
	}
	slotOf := map[*provider.Buffer]int{}
	for i, slot := range v.Inputs {
		if e.slots[slot].Remote != nil {
			program.Remote, slotOf[&in.inputs[i]] = append(program.Remote, &in.inputs[i]), slot
		}
	}
	schedule := e.accelerator.Schedule(program)
	for _, buffer := range schedule.Fetch {
		in.fetched = append(in.fetched, slotOf[buffer])
	}
	for i, placed := range schedule.Steps {
		step := *nodes[i].Step
		if step.kernel, step.Reason = placed.Kernel, placed.Reason; placed.Reason == "" {
			step.Provider, step.wait = e.accelerator.Name(), e.accelerator.Fetch
		}
		in.steps = append(in.steps, &step)
	}
	return in
}
