//go:build wasm

package simd

import (
	"slices"

	"ortolan/core/expr"
	"ortolan/core/ir"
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
	// integers has the program's own constants, by their values' numbers.
	integers map[int]int64
	// missing is set once a kernel that does not exist is asked for.
	missing bool
	fault   []byte
}

// translateTyped covers integer, bool and basic float64 arithmetic, comparisons, and selection among any types. It reports false for anything else.
func (r *recorder) translateTyped(program expr.Program) (laneProgram, bool) {
	p, values := &typedProgram{recorder: r, integers: map[int]int64{}}, make([]int, len(program))
	for i := 0; i < len(program) && !p.missing; i++ {
		switch in := program[i]; in.Op {
		case expr.Input:
			values[i] = p.add(laneValue{input: in.Args[0]})
		case expr.Const:
			values[i] = p.constant(in)
			p.integers[values[i]] = in.Int
		default:
			operands := make([]int, in.Op.Arity())
			for k, operand := range in.Operands() {
				operands[k] = values[operand]
			}
			values[i] = p.operation(in, program[in.Args[len(operands)-1]].Type, operands)
		}
	}
	if p.missing || p.laneProgram[len(p.laneProgram)-1].operands == nil {
		return nil, false
	}
	if fault := p.fault; fault != nil {
		r.check = func() {
			if fault[0] != 0 {
				fault[0] = 0
				ir.RaiseZeroDivisor()
			}
		}
	}
	return p.laneProgram, true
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
	switch x := operands[0]; {
	case t.Is(tensor.Floats) && (in.Op == expr.Neg || in.Op == expr.Abs):
		// The forms for integers would lose the sign of a zero.
		return p.apply(in.Op, t, x)
	case in.Op == expr.Not:
		return p.apply(expr.Xor, t, x, p.integer(t, t.Wrap(-1)))
	case in.Op == expr.Neg:
		return p.apply(expr.Sub, t, p.integer(t, 0), x)
	case in.Op == expr.Abs && t.Is(tensor.Unsigned):
		return p.apply(expr.Or, t, x, x)
	case in.Op == expr.Abs:
		return p.apply(expr.Max, t, x, p.apply(expr.Sub, t, p.integer(t, 0), x))
	case in.Op == expr.Cast && in.Type == tensor.Bool:
		return p.apply(expr.Xor, in.Type, p.apply(expr.Equal, t, x, p.integer(t, 0)), p.integer(in.Type, 1))
	case in.Op == expr.Cast:
		return p.cast(x, t, in.Type)
	}
	return p.apply(in.Op, t, operands...)
}

// short reports whether t is an integer or bool type of 8 or 16 bits.
func short(t tensor.Type) bool {
	return t.Is(tensor.Integers|tensor.Bools) && (t.Bits() == 8 || t.Bits() == 16)
}

// apply uses the kernel for t's bits where the sign does not matter. A short type that has no kernel is computed as int32.
func (p *typedProgram) apply(op expr.Op, t tensor.Type, operands ...int) int {
	k := kernel.Typed{Op: op, Type: t}
	signless := []expr.Op{expr.Equal, expr.And, expr.Or, expr.Xor, expr.Add, expr.Sub, expr.Mul}
	if op == expr.Select || t == tensor.Bool || t.Is(tensor.Integers) && slices.Contains(signless, op) {
		k.Type = carrier(t)
	}
	if _, exists := k.ID(); exists || !short(t) {
		if exists && k.DividesIntegers() {
			operands = append(operands, p.add(laneValue{input: -1, constant: p.divisorFault()}))
		}
		return p.run(k, operands...)
	}
	wide := make([]int, len(operands))
	for i := range wide {
		if value, fixed := p.integers[operands[i]]; fixed {
			wide[i] = p.integer(tensor.Int32, value)
		} else {
			wide[i] = p.cast(operands[i], t, tensor.Int32)
		}
	}
	result := p.apply(op, tensor.Int32, wide...)
	if op.Compares() {
		return result
	}
	return p.cast(result, tensor.Int32, t)
}

// cast goes through int32 where no kernel joins two integer types.
func (p *typedProgram) cast(x int, from, to tensor.Type) int {
	if from == tensor.Bool {
		from = tensor.Uint8
	}
	k := kernel.Typed{Op: expr.Cast, Type: from, To: to}
	if !from.Is(tensor.Integers) || !to.Is(tensor.Integers) {
		return p.run(k, x)
	}
	if k.To = carrier(to); from.Bits() == to.Bits() {
		return p.apply(expr.Or, from, x, x)
	}
	if from.Bits() > to.Bits() {
		k.Type = carrier(from)
	}
	if _, exists := k.ID(); exists || from.Bits() == 32 || to.Bits() == 32 {
		return p.run(k, x)
	}
	return p.cast(p.cast(x, from, tensor.Int32), tensor.Int32, to)
}

// divisorFault gives the word where the kernels report a divisor of 0. It is raised after they have run.
func (p *typedProgram) divisorFault() word {
	if p.fault == nil {
		p.fault = tensor.Alloc(4)
	}
	return p.recorder.bytes(p.fault)
}
