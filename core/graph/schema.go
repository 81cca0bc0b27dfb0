package graph

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"ortolan/core/fault"
	"ortolan/core/onnx"
)

// Schema is what can be checked about an operator without knowing any shape.
type Schema struct {
	Domain, Name string
	// Since and Until are the first and last opset that the schema holds for.
	Since, Until int
	// The first MinInputs inputs are required.
	MinInputs, MaxInputs, MaxOutputs int
	Attributes                       []string
}

// Catalog returns an operator's schema, or nil if the operator is not supported in that opset.
type Catalog func(domain, name string, opset int) *Schema

// OriginOf names a node as errors do.
func OriginOf(node *onnx.Node, opset int) fault.Origin {
	origin := fault.Origin{Node: node.Name, Operator: node.Operator, Opset: opset}
	if node.Domain != "" {
		origin.Operator = node.Domain + "." + node.Operator
	}
	if origin.Node == "" && len(node.Outputs) > 0 {
		origin.Node = node.Outputs[0]
	}
	return origin
}

// survey visits every node once, at any depth and in functions that nothing calls.
// It refuses misplaced subgraphs, and gathers the unsupported operators.
type survey struct {
	*linker
	unsupported map[string]bool
	// pending holds the called functions that are still to be visited.
	pending []*onnx.Function
	reached map[*onnx.Function]bool
	// idle is set in the functions that nothing calls, which may use any operator.
	idle bool
}

func (l *linker) survey(model *onnx.Model) {
	s := &survey{linker: l, unsupported: map[string]bool{}, reached: map[*onnx.Function]bool{}}
	s.graph(model.Graph, l.opsets)
	for i := 0; i < len(s.pending); i++ {
		s.function(s.pending[i])
	}
	unsupported := slices.Sorted(maps.Keys(s.unsupported))
	s.idle = true
	for _, function := range model.Functions {
		if !s.reached[function] {
			s.function(function)
		}
	}
	if len(unsupported) > 0 {
		fault.Raise(fault.Unsupported, "the model uses unsupported operators: %s", strings.Join(unsupported, ", "))
	}
}

func (s *survey) function(function *onnx.Function) {
	for _, attribute := range function.Defaults {
		if carriesGraph(attribute) {
			s.model.Log.Add(fault.New(fault.Subgraph, "attribute %q of function %q holds a subgraph, which only control flow may", attribute.Name, function.Name))
		}
	}
	s.graph(&function.Graph, s.opsetsOf(function))
}

func carriesGraph(attribute *onnx.Attribute) bool {
	return len(attribute.Graphs) > 0 || attribute.Kind == onnx.GraphKind || attribute.Kind == onnx.GraphsKind
}

func (s *survey) graph(graph *onnx.Graph, opsets opsets) {
	for _, node := range graph.Nodes {
		origin := OriginOf(node, opsets.of(node.Domain))
		if !s.model.Log.Attempt(&origin, func() { s.node(node, origin, opsets) }) {
			s.refused[node] = true
		}
	}
}

func (s *survey) node(node *onnx.Node, origin fault.Origin, opsets opsets) {
	opset := origin.Opset
	schema, function := s.resolve(node, opset)
	switch {
	case function != nil && !s.reached[function]:
		s.reached[function] = true
		s.pending = append(s.pending, function)
	case function != nil:
	case opset == 0:
		fault.Raise(fault.Graph, "the model imports no opset for the domain %q", node.Domain)
	case schema == nil && s.model.Log != nil:
		s.refused[node] = true
		if !s.idle {
			s.model.Log.Add(&fault.Error{Code: fault.Unsupported, Message: "the operator is not supported" + scopeNote(origin.Operator), Origin: origin})
		}
	case schema == nil:
		s.unsupported[fmt.Sprintf("%s (opset %d%s)", origin.Operator, opset, scopeNote(origin.Operator))] = true
	}
	for _, attribute := range node.Attributes {
		allowed := slices.Contains(graphAttributes[node.Operator], attribute.Name) && function == nil
		if carriesGraph(attribute) && !allowed {
			fault.Raise(fault.Subgraph, "attribute %q holds a subgraph, and the operator's schema has no such graph attribute", attribute.Name)
		}
		for _, subgraph := range attribute.Graphs {
			s.graph(subgraph, opsets)
		}
		if slices.ContainsFunc(attribute.Tensors, func(t *onnx.Tensor) bool { return !t.Type.Valid() }) {
			s.refused[node] = true
		}
	}
}

// scopeNote explains an operator that is left out on purpose.
func scopeNote(operator string) string {
	switch {
	case strings.HasPrefix(operator, "ai.onnx.preview.training."), strings.HasPrefix(operator, "ai.onnx.training."):
		return "; training is out of scope, so export the model for inference"
	case operator == "ImageDecoder":
		return "; decoding images is out of scope, so give the model pixels"
	}
	return ""
}

// graphAttributes holds every graph attribute that ONNX defines, also for operators that are not supported.
var graphAttributes = map[string][]string{
	"If":            {"then_branch", "else_branch"},
	"Loop":          {"body"},
	"Scan":          {"body"},
	"SequenceMap":   {"body"},
	"FlexAttention": {"score_mod", "prob_mod"},
}

func (s *Schema) check(node *Node) {
	if len(node.In) < s.MinInputs || len(node.In) > s.MaxInputs {
		fault.Raise(fault.Graph, "it has %d inputs; expected %d to %d", len(node.In), s.MinInputs, s.MaxInputs)
	}
	if missing := slices.Index(node.In[:s.MinInputs], nil); missing >= 0 {
		fault.Raise(fault.Graph, "input %d is required, and has an empty name", missing)
	}
	if len(node.Out) > s.MaxOutputs {
		fault.Raise(fault.Graph, "it has %d outputs; expected at most %d", len(node.Out), s.MaxOutputs)
	}
	subgraphs := graphAttributes[s.Name]
	for i, attribute := range node.Attributes {
		// Tools annotate nodes with attributes whose names start with two underscores.
		known := slices.Contains(s.Attributes, attribute.Name) || slices.Contains(subgraphs, attribute.Name)
		if !known && !strings.HasPrefix(attribute.Name, "__") {
			fault.Raise(fault.Attribute, "attribute %q is unknown; expected one of %v", attribute.Name, s.Attributes)
		}
		if known && attribute.Mismatched {
			fault.Raise(fault.Attribute, "attribute %q has attribute type %d, and a value of another type", attribute.Name, attribute.Kind)
		}
		if known && findAttribute(node.Attributes[:i], attribute.Name) != nil {
			fault.Raise(fault.Attribute, "attribute %q is given twice", attribute.Name)
		}
	}
	for _, name := range subgraphs {
		attribute, optional := node.Attribute(name), s.Name == "FlexAttention"
		if attribute == nil && !optional || attribute != nil && len(attribute.Graphs) != 1 {
			fault.Raise(fault.Attribute, "attribute %q must hold one graph", name)
		}
	}
}
