package ops

import (
	"cmp"
	"slices"

	"ortolan/core/tensor"
)

func init() {
	register("Unique", spec{since: 11, outputs: 4, attributes: "axis sorted", run: unique})
}

// orderKeys gives integers that are ordered like x's elements. All NaNs are equal, and come last.
func orderKeys(x tensor.Tensor, strings *tensor.Pool) []uint64 {
	const sign = 1 << 63
	keys := tensor.As[uint64](tensor.New(tensor.Uint64, x.Count()).Data)
	if x.Type == tensor.String {
		text := func(i int64) string { return strings.Text(tensor.As[uint32](x.Data)[i]) }
		sorted := allPositions(len(keys))
		slices.SortFunc(sorted, func(i, j int64) int { return cmp.Compare(text(i), text(j)) })
		for k := 1; k < len(sorted); k++ {
			if keys[sorted[k]] = keys[sorted[k-1]]; text(sorted[k]) != text(sorted[k-1]) {
				keys[sorted[k]]++
			}
		}
		return keys
	}
	for i := range keys {
		switch {
		case x.Type.Is(tensor.Floats):
			keys[i] = tensor.FloatKey(x.Type.Float(x.Data, i))
		case x.Type == tensor.Uint64:
			keys[i] = x.Type.Code(x.Data, i)
		default:
			keys[i] = uint64(x.Type.Int(x.Data, i)) ^ sign
		}
	}
	return keys
}

func allPositions(count int) []int64 {
	positions := newPositions(count)
	for i := range positions {
		positions[i] = int64(i)
	}
	return positions
}

// sortByKeys gives the positions of keys, which are not empty, in a stable order. It sorts by one byte at a time, and skips those that never differ.
func sortByKeys(keys []uint64) []int64 {
	sorted, spare, least := allPositions(len(keys)), newPositions(len(keys)), slices.Min(keys)
	var used uint64
	for _, key := range keys {
		used |= key - least
	}
	for shift := uint(0); shift < 64; shift += 8 {
		if uint8(used>>shift) == 0 {
			continue
		}
		var starts [256]int
		for _, key := range keys {
			starts[uint8((key-least)>>shift)]++
		}
		for digit, next := 0, 0; digit < len(starts); digit++ {
			starts[digit], next = next, next+starts[digit]
		}
		for _, i := range sorted {
			digit := uint8((keys[i] - least) >> shift)
			spare[starts[digit]] = i
			starts[digit]++
		}
		sorted, spare = spare, sorted
	}
	return sorted
}

func unique(e *Execution) []tensor.Tensor {
	x, axis := flatUnlessAxis(e)
	requireClass("the input", x, tensor.Any&^tensor.Opaque)
	extent, cell, inner, keys := x.Shape[axis], 0, 1, orderKeys(x, e.Strings)
	if x.Count() > 0 {
		cell, inner = x.Count()/extent, tensor.Count(x.Shape[axis+1:])
	}
	compareSlices := func(i, j int64) (order int) {
		for k := 0; k < cell && order == 0; k++ {
			start := k/inner*extent*inner + k%inner
			order = cmp.Compare(keys[start+int(i)*inner], keys[start+int(j)*inner])
		}
		return order
	}
	var sorted []int64
	if cell == 1 {
		sorted = sortByKeys(keys)
	} else {
		sorted = allPositions(extent)
		slices.SortFunc(sorted, func(i, j int64) int { return cmp.Or(compareSlices(i, j), int(i-j)) })
	}
	inverse := tensor.New(tensor.Int64, extent)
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
	indices := tensor.Of(firsts, len(firsts))
	return []tensor.Tensor{e.pickPositions(x, axis, indices), indices, inverse, tensor.Of(counts, len(counts))}
}
