package exec

import (
	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
)

// recurKernel runs the body's steps on the providers, once for each position. The name is that of the least preferred one that it uses.
func recurKernel(step *provider.Step, op ir.Recur, providers []provider.Provider) (string, provider.Kernel) {
	body := newProgram(op.Body, step.Deadline).onCPU(providers)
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
	name := providers[0].Name()
	for _, inner := range body.steps {
		if inner.Provider != providers[0].Name() {
			name = inner.Provider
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
		for position := range positions {
			body.inputs[0].Data = in[0].Data[position*rowSize:][:rowSize]
			body.run(false, step.Deadline)
			for i, state := range states {
				copy(state.Data, next[i].Data)
			}
			copy(out[0].Data[position*len(states[0].Data):], states[0].Data)
		}
		clear(body.inputs)
	}
}
