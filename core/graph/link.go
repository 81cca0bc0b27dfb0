package graph

import (
	"cmp"
	"slices"

	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/onnx"
	"ortolan/core/tensor"
)

type functionName struct{ domain, name, overload string }

type linker struct {
	catalog   Catalog
	opsets    opsets
	functions map[functionName]*onnx.Function
	model     *Model
	// sizes memoises the number of nodes that a function expands to.
	sizes     map[*onnx.Function]int
	constants map[*onnx.Tensor]*ir.Constant
	// holders gives, for each graph, the node whose subgraphs are being linked.
	holders map[*Graph]*Node
	// refused holds the nodes in which the survey has logged a fault.
	refused map[*onnx.Node]bool
}

// scope is a name space: a graph, or one call of a function.
type scope struct {
	outer  *scope
	values map[string]*Value
	graph  *Graph
	opsets opsets
	// arguments are the attributes of the enclosing function call, then the function's defaults.
	arguments  []*onnx.Attribute
	inFunction bool
	depth      int
}

// Link validates a model whose tensors are complete.
func Link(source *onnx.Model, catalog Catalog) *Model {
	l := &linker{
		catalog: catalog, opsets: opsets{model: source.Opsets}, model: &Model{FileSize: source.FileSize, Strings: tensor.NewPool(), Log: source.Log, Limits: source.Limits},
		functions: map[functionName]*onnx.Function{}, sizes: map[*onnx.Function]int{},
		constants: map[*onnx.Tensor]*ir.Constant{}, holders: map[*Graph]*Node{}, refused: map[*onnx.Node]bool{},
	}
	for _, function := range source.Functions {
		l.functions[functionName{function.Domain, function.Name, function.Overload}] = function
	}
	l.survey(source)
	l.expandedSize(source.Graph, l.opsets, 0)
	l.model.Main = l.graph(source.Graph, &scope{opsets: l.opsets})
	return l.model
}

// trueInputs leaves out initializers and Constant nodes, which exporters may also list as inputs.
func trueInputs(source *onnx.Graph) []onnx.ValueInfo {
	initialized := map[string]bool{}
	for _, initializer := range source.Initializers {
		initialized[initializer.Name] = true
	}
	for _, node := range source.Nodes {
		if node.Operator == "Constant" && len(node.Outputs) == 1 {
			initialized[node.Outputs[0]] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(source.Inputs), func(info onnx.ValueInfo) bool { return initialized[info.Name] })
}

// resolve finds what a node calls: a supported operator, or else a function of the model.
func (l *linker) resolve(node *onnx.Node, opset int) (*Schema, *onnx.Function) {
	if schema := l.catalog(node.Domain, node.Operator, opset); schema != nil {
		return schema, nil
	}
	return nil, l.functions[functionName{node.Domain, node.Operator, node.Overload}]
}

// opsets are the imports of a model, and those of the function in hand, which come first.
type opsets struct{ model, function map[string]int }

// of returns 0 for a domain that is not imported.
func (o opsets) of(domain string) int { return cmp.Or(o.function[domain], o.model[domain]) }

func (l *linker) opsetsOf(function *onnx.Function) opsets {
	return opsets{l.opsets.model, function.Opsets}
}

func (l *linker) graph(source *onnx.Graph, outer *scope) *Graph {
	graph := &Graph{Parameters: trueInputs(source), Results: source.Outputs}
	s := l.nested(outer)
	s.outer, s.graph = outer, graph
	for _, initializer := range source.Initializers {
		delete(s.values, initializer.Name) // Some tools repeat an initializer. The last one wins.
		l.define(s, initializer.Name).Constant = l.constant(initializer)
	}
	for i, input := range graph.Parameters {
		graph.Inputs = append(graph.Inputs, l.define(s, input.Name))
		graph.Inputs[i].Declared = input.Shape
	}
	l.nodes(source.Nodes, s)
	for _, output := range source.Outputs {
		var value *Value
		if !l.model.Log.Attempt(nil, func() { value = l.lookup(s, output.Name) }) {
			value = l.define(s, output.Name)
		}
		graph.Outputs = append(graph.Outputs, value)
	}
	graph.sort(l.model.Log)
	return graph
}

// constant is the same for every call of a function. It is nil for a tensor with a logged fault.
func (l *linker) constant(t *onnx.Tensor) *ir.Constant {
	if l.constants[t] == nil && t.Type.Valid() {
		l.constants[t] = ir.NewSoleConstant(l.model.Strings.Intern(t.Tensor))
	}
	return l.constants[t]
}

// storedTensor gives the tensor of a Constant node that is as good as an initializer, and otherwise nil.
func storedTensor(node *Node) *onnx.Tensor {
	if node.Schema.Name != "Constant" || len(node.Attributes) != 1 || len(node.Out) != 1 || node.Out[0] == nil {
		return nil
	}
	if a := node.Attributes[0]; a.Name == "value" && a.Kind == onnx.TensorKind && len(a.Tensors) == 1 && a.Tensors[0].Type.Valid() {
		return a.Tensors[0]
	}
	return nil
}

func (l *linker) nested(s *scope) *scope {
	l.checkDepth(s.depth)
	return &scope{values: map[string]*Value{}, graph: s.graph, opsets: s.opsets, arguments: s.arguments, inFunction: s.inFunction, depth: s.depth + 1}
}

func (l *linker) define(s *scope, name string) *Value {
	if s.values[name] != nil {
		fault.Raise(fault.Graph, "value %q has a duplicate definition; each name may be written once", name)
	}
	const valueBytes = 1 << 10 // With its node, its slot and its entries in maps.
	tensor.Allocating(valueBytes)
	s.values[name] = &Value{Name: name, Slot: l.model.Slots, owner: s.graph}
	l.model.Slots++
	return s.values[name]
}

// lookup returns nil only for a function's parameter that the call omits.
func (l *linker) lookup(s *scope, name string) *Value {
	for within := s; within != nil; within = within.outer {
		value, found := within.values[name]
		switch {
		case !found:
			continue
		case value != nil && value.owner != s.graph:
			holder := l.holders[value.owner]
			if value.producer == holder && within.outer != nil {
				continue // A node's output does not hide an outer name from its own subgraphs.
			}
			holder.Captures = append(holder.Captures, value)
		}
		return value
	}
	fault.Raise(fault.Graph, "value %q is undefined: no input, initializer or node gives it", name)
	return nil
}

// nodes defines every output before it reads any input, because exporters do not always sort their nodes.
func (l *linker) nodes(sources []*onnx.Node, s *scope) {
	nodes := make([]*Node, len(sources))
	for i, source := range sources {
		nodes[i] = &Node{Origin: OriginOf(source, s.opsets.of(source.Domain)), Deadline: &l.model.Deadline}
		l.defineOutputs(nodes[i], source, s)
	}
	for i, source := range sources {
		if !l.refused[source] && l.model.Log.Attempt(&nodes[i].Origin, func() { l.node(nodes[i], source, s) }) {
			continue
		}
		for _, value := range nodes[i].Out {
			if value != nil {
				value.producer = nil
			}
		}
	}
}

func (l *linker) defineOutputs(node *Node, source *onnx.Node, s *scope) {
	node.Out = make([]*Value, len(source.Outputs))
	for i, name := range source.Outputs {
		if name != "" {
			l.model.Log.Attempt(&node.Origin, func() {
				node.Out[i] = l.define(s, name)
				node.Out[i].producer = node
			})
		}
	}
}

func (l *linker) node(node *Node, source *onnx.Node, s *scope) {
	node.In = make([]*Value, len(source.Inputs))
	for i, name := range source.Inputs {
		if name != "" {
			node.In[i] = l.lookup(s, name)
		}
	}
	node.Attributes = s.substitute(source.Attributes)
	schema, function := l.resolve(source, node.Opset)
	if function != nil {
		l.inline(node, function, s)
		return
	}
	node.Schema = schema
	schema.check(node)
	if t := storedTensor(node); t != nil {
		node.Out[0].Constant, node.Out[0].producer = l.constant(t), nil
		return
	}
	for _, name := range graphAttributes[schema.Name] {
		if node.Attribute(name) == nil {
			continue
		}
		if node.Subgraphs == nil {
			node.Subgraphs = map[string]*Graph{}
		}
		l.holders[s.graph] = node
		node.Subgraphs[name] = l.graph(node.Attribute(name).Graphs[0], s)
		if slices.Contains(node.Subgraphs[name].Outputs, nil) {
			fault.Raise(fault.Graph, "subgraph %q returns a function input that the call omits", name)
		}
	}
	// The decoded subgraphs would keep their weights alive beside the packed ones.
	node.Attributes = slices.DeleteFunc(node.Attributes, carriesGraph)
	s.graph.Nodes = append(s.graph.Nodes, node)
}
