// Package limit holds what a session may take: the limits on its model, and the time of a run.
package limit

import (
	"cmp"
	"time"

	"ortolan/core/fault"
	"ortolan/core/tensor"
)

// Limits bounds one session. A zero field has its default. docs/safety.md lists them for users.
type Limits struct {
	// MemoryBytes bounds the weights, and the arena that holds a run's intermediate tensors.
	MemoryBytes int
	// Depth is how deeply subgraphs, function calls and types may nest.
	Depth int
	// Nodes bounds the nodes in the file, and InlinedNodes those after functions are inlined.
	// In the second, a node with many inputs counts once for every two.
	Nodes, InlinedNodes int
	// Rank bounds the dimensions of any tensor.
	Rank int
	// FoldedBytes bounds a constant that is computed ahead of runs, and is larger than its sources. Past it, each run computes it.
	FoldedBytes int
	// Time bounds each run. By default there is no bound.
	Time time.Duration
}

// maxDepth keeps recursion within the call stack of a wasm engine.
const maxDepth = 256

// Resolved fills in the defaults, and raises a fault for a limit that cannot be kept.
func (l Limits) Resolved() Limits {
	const defaultNodes, maxNodes = 1 << 18, 1 << 30
	resolve := func(name string, value *int, absent, most int) {
		if *value = cmp.Or(*value, absent); *value < 1 || *value > most {
			fault.Raise(fault.Input, "the limit on %s is %d; expected 1 to %d", name, *value, most)
		}
	}
	resolve("memory", &l.MemoryBytes, tensor.MaxBytes, tensor.MaxBytes)
	resolve("depth", &l.Depth, 64, maxDepth)
	resolve("nodes", &l.Nodes, defaultNodes, maxNodes)
	resolve("inlined nodes", &l.InlinedNodes, max(l.Nodes, defaultNodes), maxNodes)
	resolve("rank", &l.Rank, tensor.MaxRank, tensor.MaxRank)
	resolve("folded constants", &l.FoldedBytes, 1<<30, tensor.MaxBytes)
	return l
}

// CheckRank raises a fault if the named value has too many dimensions.
func (l *Limits) CheckRank(name string, rank int) {
	if rank > l.Rank {
		fault.Raise(fault.Limit, "tensor %q has %d dimensions, and the limit is %d", name, rank, l.Rank)
	}
}

// CheckArena raises a fault if a run needs too many bytes.
func (l *Limits) CheckArena(size int) {
	if size > l.MemoryBytes {
		fault.Raise(fault.Limit, "the run's tensors need %d bytes, which exceeds the memory limit of %d", size, l.MemoryBytes)
	}
}
