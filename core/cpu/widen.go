package cpu

import (
	"math"

	"ortolan/core/expr"
	"ortolan/core/provider"
	"ortolan/core/tensor"
)

// wideningKernel has tight loops for the casts that whole tables of weights go through. It returns nil for any other Map.
func wideningKernel(step *provider.Step, program expr.Program) provider.Kernel {
	if len(program) != 2 || program[0].Op != expr.Input || program[1].Op != expr.Cast || step.In[0].Count() != step.Out[0].Count() {
		return nil
	}
	from, to := program[0].Type, program[1].Type
	in, out := step.In[0].Buffer(), step.Out[0].Buffer()
	switch {
	case from.Is(tensor.Integers) && from.Bits() < 8 && (to == tensor.Int8 || to == tensor.Uint8):
		least, _ := from.Range()
		return func() { unpack(out.Data, in.Data, uint(from.Bits()), byte(-least)) }
	case from == tensor.Float16 && to == tensor.Float32:
		return func() { widenHalves(tensor.As[uint32](out.Data), tensor.As[uint16](in.Data)) }
	}
	return nil
}

// unpack takes the sign bit of signed codes, and otherwise 0.
func unpack(out, in []byte, width uint, sign byte) {
	mask := byte(1<<width - 1)
	for i := range out {
		at := uint(i) * width
		out[i] = (in[at/8]>>(at%8)&mask ^ sign) - sign
	}
}

func widenHalves(out []uint32, in []uint16) {
	const signBit, infinity, bias = 0x8000, 0x7c00, 127 - 15
	for i, half := range in[:len(out)] {
		magnitude := uint32(half &^ signBit)
		bits := magnitude<<13 + bias<<23
		switch {
		case magnitude >= infinity:
			bits |= 0xff << 23
		case magnitude < 1<<10:
			bits = math.Float32bits(float32(magnitude) * 0x1p-24)
		}
		out[i] = bits | uint32(half&signBit)<<16
	}
}
