package cpu

import (
	"ortolan/core/expr"
	"ortolan/core/provider"
	"ortolan/core/tensor"
)

// runLength is how many elements each instruction works on at a time.
const runLength = 256

func (p *Provider) mapKernel(step *provider.Step, program expr.Program) provider.Kernel {
	if kernel := wideningKernel(step, program); kernel != nil {
		return kernel
	}
	walk := step.Broadcast().Simplify(1)
	last := len(walk.Extents) - 1
	cursor, extent := walk.Cursor(last), walk.Extents[last]
	out, inputs := step.Out[0].Buffer(), make([]*provider.Buffer, len(step.In))
	for i, in := range step.In {
		inputs[i] = in.Buffer()
	}
	p.scratch.Reserve(len(program) * runLength * 8)
	run := func(start, count int) {
		step.Deadline.Spend(count * len(program))
		at := func(i int) register { return p.scratch.Data[i*runLength*8:][:count*8] }
		for i := range program {
			switch in := &program[i]; in.Op {
			case expr.Input:
				stride := walk.Strides[1+in.Args[0]][last]
				load(at(i), in.Type, inputs[in.Args[0]].Data, cursor.Offsets[1+in.Args[0]]+start*stride, stride)
			case expr.Const:
				if in.Type.Is(tensor.Floats) {
					fill(at(i).floats(), in.Float)
				} else {
					fill(at(i).ints(), in.Int)
				}
			default:
				execute(in, program[in.Args[in.Op.Arity()-1]].Type, at(i), at(in.Args[0]), at(in.Args[1]), at(in.Args[2]))
			}
		}
		store(out.Data, cursor.Offsets[0]+start, program[len(program)-1].Type, at(len(program)-1))
	}
	return func() {
		for more := cursor.Start(); more; more = cursor.Next() {
			for start := 0; start < extent; start += runLength {
				run(start, min(runLength, extent-start))
			}
		}
	}
}

func fill[T any](values []T, value T) {
	for i := range values {
		values[i] = value
	}
}

func widen[To, From number | int32 | uint8](to []To, from []From, stride int) {
	for i := range to {
		to[i] = To(from[i*stride])
	}
}

func load(r register, t tensor.Type, data []byte, start, stride int) {
	switch floats, ints := r.floats(), r.ints(); {
	case t == tensor.Float32:
		widen(floats, tensor.As[float32](data)[start:], stride)
	case t.Bits() == 64:
		widen(ints, tensor.As[int64](data)[start:], stride)
	case t == tensor.Int32:
		widen(ints, tensor.As[int32](data)[start:], stride)
	case t == tensor.Uint8 || t == tensor.Bool:
		widen(ints, data[start:], stride)
	case t.Is(tensor.Floats):
		for i := range floats {
			floats[i] = t.Float(data, start+i*stride)
		}
	default:
		for i := range ints {
			ints[i] = t.Int(data, start+i*stride)
		}
	}
}

func store(data []byte, start int, t tensor.Type, r register) {
	switch floats, ints := r.floats(), r.ints(); {
	case t == tensor.Float32:
		widen(tensor.As[float32](data)[start:][:len(floats)], floats, 1)
	case t.Bits() == 64:
		copy(data[start*8:], r)
	case t.Is(tensor.Floats):
		for i, value := range floats {
			t.SetFloat(data, start+i, value)
		}
	case t.Bits() == 32:
		widen(tensor.As[int32](data)[start:][:len(ints)], ints, 1)
	case t.Bits() == 8:
		widen(data[start:][:len(ints)], ints, 1)
	default:
		for i, value := range ints {
			t.SetCode(data, start+i, uint64(value))
		}
	}
}
