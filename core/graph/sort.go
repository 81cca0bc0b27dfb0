package graph

import (
	"slices"

	"ortolan/core/fault"
)

// sort puts each node after its producers. A sorted graph keeps its order.
func (g *Graph) sort(log *fault.Log) {
	const open, done = 1, 2
	state := make(map[*Node]int, len(g.Nodes))
	sorted := make([]*Node, 0, len(g.Nodes))
	// The search keeps its own stack, because a chain may be as long as the model.
	stack := slices.Clone(g.Nodes)
	slices.Reverse(stack)
	for len(stack) > 0 {
		node := stack[len(stack)-1]
		if state[node] != 0 {
			if state[node] == open {
				sorted = append(sorted, node)
			}
			state[node], stack = done, stack[:len(stack)-1]
			continue
		}
		state[node] = open
		for value := range node.Reads {
			switch {
			case value.owner != g || value.producer == nil || state[value.producer] == done:
			case state[value.producer] == open:
				err := fault.New(fault.Graph, "the graph has a cycle through value %q", value.Name)
				err.Origin = node.Origin
				log.Add(err)
			default:
				stack = append(stack, value.producer)
			}
		}
	}
	g.Nodes = sorted
	// Without these links, a node that is folded away can be collected with its weights.
	for _, node := range sorted {
		for _, value := range node.Out {
			if value != nil {
				value.producer = nil
			}
		}
	}
}
