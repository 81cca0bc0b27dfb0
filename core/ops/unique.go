package ops

import (
	"cmp"
	"slices"

	"ortolan/core/ir"
	"ortolan/core/tensor"
)

func init() {
	register("Unique", spec{since: 11, outputs: 4, attributes: "axis sorted", run: unique})
}

// elementOrder compares two of x's elements. All NaNs are equal, and come last.
func elementOrder(x tensor.Tensor, strings *tensor.Pool) func(i, j int) int {
	switch {
	case x.Type == tensor.String:
		texts := strings.Resolve(x).Strings
		return func(i, j int) int { return cmp.Compare(texts[i], texts[j]) }
	case x.Type.Is(tensor.Floats):
		values := x.Floats()
		return func(i, j int) int { return cmp.Compare(-values[j], -values[i]) }
	}
	values, flip := x.Ints(), 0
	if x.Type == tensor.Uint64 {
		flip = -1 << 63
	}
	return func(i, j int) int { return cmp.Compare(values[i]^flip, values[j]^flip) }
}

func unique(e *Execution) []tensor.Tensor {
	x, axis := flatUnlessAxis(e)
	requireClass("the input", x, tensor.Any&^tensor.Opaque)
	extent, cell, inner, compare := x.Shape[axis], 0, 1, elementOrder(x, e.Strings)
	if x.Count() > 0 {
		cell, inner = x.Count()/extent, tensor.Count(x.Shape[axis+1:])
	}
	compareSlices := func(i, j int) (order int) {
		for k := 0; k < cell && order == 0; k++ {
			start := k/inner*extent*inner + k%inner
			order = compare(start+i*inner, start+j*inner)
		}
		return order
	}
	inverse := tensor.New(tensor.Int64, extent)
	groups, sorted := tensor.As[int64](inverse.Data), ir.Axes(0, extent)
	slices.SortFunc(sorted, func(i, j int) int { return cmp.Or(compareSlices(i, j), i-j) })
	// At first a slice's group is named by the position where it first occurs.
	var firsts []int
	for k, i := range sorted {
		if k == 0 || compareSlices(sorted[k-1], i) != 0 {
			firsts = append(firsts, i)
		}
		groups[i] = int64(firsts[len(firsts)-1])
	}
	if e.int("sorted", 1) == 0 {
		slices.Sort(firsts)
	}
	indices, counts, numbers := tensor.New(tensor.Int64, len(firsts)), tensor.New(tensor.Int64, len(firsts)), sorted
	for number, first := range firsts {
		tensor.As[int64](indices.Data)[number], numbers[first] = int64(first), number
	}
	for i, first := range groups {
		groups[i] = int64(numbers[first])
		tensor.As[int64](counts.Data)[groups[i]]++
	}
	return []tensor.Tensor{pickPositions(x, axis, firsts), indices, inverse, counts}
}
