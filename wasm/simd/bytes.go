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
	// byteType is the type that the ByteGemm kernels take A for, or Undefined where they are not exact. An engine keeps to its choice.
	byteType = sync.OnceValue(func() tensor.Type { return probeBytes(-128) })
)

// probeBytes multiplies a whole tile by one weight. Its rows hold the bytes that saturate first, in either reading.
func probeBytes(weight int8) tensor.Type {
	const run = 20
	codes, rows := []byte{0xff, 0x80, 0x7f, 1}, []byte(nil)
	for _, code := range codes {
		rows = append(rows, slices.Repeat([]byte{code}, run)...)
	}
	r, sums := new(Provider).newRecorder(), tensor.New(tensor.Int32, len(codes), kernel.PanelWidth)
	args := kernel.IntegerProduct[word]{Product: r.plainRows(r.bytes(tensor.Of(rows).Data), len(codes), run/4), Result: number(int(tensor.Int32))}
	args.Run, args.B = number(run), r.bytes(tensor.Of(slices.Repeat([]int8{weight}, run*kernel.PanelWidth)).Data)
	args.Out, args.OutStep, args.Columns = r.bytes(sums.Data), number(4*kernel.PanelWidth), number(kernel.PanelWidth)
	call(r, kernel.SymmetricByteGemm, &args)
	r.kernel()()
	unsigned, signed := true, true
	for i, sum := range tensor.As[int32](sums.Data) {
		code, factor := codes[i/kernel.PanelWidth], run*int32(weight)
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
