//go:build wasm

package main

import (
	"time"

	"ortolan/core"
	"ortolan/core/tensor"
)

// SetLimits comes before Decode. Its arguments are those of core.Limits, with 0 for a default.
//
//go:wasmexport setLimits
func SetLimits(memoryBytes, depth, nodes, inlinedNodes, rank, foldedBytes float64) {
	options.Limits = core.Limits{
		MemoryBytes: int(memoryBytes), Depth: int(depth), Nodes: int(nodes), InlinedNodes: int(inlinedNodes), Rank: int(rank), FoldedBytes: int(foldedBytes),
	}
	if memoryBytes > 0 {
		tensor.Room = min(int(memoryBytes), tensor.MaxBytes)
	}
}

// SetTimeLimit holds for the runs that follow. Infinity, like anything that a Duration cannot hold, takes the limit away.
//
//go:wasmexport setTimeLimit
func SetTimeLimit(milliseconds float64) {
	var allowed time.Duration
	if nanoseconds := milliseconds * float64(time.Millisecond); nanoseconds < 1<<62 {
		allowed = max(time.Duration(nanoseconds), 1)
	}
	session.SetTimeLimit(allowed)
}
