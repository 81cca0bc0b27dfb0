package tensor

import (
	"runtime"

	"ortolan/core/fault"
)

// requireRoom refuses a large allocation that a wasm memory cannot hold beside what it
// has already. Go would stop for good, where a fault leaves the session usable.
func requireRoom(size int) {
	if runtime.GOARCH != "wasm" || size < 32<<20 {
		return
	}
	var memory runtime.MemStats
	runtime.GC() // The memory never shrinks, so dead blocks should be used before it grows.
	runtime.ReadMemStats(&memory)
	if int(memory.HeapSys)+size > MaxBytes && int(memory.HeapIdle) < size {
		fault.Raise(fault.Limit, "%d more bytes are needed, and the session has taken %d of its memory limit of %d", size, memory.HeapSys, MaxBytes)
	}
}
