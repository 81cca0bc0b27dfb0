//go:build wasm

package simd

import (
	"math"
	"unsafe"

	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/wasm/kernel"
)

// word is a kernel's argument: a constant plus multiples of cells. It is also the index of a loop.
type word struct {
	constant int
	terms    *term
}

type term struct {
	cell, factor int
	next         *term
}

func number(value int) word { return word{constant: value} }

func bits(value float32) int32 { return int32(math.Float32bits(value)) }

func float(value float32) word { return number(int(bits(value))) }

func flag(set bool) word {
	if set {
		return number(1)
	}
	return word{}
}

func (w word) plus(amount int) word { return word{w.constant + amount, w.terms} }

// at is w + index*step.
func (w word) at(index word, step int) word {
	w.constant += index.constant * step
	for t := index.terms; t != nil && step != 0; t = t.next {
		w.terms = &term{t.cell, t.factor * step, w.terms}
	}
	return w
}

// The first cells count loops. Those after them hold the addresses of recorder.buffers.
const counters = tensor.MaxRank + 8

// recorder writes the commands of one step.
type recorder struct {
	*Provider
	code    []int32
	tables  []int32
	buffers []*provider.Buffer
	// moving has the address of a buffer that an enclosing loop walks through.
	moving map[*provider.Buffer]word
	depth  int
	// scratchSize is what the step has claimed of the provider's scratch memory.
	scratchSize int
	// pieces is how many tiles the code should be cut into. It is 0 within a tile, and in code for one thread.
	pieces int
	// tileCount counts the tiles since the last of phases. A step for one thread has no phases.
	tileCount int
	phases    []phase
	// check, if set, runs after the commands, and raises a fault for bad data that they met.
	check func()
}

const scratchCell, tablesCell = counters, counters + 1

func (p *Provider) newRecorder() *recorder {
	return &recorder{Provider: p, buffers: []*provider.Buffer{&p.scratch.Buffer, {}}}
}

func cell(index int) word { return word{terms: &term{cell: index, factor: 1}} }

func cellOffset(index int) int { return kernel.CellsOffset + 4*index }

func (r *recorder) buffer(b *provider.Buffer) word {
	if at, moves := r.moving[b]; moves {
		return at
	}
	r.buffers = append(r.buffers, b)
	return cell(counters + len(r.buffers) - 1)
}

func (r *recorder) operand(o provider.Operand) word { return r.buffer(o.Buffer()) }

func (r *recorder) bytes(data []byte) word { return r.buffer(&provider.Buffer{Data: data}) }

// temporary gives size bytes at an offset in the scratch memory.
func (r *recorder) temporary(offset, size int) word {
	r.scratchSize = max(r.scratchSize, offset+size)
	return cell(scratchCell).plus(offset)
}

// table gives the address of a copy of entries.
func (r *recorder) table(entries ...int32) word {
	r.tables = append(r.tables, entries...)
	return cell(tablesCell).plus(4 * (len(r.tables) - len(entries)))
}

// call records a kernel. Args is its struct from package kernel, made of words.
func call[Args any](r *recorder, id kernel.ID, args *Args) {
	r.command(id, unsafe.Slice((*word)(unsafe.Pointer(args)), unsafe.Sizeof(*args)/unsafe.Sizeof(word{})))
}

func (r *recorder) command(id kernel.ID, args []word) {
	header := len(r.code)
	r.code = append(r.code, int32(id), int32(4*len(args)), 0)
	for _, arg := range args {
		r.code = append(r.code, int32(arg.constant))
	}
	for i, arg := range args {
		for t := arg.terms; t != nil; t = t.next {
			r.code = append(r.code, int32(4*i), int32(cellOffset(t.cell)), int32(t.factor))
			r.code[header+2] += kernel.TermSize
		}
	}
}

// loop records body once, to be run for each index below count.
func (r *recorder) loop(count int, body func(index word)) {
	switch {
	case count == 1 && r.pieces == 0:
		body(word{})
	case count == 1:
		// A thread can skip only a loop. Nothing reads this one's counter, so it goes among the arguments.
		r.repeat(0, 1, func() { body(word{}) })
	case count > 1:
		r.depth++
		r.repeat(cellOffset(r.depth-1), count, func() { body(cell(r.depth - 1)) })
		r.depth--
	}
}

func (r *recorder) repeat(counter, count int, body func()) {
	r.code = append(r.code, kernel.Loop, int32(counter), int32(count), 0, 0)
	start, before := len(r.code), r.tileCount
	body()
	tiles := r.tileCount - before
	r.code[start-2], r.code[start-1], r.tileCount = int32(4*(len(r.code)-start)), int32(tiles), before+count*tiles
}

// blocks covers total positions in blocks of size, and a shorter last one.
func (r *recorder) blocks(total, size int, body func(first word, count int)) {
	size = max(size, 1)
	r.loop(total/size, func(index word) { body(word{}.at(index, size), size) })
	if rest := total % size; rest > 0 {
		r.loop(1, func(word) { body(number(total-rest), rest) })
	}
}

// nest loops over the first axes of a walk. It gives body each array's address, from those at the origin and the elements' sizes.
func (r *recorder) nest(walk tensor.Walk, axes int, origins []word, sizes []int, body func(addresses []word)) {
	if axes == 0 {
		body(origins)
		return
	}
	r.nest(walk, axes-1, origins, sizes, func(outer []word) {
		r.loop(walk.Extents[axes-1], func(index word) {
			addresses := make([]word, len(outer))
			for i := range addresses {
				addresses[i] = outer[i].at(index, walk.Strides[i][axes-1]*sizes[i])
			}
			body(addresses)
		})
	})
}

func address(data []byte) uint32 { return uint32(uintptr(unsafe.Pointer(unsafe.SliceData(data)))) }

// kernel returns the function that runs what was recorded. Go's collector does not move
// heap objects, so an address holds for as long as the function keeps its buffer. From then on, r.code is the code that runs.
func (r *recorder) kernel() provider.Kernel {
	words := tensor.Of(append(r.code, r.tables...)).Data
	code, buffers, frame, check := words[:4*len(r.code)], r.buffers, &r.frame, r.check
	r.code = tensor.As[int32](code)
	buffers[tablesCell-counters].Data = words[len(code):]
	if r.phases != nil {
		r.endPhase()
		return r.sharedKernel(code)
	}
	r.scratch.Reserve(r.scratchSize)
	frame.Reserve(cellOffset(counters + len(buffers)))
	return func() {
		cells := tensor.As[uint32](frame.Data[cellOffset(counters):])
		for i, buffer := range buffers {
			cells[i] = address(buffer.Data)
		}
		run(address(code), address(code)+uint32(len(code)), address(frame.Data), 1, 0)
		if check != nil {
			check()
		}
	}
}
