package emit

// TrailingZeros counts the bits below the lowest that is set.
func (a Int) TrailingZeros() Int { return Int{join(a.code, []byte{0x68})} }

// Signs has the top bit of each 32-bit lane.
func (v Vec) Signs() Int { return Int{join(v.code, simd(0xa4))} }

// Gather loads each 32-bit lane from a place of its own.
func Gather(place func(lane int) Address) Vec {
	code := place(0).load(0x5c).code
	for lane := 1; lane < 4; lane++ {
		at := place(lane)
		code = join(at.base.code, code, simd(0x56), at.immediate(), []byte{byte(lane)})
	}
	return Vec{code}
}

// Move copies 1, 2, 4 or 8 bytes through an integer register, which is quicker than through a vector.
func (f *Func) Move(to, from Address, size int) {
	load, store := [...]byte{0x2d, 0x2f, 0x28, 0x29}[log2(size)], [...]byte{0x3a, 0x3b, 0x36, 0x37}[log2(size)]
	f.do(to.base.code, from.base.code, []byte{load}, from.immediate(), []byte{store}, to.immediate())
}

// Xor has the bits of either.
func (a Long) Xor(b Long) Long { return Long{join(a.code, b.code, []byte{0x85})} }

// Byte loads 8 bits, without a sign.
func (at Address) Byte() Int { return Int{join(at.base.code, []byte{0x2d}, at.immediate())} }

// ByteSigns has the top bit of each byte.
func (v Vec) ByteSigns() Int { return Int{join(v.code, simd(0x64))} }
