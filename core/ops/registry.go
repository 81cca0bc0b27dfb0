// Package ops defines the ONNX operators, a file for each family. An operator is
// one function that checks its attributes and lowers to primitives. Its shapes,
// folding and support on every provider follow from those.
package ops

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"ortolan/core/fault"
	"ortolan/core/graph"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

// LatestOpset is the newest version of the default domain whose changes the definitions cover.
const LatestOpset = 29

const (
	microsoft = "com.microsoft"
	variadic  = math.MaxInt32
)

// Operator is the definition of an operator for all its versions.
type Operator struct {
	graph.Schema
	spec
}

// spec is what a definition states. Zero values mean one input, one output and every opset.
type spec struct {
	domain       string
	since, until int
	// inputs is the number of required inputs, and optional the number that may follow them.
	inputs, optional, outputs int
	noInputs                  bool
	// attributes is a list with spaces between the names.
	attributes string
	// types restricts the first input.
	types tensor.Class
	// widen makes the definition see narrow floats as float32, and rounds its float32 results to the first input's type.
	widen bool
	lower func(*Call) []*ir.Value
	// source is the function that was given for lower. The table of operators is made from its code.
	source any
	// run computes on concrete tensors, between the segments of a graph. It is for
	// nodes whose shapes or control flow depend on data. With both, it is the fallback of lower.
	run func(*Execution) []tensor.Tensor
	// containers lets run see sequences, maps and optionals. lower never does.
	containers bool
	// compile gives the node's Compiled, at load.
	compile func(Compilation) any
}

var registry = map[[2]string]*Operator{}

func register(name string, s spec) {
	if !s.noInputs {
		s.inputs = max(s.inputs, 1)
	}
	s.types = cmp.Or(s.types, tensor.Any)
	registry[[2]string{s.domain, name}] = &Operator{spec: s, Schema: graph.Schema{
		Domain: s.domain, Name: name, Since: max(s.since, 1), Until: cmp.Or(s.until, LatestOpset),
		MinInputs: s.inputs, MaxInputs: s.inputs + s.optional, MaxOutputs: max(s.outputs, 1),
		// consumed_inputs was a hint about memory on many operators before opset 6.
		Attributes: strings.Fields(s.attributes + " consumed_inputs"),
	}}
}

// define registers an operator with one result.
func define(name string, s spec, lower func(*Call) *ir.Value) {
	s.lower, s.source = func(c *Call) []*ir.Value { return []*ir.Value{lower(c)} }, lower
	register(name, s)
}

func defineMany(name string, s spec, lower func(*Call) []*ir.Value) {
	s.lower, s.source = lower, lower
	register(name, s)
}

// Catalog is the graph.Catalog of the supported operators.
func Catalog(domain, name string, opset int) *graph.Schema {
	if op := registry[[2]string{domain, name}]; op != nil && op.Since <= opset && opset <= op.Until {
		return &op.Schema
	}
	return nil
}

// Of returns the operator of a linked node.
func Of(node *graph.Node) *Operator { return registry[[2]string{node.Schema.Domain, node.Schema.Name}] }

// All lists the operators by domain and name.
func All() []*graph.Schema {
	var schemas []*graph.Schema
	for _, op := range registry {
		schemas = append(schemas, &op.Schema)
	}
	slices.SortFunc(schemas, func(a, b *graph.Schema) int {
		return cmp.Or(cmp.Compare(a.Domain, b.Domain), cmp.Compare(a.Name, b.Name))
	})
	return schemas
}

// Lower gives a value for each of the node's outputs. It raises ir.Undetermined
// where it needs contents that are not known yet, or has no lowering.
func (op *Operator) Lower(c *Call) []*ir.Value {
	if op.lower == nil {
		fault.Raise(ir.Undetermined, "the operator runs on concrete tensors")
	}
	if op.noInputs {
		return op.lower(c)
	}
	c.In[0].Require(op.types)
	narrow := c.In[0].Type
	if !op.widen {
		return requireOutputs(c.Node, op.lower(c))
	}
	for i, in := range c.In {
		if in != nil && in.Type.Is(tensor.Floats) {
			c.In[i] = in.Cast(ir.Computable(in.Type))
		}
	}
	results := requireOutputs(c.Node, op.lower(c))
	for i, result := range results {
		if result.Type == c.In[0].Type {
			results[i] = result.Narrow(narrow)
		}
	}
	return results
}

// Run computes the node's outputs. They share no memory with anything else, except e.Kept and the items of containers.
func (op *Operator) Run(e *Execution) []tensor.Tensor {
	for i := 0; i < len(e.In) && !op.containers; i++ {
		e.tensorAt(i)
	}
	if op.run == nil {
		fault.Raise(fault.Unsupported, "an input that decides the result's shape has a type that cannot be read as sizes")
	}
	return requireOutputs(e.Node, op.run(e))
}

func requireOutputs[T any](node *graph.Node, results []T) []T {
	if len(results) < len(node.Out) && slices.ContainsFunc(node.Out[len(results):], func(v *graph.Value) bool { return v != nil }) {
		fault.Raise(fault.Graph, "it has %d outputs, and gives only %d", len(node.Out), len(results))
	}
	return results
}
