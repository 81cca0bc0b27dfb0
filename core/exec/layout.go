package exec

import (
	"ortolan/core/fault"
	"ortolan/core/lower"
	"ortolan/core/tensor"
)

// Layout is where a run keeps its intermediate tensors.
type Layout struct {
	// Bytes is the size of the arena.
	Bytes   int
	Steps   []Step
	Buffers []Buffer
	// Next is the first node that the layout leaves out, because it depends on what a run computes. It is nil if there is none.
	Next *fault.Origin
}

// Buffer is a range of the arena that step First writes, and that is needed through step Last.
// For an output, Last is the number of steps. Buffers overlap only where the one ends as, or before, the other starts.
type Buffer struct {
	Type          tensor.Type
	Shape         []int
	Offset, Bytes int
	First, Last   int
}

// Survey is lower.Survey for inputs that have no Data.
func (e *Engine) Survey(inputs []tensor.Tensor) *lower.Findings {
	e.feed(e.model.Main, inputs)
	return e.lowerer.Survey(e.slots)
}

// Probe is lower.Probe for the whole model.
func (e *Engine) Probe(findings *lower.Findings, log *fault.Log) {
	e.lowerer.Probe(e.model.Main, findings, log)
}

// Layout prepares a run on inputs that have no Data, as far as their shapes decide it. It does not allocate the arena.
func (e *Engine) Layout(inputs []tensor.Tensor) *Layout {
	g, layout := e.model.Main, &Layout{}
	if e.feed(g, inputs); len(g.Nodes) == 0 {
		return layout
	}
	v, in := e.find(g, 0)
	if layout.Bytes = in.arenaSize; v.End < len(g.Nodes) {
		layout.Next = &g.Nodes[v.End].Origin
	}
	for i, node := range v.program.nodes {
		step := Step{Origin: *node.Origin}
		if prepared := v.program.latest[i].Step; prepared != nil {
			step = *prepared
		}
		step.Primitive = primitiveName(node.Op)
		layout.Steps = append(layout.Steps, step)
	}
	for i, request := range v.program.requests {
		start, end := in.ranges[i][0], in.ranges[i][1]
		layout.Buffers = append(layout.Buffers, Buffer{request.Type, request.Shape, start, end - start, request.First, request.Last})
	}
	return layout
}
