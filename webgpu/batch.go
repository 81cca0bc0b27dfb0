package webgpu

import (
	"bytes"
	"encoding/binary"
	"unsafe"

	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/webgpu/passes"
)

const (
	// maxBindings is the number of storage buffers that every device lets a shader bind.
	maxBindings = 8
	// paramsAlignment suits the dynamic offsets of every device.
	paramsAlignment = 256
	statusSize      = 4
)

// groupKey is what a bind group binds, beside the parameters and the status word.
type groupKey struct {
	Layout
	buffers [maxBindings]Binding
}

type group struct {
	handle Handle
	run    int
}

// batch is the work that has not been submitted yet.
type batch struct {
	dispatches []Dispatch
	keys       []groupKey
	// params has those of all the dispatches, and written is what the uniform buffer holds.
	params, written []byte
	defers          bool
	// work is counted as in pace.go.
	work int
	// spent buffers are destroyed after the batch.
	spent      []Handle
	spentBytes int
	reads      []Read

	groups                    map[groupKey]*group
	uniforms, status, staging Binding
	statusWord                [statusSize]byte
}

// record adds a pass to the batch. Its buffers are the result and then the inputs.
func (p *Provider) record(pipeline Handle, pass *passes.Pass, buffers ...*Buffer) {
	p.recordRange(pipeline, pass, 0, pass.Groups, buffers)
}

func (p *Provider) recordRange(pipeline Handle, pass *passes.Pass, first, end int, buffers []*Buffer) {
	b, key := &p.batch, groupKey{Layout: layoutOf(pass.Shader)}
	for i, buffer := range buffers {
		key.buffers[i] = Binding{buffer.Handle, uint32(min(buffer.Size, p.limits.Binding) &^ 3)}
	}
	rows := tensor.DivideUp(end-first, p.limits.Workgroups)
	b.dispatches = append(b.dispatches, Dispatch{
		Pipeline: pipeline, Params: uint32(len(b.params)), X: uint32(tensor.DivideUp(end-first, rows)), Y: uint32(rows),
	})
	b.params = append(b.params, unsafe.Slice((*byte)(unsafe.Pointer(&pass.Params[0])), 4*len(pass.Params))...)
	b.params = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(b.params, uint32(first)), uint32(end))
	b.params = append(b.params, make([]byte, -len(b.params)&(paramsAlignment-1))...)
	b.keys, b.defers = append(b.keys, key), b.defers || pass.Defers
}

func (p *Provider) write(to *Buffer, data []byte) {
	whole := len(data) &^ 3
	if whole > 0 {
		p.device.Write(to.Handle, 0, data[:whole])
	}
	if whole < len(data) {
		p.device.Write(to.Handle, whole, append(make([]byte, 0, 4), data[whole:]...)[:4])
	}
}

// reserve reports whether it had to replace the buffer.
func (p *Provider) reserve(b *Binding, size int, usage Usage) bool {
	if size <= int(b.Size) {
		return false
	}
	p.free(b)
	size = max(p.pool.classSize(size), size)
	*b = Binding{p.device.CreateBuffer(size, usage), uint32(size)}
	return true
}

func (p *Provider) free(b *Binding) {
	if b.Buffer != 0 {
		p.device.Destroy(b.Buffer)
	}
	*b = Binding{}
}

func (p *Provider) freeBatchBuffers() {
	p.free(&p.batch.uniforms)
	p.free(&p.batch.status)
	p.free(&p.batch.staging)
}

func (p *Provider) evictGroups(run int) {
	for key, g := range p.batch.groups {
		if g.run < run {
			p.device.Destroy(g.handle)
			delete(p.batch.groups, key)
		}
	}
}

// bind uploads the parameters, and gives each dispatch its bind group.
func (p *Provider) bind() {
	b := &p.batch
	if p.reserve(&b.uniforms, len(b.params)+passes.MaxParams, uniform|copyDst) {
		p.evictGroups(p.pool.run + 1)
		b.groups, b.written = map[groupKey]*group{}, nil
	}
	if !bytes.HasPrefix(b.written, b.params) {
		p.device.Write(b.uniforms.Buffer, 0, b.params)
		b.written = append(b.written[:0], b.params...)
	}
	for i, key := range b.keys {
		g := b.groups[key]
		if g == nil {
			bindings := append([]Binding{{b.uniforms.Buffer, passes.MaxParams}}, key.buffers[:1+key.Reads]...)
			if key.Status {
				bindings = append(bindings, b.status)
			}
			g = &group{handle: p.device.CreateGroup(key.Layout, bindings)}
			b.groups[key] = g
		}
		b.dispatches[i].Group, g.run = g.handle, p.pool.run
	}
}

// submit runs the batch, and fills the Data of each buffer. With wait, it returns only when the GPU is done.
func (p *Provider) submit(buffers []*provider.Buffer, wait bool) {
	b, size := &p.batch, 0
	read := func(from Handle, into []byte) {
		b.reads = append(b.reads, Read{from, size, into})
		size += tensor.RoundUp(len(into), 8)
	}
	// What does not fit in one staging buffer waits for the next.
	for len(buffers) > 0 && (size == 0 || size+len(buffers[0].Data)+2*padding <= p.limits.Binding) {
		read(p.regular(buffers[0].Remote.(*Buffer), len(buffers[0].Data)).Handle, buffers[0].Data)
		buffers = buffers[1:]
	}
	if clear(b.statusWord[:]); b.defers || wait && size == 0 {
		p.reserve(&b.status, statusSize, storage|copySrc|copyDst)
		read(b.status.Buffer, b.statusWord[:])
	}
	p.reserve(&b.staging, size, mapRead|copyDst)
	p.bind()
	err := p.device.Submit(b.dispatches, b.staging.Buffer, b.reads)
	if b.dispatches = b.dispatches[:0]; err != nil {
		p.fail(err)
	}
	p.discardBatch()
	if b.statusWord != [statusSize]byte{} {
		p.device.Write(b.status.Buffer, 0, make([]byte, statusSize))
		p.abandon("a shader met a value that only the CPU can deal with")
	}
	if len(buffers) > 0 {
		p.submit(buffers, wait)
	}
}

// discardBatch starts an empty batch.
func (p *Provider) discardBatch() {
	b := &p.batch
	if len(b.dispatches) > 0 && len(b.spent) > 0 {
		p.evictWeights(true) // Some of them were still to be packed.
	}
	for _, spent := range b.spent {
		p.device.Destroy(spent)
	}
	clear(b.reads)
	b.dispatches, b.keys, b.params, b.spent, b.reads = b.dispatches[:0], b.keys[:0], b.params[:0], b.spent[:0], b.reads[:0]
	b.defers, b.work, b.spentBytes = false, 0, 0
	p.pool.batch++
}

// Fetch implements provider.Accelerator.
func (p *Provider) Fetch(buffers ...*provider.Buffer) { p.submit(buffers, true) }
