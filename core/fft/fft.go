// Package fft computes discrete Fourier transforms of any length in O(n log n).
package fft

import (
	"math"
	"math/bits"
	"unsafe"

	"ortolan/core/tensor"
)

// Root is e^(-2πik/n) for k of 0 or more. It is exact at each quarter turn.
func Root(k, n int) complex128 {
	quarters := 4 * (k % n)
	sin, cos := math.Sincos(math.Pi / 2 * float64(quarters%n) / float64(n))
	return complex(cos, -sin) * [...]complex128{1, -1i, -1, 1i}[quarters/n]
}

// Plan transforms signals of one length, without allocating.
type Plan struct {
	// Signal is to be filled before each Transform.
	Signal []complex128
	// The others have a length that is a power of two, except chirp.
	work, spare, roots []complex128
	// For other lengths the transform is a convolution with a chirp (Bluestein's algorithm). filter is the spectrum for that.
	chirp, filter []complex128
}

func alloc(count int) []complex128 {
	return unsafe.Slice((*complex128)(unsafe.Pointer(&tensor.New(tensor.Complex128, count).Data[0])), count)
}

// New returns a plan for a length of 1 or more.
func New(length int) *Plan {
	size := length
	if tensor.CheckedBytes(tensor.Complex128, []int{length}); length&(length-1) != 0 {
		size = 1 << bits.Len(uint(2*length-2))
	}
	p := &Plan{work: alloc(size), spare: alloc(size), roots: alloc(size)}
	p.Signal = p.work[:length]
	for k := range p.roots {
		p.roots[k] = Root(k, size)
	}
	if size == length {
		return p
	}
	p.chirp, p.filter = alloc(length), alloc(size)
	for k := range p.chirp {
		p.chirp[k] = Root(k*k, 2*length)
		p.work[k] = complex(real(p.chirp[k])/float64(size), -imag(p.chirp[k])/float64(size))
		p.work[(size-k)%size] = p.work[k]
	}
	copy(p.filter, p.powerOfTwo())
	return p
}

// Transform returns the spectrum of Signal, which it overwrites. The result is valid until Signal is written again.
func (p *Plan) Transform() []complex128 {
	if p.chirp == nil {
		return p.powerOfTwo()
	}
	for k, factor := range p.chirp {
		p.work[k] *= factor
	}
	clear(p.work[len(p.chirp):])
	// Exchanging the two parts before and after a transform inverts it.
	for k, value := range p.powerOfTwo() {
		value *= p.filter[k]
		p.work[k] = complex(imag(value), real(value))
	}
	for k, value := range p.powerOfTwo()[:len(p.chirp)] {
		p.work[k] = complex(imag(value), real(value)) * p.chirp[k]
	}
	return p.Signal
}

// powerOfTwo transforms work into itself or spare. Stockham's passes keep the order, and so need no bit reversal.
func (p *Plan) powerOfTwo() []complex128 {
	from, to := p.work, p.spare
	stride := 1
	for ; 4*stride <= len(from); stride *= 4 {
		radix4(to, from, p.roots, stride)
		from, to = to, from
	}
	if stride < len(from) {
		for i, a := range from[:stride] {
			from[i], from[stride+i] = a+from[stride+i], a-from[stride+i]
		}
	}
	return from
}

func radix4(to, from, roots []complex128, stride int) {
	quarter := len(from) / 4
	for i, a := range from[:quarter] {
		b, c, d := from[quarter+i], from[2*quarter+i], from[3*quarter+i]
		group := i &^ (stride - 1)
		turned, at := complex(imag(b)-imag(d), real(d)-real(b)), 3*group+i
		to[at] = a + c + (b + d)
		to[at+stride] = (a - c + turned) * roots[group]
		to[at+2*stride] = (a + c - (b + d)) * roots[2*group]
		to[at+3*stride] = (a - c - turned) * roots[3*group]
	}
}
