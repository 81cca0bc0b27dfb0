package webgpu

import (
	"math/bits"
	"slices"

	"ortolan/core/tensor"
)

// Buffer is the tensor.Remote of this provider.
type Buffer struct {
	Handle Handle
	Size   int
	// Foreign marks a caller's buffer that may lack the COPY_SRC usage, or may end less than a vec4 after its tensor.
	Foreign bool

	result, busy bool
	// run and batch are the last that used the buffer.
	run, batch int
}

// class is a kind of buffer that can stand in for each other.
type class struct {
	size int
	// Results may leave the pool. They are kept apart, so that doing so does not change which buffer any other tensor gets.
	result bool
}

// pool has a buffer for each live tensor, because a dispatch may not read and write the same one. It always
// takes the first that is free, so equal runs get equal buffers, and find their bind groups made.
type pool struct {
	device  Device
	limit   int
	classes map[class][]*Buffer
	// run and batch count from 0.
	run, batch int
}

// Shaders work on whole vec4s, of elements of up to 8 bytes.
const padding = 32

// classSize is a power of two, so that growing tensors rarely change buffers. Large ones take smaller steps, which waste less.
func (p *pool) classSize(size int) int {
	const fine = 4 << 20
	step := 1 << bits.Len(uint(max(size, 256)-1))
	if step > fine {
		step /= 8
	}
	return min(tensor.RoundUp(max(size, 1), step), p.limit)
}

func (p *pool) create(size int) *Buffer {
	return &Buffer{Handle: p.device.CreateBuffer(size, storage|copySrc|copyDst), Size: size}
}

// take gives a free buffer for size bytes and their padding. One for a Write must have no part in the batch so far, which runs after all its Writes.
func (p *pool) take(size int, result, write bool) *Buffer {
	c := class{p.classSize(tensor.RoundUp(size, padding)), result}
	buffers := p.classes[c]
	i := slices.IndexFunc(buffers, func(b *Buffer) bool { return !b.busy && (!write || b.batch < p.batch) })
	if i < 0 {
		i, buffers = len(buffers), p.add(c, p.create(c.size))
	}
	b := buffers[i]
	b.busy, b.run, b.batch = true, p.run, p.batch
	return b
}

func (p *pool) add(c class, b *Buffer) []*Buffer {
	if p.classes == nil {
		p.classes = map[class][]*Buffer{}
	}
	b.result, b.run = c.result, p.run
	p.classes[c] = append(p.classes[c], b)
	return p.classes[c]
}

func (p *pool) release(b *Buffer) { b.busy, b.batch = false, p.batch }

// lend makes a result the caller's. Any other buffer is so already.
func (p *pool) lend(b *Buffer) {
	if !b.result {
		return
	}
	c := class{b.Size, true}
	b.result = false
	p.classes[c] = slices.DeleteFunc(p.classes[c], func(other *Buffer) bool { return other == b })
}

func (p *pool) endRun() {
	for _, buffers := range p.classes {
		for _, b := range buffers {
			b.busy = false
		}
	}
	p.run++
	p.batch++
}

func (p *pool) evict(run int) {
	for c, buffers := range p.classes {
		p.classes[c] = slices.DeleteFunc(buffers, func(b *Buffer) bool {
			if b.run < run {
				p.device.Destroy(b.Handle)
			}
			return b.run < run
		})
	}
}
