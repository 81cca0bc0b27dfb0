package tensor

import (
	"strconv"
	"strings"
)

// Type is an element type, numbered as in ONNX's TensorProto.DataType.
type Type int32

// The element types.
const (
	Undefined Type = iota
	Float32
	Uint8
	Int8
	Uint16
	Int16
	Int32
	Int64
	String
	Bool
	Float16
	Float64
	Uint32
	Uint64
	Complex64
	Complex128
	BFloat16
	Float8E4M3FN
	Float8E4M3FNUZ
	Float8E5M2
	Float8E5M2FNUZ
	Uint4
	Int4
	Float4E2M1
	Float8E8M0
	Uint2
	Int2
	Float6E2M3
	Float6E3M2
)

// Class is a set of families of element types.
type Class uint8

// Each type belongs to one of the first six classes.
const (
	Floats Class = 1 << iota
	Signed
	Unsigned
	Bools
	Strings
	// Opaque types can be stored and moved, but not computed with.
	Opaque

	Integers = Signed | Unsigned
	Numbers  = Floats | Integers
	Any      = Numbers | Bools | Strings | Opaque
)

var types = [...]struct {
	name  string
	bits  int
	class Class
}{
	Float32:        {"float32", 32, Floats},
	Uint8:          {"uint8", 8, Unsigned},
	Int8:           {"int8", 8, Signed},
	Uint16:         {"uint16", 16, Unsigned},
	Int16:          {"int16", 16, Signed},
	Int32:          {"int32", 32, Signed},
	Int64:          {"int64", 64, Signed},
	String:         {"string", 32, Strings},
	Bool:           {"bool", 8, Bools},
	Float16:        {"float16", 16, Floats},
	Float64:        {"float64", 64, Floats},
	Uint32:         {"uint32", 32, Unsigned},
	Uint64:         {"uint64", 64, Unsigned},
	Complex64:      {"complex64", 64, Opaque},
	Complex128:     {"complex128", 128, Opaque},
	BFloat16:       {"bfloat16", 16, Floats},
	Float8E4M3FN:   {"float8e4m3fn", 8, Floats},
	Float8E4M3FNUZ: {"float8e4m3fnuz", 8, Floats},
	Float8E5M2:     {"float8e5m2", 8, Floats},
	Float8E5M2FNUZ: {"float8e5m2fnuz", 8, Floats},
	Uint4:          {"uint4", 4, Unsigned},
	Int4:           {"int4", 4, Signed},
	Float4E2M1:     {"float4e2m1", 4, Floats},
	Float8E8M0:     {"float8e8m0", 8, Opaque},
	Uint2:          {"uint2", 2, Unsigned},
	Int2:           {"int2", 2, Signed},
	Float6E2M3:     {"float6e2m3", 6, Floats},
	Float6E3M2:     {"float6e3m2", 6, Floats},
}

// TypeOf returns the type with the given ONNX number, or Undefined.
func TypeOf(number int) Type {
	if number < 0 || number >= len(types) {
		return Undefined
	}
	return Type(number)
}

// Valid reports whether t is a known element type. Bits and Is require one.
func (t Type) Valid() bool { return t > Undefined && int(t) < len(types) }

// Bits is the storage width of one element. A string is stored as a handle into a Pool.
func (t Type) Bits() int { return types[t].bits }

// Is reports whether t belongs to class.
func (t Type) Is(class Class) bool { return types[t].class&class != 0 }

func (t Type) String() string {
	if t.Container() {
		return [...]string{"sequence", "map", "optional"}[Sequence-t]
	}
	if !t.Valid() {
		return "unknown type " + strconv.Itoa(int(t))
	}
	return types[t].name
}

func (c Class) String() string {
	var members []string
	for bit, name := range []string{"a float", "a signed integer", "an unsigned integer", "a bool", "a string", "a complex number"} {
		if c&(1<<bit) != 0 {
			members = append(members, name)
		}
	}
	return strings.Join(members, " or ")
}
