package exec

import (
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
)

// The SIMD kernels and the shaders check no bounds, so each plan is verified before it runs.
// plan.Verify keeps the buffers apart, and this file keeps the steps inside them.

// use says that a step reads or writes the first bytes of a buffer.
type use struct{ buffer, bytes int }

func (p *program) appendUses(uses []use, values []*ir.Value, operands []provider.Operand) []use {
	for i, operand := range operands {
		if operand.Constant == nil {
			uses = append(uses, use{p.bufferOf[values[i]], tensor.Bytes(operand.Type, operand.Shape)})
		}
	}
	return uses
}

// verify checks that the buffers are live at a step, and large enough. The inputs' are only noted, for verifyInputs.
func (p *program) verify(in *instance, step int, uses []use) {
	for _, u := range uses {
		k := u.buffer - len(p.Inputs)
		if k < 0 {
			in.inputBytes[u.buffer] = max(in.inputBytes[u.buffer], u.bytes)
			continue
		}
		if request, held := &p.requests[k], in.ranges[k][1]-in.ranges[k][0]; u.bytes > held || step < request.First || step > request.Last {
			fault.Raise(fault.Internal, "step %d uses %d bytes of buffer %d, which holds %d from step %d to %d", step, u.bytes, k, held, request.First, request.Last)
		}
	}
}

func (in *instance) verifyInputs() {
	for i, size := range in.inputBytes {
		if input := &in.inputs[i]; len(input.Data) < size && input.Remote == nil {
			fault.Raise(fault.Internal, "the steps use %d bytes of an input that holds %d", size, len(input.Data))
		}
	}
}
