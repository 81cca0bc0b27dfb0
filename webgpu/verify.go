package webgpu

import (
	"math"
	"slices"

	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
)

// verifying runs each step on both sides, from the CPU's inputs, so that a difference shows at the step that makes it.
func (p *Provider) verifying(l *placement) provider.Schedule {
	steps := make([]provider.Placed, len(l.Steps))
	for i, step := range l.Steps {
		if op, ok := step.Op.(ir.BlockMatMul); ok {
			op.Coarse = false // Shaders do not take the shortcut, so the CPU must not either.
			step.Op = op
		}
		onCPU := l.OnCPU(i)
		if steps[i] = (provider.Placed{Kernel: onCPU, Reason: l.reasons[i]}); !l.onGPU(i) {
			continue
		}
		alone := &placement{Program: &provider.Program{Steps: l.Steps[i : i+1]}}
		tasks, t := []*task{p.newTask(l.plans[i])}, &transfers{releases: make([][]*provider.Buffer, 1), lastUse: map[*provider.Buffer]int{}}
		alone.assignBuffers(tasks, t)
		steps[i].Kernel = func() {
			results := make([]*provider.Buffer, len(step.Out))
			p.perform(tasks[0])
			for k, out := range step.Out {
				results[k] = &provider.Buffer{Data: tensor.Alloc(sizeOf(out)), Remote: out.Variable.Remote}
			}
			p.Fetch(results...)
			p.releaseAll(t.releases[0])
			onCPU()
			for k, out := range step.Out {
				compare(out, results[k].Data, p.options.Tolerance)
			}
		}
	}
	return provider.Schedule{Fetch: l.Remote, Steps: steps}
}

// compare lets floats differ by a share of the greatest finite one, and by the last place of a narrow type. Other types must be equal.
func compare(out provider.Operand, onGPU []byte, tolerance float64) {
	t, onCPU := out.Type, out.Variable.Data
	if slices.Equal(onGPU, onCPU) {
		return
	}
	if !t.Is(tensor.Numbers | tensor.Bools) {
		fault.Raise(fault.Mismatch, "the results, %v%v, differ between the GPU and the CPU", t, out.Shape)
	}
	greatest := 1.0
	for i := range out.Count() {
		if size := math.Abs(t.Float(onCPU, i)); size < 1e20 {
			greatest = max(greatest, size)
		}
	}
	for i := range out.Count() {
		got, want, places := t.Float(onGPU, i), t.Float(onCPU, i), int64(t.Code(onGPU, i)-t.Code(onCPU, i))
		near := math.Abs(got-want) <= tolerance*max(greatest, min(math.Abs(got), math.Abs(want))) || max(places, -places) == 1 || got != got && want != want
		if places != 0 && (!near || !t.Is(tensor.Floats)) {
			fault.Raise(fault.Mismatch, "element %d of %v%v is %v on the GPU and %v on the CPU", i, t, out.Shape, got, want)
		}
	}
}
