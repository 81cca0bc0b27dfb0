package tensor

// Copy copies count elements of type t. Positions and steps count elements.
func (t Type) Copy(dst []byte, to, toStep int, src []byte, from, fromStep, count int) {
	switch size := t.Bits() / 8; {
	case size == 0:
		// Four elements of any packed type fill whole bytes.
		if width, whole := t.Bits(), count&^3; toStep == 1 && fromStep == 1 && to*width%8 == 0 && from*width%8 == 0 {
			copy(dst[to*width/8:][:whole*width/8], src[from*width/8:])
			to, from, count = to+whole, from+whole, count-whole
		}
		for i := range count {
			t.SetCode(dst, to+i*toStep, t.Code(src, from+i*fromStep))
		}
	case toStep == 1 && fromStep == 1:
		copy(dst[to*size:(to+count)*size], src[from*size:(from+count)*size])
	case size == 1:
		CopyStrided(dst, to, toStep, src, from, fromStep, count)
	case size == 2:
		CopyStrided(As[uint16](dst), to, toStep, As[uint16](src), from, fromStep, count)
	case size == 4:
		CopyStrided(As[uint32](dst), to, toStep, As[uint32](src), from, fromStep, count)
	default:
		words := size / 8
		for word := range words {
			CopyStrided(As[uint64](dst), to*words+word, toStep*words, As[uint64](src), from*words+word, fromStep*words, count)
		}
	}
}

// CopyStrided is Type.Copy for a slice.
func CopyStrided[T any](dst []T, to, toStep int, src []T, from, fromStep, count int) {
	for range count {
		dst[to] = src[from]
		to += toStep
		from += fromStep
	}
}
