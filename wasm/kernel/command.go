// Package kernel is the contract between the generated SIMD module and the provider that drives it.
//
// The module exports run(code, end, frame), which interprets a list of commands. A
// command is a loop over other commands, or a call of one small kernel. So loop
// schedules are ordinary Go in the provider, one module serves every model and
// shape, and an engine can optimise the kernels while the first run is under way.
//
// Commands are 32-bit words:
//
//	Loop, counter's cell, count, bytes of the body, tiles in the body, body...
//	kernel's ID, bytes of arguments, bytes of terms, arguments..., terms...
//
// A term is three words: an argument's offset, a cell and a factor. It adds the
// cell's content times the factor to the argument. Cells hold loop counters and
// the addresses of buffers, and are named by their offset in the frame.
// Tiles are for threads: see Share.
package kernel

// ID is a kernel's entry in the module's table.
type ID int

// Loop starts a command that is not a kernel.
const Loop = -1

// HeaderSize is that of a kernel's command, and LoopSize that of a loop's, in bytes.
const (
	HeaderSize = 12
	LoopSize   = 20
	TermSize   = 12
)

// The frame starts with the running kernel's arguments, which it may change. Its own working space, a Share and the cells follow.
const (
	WorkOffset  = 144
	ShareOffset = 400
	CellsOffset = 432
)
