package webgpu

import (
	"fmt"
	"weak"

	"ortolan/core/ir"
	"ortolan/core/tensor"
	"ortolan/webgpu/passes"
)

// weightKey does not keep a constant alive, so one that only a forgotten lowering used is freed.
type weightKey struct {
	storage weak.Pointer[ir.Storage]
	packing string
}

// weight is a constant in one arrangement. Its buffer is nil until a run needs it.
type weight struct{ buffer *Buffer }

// maxSpent bounds the unpacked weights that lie on the GPU beside their packed form.
const maxSpent = 128 << 20

// smallWeight is the size up to which an idle constant leaves the GPU without waiting to be collected. Those that
// are made for each new shape are too small to prompt a collection, and cost little to upload again.
const smallWeight = 64 << 10

func (p *Provider) weightOf(in passes.Input) *weight {
	key := weightKey{storage: weak.Make(in.Constant.Storage)}
	if in.Packing != nil {
		key.packing = fmt.Sprint(in.Type.Bits(), in.Packing.Params)
		p.pipeline(in.Packing.Shader)
	}
	if p.weights[key] == nil {
		p.weights[key] = &weight{}
	}
	return p.weights[key]
}

// upload puts a constant on the GPU, which then packs it for itself. The original stays, for the CPU to fall back on.
func (p *Provider) upload(w *weight, in passes.Input) {
	data := in.Constant.Tensor().Data
	if p.batch.spentBytes > maxSpent {
		p.submit(nil, true)
	}
	w.buffer = p.pool.create(tensor.RoundUp(len(data), padding))
	p.write(w.buffer, data)
	if plain := w.buffer; in.Packing != nil {
		w.buffer = p.pool.create(tensor.RoundUp(sizeOf(in.Packing.Out), padding))
		p.record(p.pipeline(in.Packing.Shader), in.Packing, w.buffer, plain)
		p.batch.spent, p.batch.spentBytes = append(p.batch.spent, plain.Handle), p.batch.spentBytes+plain.Size
	}
}

// evictWeights frees those that no program can use any more and the small ones that are idle, or all.
func (p *Provider) evictWeights(all bool) {
	for key, w := range p.weights {
		dead := key.storage.Value() == nil
		if b := w.buffer; b != nil && (all || dead || b.Size <= smallWeight && b.run < p.pool.run-keepRuns) {
			p.device.Destroy(w.buffer.Handle)
			w.buffer = nil
		}
		if dead {
			delete(p.weights, key)
		}
	}
}
