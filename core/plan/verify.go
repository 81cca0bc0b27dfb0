package plan

import (
	"slices"
	"sort"

	"ortolan/core/fault"
	"ortolan/core/tensor"
)

// Verify raises a fault unless every region lies inside the arena, and none overlaps another that is live with it.
// It shares no logic with Plan, and makes one pass, in which each region is added once and dropped at most once.
func Verify(requests []Request, regions []Region, arenaSize int) {
	// tenants are the regions that nothing has been placed over yet. They are disjoint, and in the order of their offsets.
	tenants := make([]int, 0, 64)
	for i, region := range regions {
		request, end := &requests[i], region.Offset+region.Capacity
		if region.Offset < 0 || region.Offset%tensor.Alignment != 0 || end > arenaSize || i > 0 && request.First < requests[i-1].First {
			fault.Raise(fault.Internal, "buffer %d, at bytes %d to %d of %d, is out of place or out of order", i, region.Offset, end, arenaSize)
		}
		if region.Capacity == 0 {
			continue
		}
		from := sort.Search(len(tenants), func(k int) bool { return regions[tenants[k]].Offset+regions[tenants[k]].Capacity > region.Offset })
		to := from
		for ; to < len(tenants) && regions[tenants[to]].Offset < end; to++ {
			k := tenants[to]
			inPlace := requests[k].Last == request.First && regions[k].Offset == region.Offset &&
				regions[k].Capacity == region.Capacity && slices.Contains(request.Overwrites, k)
			if requests[k].Last >= request.First && !inPlace {
				fault.Raise(fault.Internal, "buffers %d and %d overlap, and both are live at step %d", k, i, request.First)
			}
		}
		tenants = slices.Replace(tenants, from, to, i)
	}
}
