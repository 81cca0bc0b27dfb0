//go:build wasm

package simd

import (
	"ortolan/core/expr"
	"ortolan/core/tensor"
	"ortolan/wasm/kernel"
)

// carrier is the type whose kernels serve t where only the bits matter.
func carrier(t tensor.Type) tensor.Type {
	return [...]tensor.Type{1: tensor.Uint8, 2: tensor.Uint16, 4: tensor.Int32, 8: tensor.Int64, 16: tensor.Undefined}[t.Bits()/8]
}

// typedProgram builds a laneProgram whose values stay in their stored types.
type typedProgram struct {
	laneProgram
	recorder *recorder
	// missing is set once a kernel that does not exist is asked for.
	missing bool
}

// translateTyped covers integer and bool arithmetic, comparisons, and selection among any types. It reports false for anything else.
func (r *recorder) translateTyped(program expr.Program) (laneProgram, bool) {
	p, values := &typedProgram{recorder: r}, make([]int, len(program))
	for i := 0; i < len(program) && !p.missing; i++ {
		switch in := program[i]; in.Op {
		case expr.Input:
			values[i] = p.add(laneValue{input: in.Args[0]})
		case expr.Const:
			values[i] = p.constant(in)
		default:
			operands := make([]int, in.Op.Arity())
			for k, operand := range in.Operands() {
				operands[k] = values[operand]
			}
			last := program[in.Args[len(operands)-1]]
			p.missing = (in.Op == expr.Div || in.Op == expr.Rem) && (last.Op != expr.Const || last.Int < 1)
			values[i] = p.operation(in, last.Type, operands)
		}
	}
	return p.laneProgram, !p.missing && p.laneProgram[len(p.laneProgram)-1].operands != nil
}

func (p *typedProgram) constant(in expr.Instr) int {
	code := make([]byte, 8)
	if in.Type.Is(tensor.Floats) {
		in.Type.SetFloat(code, 0, in.Float)
	} else {
		in.Type.SetCode(code, 0, uint64(in.Int))
	}
	return p.add(laneValue{input: -1, constant: p.recorder.table(tensor.As[int32](code)...)})
}

func (p *typedProgram) integer(t tensor.Type, value int64) int {
	return p.constant(expr.Instr{Type: t, Int: value})
}

func (p *typedProgram) run(k kernel.Typed, operands ...int) int {
	id, exists := k.ID()
	p.missing = p.missing || !exists
	return p.add(laneValue{input: -1, id: id, operands: operands, size: k.Result().Bits() / 8})
}

// operation adds an instruction whose last operand has type t.
func (p *typedProgram) operation(in expr.Instr, t tensor.Type, operands []int) int {
	on := func(op expr.Op, t tensor.Type, operands ...int) int {
		return p.run(kernel.Typed{Op: op, Type: t}, operands...)
	}
	stored := t
	if in.Op == expr.Select || !t.Is(tensor.Floats) {
		stored = carrier(t)
	}
	switch x := operands[0]; in.Op {
	case expr.Select, expr.Equal, expr.And, expr.Or, expr.Xor:
		return on(in.Op, stored, operands...)
	case expr.Not:
		return on(expr.Xor, stored, x, p.integer(t, t.Wrap(-1)))
	case expr.Neg:
		return on(expr.Sub, t, p.integer(t, 0), x)
	case expr.Abs:
		return on(expr.Max, t, x, on(expr.Sub, t, p.integer(t, 0), x))
	case expr.Cast:
		if in.Type == tensor.Bool {
			return on(expr.Xor, tensor.Uint8, on(expr.Equal, stored, x, p.integer(t, 0)), p.integer(tensor.Bool, 1))
		}
		if t == tensor.Bool {
			t = tensor.Uint8
		}
		return p.run(kernel.Typed{Op: expr.Cast, Type: t, To: in.Type}, x)
	}
	return on(in.Op, t, operands...)
}
