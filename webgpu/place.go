package webgpu

import (
	"slices"

	"ortolan/core/limit"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/webgpu/passes"
)

// Work is counted in multiplications on the CPU, which does about 20 million in the millisecond that a readback takes.
const (
	roundTripWork = 20e6
	elementWork   = 16
	stepWork      = 10e3
)

const cheapOnCPU = "it costs less than a round trip to the GPU"

func sizeOf(o provider.Operand) int { return tensor.Bytes(o.Type, o.Shape) }

// placement says which steps of a program run on the GPU, and where the CPU has to wait for them.
type placement struct {
	*provider.Program
	plans []*planned
	// reasons says why each step is on the CPU. It is empty for one on the GPU.
	reasons  []string
	producer map[*provider.Buffer]int
	// readbacks lists the steps that need results from the GPU. len(Steps) stands for the outputs of a nested program.
	readbacks []int
}

func (l *placement) onGPU(step int) bool { return l.reasons[step] == "" }

// planned is a step's Memo. Its passes are bound once it has been placed on the GPU.
type planned struct {
	*passes.Plan
	bound    []boundPass
	deadline *limit.Deadline
}

// plan declines what lies beyond the device's limits.
func (p *Provider) plan(step *provider.Step) *planned {
	if known, ok := step.Memo.(*planned); ok {
		return known
	}
	plan := &planned{Plan: passes.For(step, p.limits.Software), deadline: step.Deadline}
	step.Memo = plan
	fits := func(o provider.Operand) bool { return tensor.RoundUp(sizeOf(o), padding) <= p.limits.Binding }
	for _, pass := range plan.Passes {
		bindings := 1 + pass.Reads
		if pass.Defers {
			bindings++
		}
		switch {
		case plan.Declined != "":
		case !fits(pass.Out) || slices.ContainsFunc(pass.In, func(in passes.Input) bool {
			return !fits(in.Operand) || in.Packing != nil && !fits(in.Packing.Out)
		}):
			plan.Declined = "a tensor exceeds the device's maxStorageBufferBindingSize"
		case bindings > maxBindings || 4*(len(pass.Params)+passes.RangeWords) > passes.MaxParams:
			plan.Declined = "it has more inputs than one shader can bind"
		case pass.Groups > p.limits.Workgroups*p.limits.Workgroups:
			plan.Declined = "it needs more workgroups than one dispatch can have"
		}
	}
	return plan
}

// placeAll puts every step on the GPU that can run there.
func (p *Provider) placeAll(program *provider.Program) *placement {
	l := &placement{Program: program, producer: map[*provider.Buffer]int{}}
	for _, step := range program.Steps {
		plan := p.plan(step)
		l.plans, l.reasons = append(l.plans, plan), append(l.reasons, plan.Declined)
	}
	return l
}

// weigh finds the readbacks, and takes steps off the GPU where that saves one.
func (l *placement) weigh(selective bool) {
	for i, step := range l.Steps {
		if !l.onGPU(i) && !l.pull(step.In) {
			l.readbacks = append(l.readbacks, i)
		}
		for _, out := range step.Out {
			l.producer[out.Variable] = i
		}
	}
	for i, out := range l.Outputs {
		// It is sizes and conditions that the CPU waits for, so those are weighed each for itself.
		if l.Interrupted && !out.Type.Is(tensor.Floats) {
			l.pull(l.Outputs[i : i+1])
		}
	}
	// A caller who asked for the GPU gets it for any model that needs only the one readback, however small.
	weighs := selective || l.Nested || l.Interrupted || l.readbacks != nil
	if weighs && !l.pull(l.Outputs) && l.Nested {
		l.readbacks = append(l.readbacks, len(l.Steps))
	}
}

// pull moves to the CPU all the GPU steps since the last readback that operands depend on, if that costs
// less than a readback. It reports whether the CPU then has the operands.
func (l *placement) pull(operands []provider.Operand) bool {
	since := 0
	if len(l.readbacks) > 0 {
		since = l.readbacks[len(l.readbacks)-1]
	}
	var pulled []int
	work := 0.0
	visit := func(operands []provider.Operand) {
		for _, o := range operands {
			if i, made := l.producer[o.Variable]; made && i >= since && l.onGPU(i) && !slices.Contains(pulled, i) {
				pulled = append(pulled, i)
			}
		}
	}
	visit(operands)
	for next := 0; next < len(pulled); next++ {
		step := l.Steps[pulled[next]]
		work += stepWork
		for _, pass := range l.plans[pulled[next]].Passes {
			work += float64(pass.Products)
		}
		for _, o := range slices.Concat(step.In, step.Out) {
			if slices.Contains(l.Remote, o.Variable) {
				return false
			}
			if o.Constant == nil {
				work += elementWork * float64(o.Count())
			}
		}
		if work > roundTripWork {
			return false
		}
		visit(step.In)
	}
	for _, i := range pulled {
		l.reasons[i] = cheapOnCPU
	}
	return true
}
