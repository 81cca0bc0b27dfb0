package lower

import (
	"slices"

	"ortolan/core/fault"
	"ortolan/core/graph"
	"ortolan/core/ops"
)

// prepare replaces the nodes that read only constants with their results, so that
// the weights behind those can be freed. Then it notes each value's last use.
func (l *Lowerer) prepare(g *graph.Graph) {
	if g == l.model.Main {
		ops.Compile(l.model)
	}
	for i, node := range g.Nodes {
		if l.fold(node) {
			g.Nodes[i] = nil
		}
		for _, subgraph := range node.Subgraphs {
			l.prepare(subgraph)
		}
	}
	g.Nodes = slices.DeleteFunc(g.Nodes, func(node *graph.Node) bool { return node == nil })
	postponeUnfolded(g)
	own := map[*graph.Value]bool{}
	use := func(value *graph.Value, position int) {
		if own[value] {
			l.lastUse[value.Slot] = position
		}
	}
	for position, node := range g.Nodes {
		for value := range node.Reads {
			use(value, position)
		}
		for _, value := range node.Out {
			own[value] = true
		}
	}
	for _, value := range g.Outputs {
		use(value, len(g.Nodes))
	}
}

func readsOnlyConstants(node *graph.Node) bool {
	return node.Subgraphs == nil && !slices.ContainsFunc(node.In, func(v *graph.Value) bool { return v != nil && v.Constant == nil })
}

// postponeUnfolded moves the nodes that read only constants, such as those that dequantise weights,
// to just before their first reader. Then no segment ends between the two, and the optimiser sees both.
func postponeUnfolded(g *graph.Graph) {
	ordered, waiting := make([]*graph.Node, 0, len(g.Nodes)), map[*graph.Value]*graph.Node{}
	release := func(value *graph.Value) {
		if node := waiting[value]; node != nil {
			ordered = append(ordered, node)
			delete(waiting, value)
		}
	}
	for _, node := range g.Nodes {
		if len(node.In) > 0 && len(node.Out) == 1 && node.Out[0] != nil && readsOnlyConstants(node) {
			waiting[node.Out[0]] = node
			continue
		}
		for value := range node.Reads {
			release(value)
		}
		ordered = append(ordered, node)
	}
	for _, node := range g.Nodes {
		for _, value := range node.Out {
			release(value)
		}
	}
	g.Nodes = ordered
}

func (l *Lowerer) fold(node *graph.Node) bool {
	if !readsOnlyConstants(node) {
		return false
	}
	// A node that fails stays. It may lie in a branch that is never taken, and otherwise fails again when it is reached.
	t := l.newTrace(nil)
	if fault.Try(func() { t.node(node) }) != nil {
		return false
	}
	for _, result := range t.values {
		if result.Constant == nil {
			return false
		}
	}
	for value, result := range t.values {
		value.Constant = result.Constant
	}
	return true
}
