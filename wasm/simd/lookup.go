//go:build wasm

package simd

import (
	"slices"

	"ortolan/core/expr"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/wasm/kernel"
)

const byteValues = 256

// tabulates reports whether a Map from bytes to bytes, such as a quantised activation, is quicker through a table of its results.
func tabulates(step *provider.Step, program expr.Program, p laneProgram) bool {
	in, out := step.In[0], step.Out[0]
	widens := slices.ContainsFunc(p[:len(p)-1], func(value laneValue) bool { return value.size > 1 })
	// The table has every byte, so it could hold a divisor of 0 that the input does not.
	mayFail := slices.ContainsFunc(program, func(in expr.Instr) bool {
		divisor := program[in.Args[1]]
		return (in.Op == expr.Div || in.Op == expr.Rem) && !in.Type.Is(tensor.Floats) && divisor.Op != expr.Const
	})
	return !mayFail && len(step.In) == 1 && in.Type.Bits() == 8 && out.Type.Bits() == 8 && in.Count() == out.Count() && in.Count() >= 8*byteValues && widens
}

func (r *recorder) lookUp(p laneProgram, out, in word, total int) {
	bytes := make([]byte, byteValues)
	for i := range bytes {
		bytes[i] = byte(i)
	}
	table := r.temporary(len(p)*temporarySize, byteValues)
	r.whole(func() {
		r.mapTiles(p, tensor.Walk{Extents: []int{byteValues}, Strides: [][]int{{1}, {1}}}, []word{table, r.table(tensor.As[int32](bytes)...)}, []int{1, 1})
	})
	r.tileBlocks(total, callElements, func(first word, count int) {
		call(r, kernel.LookUp, &kernel.Translation[word]{Out: out.at(first, 1), In: in.at(first, 1), Table: table, Count: number(count)})
	})
}
