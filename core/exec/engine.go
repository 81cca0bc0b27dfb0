// Package exec runs a model. It finds or makes a lowering for each segment, sizes
// it for the inputs, plans its memory, and hands its steps to the providers.
package exec

import (
	"fmt"
	"slices"
	"strings"

	"ortolan/core/cpu"
	"ortolan/core/fault"
	"ortolan/core/graph"
	"ortolan/core/ir"
	"ortolan/core/lower"
	"ortolan/core/ops"
	"ortolan/core/provider"
	"ortolan/core/tensor"
)

// Engine runs one model, one run at a time.
type Engine struct {
	// Timed makes runs measure their steps.
	Timed bool
	// ArenaBytes is the size of the largest plan that has run.
	ArenaBytes int

	model     *graph.Model
	lowerer   *lower.Lowerer
	providers []provider.Provider
	// accelerator may be nil. accelerated is set while it takes part in a run.
	accelerator provider.Accelerator
	accelerated bool
	variants    map[*graph.Graph][][]*variant
	slots       []lower.Slot
	// kept is storage for the values that outlive their segment, and so its use of the arena.
	kept    map[int]*tensor.Tensor
	spare   tensor.Tensor
	arena   provider.Scratch
	results map[*graph.Graph][]tensor.Tensor
	symbols []int
	// ran lists the instances of the last run, and seen is the same as a set.
	ran  []*instance
	seen map[*instance]bool
}

// New returns an engine that offers each step to the accelerator, to the providers in order, and then to the portable kernels.
func New(model *graph.Model, providers []provider.Provider, accelerator provider.Accelerator) *Engine {
	portable := &cpu.Provider{}
	return &Engine{
		model: model, lowerer: lower.New(model, portable.Evaluate), providers: append(slices.Clone(providers), portable),
		accelerator: accelerator, accelerated: accelerator != nil,
		variants: map[*graph.Graph][][]*variant{}, slots: make([]lower.Slot, model.Slots),
		kept: map[int]*tensor.Tensor{}, results: map[*graph.Graph][]tensor.Tensor{}, seen: map[*instance]bool{},
	}
}

// Prepare does ahead of time what it can for inputs of the given types and shapes, which have no Data.
func (e *Engine) Prepare(inputs []tensor.Tensor) {
	g := e.model.Main
	e.feed(g, inputs)
	// A lowering that stopped short may have done so only for want of the inputs' contents.
	if len(g.Nodes) > 0 {
		if v, _ := e.find(g, 0); v.End < len(g.Nodes) {
			delete(e.variants, g)
		}
	}
}

// Run computes the model's outputs. They are valid until the next run, and may be views of the inputs.
func (e *Engine) Run(inputs []tensor.Tensor) []tensor.Tensor {
	e.model.Deadline.Start(e.model.Limits.Time)
	if e.accelerator != nil {
		return e.runAccelerated(inputs)
	}
	return e.runMain(inputs)
}

func (e *Engine) runMain(inputs []tensor.Tensor) []tensor.Tensor {
	e.ran = e.ran[:0]
	clear(e.seen)
	return e.invoke(e.model.Main, inputs)
}

// Steps lists the kernels of the last run. One that ran in a loop is listed once.
func (e *Engine) Steps() []Step {
	var steps []Step
	for _, in := range e.ran {
		for _, step := range in.steps {
			step.Primitive = primitiveName(step.op)
			steps = append(steps, *step)
		}
	}
	return steps
}

func primitiveName(op ir.Op) string { return strings.TrimPrefix(fmt.Sprintf("%T", op), "ir.") }

func (e *Engine) feed(g *graph.Graph, inputs []tensor.Tensor) {
	for i, value := range g.Inputs {
		e.slots[value.Slot] = lower.Slot{Tensor: inputs[i]}
	}
}

func (e *Engine) invoke(g *graph.Graph, inputs []tensor.Tensor) []tensor.Tensor {
	e.model.Deadline.Check()
	e.feed(g, inputs)
	var inArena []int
	for position := 0; position < len(g.Nodes); {
		if v, in := e.find(g, position); v.End > position {
			position = v.End
			e.runSegment(v, in, position == len(g.Nodes))
			if position == len(g.Nodes) {
				inArena = v.Outputs
			}
		} else if !e.accelerated || !e.fetchFor(g.Nodes[position]) {
			e.runNode(g.Nodes[position])
			position++
		}
	}
	e.results[g] = e.read(e.results[g][:0], g.Outputs)
	for _, slot := range inArena {
		e.slots[slot] = lower.Slot{} // It would keep an outgrown arena alive.
	}
	return e.results[g]
}

func (e *Engine) read(tensors []tensor.Tensor, values []*graph.Value) []tensor.Tensor {
	for _, value := range values {
		var slot lower.Slot
		if value != nil {
			if slot.Constant = value.Constant; value.Constant == nil {
				slot = e.slots[value.Slot]
			}
		}
		if c := slot.Constant; c != nil {
			slot.Tensor = tensor.Tensor{Type: c.Type, Shape: c.Shape, Data: c.Hold()}
		}
		tensors = append(tensors, slot.Tensor)
	}
	return tensors
}

// runSegment leaves the results of a graph's last segment in the arena.
func (e *Engine) runSegment(v *variant, in *instance, last bool) {
	if in.arenaSize > len(e.arena.Data) {
		e.model.Limits.CheckArena(in.arenaSize)
		e.detachAll()
	}
	if in.attached != in {
		e.arena.Reserve(max(in.arenaSize, 1))
		e.ArenaBytes = max(e.ArenaBytes, in.arenaSize)
		in.attach(e.arena.Data)
	}
	e.note(in)
	for _, out := range in.outputs {
		if out.Constant == nil {
			out.Variable.Remote = nil // An earlier run may have placed it otherwise.
		}
	}
	for i, slot := range v.Inputs {
		in.inputs[i].Remote = e.slots[slot].Remote
	}
	e.fetch(in.fetched)
	for i, slot := range v.Inputs {
		in.inputs[i].Data = e.slots[slot].Data
	}
	in.run(e.Timed, &e.model.Deadline)
	for i, slot := range v.Outputs {
		out := &in.outputs[i]
		result := lower.Slot{Tensor: tensor.Tensor{Type: out.Type, Shape: out.Shape}, Constant: out.Constant}
		switch {
		case out.Constant != nil:
		case out.Variable.Remote != nil:
			result.Remote = out.Variable.Remote
		default:
			if result.Data = out.Variable.Data; !last {
				result.Tensor = e.keep(slot, result.Tensor)
			}
		}
		e.slots[slot] = result
	}
	clear(in.inputs)
}

// maxNoted bounds what Steps remembers of a loop whose shapes keep changing.
const maxNoted = 1 << 10

func (e *Engine) note(in *instance) {
	if !e.seen[in] && len(e.ran) < maxNoted {
		e.seen[in], e.ran = true, append(e.ran, in)
		for _, step := range in.steps {
			step.Elapsed = 0
		}
	}
}

func (e *Engine) storage(slot int) *tensor.Tensor {
	if e.kept[slot] == nil {
		e.kept[slot] = &tensor.Tensor{}
	}
	return e.kept[slot]
}

func (e *Engine) keep(slot int, t tensor.Tensor) tensor.Tensor {
	e.storage(slot).Assign(t)
	return *e.storage(slot)
}

// nodeBytes is about the least that running a node allocates.
const nodeBytes = 1 << 10

func (e *Engine) runNode(node *graph.Node) {
	defer fault.Blame(&node.Origin)
	e.model.Deadline.Check()
	tensor.Allocating(nodeBytes)
	kept := &tensor.Tensor{}
	if len(node.Out) > 0 && node.Out[0] != nil {
		kept = e.storage(node.Out[0].Slot)
	}
	results := ops.Of(node).Run(&ops.Execution{
		Attributes: ops.Attributes{Node: node}, Builder: e.lowerer.Builder(), Strings: e.model.Strings,
		In: e.read(nil, node.In), Invoke: e.invoke, Prepare: e.prepareOn, Kept: kept, Spare: &e.spare,
	})
	for i, value := range node.Out {
		if value != nil {
			e.model.Limits.CheckRank(value.Name, len(results[i].Shape))
			e.slots[value.Slot] = lower.Slot{Tensor: results[i]}
		}
	}
}

// prepareOn is ops.Execution's Prepare.
func (e *Engine) prepareOn(op ir.Op, out *tensor.Tensor, in ...*tensor.Tensor) func() {
	buffers, operands := make([]provider.Buffer, len(in)+1), make([]provider.Operand, len(in)+1)
	tensors := append(slices.Clip(in), out)
	for i, t := range tensors {
		operands[i] = provider.Operand{Type: t.Type, Shape: t.Shape, Variable: &buffers[i]}
	}
	_, kernel := firstKernel(&provider.Step{Op: op, In: operands[:len(in)], Out: operands[len(in):], Deadline: &e.model.Deadline}, e.providers)
	return func() {
		for i, t := range tensors {
			buffers[i].Data = t.Data
		}
		kernel()
	}
}
