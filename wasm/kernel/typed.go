package kernel

import (
	"slices"

	"ortolan/core/expr"
	"ortolan/core/tensor"
)

// Typed names an Elementwise kernel that works on elements as they are stored, so a bool is a byte of 0 or 1.
// A Cast goes from Type to To. The other operations take Type, apart from the condition of a Select.
// Div and Rem of integers set the word at the third operand's address to 1 for a divisor of 0.
type Typed struct {
	Op       expr.Op
	Type, To tensor.Type
}

const (
	u8, i8, u16, i16   = tensor.Uint8, tensor.Int8, tensor.Uint16, tensor.Int16
	i32, i64, f32, f64 = tensor.Int32, tensor.Int64, tensor.Float32, tensor.Float64
)

// TypedKernels lists those that exist.
var TypedKernels = [...]Typed{
	{expr.And, u8, 0}, {expr.And, i32, 0}, {expr.And, i64, 0},
	{expr.Or, u8, 0}, {expr.Or, i32, 0}, {expr.Or, i64, 0},
	{expr.Xor, u8, 0}, {expr.Xor, i32, 0}, {expr.Xor, i64, 0},
	{expr.Add, i32, 0}, {expr.Add, i64, 0}, {expr.Sub, i32, 0}, {expr.Sub, i64, 0}, {expr.Mul, i32, 0}, {expr.Mul, i64, 0},
	{expr.Div, i32, 0}, {expr.Div, i64, 0}, {expr.Rem, i32, 0}, {expr.Rem, i64, 0},
	{expr.Min, u8, 0}, {expr.Min, i32, 0}, {expr.Min, i64, 0}, {expr.Max, u8, 0}, {expr.Max, i32, 0}, {expr.Max, i64, 0},
	{expr.Equal, u8, 0}, {expr.Equal, i32, 0}, {expr.Equal, i64, 0}, {expr.Equal, f32, 0},
	{expr.Less, u8, 0}, {expr.Less, i32, 0}, {expr.Less, i64, 0}, {expr.Less, f32, 0},
	{expr.LessEqual, u8, 0}, {expr.LessEqual, i32, 0}, {expr.LessEqual, i64, 0}, {expr.LessEqual, f32, 0},
	{expr.Add, f64, 0}, {expr.Sub, f64, 0}, {expr.Mul, f64, 0}, {expr.Div, f64, 0}, {expr.Equal, f64, 0}, {expr.Less, f64, 0}, {expr.LessEqual, f64, 0},
	{expr.Select, u8, 0}, {expr.Select, u16, 0}, {expr.Select, i32, 0}, {expr.Select, i64, 0},
	{expr.Cast, u8, i32}, {expr.Cast, u8, i64}, {expr.Cast, i32, u8}, {expr.Cast, i32, i64},
	{expr.Cast, i64, u8}, {expr.Cast, i64, i32}, {expr.Cast, i64, f32}, {expr.Cast, f32, i64},
	{expr.Cast, i8, i32}, {expr.Cast, u16, i32}, {expr.Cast, i16, i32}, {expr.Cast, i32, u16}, {expr.Cast, f32, f64}, {expr.Cast, f64, f32},
}

// ID reports false for a kernel that does not exist.
func (k Typed) ID() (ID, bool) {
	index := slices.Index(TypedKernels[:], k)
	return firstTyped + ID(index), index >= 0
}

// Result is the type that the kernel writes.
func (k Typed) Result() tensor.Type {
	switch {
	case k.Op == expr.Cast:
		return k.To
	case k.Op.Compares():
		return tensor.Bool
	}
	return k.Type
}

// DividesIntegers reports whether the kernel has a divisor that must not be 0.
func (k Typed) DividesIntegers() bool { return (k.Op == expr.Div || k.Op == expr.Rem) && k.Type != f64 }
