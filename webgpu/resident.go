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

// duplicate copies b's first bytes to a buffer of the pool.
func (p *Provider) duplicate(b *Buffer, size int, result bool) *Buffer {
	return p.copy(p.pool.take(size, result, false), b, size)
}

// regular gives a buffer with b's first bytes that any shader or read can take.
func (p *Provider) regular(b *Buffer, size int) *Buffer {
	if !b.Foreign || size > p.limits.Binding {
		return b
	}
	return p.duplicate(b, size, false)
}

// Finish implements provider.Accelerator.
func (p *Provider) Finish(outputs []tensor.Tensor) {
	p.fetched = append(p.fetched, make([][]byte, max(len(outputs)-len(p.fetched), 0))...)
	var downloads []*provider.Buffer
	kept := make([]*Buffer, len(outputs))
	// Copies to the caller's buffers come last, because those may hold inputs.
	var deliveries []func()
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
		keeps := to.Keep && size > 0 && tensor.RoundUp(size, padding) <= p.limits.Binding
		switch {
		case keeps && to.Into == nil:
			kept[i] = p.keep(t, size, kept)
		case keeps:
			if kept[i] = to.Into; !same(to.Into, t.Remote) {
				source := p.sourceFor(to.Into, t, size)
				deliveries = append(deliveries, func() { p.copy(to.Into, source, size) })
			}
		case t.Remote != nil:
			if cap(p.fetched[i]) < size {
				p.fetched[i] = tensor.Regrow(p.fetched[i], size)
			}
			t.Data = p.fetched[i][:size]
			downloads = append(downloads, &provider.Buffer{Data: t.Data, Remote: p.sheltered(t.Remote.(*Buffer), size)})
		}
	}
	if deliveries != nil && p.batch.defers { // The CPU may yet need the inputs.
		p.submit(downloads, false)
		downloads = nil
	}
	for _, deliver := range deliveries {
		deliver()
	}
	if downloads != nil || len(p.batch.dispatches) > 0 || slices.ContainsFunc(kept, func(b *Buffer) bool { return b != nil }) {
		p.submit(downloads, false)
		if p.failure == "" { // Keeping what the CPU computed says little about the GPU.
			p.failures = 0
		}
	}
	for i, b := range kept {
		if outputs[i].Remote = nil; b != nil {
			outputs[i].Data, outputs[i].Remote = nil, b
			p.pool.lend(b)
		}
	}
}

// keep gives a buffer of the pool that holds the output and nothing else.
func (p *Provider) keep(t *tensor.Tensor, size int, taken []*Buffer) *Buffer {
	source, onGPU := t.Remote.(*Buffer)
	switch {
	case !onGPU:
		return p.stage(t.Data, true)
	case source.result && !slices.Contains(taken, source):
		return source
	}
	return p.duplicate(source, size, true)
}

// sourceFor gives the buffer from which an output is copied into the caller's.
func (p *Provider) sourceFor(into *Buffer, t *tensor.Tensor, size int) *Buffer {
	if into.Size < tensor.RoundUp(size, 4) {
		fault.Raise(fault.Input, "an output of %v%v needs %d bytes, and its GPU buffer has %d", t.Type, t.Shape, size, into.Size)
	}
	if source, onGPU := t.Remote.(*Buffer); onGPU {
		return p.sheltered(source, size)
	}
	return p.stage(t.Data, false)
}

// sheltered gives b, or a copy of it if an output is about to overwrite it.
func (p *Provider) sheltered(b *Buffer, size int) *Buffer {
	if slices.ContainsFunc(p.Destinations, func(to Destination) bool { return same(to.Into, b) }) {
		return p.duplicate(b, size, false)
	}
	return b
}

// same reports whether both are one buffer of the device. Either may be nil.
func same(b *Buffer, remote tensor.Remote) bool {
	other, onGPU := remote.(*Buffer)
	return b != nil && onGPU && b.Handle == other.Handle
}
