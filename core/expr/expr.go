// Package expr is the scalar expression form. An elementwise step is a Program,
// which each provider renders in its own way.
package expr

import "ortolan/core/tensor"

// Op is a scalar operation. Its operands have one type, except where noted.
type Op uint8

// The operations, grouped by their number of operands.
const (
	Input Op = iota
	Const

	Cast // to the instruction's type
	Neg
	Abs
	Not // logical for bool, bitwise for integers, like And, Or and Xor
	Sqrt
	Floor
	Ceil
	Round // ties to even
	Exp
	Log
	Sigmoid
	Tanh
	Erf
	Gelu     // x * (1 + erf(x/√2)) / 2
	GeluTanh // x * (1 + tanh(GeluSlope * (x + GeluBend*x³))) / 2
	Sin
	Cos
	Tan
	Asin
	Acos
	Atan
	Sinh
	Cosh
	Asinh
	Acosh
	Atanh
	Exp2Int  // 2 to the power of a whole number from -127 (which gives 0) to 128 (infinity)
	Exponent // the base-2 logarithm of a positive normal number, rounded down

	Add
	Sub
	Mul
	Div // integers round toward zero
	Rem // has the sign of the dividend
	Pow
	Min // propagates NaN, like Max
	Max
	And
	Or
	Xor
	Equal // gives a bool, like Less and LessEqual
	Less
	LessEqual

	Select // a bool, the value if it is true, and the value if it is false
	MulAdd // a*b + c, rounded once or twice
	Clamp  // Min(Max(a, b), c), where b and c are not NaN

	// OpCount is the number of operations.
	OpCount
)

// The constants of GeluTanh.
const (
	GeluSlope = 0.7978845608028654 // √(2/π)
	GeluBend  = 0.044715
)

// Arity is the number of operands.
func (op Op) Arity() int {
	switch {
	case op < Cast:
		return 0
	case op < Add:
		return 1
	case op < Select:
		return 2
	default:
		return 3
	}
}

// Compares reports whether op gives a bool whatever its operands' type.
func (op Op) Compares() bool { return op == Equal || op == Less || op == LessEqual }

// Instr is one operation of a Program.
type Instr struct {
	Op   Op
	Type tensor.Type
	// Args are the positions of earlier instructions. For Input, Args[0] is the number of the input.
	Args [3]int
	// Float is the value of a Const of a floating-point type, and Int that of any other.
	Float float64
	Int   int64
}

// Operands are the Args that refer to instructions.
func (in *Instr) Operands() []int { return in.Args[:in.Op.Arity()] }

// Program computes one value, that of its last instruction.
type Program []Instr

// Append adds an instruction and returns its position.
func (p *Program) Append(in Instr) int {
	*p = append(*p, in)
	return len(*p) - 1
}

// Prune removes the instructions that the result does not depend on.
func (p Program) Prune() Program {
	live := make([]bool, len(p))
	live[len(p)-1] = true
	for i := len(p) - 1; i >= 0; i-- {
		for _, operand := range p[i].Operands() {
			live[operand] = live[operand] || live[i]
		}
	}
	var pruned Program
	moved := make([]int, len(p))
	for i, in := range p {
		if live[i] {
			for k, operand := range in.Operands() {
				in.Args[k] = moved[operand]
			}
			moved[i] = pruned.Append(in)
		}
	}
	return pruned
}
