// Package graph validates a decoded model's structure. It resolves names to values,
// inlines functions, checks each node against its schema and sorts the nodes.
package graph

import (
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/limit"
	"ortolan/core/onnx"
	"ortolan/core/tensor"
)

// Model is a validated model.
type Model struct {
	Main *Graph
	// FileSize is that of the model and its external data, in bytes.
	FileSize int
	// Slots is the number of values in all graphs together.
	Slots   int
	Strings *tensor.Pool
	// Log is the decoded model's. If it is set, the nodes with faults are left out, so nothing writes their results.
	Log    *fault.Log
	Limits limit.Limits
	// Deadline is that of the current run.
	Deadline limit.Deadline
	// Unoptimized makes the primitives run as the operators give them.
	Unoptimized bool
}

// Graph lists its nodes so that each comes after those whose results it reads.
type Graph struct {
	Inputs, Outputs []*Value
	Nodes           []*Node
	// Parameters and Results are the declarations of Inputs and Outputs. They may be missing or stale.
	Parameters, Results []onnx.ValueInfo
}

// Value is a tensor or a container that is written once in each run of its graph.
type Value struct {
	Name string
	// Slot numbers the value, from 0 to Model.Slots - 1.
	Slot int
	// Constant is set for initializers and for results that were folded at load.
	Constant *ir.Constant
	// Declared is the shape that the model gives for an input.
	Declared []onnx.Dimension
	owner    *Graph
	producer *Node
}

// Node is a use of an operator.
type Node struct {
	fault.Origin
	Schema *Schema
	// An omitted optional input or output is nil.
	In, Out    []*Value
	Attributes []*onnx.Attribute
	Subgraphs  map[string]*Graph
	// Captures are the values of the node's own graph that its subgraphs read.
	Captures []*Value
	// Compiled is what some operators make of their attributes, in place of them.
	Compiled any
	// State is what the operator keeps for the whole session, across lowerings and runs.
	State any
	// Deadline is the model's. An operator whose own code takes more than linear time spends it as it goes.
	Deadline *limit.Deadline
}

// Reads lists the node's inputs and captures.
func (n *Node) Reads(yield func(*Value) bool) {
	for _, list := range [][]*Value{n.In, n.Captures} {
		for _, value := range list {
			if value != nil && !yield(value) {
				return
			}
		}
	}
}

// Attribute returns the attribute with the given name, or nil.
func (n *Node) Attribute(name string) *onnx.Attribute { return findAttribute(n.Attributes, name) }

func findAttribute(attributes []*onnx.Attribute, name string) *onnx.Attribute {
	for _, attribute := range attributes {
		if attribute.Name == name {
			return attribute
		}
	}
	return nil
}
