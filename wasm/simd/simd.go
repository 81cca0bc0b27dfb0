//go:build wasm

// Package simd is the provider that runs steps on the generated SIMD module. It
// records each step as commands once, and replays them in every run. The module
// shares Go's memory, so SIMD and portable steps mix without copies.
//
// The kernels check no bounds. They rely on the shapes that package ir has checked.
package simd

import (
	"slices"
	"weak"

	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
)

// run runs commands in the first of some frames, which are stride bytes apart. The host may
// run them in the others too, on other threads, and returns once all that started have finished.
//
//go:wasmimport kernels run
func run(code, end, frame, frames, stride uint32)

// Provider serves one session. The zero value is ready for use.
type Provider struct {
	// Threads is how many threads the host may run a step on. Results do not depend on it.
	Threads int
	// helpers has a bit for each of the other threads that has run a tile.
	helpers        uint32
	scratch, frame provider.Scratch
	// aside holds weights while their packed form takes their place.
	aside weak.Pointer[[]byte]
}

// Name implements provider.Provider.
func (*Provider) Name() string { return "simd" }

// Prepare implements provider.Provider. It takes float32 arithmetic, and copies of whole-byte elements.
func (p *Provider) Prepare(step *provider.Step) provider.Kernel {
	if op, ok := step.Op.(ir.Suppress); ok {
		return p.suppress(step, op)
	}
	moves, copies := step.Moves()
	if short := shortCopy(step, moves); short != nil {
		return short
	}
	if r := p.newRecorder(); r.step(step, moves, copies) {
		return r.kernel()
	}
	return nil
}

// step takes what step.Moves gave.
func (r *recorder) step(step *provider.Step, moves []provider.Move, copies bool) bool {
	if copies {
		return r.moves(step, moves)
	}
	return r.record(step)
}

func (r *recorder) record(step *provider.Step) (ok bool) {
	if len(step.In) == 0 || slices.ContainsFunc(step.In, func(in provider.Operand) bool { return in.Count() == 0 }) {
		return false
	}
	r.shared(workOf(step), func() { ok = r.compute(step) })
	return ok
}

// workOf estimates the work of a step whose results are all written within tiles. It is 0 for any other.
func workOf(step *provider.Step) float64 {
	results := float64(step.Out[0].Count())
	// A product of few rows waits for its weights.
	product := func(depth, columns int, weightWork float64) float64 {
		return float64(depth)*(results+weightWork*float64(columns)) + elementWork*results
	}
	switch op := step.Op.(type) {
	case ir.Conv, ir.IntegerConv:
		filters := step.In[1].Shape[0]
		return product(step.In[1].Count()/filters, filters, elementWork) + elementWork*float64(step.In[0].Count())
	case ir.MatMul, ir.IntegerMatMul:
		sizes := step.Product()
		return product(sizes.K, sizes.N, elementWork)
	case ir.BlockMatMul:
		_, k, n := step.Blocks()
		return product(k, n, tapWork)
	case ir.Attention:
		h := step.Heads(op)
		return float64(h.Batch*h.Heads) * float64(h.Queries+tapWork) * float64(h.Keys) * float64(h.Depth+h.Width+2*elementWork)
	case ir.Map, ir.Pool, ir.Resample, ir.Softmax, ir.Normalize:
		return elementWork * max(results, float64(step.In[0].Count()))
	}
	return 0
}

func (r *recorder) compute(step *provider.Step) bool {
	if op, ok := step.Op.(ir.Map); ok {
		return r.elementwise(step, op.Program)
	}
	switch op := step.Op.(type) {
	case ir.Resample:
		return r.resample(step, op)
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
	if op, ok := step.Op.(ir.MatMul); ok && step.In[0].Type == tensor.Int32 {
		return r.wrappingMatMul(step, op)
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
		return r.thinConv(step, op) || r.conv(step, op)
	case ir.Pool:
		return r.pool(step, op)
	case ir.Reduce:
		return r.reduce(step, op)
	case ir.Attention:
		return r.attention(step, op)
	case ir.Softmax:
		return r.softmax(step)
	case ir.Normalize:
		return r.normalize(step, op)
	}
	return false
}
