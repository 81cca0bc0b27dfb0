package graph

import (
	"slices"

	"ortolan/core/fault"
	"ortolan/core/onnx"
)

func (l *linker) checkDepth(depth int) {
	if depth >= l.model.Limits.Depth {
		fault.Raise(fault.Limit, "subgraphs and function calls nest deeper than the limit of %d, or a function is recursive", l.model.Limits.Depth)
	}
}

// expandedSize counts nodes as inlining would make them, so that too many are refused before any is made.
func (l *linker) expandedSize(graph *onnx.Graph, opsets opsets, depth int) int {
	l.checkDepth(depth)
	size := 0
	for _, node := range graph.Nodes {
		size += max(max(len(node.Inputs), len(node.Outputs), len(node.Attributes)/4)/2, 1)
		if _, function := l.resolve(node, opsets.of(node.Domain)); function != nil {
			if _, counted := l.sizes[function]; !counted {
				l.sizes[function] = l.expandedSize(&function.Graph, l.opsetsOf(function), depth+1)
			}
			size += l.sizes[function]
		}
		for _, attribute := range node.Attributes {
			for _, subgraph := range attribute.Graphs {
				size += l.expandedSize(subgraph, opsets, depth+1)
			}
		}
		if size > l.model.Limits.InlinedNodes {
			fault.Raise(fault.Limit, "with its functions inlined, the model exceeds the limit of %d nodes", l.model.Limits.InlinedNodes)
		}
	}
	return size
}

// substitute returns a new list, in which references to a function's attributes have their values.
func (s *scope) substitute(attributes []*onnx.Attribute) []*onnx.Attribute {
	var resolved []*onnx.Attribute
	for _, attribute := range attributes {
		if attribute.Reference == "" {
			resolved = append(resolved, attribute)
		} else if !s.inFunction {
			fault.Raise(fault.Attribute, "attribute %q refers to attribute %q of a function, and the node is in none", attribute.Name, attribute.Reference)
		} else if argument := findAttribute(s.arguments, attribute.Reference); argument != nil {
			renamed := *argument
			renamed.Name = attribute.Name
			resolved = append(resolved, &renamed)
		}
	}
	return resolved
}

// inline adds a function's nodes to the caller's graph.
func (l *linker) inline(call *Node, function *onnx.Function, caller *scope) {
	if len(call.In) > len(function.Inputs) || len(call.Out) > len(function.Outputs) {
		fault.Raise(fault.Graph, "the call has %d inputs and %d outputs; the function has %d and %d",
			len(call.In), len(call.Out), len(function.Inputs), len(function.Outputs))
	}
	s := l.nested(caller)
	s.opsets, s.arguments, s.inFunction = l.opsetsOf(function), slices.Concat(call.Attributes, function.Defaults), true
	for i, parameter := range function.Inputs {
		if _, taken := s.values[parameter.Name]; taken && parameter.Name != "" {
			fault.Raise(fault.Graph, "the function has a duplicate input %q", parameter.Name)
		}
		s.values[parameter.Name] = nil
		if i < len(call.In) {
			s.values[parameter.Name] = call.In[i]
		}
	}
	l.nodes(function.Nodes, s)
	for i, output := range call.Out {
		if output == nil {
			continue
		}
		result := l.lookup(s, function.Outputs[i].Name)
		output.producer = &Node{Origin: call.Origin, Schema: l.catalog("", "Identity", 1), In: []*Value{result}, Out: []*Value{output}}
		output.producer.Schema.check(output.producer)
		s.graph.Nodes = append(s.graph.Nodes, output.producer)
	}
}
