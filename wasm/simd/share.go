//go:build wasm

package simd

import (
	mathbits "math/bits"
	"unsafe"

	"ortolan/core/tensor"
	"ortolan/wasm/kernel"
)

// Work is counted in the multiplications of a dense product. These are what other things cost.
const (
	// elementWork is for an element that is read from memory and used once, and tapWork for one that a window reads from the cache.
	elementWork = 8
	tapWork     = 3
)

const (
	// maxThreads is the most that a provider uses.
	maxThreads = 32
	// piecesPerThread is how finely a step is cut, so that a late or slow thread holds up little.
	piecesPerThread = 6
	// maxSpareScratch bounds the scratch memory of all threads but the first.
	maxSpareScratch = 32 << 20
	// lineSize keeps what different threads write out of each other's cache lines.
	lineSize = 128
	// rowUnit is a multiple of each variant's tallest tile of rows, and leastRows the fewest that repay a pass over the weights.
	rowUnit, leastRows = 12, 48
	// steadyRows is the number of rows from which Gemm rounds each in the same way, however many there are.
	steadyRows = 6
)

// Tests replace these two.
var (
	// pieceWork is the least that repays handing it to another thread: a few microseconds.
	pieceWork = float64(128 << 10)
	runShared = func(code, end, frame, threads, stride uint32) { run(code, end, frame, threads, stride) }
)

// phase is a part of a step's code that ends at the given word. It starts once all threads have left the one before.
type phase struct{ end, tiles int }

// shared records body for all threads, if the work repays that. Body must write its results within
// tiles, and nothing but scratch memory outside them. It finds nothing in that memory from before.
func (r *recorder) shared(work float64, body func()) {
	if r.Threads < 2 || work < 4*pieceWork {
		body()
		return
	}
	r.endPhase()
	r.pieces = int(min(work/pieceWork, float64(piecesPerThread*r.Threads)))
	r.command(kernel.Claim, nil)
	r.loop(1, func(word) { body() })
	r.pieces = 0
	r.endPhase()
}

func (r *recorder) endPhase() {
	if last := len(r.phases) - 1; len(r.code) > 0 && (last < 0 || r.phases[last].end < len(r.code)) {
		r.phases = append(r.phases, phase{len(r.code), r.tileCount})
	}
	r.tileCount = 0
}

// whole records body without cutting it into tiles.
func (r *recorder) whole(body func()) {
	pieces := r.pieces
	r.pieces = 0
	body()
	r.pieces = pieces
}

// tile records body as work that one thread does.
func (r *recorder) tile(body func()) {
	if r.pieces == 0 {
		body()
		return
	}
	r.loop(1, func(word) {
		r.whole(body)
		r.command(kernel.Claim, nil)
		r.tileCount++
	})
}

// tileBlocks is blocks with a tile for each.
func (r *recorder) tileBlocks(total, size int, body func(first word, count int)) {
	r.blocks(total, size, func(first word, count int) { r.tile(func() { body(first, count) }) })
}

// narrow shortens the blocks that cover total, to a multiple of unit, where outer times as many would be too few tiles.
func (r *recorder) narrow(block, total, unit, outer int) int {
	if r.pieces <= outer {
		return block
	}
	return min(block, tensor.RoundUp(max(tensor.DivideUp(total, tensor.DivideUp(r.pieces, outer)), 1), unit))
}

// narrowRows is narrow for the rows of a product. Results must not depend on the number of threads, so it neither makes nor removes a very short last block.
func (r *recorder) narrowRows(block, total, outer int) int {
	steady := func(block int) bool { return total%block == 0 || total%block >= steadyRows }
	for rows := max(r.narrow(block, total, rowUnit, outer), leastRows); rows < block && steady(block); rows += rowUnit {
		if steady(rows) {
			return rows
		}
	}
	return block
}

// divide makes the tiles of w smaller, where they are too few. One of whole rows keeps at least the given number.
func (r *recorder) divide(w *windows, least int) {
	outer, h, x := w.images*w.axes[depth].Out, w.axes[height], w.axes[width]
	if h.Out == 1 {
		w.columns = r.narrowRows(w.columns, x.Out, outer)
	} else if x.Out >= steadyRows {
		w.rows = min(w.rows, max(r.narrow(w.rows, h.Out, 1, outer), least))
	}
}

// divideProduct is divide for a product with groups of columns. It gives the width of a block of those, which is at most the given one.
// Each thread reads all of the operand that is not divided, so that should be the smaller.
func (r *recorder) divideProduct(w *windows, groups, columns, block int) int {
	planes, h, x := w.images*w.axes[depth].Out, w.axes[height], w.axes[width]
	if h.Out*x.Out > columns {
		r.divide(w, tensor.DivideUp(leastRows, x.Out))
	}
	return r.narrow(block, columns, kernel.PanelWidth, planes*tensor.DivideUp(h.Out, w.rows)*tensor.DivideUp(x.Out, w.columns)*groups)
}

// sharedKernel returns the function that runs code, phase by phase.
func (r *recorder) sharedKernel(code []byte) func() {
	p, phases, buffers, check := r.Provider, r.phases, r.buffers, r.check
	scratchSize, frameSize := tensor.RoundUp(r.scratchSize, lineSize), tensor.RoundUp(cellOffset(counters+len(buffers)), lineSize)
	threads := min(p.Threads, maxThreads, 1+maxSpareScratch/max(scratchSize, 1))
	p.scratch.Reserve(threads * scratchSize)
	p.frame.Reserve(threads*frameSize + lineSize)
	return func() {
		frames := p.frame.Data
		counter := frames[threads*frameSize:]
		share := func(thread int) *kernel.Share[uint32] {
			return (*kernel.Share[uint32])(unsafe.Pointer(&frames[thread*frameSize+kernel.ShareOffset]))
		}
		for thread := range threads {
			cells := tensor.As[uint32](frames[thread*frameSize+cellOffset(counters):])
			for i, buffer := range buffers {
				cells[i] = address(buffer.Data)
			}
			cells[scratchCell-counters] += uint32(thread * scratchSize)
		}
		start := address(code)
		for _, phase := range phases {
			end, takers := address(code)+4*uint32(phase.end), max(min(threads, phase.tiles), 1)
			clear(counter[:4])
			for thread := range takers {
				*share(thread) = kernel.Share[uint32]{Counter: address(counter), Total: uint32(phase.tiles), Divisor: uint32(3 * takers)}
			}
			runShared(start, end, address(frames), uint32(takers), uint32(frameSize))
			for thread := 1; thread < takers; thread++ {
				if share(thread).End != 0 {
					p.helpers |= 1 << thread
				}
			}
			start = end
		}
		if check != nil {
			check()
		}
	}
}

// ThreadsUsed counts the threads that have run tiles, the caller's included.
func (p *Provider) ThreadsUsed() int { return 1 + mathbits.OnesCount32(p.helpers) }

// ForgetThreads starts that count again.
func (p *Provider) ForgetThreads() { p.helpers = 0 }
