package ir

import (
	"slices"

	"ortolan/core/dim"
	"ortolan/core/expr"
	"ortolan/core/fault"
	"ortolan/core/tensor"
)

// Broadcast gives the shape that a and b both stretch to, by NumPy's rules.
func Broadcast(a, b dim.Shape) dim.Shape {
	if len(a) < len(b) {
		a, b = b, a
	}
	shape := slices.Clone(a)
	for i, y := range b {
		x := &shape[len(a)-len(b)+i]
		switch {
		case y == dim.One:
		case *x == dim.One:
			*x = y
		case x.Equal(y):
			if y.Fixed() {
				*x = y
			}
		case y.Is(1):
		case x.Is(1):
			*x = y
		default:
			fault.Raise(fault.Shape, "shapes %v and %v do not broadcast: dimensions %v and %v mismatch", a, b, *x, y)
		}
	}
	return shape
}

// Lift adds leading axes of extent 1, up to rank.
func (v *Value) Lift(rank int) *Value {
	if v.Rank() >= rank {
		return v
	}
	return v.Reshape(append(dim.Ones(rank-v.Rank()), v.Shape...))
}

func operandClass(op expr.Op) tensor.Class {
	switch op {
	case expr.Cast, expr.Min, expr.Max:
		return tensor.Numbers | tensor.Bools
	case expr.Equal, expr.Select:
		return tensor.Numbers | tensor.Bools | tensor.Strings
	case expr.Not, expr.And, expr.Or, expr.Xor:
		return tensor.Integers | tensor.Bools
	case expr.Neg, expr.Abs, expr.Add, expr.Sub, expr.Mul, expr.Div, expr.Rem, expr.Pow, expr.Less, expr.LessEqual:
		return tensor.Numbers
	}
	return tensor.Floats
}

// Apply is a scalar operation with v as its first operand. The operands broadcast.
func (v *Value) Apply(op expr.Op, others ...*Value) *Value {
	operands := append([]*Value{v}, others...)
	alike := operands
	if op == expr.Select {
		v.Require(tensor.Bools)
		alike = others
	}
	requireSameType(alike...)
	alike[0].Require(operandClass(op))
	if op.Compares() {
		return mapOne(op, tensor.Bool, operands)
	}
	return mapOne(op, alike[0].Type, operands)
}

// Cast converts v to a numeric or bool type.
func (v *Value) Cast(to tensor.Type) *Value {
	if v.Type == to {
		return v
	}
	if v.unrounded != nil && to == tensor.Float32 {
		return v.unrounded
	}
	if class := operandClass(expr.Cast); !v.Type.Is(class) || !to.Is(class) {
		fault.Raise(fault.Unsupported, "a cast from %v to %v is not supported", v.Type, to)
	}
	// Providers convert float16 only from and to float32. That rounds no integer that float16 can hold.
	if (v.Type == tensor.Float16 || to == tensor.Float16) && (!v.Type.Is(tensor.Floats) || !to.Is(tensor.Floats)) {
		v = mapOne(expr.Cast, tensor.Float32, []*Value{v})
	}
	return mapOne(expr.Cast, to, []*Value{v})
}

// Narrow is Cast for an operator's result that was computed in float32. A later operator that computes in float32 too
// reads v itself, so a float16 model is rounded only where it stores or moves its values, and fuses like a float32 one.
func (v *Value) Narrow(to tensor.Type) *Value {
	narrow := v.Cast(to)
	if v.Type == tensor.Float32 && to.Is(tensor.Floats) && to.Bits() == 16 && narrow.Constant == nil {
		narrow.unrounded = v
	}
	return narrow
}

func mapOne(op expr.Op, result tensor.Type, operands []*Value) *Value {
	shape := operands[0].Shape
	for _, operand := range operands[1:] {
		shape = Broadcast(shape, operand.Shape)
	}
	program := make(expr.Program, 0, len(operands)+1)
	last := expr.Instr{Op: op, Type: result}
	for i, operand := range operands {
		operands[i] = operand.Lift(len(shape))
		last.Args[i] = program.Append(expr.Instr{Op: expr.Input, Type: operand.Type, Args: [3]int{i}})
	}
	return operands[0].builder.emit(Map{append(program, last)}, result, shape, operands...)
}

// Operation gives the scalar operation of a node that Apply or Cast made. Its operands are the node's inputs.
func (n *Node) Operation() (expr.Op, bool) {
	if m, ok := n.Op.(Map); ok {
		return m.Program[len(m.Program)-1].Op, true
	}
	return 0, false
}

// Like returns a scalar constant of v's type.
func (v *Value) Like(value float64) *Value { return v.builder.Scalar(v.Type, value) }

// Add is v + other.
func (v *Value) Add(other *Value) *Value { return v.Apply(expr.Add, other) }

// Sub is v - other.
func (v *Value) Sub(other *Value) *Value { return v.Apply(expr.Sub, other) }

// Mul is v * other.
func (v *Value) Mul(other *Value) *Value { return v.Apply(expr.Mul, other) }

// Div is v / other.
func (v *Value) Div(other *Value) *Value { return v.Apply(expr.Div, other) }

// Plus adds a number.
func (v *Value) Plus(term float64) *Value { return v.Add(v.Like(term)) }

// Times multiplies by a number.
func (v *Value) Times(factor float64) *Value {
	if factor == 1 {
		return v
	}
	return v.Mul(v.Like(factor))
}

// AtLeast raises smaller elements to a bound.
func (v *Value) AtLeast(bound float64) *Value { return v.Apply(expr.Max, v.Like(bound)) }

// AtMost lowers larger elements to a bound.
func (v *Value) AtMost(bound float64) *Value { return v.Apply(expr.Min, v.Like(bound)) }

// Below is v < bound.
func (v *Value) Below(bound float64) *Value { return v.Apply(expr.Less, v.Like(bound)) }

// Above is v > bound.
func (v *Value) Above(bound float64) *Value { return v.Like(bound).Apply(expr.Less, v) }

// Select picks between two values by the bool v.
func (v *Value) Select(ifTrue, ifFalse *Value) *Value { return v.Apply(expr.Select, ifTrue, ifFalse) }

// RaiseZeroDivisor reports a Div or Rem of integers by 0.
func RaiseZeroDivisor() { fault.Raise(fault.Value, "an integer is divided by zero") }
