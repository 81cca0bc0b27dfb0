package exec

import (
	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
)

// stretch is how many positions are run at a time. A Repeater is not stopped within them.
const stretch = 64

// recurKernel runs the body's steps on the providers, once for each position. The name is that of the least preferred one that it uses.
func recurKernel(step *provider.Step, op ir.Recur, providers []provider.Provider) (string, provider.Kernel) {
	body, nodes := newProgram(op.Body, step.Deadline).instantiate()
	body.attach(tensor.Alloc(body.arenaSize))
	buffers := func(operands []provider.Operand) []*provider.Buffer {
		list := make([]*provider.Buffer, len(operands))
		for i, operand := range operands {
			list[i] = operand.Buffer()
		}
		return list
	}
	in, out, next := buffers(step.In), buffers(step.Out), buffers(body.outputs)
	positions, rowSize := step.In[0].Shape[0], tensor.Bytes(step.In[0].Type, step.In[0].Shape[1:])
	stack, stateSize := &provider.Buffer{}, tensor.Bytes(step.Out[1].Type, step.Out[1].Shape)
	name, advance := providers[0].Name(), repeatedByProvider(providers[0], body, nodes, stack, rowSize)
	if advance == nil {
		for _, node := range nodes {
			if body.steps = append(body.steps, node.onCPU(providers)); node.Provider != providers[0].Name() {
				name = node.Provider
			}
		}
		advance = func(count int) {
			sequence, states := body.inputs[0].Data, body.inputs[1:]
			for position := range count {
				body.inputs[0].Data = sequence[position*rowSize:]
				body.run(false, step.Deadline)
				for i, state := range next {
					copy(states[i].Data, state.Data)
				}
				copy(stack.Data[position*stateSize:], states[0].Data)
			}
		}
	}
	return name, func() {
		states := out[1:]
		for i, input := range in {
			body.inputs[i] = *input
		}
		for i, state := range states {
			copy(state.Data, in[1+i].Data)
			body.inputs[1+i] = *state
		}
		for first := 0; first < positions; first += stretch {
			count := min(stretch, positions-first)
			body.inputs[0].Data, stack.Data = in[0].Data[first*rowSize:][:count*rowSize], out[0].Data[first*stateSize:][:count*stateSize]
			body.verifyInputs()
			step.Deadline.Check()
			advance(count)
		}
		clear(body.inputs)
		stack.Data = nil
	}
}

// repeatedByProvider returns nil unless p takes the whole loop.
func repeatedByProvider(p provider.Provider, body *instance, nodes []*prepared, stack *provider.Buffer, rowSize int) func(count int) {
	repeater, ok := p.(provider.Repeater)
	if !ok {
		return nil
	}
	loop := provider.Loop{Sequence: &body.inputs[0], RowSize: rowSize, Next: body.outputs, Stack: stack}
	for _, node := range nodes {
		loop.Steps = append(loop.Steps, node.sized)
	}
	for i := range body.outputs {
		loop.States = append(loop.States, &body.inputs[1+i])
	}
	return repeater.Repeat(loop)
}
