// Package ir is the form between operators and providers: a graph of a few
// primitives, whose sizes are dim.Dims. Nodes are made only through methods that
// check their operands, so a provider can trust every shape that it is given.
package ir

import (
	"slices"

	"ortolan/core/dim"
	"ortolan/core/fault"
	"ortolan/core/tensor"
)

// Value is a tensor in a graph: a constant, the result of a Node, or else an input.
type Value struct {
	Type     tensor.Type
	Shape    dim.Shape
	Constant *Constant
	Node     *Node
	builder  *Builder
	// elements caches what is known of a small integer tensor's contents.
	elements dim.Shape
	// unrounded is the float32 value that Narrow made this one from.
	unrounded *Value
	// read, for an input, turns its contents into symbols.
	read func() dim.Shape
}

// Rank is the number of axes.
func (v *Value) Rank() int { return len(v.Shape) }

// Builder is the builder that v belongs to.
func (v *Value) Builder() *Builder { return v.builder }

// Node applies a primitive.
type Node struct {
	Op      Op
	In, Out []*Value
	Origin  *fault.Origin
	serial  int
	// collected is set while Collect has the node.
	collected bool
}

// Graph is a computation with its nodes in the order that they run.
type Graph struct {
	Inputs, Outputs []*Value
	Nodes           []*Node
}

// Collect returns the graph of just those nodes that outputs depend on.
func Collect(inputs, outputs []*Value) *Graph {
	g := &Graph{Inputs: inputs, Outputs: outputs}
	visit := func(values []*Value) {
		for _, value := range values {
			if value.Node != nil && !value.Node.collected {
				value.Node.collected = true
				g.Nodes = append(g.Nodes, value.Node)
			}
		}
	}
	visit(outputs)
	for i := 0; i < len(g.Nodes); i++ {
		visit(g.Nodes[i].In)
	}
	for _, node := range g.Nodes {
		node.collected = false
	}
	// The search goes from the outputs, so this is nearly the right order.
	slices.Reverse(g.Nodes)
	slices.SortFunc(g.Nodes, func(a, b *Node) int { return a.serial - b.serial })
	return g
}

// Users lists the nodes that read each value, once for each use. A nil entry stands for the graph's outputs.
func (g *Graph) Users() map[*Value][]*Node {
	users := make(map[*Value][]*Node, len(g.Nodes))
	for i, node := range g.Nodes {
		for _, value := range node.In {
			if list := users[value]; list != nil {
				users[value] = append(list, node)
			} else {
				users[value] = g.Nodes[i : i+1 : i+1] // Most values have one user, which then takes no allocation.
			}
		}
	}
	for _, value := range g.Outputs {
		users[value] = append(users[value], nil)
	}
	return users
}
