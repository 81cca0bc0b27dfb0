package main

import (
	"math"
	"slices"
)

// unset marks a PC that is no return address, and whose values nothing reads.
const unset = math.MinInt32

// renumbering builds a function's tables for its new PCs. At a return
// address, the runtime reads the frame's size, and the stack map of the PC before.
type renumbering struct {
	old                   *symbol
	frameSizes, stackMaps []int32
	// leaving lets calls that do not come back share a PC, where they agree in both values.
	leaving map[[2]int32]int
}

func newRenumbering(old *symbol, labels int) *renumbering {
	blank := slices.Repeat([]int32{unset}, labels)
	r := &renumbering{old: old, frameSizes: blank, stackMaps: slices.Clone(blank), leaving: map[[2]int32]int{}}
	r.frameSizes[0] = old.frameSizes[0]
	return r
}

func (r *renumbering) valuesAt(old int64) [2]int32 {
	values := [2]int32{r.old.frameSizes[old], unset}
	if r.old.stackMaps != nil && old > 0 {
		values[1] = r.old.stackMaps[old-1]
	}
	return values
}

// resumeAt makes pc stand for the old return address, and returns it.
func (r *renumbering) resumeAt(old int64, pc int) int64 {
	values := r.valuesAt(old)
	expect((pc == 0) == (old == 0), "%s resumes in its first segment", r.old.name)
	expect(r.frameSizes[pc] == unset || r.frameSizes[pc] == values[0], "%s resumes at one place with two frames", r.old.name)
	r.frameSizes[pc] = values[0]
	if pc > 0 {
		r.stackMaps[pc-1] = values[1]
	}
	return int64(pc)
}

// leaveAt returns a PC, beyond all labels, for the old return address.
func (r *renumbering) leaveAt(old int64) int64 {
	pc, known := r.leaving[r.valuesAt(old)]
	if !known {
		pc = len(r.frameSizes)
		r.leaving[r.valuesAt(old)] = pc
		r.frameSizes, r.stackMaps = append(r.frameSizes, unset), append(r.stackMaps, unset)
	}
	return r.resumeAt(old, pc)
}

func (r *renumbering) tables() (frameSizes, stackMaps []int32) {
	// A stack grows by the greatest size in the table.
	frameSizes = fill(append(r.frameSizes, slices.Max(r.old.frameSizes)))
	if r.old.stackMaps != nil {
		stackMaps = fill(append(r.stackMaps, unset, -1))
	}
	return frameSizes, stackMaps
}

// fill gives each unset PC the value of the next, which takes no room in an encoded table.
func fill(values []int32) []int32 {
	for i := len(values) - 2; i >= 0; i-- {
		if values[i] == unset {
			values[i] = values[i+1]
		}
	}
	return values
}
