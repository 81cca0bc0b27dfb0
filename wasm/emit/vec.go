package emit

import "math/bits"

// Vec is an expression of 128 bits. It is evaluated at each use.
type Vec struct{ code []byte }

// Opcode is a SIMD instruction without immediates. Unless its name says otherwise, it works on four floats.
type Opcode int

// The instructions that the kernels use.
const (
	Swizzle         Opcode = 0x0e
	IntLess         Opcode = 0x39
	Equal           Opcode = 0x41
	NotEqual        Opcode = 0x42
	Less            Opcode = 0x43
	LessEqual       Opcode = 0x45
	Not             Opcode = 0x4d
	And             Opcode = 0x4e
	Or              Opcode = 0x50
	Xor             Opcode = 0x51
	BitSelect       Opcode = 0x52 // the value where the mask is set, the value elsewhere, the mask
	NarrowToUint8   Opcode = 0x66 // two vectors of int16, saturating
	Ceil            Opcode = 0x67
	Floor           Opcode = 0x68
	Nearest         Opcode = 0x6a
	Int8Add         Opcode = 0x6e
	NarrowInt32     Opcode = 0x85 // two vectors, to int16, saturating
	WidenInt8       Opcode = 0x87 // the low half, to 16 bits
	WidenHighInt8   Opcode = 0x88
	WidenUint8      Opcode = 0x89
	WidenHighUint8  Opcode = 0x8a
	Int16Add        Opcode = 0x8e
	Int16Sub        Opcode = 0x91
	WidenInt16      Opcode = 0xa7 // the low half, to 32 bits
	WidenHighInt16  Opcode = 0xa8
	WidenUint16     Opcode = 0xa9
	WidenHighUint16 Opcode = 0xaa
	IntAdd          Opcode = 0xae
	DotInt16        Opcode = 0xba // adds neighbouring products, in 32 bits
	Abs             Opcode = 0xe0
	Neg             Opcode = 0xe1
	Sqrt            Opcode = 0xe3
	Add             Opcode = 0xe4
	Sub             Opcode = 0xe5
	Mul             Opcode = 0xe6
	Div             Opcode = 0xe7
	Min             Opcode = 0xe8 // propagates NaN, at several instructions on x86
	Max             Opcode = 0xe9
	PseudoMin       Opcode = 0xea // the first operand, unless the second is less
	PseudoMax       Opcode = 0xeb
	FloatToInt      Opcode = 0xf8 // saturates
	IntToFloat      Opcode = 0xfa

	// RelaxedMulAdd belongs to relaxed SIMD. An engine without that refuses the whole module.
	RelaxedMulAdd Opcode = 0x105
	// RelaxedDotInt8 adds neighbouring products, in 16 bits. Engines agree on it where the second operand's bytes are below 128.
	RelaxedDotInt8 Opcode = 0x112
	// RelaxedDotAdd adds four neighbouring products to each lane of its third operand. Engines agree on it likewise.
	RelaxedDotAdd Opcode = 0x113
)

func simd(opcode int) []byte { return join([]byte{0xfd}, unsigned(opcode)) }

func log2(size int) int { return bits.TrailingZeros(uint(size)) }

// Zero is the vector of zeros.
var Zero = Vec{join(simd(0x0c), make([]byte, 16))}

// Do applies an instruction, with v as its first operand.
func (v Vec) Do(opcode Opcode, others ...Vec) Vec {
	code := v.code
	for _, other := range others {
		code = join(code, other.code)
	}
	return Vec{join(code, simd(int(opcode)))}
}

// ShiftLeft shifts each 32-bit lane.
func (v Vec) ShiftLeft(count int) Vec { return Vec{join(v.code, I(count).code, simd(0xab))} }

// ShiftRight shifts each 32-bit lane, and fills it with zeros.
func (v Vec) ShiftRight(count int) Vec { return Vec{join(v.code, I(count).code, simd(0xad))} }

// ShiftRight16 is ShiftRight for 16-bit lanes.
func (v Vec) ShiftRight16(count int) Vec { return Vec{join(v.code, I(count).code, simd(0x8d))} }

// Shuffle picks four lanes of 32 bits, or eight of 16. Those of other are numbered after those of v.
func (v Vec) Shuffle(other Vec, lanes ...int) Vec {
	code, size := join(v.code, other.code, simd(0x0d)), 16/len(lanes)
	for i := range 16 {
		code = append(code, byte(lanes[i/size]*size+i%size))
	}
	return Vec{code}
}

// Splat puts a in each 32-bit lane.
func (a Int) Splat() Vec { return Vec{join(a.code, simd(0x11))} }

func (at Address) load(opcode int) Vec { return Vec{join(at.base.code, simd(opcode), at.immediate())} }

// Vec loads 16 bytes.
func (at Address) Vec() Vec { return at.load(0) }

// Int8s loads 8 signed bytes, and widens them to 16 bits.
func (at Address) Int8s() Vec { return at.load(1) }

// Uint8s is Int8s for unsigned bytes.
func (at Address) Uint8s() Vec { return at.load(2) }

// Splat loads 1, 2, 4 or 8 bytes, and repeats them.
func (at Address) Splat(size int) Vec { return at.load(0x07 + log2(size)) }
