package ops

import (
	"ortolan/core/fault"
	"ortolan/core/graph"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

// machineLearning is the domain of the classical models, whose weights and vocabularies are attributes.
const (
	machineLearning = "ai.onnx.ml"
	latestML        = 5
)

// Compilation is a node whose attributes are being turned into tables, once for a session.
type Compilation struct {
	Attributes
	Strings *tensor.Pool
	// allowance is the number of entries that the model's tables may still take.
	allowance *int
}

// A compiled node is one of these. It cannot read the node's attributes, which are dropped to free their memory.
type (
	lowering  = func(*Call) []*ir.Value
	execution = func(*Execution) []tensor.Tensor
)

func defineCompiled(name string, s spec, compile func(Compilation) lowering) {
	s.compile = func(k Compilation) any { return compile(k) }
	defineMany(name, s, func(c *Call) []*ir.Value { return c.Node.Compiled.(lowering)(c) })
}

func registerCompiled(name string, s spec, compile func(Compilation) execution) {
	s.compile = func(k Compilation) any { return compile(k) }
	s.run = func(e *Execution) []tensor.Tensor { return e.Node.Compiled.(execution)(e) }
	register(name, s)
}

func ml(s spec) spec {
	s.domain, s.until = machineLearning, latestML
	return s
}

// Compile must come before any node of the model is lowered or run.
func Compile(model *graph.Model) {
	allowance := 1<<22 + 8*model.FileSize
	for pending := []*graph.Graph{model.Main}; len(pending) > 0; pending = pending[1:] {
		for _, node := range pending[0].Nodes {
			for _, subgraph := range node.Subgraphs {
				pending = append(pending, subgraph)
			}
			if Of(node).compile != nil {
				if !model.Log.Attempt(&node.Origin, Compilation{Attributes{node}, model.Strings, &allowance}.compile) {
					node.Compiled = uncompiled
				}
			}
		}
	}
}

func uncompiled(*Call) []*ir.Value {
	panic(fault.New(ir.Undetermined, "the node's attributes have a fault"))
}

func entriesOf(node *graph.Node) (entries int) {
	for _, attribute := range node.Attributes {
		entries += len(attribute.Ints) + len(attribute.Floats)
		for _, text := range attribute.Strings {
			entries += len(text) + 1
		}
		for _, t := range attribute.Tensors {
			entries += t.Count()
		}
	}
	return entries
}

func (k Compilation) compile() {
	k.spend(entriesOf(k.Node))
	k.Node.Compiled, k.Node.Attributes = Of(k.Node).compile(k), nil
}

// spend keeps the tables in proportion to the file. Each call of a function compiles its attributes again, and a pattern expands.
func (k Compilation) spend(entries int) {
	if *k.allowance -= entries; *k.allowance < 0 {
		fault.Raise(fault.Limit, "the model's tables and patterns would be many times the size of its file")
	}
}

func floatVector(values []float32) tensor.Tensor { return tensor.Of(values, len(values)) }

func intVector(values []int) tensor.Tensor {
	t := tensor.New(tensor.Int64, len(values))
	for i, value := range values {
		tensor.As[int64](t.Data)[i] = int64(value)
	}
	return t
}

func textVector(values []string) tensor.Tensor {
	return tensor.Tensor{Type: tensor.String, Shape: []int{len(values)}, Strings: values}
}

// vector reads the one of the named attributes that has entries, whatever its kind. It keeps the handles of strings.
// Where none has any, the type is Undefined.
func (k Compilation) vector(names ...string) tensor.Tensor {
	found := tensor.Tensor{Shape: []int{0}}
	for _, name := range names {
		var t tensor.Tensor
		switch attribute := k.Node.Attribute(name); {
		case attribute == nil:
			continue
		case len(attribute.Tensors) > 0:
			t = k.tensor(name)
		case len(attribute.Strings) > 0:
			t = textVector(attribute.Strings)
		case len(attribute.Floats) > 0:
			t = floatVector(attribute.Floats)
		default:
			t = intVector(attribute.Ints)
		}
		if t.Shape = []int{t.Count()}; t.Shape[0] == 0 {
			continue
		}
		if found.Type.Valid() {
			fault.Raise(fault.Attribute, "several of the attributes %v are given; expected one", names)
		}
		found = k.Strings.Intern(t)
	}
	return found
}

func (k Compilation) requiredVector(names ...string) tensor.Tensor {
	t := k.vector(names...)
	if !t.Type.Valid() {
		fault.Raise(fault.Attribute, "one of the attributes %v is required", names)
	}
	return t
}

// numbers is vector for attributes that hold numbers.
func (k Compilation) numbers(names ...string) []float64 {
	t := k.vector(names...)
	if !t.Type.Valid() {
		return nil
	}
	requireClass(names[0], t, tensor.Numbers)
	return t.Floats()
}
