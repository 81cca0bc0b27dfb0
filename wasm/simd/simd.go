//go:build wasm

// Package simd is the provider that runs steps on the generated SIMD module. It
// records each step as commands once, and replays them in every run. The module
// shares Go's memory, so SIMD and portable steps mix without copies.
//
// The kernels check no bounds. They rely on the shapes that package ir has checked.
package simd

import (
	"slices"

	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
)

//go:wasmimport kernels run
func run(code, end, frame uint32)

// Provider serves one session. The zero value is ready for use.
type Provider struct {
	scratch, frame provider.Scratch
	// discarded counts the bytes of weights that packing has replaced since memory was last collected, and collected those before.
	discarded, collected int
}

// Name implements provider.Provider.
func (*Provider) Name() string { return "simd" }

// Prepare implements provider.Provider. It takes float32 arithmetic, and copies of whole-byte elements.
func (p *Provider) Prepare(step *provider.Step) provider.Kernel {
	r := p.newRecorder()
	if !r.record(step) {
		return nil
	}
	return r.kernel()
}

func (r *recorder) record(step *provider.Step) bool {
	if moves, ok := step.Moves(); ok {
		return r.moves(step, moves)
	}
	if len(step.In) == 0 || slices.ContainsFunc(step.In, func(in provider.Operand) bool { return in.Count() == 0 }) {
		return false
	}
	if op, ok := step.Op.(ir.Map); ok {
		return r.elementwise(step, op.Program)
	}
	switch op := step.Op.(type) {
	case ir.IntegerMatMul:
		return r.integerMatMul(step, op)
	case ir.IntegerConv:
		return r.integerConv(step, op)
	case ir.BlockMatMul:
		return r.blockMatMul(step, op)
	}
	if op, ok := step.Op.(ir.Forest); ok {
		return r.forest(step, op.Table)
	}
	if r.indexing(step) {
		return true
	}
	if step.In[0].Type != tensor.Float32 {
		return false
	}
	switch op := step.Op.(type) {
	case ir.MatMul:
		return r.matMul(step, op)
	case ir.Conv:
		return r.conv(step, op)
	case ir.Pool:
		return r.pool(step, op)
	case ir.Reduce:
		return r.reduce(step, op)
	case ir.Resample:
		return r.resample(step, op)
	case ir.Attention:
		return r.attention(step, op)
	case ir.Softmax:
		return r.softmax(step)
	case ir.Normalize:
		return r.normalize(step, op)
	}
	return false
}
