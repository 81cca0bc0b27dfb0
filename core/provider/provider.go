// Package provider is the boundary between the executor and whatever computes.
// A provider sees primitives with checked, concrete sizes, and never ONNX.
package provider

import (
	"slices"

	"ortolan/core/dim"
	"ortolan/core/ir"
	"ortolan/core/limit"
	"ortolan/core/tensor"
)

// Provider turns steps into kernels.
type Provider interface {
	// Name identifies the provider in a session's placement.
	Name() string
	// Prepare returns nil for a step that the provider leaves to the next one. The
	// Dims in the step's primitive are valid only during this call.
	Prepare(step *Step) Kernel
}

// Repeater is a Provider that can run the body of an ir.Recur many times without coming back to the executor.
type Repeater interface {
	// Repeat returns nil for a loop that it leaves to be run step by step. count is at least 1.
	Repeat(loop Loop) func(count int)
}

// Loop is a body that is run for each row of a sequence.
type Loop struct {
	// Steps are none of them Idle. They take the current row for the whole of Sequence.
	Steps    []*Step
	Sequence *Buffer
	RowSize  int
	// After the steps, each of Next is copied to its entry in States, and the first of those to its row in Stack.
	Next   []Operand
	States []*Buffer
	Stack  *Buffer
}

// Kernel runs a prepared step, and writes every byte of its outputs. It should not
// allocate. It reports bad data with fault.Raise.
type Kernel func()

// Step is a node with the sizes of one run. Providers get only steps that are not Idle.
// An output overlaps no input, except that a Map's may be an input of the same shape and element size.
type Step struct {
	Op      ir.Op
	In, Out []Operand
	// Memo is for an Accelerator, which is offered the same Step again for as long as its sizes stay the same.
	Memo any
	// Deadline is that of the current run. A kernel whose work grows faster than its operands spends it as it goes. It may be nil.
	Deadline *limit.Deadline
}

// Idle reports whether the step has nothing to write, and no indices to check.
func (s *Step) Idle() bool {
	if _, gathers := s.Op.(ir.Gather); gathers {
		return s.In[1].Count() == 0
	}
	return !slices.ContainsFunc(s.Out, func(out Operand) bool { return out.Count() > 0 })
}

// Buffer is where an operand lives. The executor may point it elsewhere between runs of a Kernel.
// Data is followed by tensor.Slack readable bytes.
type Buffer struct {
	Data []byte
	// Remote is its place on an Accelerator, if it has one.
	Remote tensor.Remote
}

// Operand is an input or output of a Step.
type Operand struct {
	Type  tensor.Type
	Shape []int
	// Dims is the shape before it was sized.
	Dims dim.Shape
	// Exactly one of Constant and Variable is set.
	Constant *ir.Constant
	Variable *Buffer
}

// Buffer gives the operand in its ordinary layout. A provider that packs a constant does not call it, so that the original can be freed.
func (o Operand) Buffer() *Buffer {
	if o.Constant != nil {
		return &Buffer{Data: o.Constant.Hold()}
	}
	return o.Variable
}

// Fixed reports whether an axis has the same extent for all inputs.
func (o Operand) Fixed(axis int) bool { return o.Dims[axis].Fixed() }

// Count is the number of elements.
func (o Operand) Count() int { return tensor.Count(o.Shape) }

// Scratch is working memory that the kernels of one provider share. It keeps nothing between them.
type Scratch struct{ Buffer }

// Reserve makes Data at least size bytes long.
func (s *Scratch) Reserve(size int) {
	if size > len(s.Data) {
		s.Data = tensor.Regrow(s.Data, size)
	}
}
