package ops

import (
	"cmp"
	"slices"

	"ortolan/core/tensor"
)

func init() {
	register("Unique", spec{since: 11, outputs: 4, attributes: "axis sorted", run: unique})
}

// elementOrder compares two of x's elements. All NaNs are equal, and come last.
func elementOrder(x tensor.Tensor, strings *tensor.Pool) func(i, j int) int {
	switch {
	case x.Type == tensor.String:
		handles := tensor.As[uint32](x.Data)
		return func(i, j int) int { return cmp.Compare(strings.Text(handles[i]), strings.Text(handles[j])) }
	case x.Type.Is(tensor.Floats):
		return func(i, j int) int { return cmp.Compare(-x.Type.Float(x.Data, j), -x.Type.Float(x.Data, i)) }
	}
	var flip int64
	if x.Type == tensor.Uint64 {
		flip = -1 << 63
	}
	return func(i, j int) int { return cmp.Compare(x.Type.Int(x.Data, i)^flip, x.Type.Int(x.Data, j)^flip) }
}

func unique(e *Execution) []tensor.Tensor {
	x, axis := flatUnlessAxis(e)
	requireClass("the input", x, tensor.Any&^tensor.Opaque)
	extent, cell, inner, compare := x.Shape[axis], 0, 1, elementOrder(x, e.Strings)
	if x.Count() > 0 {
		cell, inner = x.Count()/extent, tensor.Count(x.Shape[axis+1:])
	}
	compareSlices := func(i, j int64) (order int) {
		for k := 0; k < cell && order == 0; k++ {
			start := k/inner*extent*inner + k%inner
			order = compare(start+int(i)*inner, start+int(j)*inner)
		}
		return order
	}
	inverse, sorted := tensor.New(tensor.Int64, extent), newPositions(extent)
	for i := range sorted {
		sorted[i] = int64(i)
	}
	slices.SortFunc(sorted, func(i, j int64) int { return cmp.Or(compareSlices(i, j), int(i-j)) })
	// At first a slice's group is named by the position where it first occurs.
	groups, firsts := tensor.As[int64](inverse.Data), newPositions(extent)[:0]
	for k, i := range sorted {
		if k == 0 || compareSlices(sorted[k-1], i) != 0 {
			firsts = append(firsts, i)
		}
		groups[i] = firsts[len(firsts)-1]
	}
	if e.int("sorted", 1) == 0 {
		firsts = firsts[:0]
		for i, first := range groups {
			if first == int64(i) {
				firsts = append(firsts, first)
			}
		}
	}
	counts, numbers := newPositions(len(firsts)), sorted
	for number, first := range firsts {
		numbers[first] = int64(number)
	}
	for i, first := range groups {
		groups[i] = numbers[first]
		counts[groups[i]]++
	}
	return []tensor.Tensor{pickPositions(x, axis, firsts), tensor.Of(firsts, len(firsts)), inverse, tensor.Of(counts, len(counts))}
}
