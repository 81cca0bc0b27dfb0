package tensor

import (
	"runtime"

	"ortolan/core/fault"
)

// Room is the memory that a wasm program's heap may take, and elsewhere bounds any one allocation.
// A host with a lower limit, such as a Worker, sets it at the start.
var Room = MaxBytes

// Observer is for a host that paces the collector. It hears of allocations before they are made.
// Those that last are working memory, which stays for as long as its session.
var Observer func(size int, lasts bool)

// Allocating tells the Observer of about size bytes. Work that allocates without end, but not through Alloc, calls it as it goes.
func Allocating(size int) { observe(size, false) }

func observe(size int, lasts bool) {
	if Observer != nil {
		Observer(size, lasts)
	}
}

// requireRoom refuses a large allocation that a wasm memory cannot hold beside what it
// has already. Go would stop for good, where a fault leaves the session usable.
func requireRoom(size int) {
	if runtime.GOARCH != "wasm" || size < Room/128 {
		return
	}
	var memory runtime.MemStats
	if size < 32<<20 {
		if runtime.ReadMemStats(&memory); int(memory.HeapSys)+size <= Room {
			return
		}
	}
	runtime.GC() // The memory never shrinks, so dead blocks should be used before it grows.
	runtime.ReadMemStats(&memory)
	if int(memory.HeapSys)+size > Room && int(memory.HeapIdle) < size {
		fault.Raise(fault.Limit, "%d more bytes are needed, and the session has taken %d of its memory limit of %d", size, memory.HeapSys, Room)
	}
}

// CheckHeap raises a fault if a wasm program's heap has passed Room. Work that makes many small allocations calls it now and then.
func CheckHeap() {
	if runtime.GOARCH != "wasm" || heapBytes() <= Room {
		return
	}
	if runtime.GC(); heapBytes() > Room {
		fault.Raise(fault.Limit, "the session has passed its memory limit of %d bytes", Room)
	}
}

func heapBytes() int {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return int(memory.HeapAlloc)
}
