package exec

import (
	"slices"

	"ortolan/core/graph"
	"ortolan/core/ir"
)

// Extended gives the input that an output of the last run starts with along one axis, as a decoder's
// cache starts with its past. It is -1 where the plan shows none. The run must have succeeded.
func (e *Engine) Extended(output int) int {
	g := e.model.Main
	result := g.Outputs[output]
	for position := 0; position < len(g.Nodes) && result.Constant == nil; position++ {
		// The first variant of a position is the one that was used last.
		v := e.variants[g][position][0]
		if i := slices.Index(v.Outputs, result.Slot); i >= 0 {
			return slices.IndexFunc(g.Inputs, func(input *graph.Value) bool { return v.startsWith(v.Graph.Outputs[i], input.Slot) })
		}
		position = max(position, v.End-1)
	}
	return -1
}

func (v *variant) startsWith(value *ir.Value, slot int) bool {
	if value.Node == nil {
		return false
	}
	_, joins := value.Node.Op.(ir.Concat)
	input := slices.Index(v.Inputs, slot)
	return joins && input >= 0 && value.Node.In[0] == v.Graph.Inputs[input]
}
