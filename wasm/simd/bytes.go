//go:build wasm

package simd

import (
	"slices"
	"sync"

	"ortolan/core/ir"
	"ortolan/core/tensor"
	"ortolan/wasm/kernel"
)

// byteRows is the fewest rows that repay the product's extra one, for the baseline.
const byteRows = 4

var (
	byteTiling = tiling{floats: 4 * denseTiling.floats, unit: denseTiling.unit}
	byteGemms  = map[kernel.ID]kernel.ID{
		kernel.SymmetricGemm: kernel.SymmetricByteGemm, kernel.SignedGemm: kernel.SignedByteGemm, kernel.UnsignedGemm: kernel.UnsignedByteGemm,
	}
	// byteType is the type that the ByteGemm kernels take A for, or Undefined where they are not exact.
	byteType = sync.OnceValue(func() tensor.Type { return commonReading(byteProbe(-128).read) })
)

// commonReading asks every function that multiplies bytes, because an engine's compilers may differ, and it optimises
// each function by itself. On Arm, only V8's optimised code is exact.
func commonReading(read func(id kernel.ID, height int) tensor.Type) tensor.Type {
	first := read(kernel.SymmetricByteGemm, 1)
	for _, id := range byteGemms {
		for height := 1; height <= kernel.IntegerHeight; height++ {
			if first == tensor.Undefined || read(id, height) != first {
				return tensor.Undefined
			}
		}
	}
	return first
}

// byteProbe is a weight.
type byteProbe int8

// read multiplies tiles of one height by the weight. They hold the bytes that saturate first, in either reading.
func (weight byteProbe) read(id kernel.ID, height int) tensor.Type {
	const run = 20
	codes, zero := []byte{0xff, 0x80, 0x7f, 1}, byte(0)
	if id == kernel.UnsignedByteGemm {
		zero = 0x80
	}
	r, tile := new(Provider).newRecorder(), height*kernel.PanelWidth
	filled := func(code byte, count int) word { return r.bytes(tensor.Of(slices.Repeat([]byte{code}, count)).Data) }
	sums := tensor.New(tensor.Int32, len(codes), tile)
	args := kernel.IntegerProduct[word]{Product: r.plainRows(word{}, height, run/4), Result: number(int(tensor.Int32))}
	args.Run, args.B, args.Zeros = number(run), filled(byte(weight)+zero, run*kernel.PanelWidth), filled(zero, kernel.PairBytes)
	args.OutStep, args.Columns = number(4*kernel.PanelWidth), number(kernel.PanelWidth)
	for i, code := range codes {
		args.A, args.Out = filled(code, height*run), r.bytes(sums.Data).plus(4*i*tile)
		call(r, id, &args)
	}
	r.kernel()()
	unsigned, signed := true, true
	for i, sum := range tensor.As[int32](sums.Data) {
		code, factor := codes[i/tile], run*int32(weight)
		unsigned, signed = unsigned && sum == int32(code)*factor, signed && sum == int32(int8(code))*factor
	}
	switch {
	case unsigned:
		return tensor.Uint8
	case signed:
		return tensor.Int8
	}
	return tensor.Undefined
}

// inBytes makes w stage its input as bytes of byteType, with the zero point for padding. It returns the function that records
// a product. That first multiplies a row of zero points, which gives what every other row's sums are too large by.
func (p *integers) inBytes(w *windows, id kernel.ID, layout pairs) func(args *kernel.IntegerProduct[word]) {
	flip := signFlip(p.step.In[0].Type).constant ^ signFlip(byteType()).constant
	p.stageWith(w, kernel.FlipBytes, 1, number(flip))
	runs, length := layout.taps/layout.merged, max(layout.merged*layout.channels, 4)
	baseline := p.claim(4 * tensor.RoundUp(layout.columns, kernel.PanelWidth))
	w.padding = p.claim(length)
	p.copy(w.padding, p.operand(p.step.In[ir.InputZero]), tensor.Walk{Extents: []int{length}, Strides: [][]int{{1}, {0}}}, 1)
	call(p.recorder, kernel.FlipBytes, &kernel.Centering[word]{Out: w.padding, In: w.padding, Rows: number(1), Columns: number(length), Flip: number(flip)})
	rewind := p.table(slices.Repeat([]int32{int32(-layout.merged * layout.channels)}, runs)...)
	return func(args *kernel.IntegerProduct[word]) {
		zeros := *args
		zeros.A, zeros.Rows, zeros.Taps, zeros.Out, zeros.Result = w.padding, number(1), rewind, baseline, number(int(tensor.Int32))
		call(p.recorder, byteGemms[id], &zeros)
		args.Baseline = baseline
		call(p.recorder, byteGemms[id], args)
	}
}
