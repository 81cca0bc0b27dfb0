package emit

// Int is an expression of 32 bits. It is evaluated at each use. Comparisons are unsigned, because addresses pass 2 GiB.
type Int struct{ code []byte }

// I is a constant.
func I(value int) Int { return Int{join([]byte{0x41}, signed(int32(value)))} }

func (a Int) binary(opcode byte, b Int) Int { return Int{join(a.code, b.code, []byte{opcode})} }

// Add wraps, like Sub and Mul.
func (a Int) Add(b Int) Int { return a.binary(0x6a, b) }

// Sub is a - b.
func (a Int) Sub(b Int) Int { return a.binary(0x6b, b) }

// Mul is a * b.
func (a Int) Mul(b Int) Int { return a.binary(0x6c, b) }

// Div is a / b, rounded down.
func (a Int) Div(b Int) Int { return a.binary(0x6e, b) }

// Masked keeps the bits of mask.
func (a Int) Masked(mask int) Int { return a.And(I(mask)) }

// And has the bits that both have.
func (a Int) And(b Int) Int { return a.binary(0x71, b) }

// Or has the bits of both.
func (a Int) Or(b Int) Int { return a.binary(0x72, b) }

// Equal is 1 or 0, like Less and AtLeast.
func (a Int) Equal(b Int) Int { return a.binary(0x46, b) }

// Less is a < b.
func (a Int) Less(b Int) Int { return a.binary(0x49, b) }

// AtLeast is a >= b.
func (a Int) AtLeast(b Int) Int { return a.binary(0x4f, b) }

// Select is ifTrue where a is not 0.
func (a Int) Select(ifTrue, ifFalse Int) Int {
	return Int{join(ifTrue.code, ifFalse.code, a.code, []byte{0x1b})}
}

// Min is the lesser of the two.
func (a Int) Min(b Int) Int { return a.Less(b).Select(a, b) }

// Address is a place in memory.
type Address struct {
	base   Int
	offset int
}

// At is the address a + offset. The offset must not be negative, and costs nothing.
func (a Int) At(offset int) Address { return Address{a, offset} }

func (at Address) immediate() []byte { return join([]byte{0}, unsigned(at.offset)) }

// Int loads 32 bits.
func (at Address) Int() Int { return Int{join(at.base.code, []byte{0x28}, at.immediate())} }

// FetchAdd adds to 32 aligned bits in one step that no other thread can divide, and gives what they were.
func (at Address) FetchAdd(amount Int) Int {
	return Int{join(at.base.code, amount.code, []byte{0xfe, 0x1e, 2}, unsigned(at.offset))}
}
