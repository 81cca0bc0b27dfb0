// Package plan places a graph's intermediate tensors in one arena, by their lifetimes and byte sizes.
package plan

import (
	"slices"

	"ortolan/core/fault"
	"ortolan/core/tensor"
)

// Request asks for a buffer that lives from step First through step Last.
type Request struct {
	Type        tensor.Type
	Shape       []int
	First, Last int
	// Overwrites lists earlier requests that step First may compute this one over, in place.
	Overwrites []int
}

// Region is a buffer in the arena.
type Region struct {
	Offset, Capacity int
	plannedFor       *Request
}

// Bind gives the byte range that a tensor takes in the region. A correct plan never fails its check.
func (r Region) Bind(t tensor.Type, shape []int) (start, end int) {
	size := tensor.Bytes(t, shape)
	if size > r.Capacity {
		fault.Raise(fault.Internal, "a tensor of %v%v needs %d bytes, and its buffer, planned for %v%v, holds %d",
			t, shape, size, r.plannedFor.Type, r.plannedFor.Shape, r.Capacity)
	}
	return r.Offset, r.Offset + size
}

// Plan gives each request a region, and the size of the arena. The requests must be in the order of First.
// Regions overlap only if their lifetimes do not, or if one overwrites the other.
func Plan(requests []Request) ([]Region, int) {
	regions := make([]Region, len(requests))
	byLast := make([]int, len(requests))
	for i := range byLast {
		byLast[i] = i
	}
	slices.SortStableFunc(byLast, func(a, b int) int { return requests[a].Last - requests[b].Last })
	inherited := make([]bool, len(requests))
	var space freeList
	for i := range requests {
		request := &requests[i]
		for ; len(byLast) > 0 && requests[byLast[0]].Last < request.First; byLast = byLast[1:] {
			if dead := regions[byLast[0]]; !inherited[byLast[0]] {
				space.release(dead.Offset, dead.Capacity)
			}
		}
		size := tensor.CheckedBytes(request.Type, request.Shape)
		regions[i] = Region{Capacity: size, plannedFor: request}
		donor := slices.IndexFunc(request.Overwrites, func(k int) bool {
			return requests[k].Last == request.First && regions[k].Capacity == size && !inherited[k]
		})
		if donor >= 0 {
			regions[i].Offset, inherited[request.Overwrites[donor]] = regions[request.Overwrites[donor]].Offset, true
		} else {
			regions[i].Offset = space.take(size)
		}
	}
	return regions, space.end
}

type gap struct{ offset, size int }

// freeList is a best-fit allocator. Its gaps are in the order of their offsets, and never touch.
type freeList struct {
	gaps []gap
	end  int
}

func aligned(size int) int { return tensor.RoundUp(size, tensor.Alignment) }

func (f *freeList) take(size int) int {
	if size = aligned(size); size == 0 {
		return 0
	}
	best := -1
	for i, g := range f.gaps {
		if g.size >= size && (best < 0 || g.size < f.gaps[best].size) {
			best = i
		}
	}
	if best < 0 {
		// The arena grows, starting with any gap at its end.
		if best = len(f.gaps) - 1; best < 0 || f.gaps[best].offset+f.gaps[best].size < f.end {
			best, f.gaps = best+1, append(f.gaps, gap{offset: f.end})
		}
		f.gaps[best].size, f.end = size, f.gaps[best].offset+size
	}
	offset := f.gaps[best].offset
	if f.gaps[best] = (gap{offset + size, f.gaps[best].size - size}); f.gaps[best].size == 0 {
		f.gaps = slices.Delete(f.gaps, best, best+1)
	}
	return offset
}

func (f *freeList) release(offset, size int) {
	if size = aligned(size); size == 0 {
		return
	}
	from, _ := slices.BinarySearchFunc(f.gaps, offset, func(g gap, offset int) int { return g.offset - offset })
	to, merged := from, gap{offset, size}
	if to < len(f.gaps) && f.gaps[to].offset == offset+size {
		merged.size += f.gaps[to].size
		to++
	}
	if from > 0 && f.gaps[from-1].offset+f.gaps[from-1].size == offset {
		from--
		merged = gap{f.gaps[from].offset, f.gaps[from].size + merged.size}
	}
	f.gaps = slices.Replace(f.gaps, from, to, merged)
}
