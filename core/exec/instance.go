package exec

import (
	"time"

	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/limit"
	"ortolan/core/provider"
)

// instance is a program with the sizes of one set of inputs, ready to run.
type instance struct {
	*memory
	inputs  []provider.Buffer
	outputs []provider.Operand
	steps   []*Step
	// ranges are the places of the temporaries in an arena of arenaSize bytes.
	ranges    [][2]int
	arenaSize int
	// inputBytes is how much of each input the steps use.
	inputBytes []int
	// fetched lists the slots that must come from the accelerator before a run.
	fetched []int
}

// Step is one kernel of a run.
type Step struct {
	fault.Origin
	// Primitive and Provider say what runs, and where.
	Primitive, Provider string
	// Reason says why a step that an accelerator was offered is on the CPU.
	Reason string
	// Shape is that of the first result.
	Shape []int
	// Elapsed is the time that the step took in the last run, if that was timed.
	Elapsed time.Duration
	op      ir.Op
	kernel  provider.Kernel
	// wait is set for a kernel that only queues its work.
	wait func(...*provider.Buffer)
}

// prepare gives the step to the first provider that takes it.
func (s *Step) prepare(step *provider.Step, providers []provider.Provider) (kernel provider.Kernel) {
	defer fault.Blame(&s.Origin)
	switch op := step.Op.(type) {
	case ir.Recur:
		s.Provider, kernel = recurKernel(step, op, providers)
	case ir.Reshape: // Only a constant that takes a dynamic shape is copied.
		from, to := step.In[0].Buffer(), step.Out[0].Buffer()
		s.Provider, kernel = providers[len(providers)-1].Name(), func() { copy(to.Data, from.Data) }
	default:
		s.Provider, kernel = firstKernel(step, providers)
	}
	return kernel
}

func firstKernel(step *provider.Step, providers []provider.Provider) (name string, kernel provider.Kernel) {
	for i := 0; kernel == nil; i++ {
		name, kernel = providers[i].Name(), providers[i].Prepare(step)
	}
	return name, kernel
}

// attach points the temporaries into an arena of at least arenaSize bytes.
func (in *instance) attach(arena []byte) {
	for i, place := range in.ranges {
		in.buffers[len(in.inputs)+i].Data = arena[place[0]:place[1]:place[1]]
	}
	in.attached = in
}

func (in *instance) detach() {
	clear(in.buffers)
	in.attached = nil
}

func (in *instance) run(timed bool, deadline *limit.Deadline) {
	in.verifyInputs()
	var running fault.Origin
	defer fault.Blame(&running)
	for _, step := range in.steps {
		running = step.Origin
		if deadline.Check(); !timed {
			step.kernel()
			continue
		}
		start := time.Now()
		if step.kernel(); step.wait != nil {
			step.wait()
		}
		step.Elapsed += time.Since(start)
	}
}
