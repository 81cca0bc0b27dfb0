// Package collector decides when Go collects garbage in a wasm memory, which never shrinks.
//
// Go lets garbage grow in proportion to the live heap, and here that is nearly all weights. It also collects
// from 4 MB on, although a load makes little garbage, and a first collection costs as much as a small model's run.
// So this package watches the heap, and collects at a goal of its own. Go's goal stays a little above that one.
package collector

import (
	"runtime"
	"runtime/debug"

	"ortolan/core/tensor"
)

const (
	// The heap may outgrow what is known to be alive by an allowance and a share of that.
	allowance, share = 2 << 20, 48
	// Before the first collection, it also holds the tables that a load makes, which grow with the model up to a point.
	firstAllowance, tableShare, tableBytes = 4 << 20, 6, 4 << 20
	// A collection takes time for each object, so each one beyond the usual number adds to the allowance.
	usualObjects, objectAllowance = 200_000, 64
	// The heap is looked at after this many bytes of allocations.
	leastInterval, greatestInterval = 1 << 19, 8 << 20
	// goFirstGoal is Go's first goal at 100 percent.
	goFirstGoal = 4 << 20
)

var (
	// live is what the last collection left. Go's own goal is two margins above goal, and it starts early.
	live, goal, margin = 0, firstAllowance, firstAllowance
	collections        uint32
	untilLook          int
)

// Expect comes before a model or its external data is read. The first call starts the watch.
func Expect(weights int) {
	tensor.Observer = observe
	raiseGoal(weights + weights/share + min(weights/tableShare, tableBytes))
}

// Collect collects now, and sets the next goal.
func Collect() {
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	live, collections = int(memory.HeapAlloc), memory.NumGC
	goal, margin = live, allowance+live/share+objectAllowance*max(int(memory.HeapObjects)-usualObjects, 0)
	raiseGoal(margin)
}

func raiseGoal(bytes int) {
	goal += bytes
	if live == 0 {
		debug.SetGCPercent(100 * (goal + 2*margin) / goFirstGoal)
	} else {
		debug.SetGCPercent(100*(goal+2*margin-live)/live + 1)
	}
}

func observe(size int, lasts bool) {
	switch {
	case !lasts:
		if untilLook -= size; untilLook <= 0 {
			look(size)
		}
	case size >= leastInterval && collections == 0:
		raiseGoal(size)
	case size >= leastInterval:
		Collect() // Working memory can then take the place of weights that packing has replaced.
		raiseGoal(size)
	}
}

// look collects if size more bytes would pass the goal.
func look(size int) {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	room := goal - int(memory.HeapAlloc) - size
	// After a collection by Go, the percentage is of a live heap that it was not meant for.
	if room < 0 || memory.NumGC != collections {
		Collect()
		raiseGoal(size)
		room = margin
	}
	untilLook = min(max(room/4, leastInterval), greatestInterval)
}
