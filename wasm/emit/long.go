package emit

const typeLong = 0x7e

// Long is a signed expression of 64 bits. It is evaluated at each use.
type Long struct{ code []byte }

// LongVar is a variable of 64 bits.
type LongVar struct {
	Long
	local local
}

// Long declares a variable.
func (f *Func) Long(initial Long) LongVar {
	l := f.local(typeLong)
	f.do(l.set(initial.code))
	return LongVar{Long{l.get()}, l}
}

// Set assigns to the variable.
func (v LongVar) Set(value Long) { v.local.f.do(v.local.set(value.code)) }

// Long loads 64 bits.
func (at Address) Long() Long { return Long{join(at.base.code, []byte{0x29}, at.immediate())} }

// StoreLong stores 64 bits.
func (f *Func) StoreLong(at Address, value Long) {
	f.do(at.base.code, value.code, []byte{0x37}, at.immediate())
}

// Signed extends a by its sign.
func (a Int) Signed() Long { return Long{join(a.code, []byte{0xac})} }

// Above gives the number whose high half is a.
func (a Int) Above(low Int) Long {
	return Long{join(a.code, []byte{0xad, 0x42, 32, 0x86}, low.code, []byte{0xad, 0x84})}
}

// Low is the low half.
func (a Long) Low() Int { return Int{join(a.code, []byte{0xa7})} }

// Add wraps.
func (a Long) Add(b Long) Long { return Long{join(a.code, b.code, []byte{0x7c})} }

// Less is 1 where a < b, and otherwise 0.
func (a Long) Less(b Long) Int { return Int{join(a.code, b.code, []byte{0x53})} }

// Outside is 1 unless a lies from 0 up to, but without, limit.
func (a Long) Outside(limit Long) Int { return Int{join(a.code, limit.code, []byte{0x5a})} }

// IfNegative is amount where a is negative, and otherwise 0.
func (a Long) IfNegative(amount Long) Long {
	return Long{join(a.code, []byte{0x42, 63, 0x87}, amount.code, []byte{0x83})}
}

// FirstLane is the first 32 bits of v.
func (v Vec) FirstLane() Int { return Int{join(v.code, simd(0x1b), []byte{0})} }

// AnySet is 1 where v has a bit that is set.
func (v Vec) AnySet() Int { return Int{join(v.code, simd(0x53))} }

// FloatsOfLongs converts the four int64 lanes of two vectors, by way of float64.
func FloatsOfLongs(vectors [2]Vec) Vec {
	code := Zero.code
	for lane := range byte(4) {
		code = join(code, vectors[lane/2].code, simd(0x1d), []byte{lane % 2, 0xb9, 0xb6}, simd(0x20), []byte{lane})
	}
	return Vec{code}
}

// LongsOfFloats truncates two of v's floats, from lane first on. It saturates.
func (v Vec) LongsOfFloats(first byte) Vec {
	code := Zero.code
	for lane := range byte(2) {
		code = join(code, v.code, simd(0x1f), []byte{first + lane, 0xfc, 4}, simd(0x1e), []byte{lane})
	}
	return Vec{code}
}

// DivideLongs gives the quotient, or else the remainder, of each int64 lane. A divisor of 0 or -1 may trap.
func (v Vec) DivideLongs(divisor Vec, remainder bool) Vec {
	opcode := byte(0x7f)
	if remainder {
		opcode += 2
	}
	code := v.code
	for lane := range byte(2) {
		code = join(code, v.code, simd(0x1d), []byte{lane}, divisor.code, simd(0x1d), []byte{lane, opcode}, simd(0x1e), []byte{lane})
	}
	return Vec{code}
}

// The integer instructions, named by the bits of a lane. Lanes are signed, except where the name says otherwise.
const (
	Equal8        Opcode = 0x23
	LessU8        Opcode = 0x26
	LessEqualU8   Opcode = 0x2a
	Equal32       Opcode = 0x37
	LessEqual32   Opcode = 0x3d
	Neg8          Opcode = 0x61
	Narrow16ToU8  Opcode = 0x66 // two vectors into one, with saturation
	MinU8         Opcode = 0x77
	MaxU8         Opcode = 0x79
	Narrow32ToU16 Opcode = 0x86
	Sub32         Opcode = 0xb1
	Mul32         Opcode = 0xb5
	Min32         Opcode = 0xb6
	Max32         Opcode = 0xb8
	WidenInt32    Opcode = 0xc7 // the low half, to 64 bits
	Add64         Opcode = 0xce
	Sub64         Opcode = 0xd1
	Mul64         Opcode = 0xd5
	Equal64       Opcode = 0xd6
	Less64        Opcode = 0xd8
	LessEqual64   Opcode = 0xda
)

// High is the form of a widening instruction that takes the high half.
func (widen Opcode) High() Opcode { return widen + 1 }
