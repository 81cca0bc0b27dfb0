//go:build wasm

package main

import (
	"ortolan/core/cpu"
	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/wasm/simd"
)

// hostWatch makes the host run the SIMD kernels on one thread, and drop their work after so many milliseconds. 0 ends that.
//
//go:wasmimport host watch
func hostWatch(milliseconds float64)

// watched lets a time limit stop a provider's long steps.
type watched struct{ *simd.Provider }

const (
	// longWork is about a tenth of a second of multiplications.
	longWork = 1 << 31
	// With more taps than maxTaps, even one tile of a window takes too long, and the host stops only between tiles.
	maxTaps = 1 << 12
)

func (w watched) Prepare(step *provider.Step) provider.Kernel {
	if termsOf(step)*float64(step.Out[0].Count()) < longWork {
		return w.Provider.Prepare(step)
	}
	var portable provider.Kernel
	if tapsOf(step) > maxTaps {
		portable = new(cpu.Provider).Prepare(step)
	}
	kernel, deadline := w.Provider.Prepare(step), step.Deadline
	if kernel == nil {
		return nil
	}
	return func() {
		if deadline.Set() && portable != nil {
			portable()
			return
		}
		if deadline.Set() {
			// The extra millisecond makes sure that the check below fails if the host has dropped anything.
			hostWatch(max(deadline.Left(), 0).Seconds()*1000 + 1)
			defer hostWatch(0)
		}
		kernel()
		deadline.Check()
	}
}

// tapsOf is the size of a step's window, or 1.
func tapsOf(step *provider.Step) float64 {
	taps := 1.0
	switch op := step.Op.(type) {
	case ir.Conv, ir.IntegerConv:
		taps = float64(tensor.Count(step.In[1].Shape[2:]))
	case ir.Pool:
		for _, axis := range op.Window {
			taps *= float64(axis.Kernel)
		}
	}
	return taps
}

// termsOf estimates the multiplications behind each result. It is 0 for a step whose work is in proportion to its operands.
func termsOf(step *provider.Step) float64 {
	switch op := step.Op.(type) {
	case ir.MatMul, ir.IntegerMatMul, ir.BlockMatMul:
		return float64(step.In[0].Shape[len(step.In[0].Shape)-1])
	case ir.Conv, ir.IntegerConv:
		return float64(tensor.Count(step.In[1].Shape[1:]))
	case ir.Attention:
		h := step.Heads(op)
		return float64(h.Keys) * float64(h.Depth+h.Width+16) / float64(h.Width)
	case ir.Pool:
		return 4 * tapsOf(step)
	case ir.Forest:
		return float64(len(op.Table.Nodes))
	}
	return 0
}
