//go:build wasm

package simd

import (
	"bytes"
	"testing"
	"unsafe"

	"ortolan/core/tensor"
	"ortolan/wasm/kernel"
)

// MultiplyBytes makes integer products take the ByteGemm kernels until the test ends, even on an engine where
// those are exact only for weights of 7 bits. It reports false where they do not work at all, as in plain SIMD.
func MultiplyBytes(t *testing.T) bool {
	probed, reading := byteType, commonReading(byteProbe(-64).read)
	t.Cleanup(func() { byteType = probed })
	byteType = func() tensor.Type { return reading }
	return reading != tensor.Undefined
}

// CommonReading is what the probe of the ByteGemm kernels concludes.
var CommonReading = commonReading

// ShareEverything makes providers cut even the smallest step into tiles, until the test ends.
func ShareEverything(t *testing.T) {
	work := pieceWork
	t.Cleanup(func() { pieceWork = work })
	pieceWork = 1
}

// RunTilesApart makes p's tiles run backwards in short ranges, until the test ends. Each range has a walk
// of its own with spoiled scratch memory, so no tile can lean on another. It returns their count.
func RunTilesApart(t *testing.T, p *Provider) *int {
	host, tiles := runShared, new(int)
	t.Cleanup(func() { runShared = host })
	runShared = func(code, end, frame, threads, stride uint32) {
		first := *(*kernel.Share[uint32])(unsafe.Pointer(&p.frame.Data[kernel.ShareOffset]))
		if first.Total == 0 {
			run(code, end, frame, 1, 0)
			return
		}
		*tiles += int(first.Total)
		counter, spoiled := tensor.As[uint32](p.frame.Data[first.Counter-frame:]), bytes.Repeat([]byte{0xff}, min(len(p.scratch.Data), 1<<16))
		for last, turn := first.Total, uint32(0); last > 0; turn++ {
			offset, count := turn%threads*stride, min(last, 1+turn%2+turn/16)
			*(*kernel.Share[uint32])(unsafe.Pointer(&p.frame.Data[offset+kernel.ShareOffset])) = kernel.Share[uint32]{Counter: first.Counter, Total: last, Divisor: 2}
			last -= count
			counter[0] = last
			copy(p.scratch.Data, spoiled)
			run(code, end, frame+offset, 1, 0)
		}
	}
	return tiles
}
