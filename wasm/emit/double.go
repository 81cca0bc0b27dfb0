package emit

import "math"

// The instructions on two float64 lanes. Those that convert take or give the low two 32-bit lanes.
const (
	DoubleEqual     Opcode = 0x47
	DoubleLess      Opcode = 0x49
	DoubleLessEqual Opcode = 0x4b
	Demote          Opcode = 0x5e
	Promote         Opcode = 0x5f
	DoubleTruncate  Opcode = 0x7a
	DoubleNearest   Opcode = 0x94
	DoubleAbs       Opcode = 0xec
	DoubleAdd       Opcode = 0xf0
	DoubleSub       Opcode = 0xf1
	DoubleMul       Opcode = 0xf2
	DoubleDiv       Opcode = 0xf3
	DoublePseudoMin Opcode = 0xf6
	DoublePseudoMax Opcode = 0xf7
	IntToDouble     Opcode = 0xfe
)

// Longs is Lanes for 64 bits in both lanes.
func (f *Func) Longs(bits uint64) Vec { return f.Lanes(uint32(bits), uint32(bits>>32)) }

// Double is Longs for a float64.
func (f *Func) Double(value float64) Vec { return f.Longs(math.Float64bits(value)) }

// ShiftLeft64 is ShiftLeft for 64-bit lanes.
func (v Vec) ShiftLeft64(count int) Vec { return Vec{join(v.code, I(count).code, simd(0xcb))} }

// ShiftRight64 is ShiftRight for 64-bit lanes.
func (v Vec) ShiftRight64(count int) Vec { return Vec{join(v.code, I(count).code, simd(0xcd))} }
