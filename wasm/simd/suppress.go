//go:build wasm

package simd

import (
	"unsafe"

	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/wasm/kernel"
)

// suppress calls its kernel for as long as that has boxes to try, and spends the deadline in between.
func (p *Provider) suppress(step *provider.Step, op ir.Suppress) provider.Kernel {
	r, count, most := p.newRecorder(), step.In[1].Count(), step.Out[0].Count()
	state := tensor.Alloc(int(unsafe.Sizeof(kernel.Progress[int32]{})))
	call(r, kernel.Suppress, &kernel.Suppression[word]{
		Out: r.operand(step.Out[0]), Boxes: r.operand(step.In[0]), Scores: r.operand(step.In[1]), Count: number(count), Most: number(most),
		Score: float(op.Score), Overlap: float(op.Overlap), Centered: flag(op.Centered), Budget: number(callElements), State: r.bytes(state),
		Heap: r.temporary(0, 8*count), Kept: r.temporary(tensor.RoundUp(8*count, 16), kernel.GroupSize*tensor.DivideUp(most, 4)),
	})
	advance, out, progress := r.kernel(), step.Out[0].Buffer(), (*kernel.Progress[int32])(unsafe.Pointer(&state[0]))
	return func() {
		*progress = kernel.Progress[int32]{}
		for advance(); progress.Waiting > 0; advance() {
			step.Deadline.Spend(callElements)
		}
		// Each copy doubles the run of -1s.
		if rest := tensor.As[int32](out.Data)[progress.Picked:]; len(rest) > 0 {
			rest[0] = -1
			for done := 1; done < len(rest); done *= 2 {
				copy(rest[done:], rest[:done])
			}
		}
	}
}
