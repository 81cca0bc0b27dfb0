package provider

import (
	"ortolan/core/fault"
	"ortolan/core/tensor"
)

// Abandoned is the code of the fault by which an Accelerator gives up a run. The executor then repeats it on the CPU. Users never see it.
const Abandoned fault.Code = "ABANDONED"

// Accelerator is a provider with memory of its own. It sees a whole program, so that it can weigh steps against transfers.
type Accelerator interface {
	// Name identifies the accelerator in a session's placement.
	Name() string
	// Begin starts a run, and reports whether the accelerator takes part in it. Either way, End follows.
	Begin() bool
	// Schedule places a program's steps. The Dims in them are valid only during this call.
	Schedule(program *Program) Schedule
	// Fetch waits for all work so far, and fills each buffer's Data from its Remote.
	Fetch(buffers ...*Buffer)
	// Finish puts each of a model's outputs where the caller wants it. It then has either Data or a Remote.
	Finish(outputs []tensor.Tensor)
	// End takes back every Remote of the run, except those that Finish left in the outputs.
	End()
}

// Program is a sized segment of a graph. Operands that are one tensor have the same Variable.
type Program struct {
	Steps   []*Step
	Outputs []Operand
	// Remote lists the inputs that have a Remote in each run, and no Data.
	Remote []*Buffer
	// Nested is set for a subgraph, whose outputs must all have Data. Interrupted is set where the CPU needs some of the outputs next.
	Nested, Interrupted bool
	// OnCPU prepares a step on the other providers.
	OnCPU func(step int) Kernel
}

// Schedule is how a Program runs. After its last kernel, an output is in its Remote if it has one, and otherwise in its Data.
type Schedule struct {
	// Fetch lists those of Program.Remote that need Data first.
	Fetch []*Buffer
	Steps []Placed
}

// Placed is a step with the transfers around it.
type Placed struct {
	Kernel Kernel
	// Reason says why the step is on the CPU. It is empty for one on the accelerator.
	Reason string
}
