package webgpu

import (
	"slices"

	"ortolan/core/fault"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/webgpu/passes"
)

// Destination is where an output goes. The zero Destination is the CPU.
type Destination struct {
	// Keep leaves the output on the GPU, in a Buffer that is the caller's to destroy or Recycle. Where the
	// device has failed or cannot hold it, or it has no bytes to keep, it goes to the CPU all the same.
	Keep bool
	// Into, with Keep, is a buffer of the caller's for it.
	Into *Buffer
	// Unwanted outputs go nowhere.
	Unwanted bool
}

// Recycle takes back the buffer of an output that was kept. It must not be called during a run.
func (p *Provider) Recycle(handle Handle, size int) {
	p.pool.add(class{size, true}, &Buffer{Handle: handle, Size: size, batch: -1})
}

// copy runs as a shader, which needs only the STORAGE usage of both buffers.
func (p *Provider) copy(to, from *Buffer, size int) *Buffer {
	operand := provider.Operand{Type: tensor.Uint8, Shape: []int{size}}
	pass := passes.Copy(operand, operand)
	p.record(p.pipeline(pass.Shader), &pass, to, from)
	return to
}

// regular gives a buffer with b's first bytes that any shader or read can take.
func (p *Provider) regular(b *Buffer, size int) *Buffer {
	if !b.Foreign || size > p.limits.Binding {
		return b
	}
	return p.copy(p.pool.take(roundUp(size, padding), false, false), b, size)
}

// Finish implements provider.Accelerator.
func (p *Provider) Finish(outputs []tensor.Tensor) {
	p.fetched = append(p.fetched, make([][]byte, max(len(outputs)-len(p.fetched), 0))...)
	var downloads []*provider.Buffer
	kept := make([]*Buffer, len(outputs))
	for i := range outputs {
		t, to := &outputs[i], Destination{}
		if i < len(p.Destinations) {
			to = p.Destinations[i]
		}
		if to.Unwanted || !t.Type.Valid() || t.Type == tensor.String {
			t.Remote = nil
			continue
		}
		size := tensor.Bytes(t.Type, t.Shape)
		switch {
		case to.Keep && size > 0 && roundUp(size, padding) <= p.limits.Binding:
			kept[i] = p.keep(t, size, to.Into, kept)
		case t.Remote != nil:
			if cap(p.fetched[i]) < size {
				p.fetched[i] = tensor.Regrow(p.fetched[i], size)
			}
			t.Data = p.fetched[i][:size]
			downloads = append(downloads, &provider.Buffer{Data: t.Data, Remote: t.Remote})
		}
	}
	if downloads != nil || len(p.batch.dispatches) > 0 || slices.ContainsFunc(kept, func(b *Buffer) bool { return b != nil }) {
		p.submit(downloads, false)
		p.failures = 0
	}
	for i, b := range kept {
		if outputs[i].Remote = nil; b != nil {
			outputs[i].Data, outputs[i].Remote = nil, b
			p.pool.lend(b)
		}
	}
}

// keep gives a buffer that holds the output and nothing else.
func (p *Provider) keep(t *tensor.Tensor, size int, into *Buffer, taken []*Buffer) *Buffer {
	source, onGPU := t.Remote.(*Buffer)
	switch {
	case into != nil && into.Size < roundUp(size, 4):
		fault.Raise(fault.Input, "an output of %v%v needs %d bytes, and its GPU buffer has %d", t.Type, t.Shape, size, into.Size)
	case into != nil && onGPU && into.Handle == source.Handle:
		return into
	case into != nil && onGPU:
		return p.copy(into, source, size)
	case into != nil:
		return p.copy(into, p.stage(t.Data, false), size)
	case !onGPU:
		return p.stage(t.Data, true)
	case source.result && !slices.Contains(taken, source):
		return source
	}
	return p.copy(p.pool.take(roundUp(size, padding), true, false), source, size)
}
