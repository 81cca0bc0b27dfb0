// Package onnx decodes ONNX files. It checks the encoding and every tensor's
// payload, and leaves the meaning of the graph to later stages.
package onnx

import (
	"io"

	"ortolan/core/fault"
	"ortolan/core/limit"
	"ortolan/core/tensor"
)

// Source is a file of known size. bytes.Reader and io.SectionReader are Sources.
type Source interface {
	io.ReaderAt
	Size() int64
}

// Model is a ModelProto. In every domain name, "ai.onnx" has become "".
type Model struct {
	Opsets    map[string]int
	Graph     *Graph
	Functions []*Function
	// FileSize is that of the model, and after Complete includes its external data.
	FileSize int
	// Log, if it is set, takes the faults of this stage and the later ones. A tensor with one has the type Undefined.
	Log *fault.Log
	// Limits are resolved, and hold for the later stages too.
	Limits limit.Limits
	// weightBytes is the memory that the tensors have taken so far.
	weightBytes int
	external    []*externalTensor
	sparse      []*sparseTensor
}

// Function is a model-local function. Its Graph has no initializers.
type Function struct {
	Domain, Name, Overload string
	Opsets                 map[string]int
	Defaults               []*Attribute
	Graph
}

// Graph is a GraphProto. Sparse initializers are among the others, in dense form.
type Graph struct {
	Nodes           []*Node
	Initializers    []*Tensor
	Inputs, Outputs []ValueInfo
}

// Node is a NodeProto.
type Node struct {
	Name, Domain, Operator, Overload string
	Inputs, Outputs                  []string
	Attributes                       []*Attribute
}

// Tensor is a named tensor. An external or sparse one has no data before Model.Complete.
type Tensor struct {
	Name string
	tensor.Tensor
}

// AttributeKind is AttributeProto.AttributeType.
type AttributeKind int

// The kinds that operators read. A sparse tensor is decoded as a TensorKind.
const (
	FloatKind AttributeKind = iota + 1
	IntKind
	StringKind
	TensorKind
	GraphKind
	FloatsKind
	IntsKind
	StringsKind
	TensorsKind
	GraphsKind
	sparseKind
)

// Attribute is an AttributeProto. A single value is a list of one.
type Attribute struct {
	Name string
	Kind AttributeKind
	// Mismatched is set if a value stands in a field that is not the one for Kind.
	Mismatched bool
	// Reference, inside a function, names the caller's attribute that supplies the value.
	Reference string
	Floats    []float32
	Ints      []int
	Strings   []string
	Tensors   []*Tensor
	Graphs    []*Graph
}

// ValueInfo is what a model declares about an input or output.
type ValueInfo struct {
	Name string
	// Type is Undefined where none is declared.
	Type tensor.Type
	// Item describes a sequence's members, a map's values or an optional's content. It is nil for a tensor.
	Item *ValueInfo
	// Key is the type of a map's keys.
	Key tensor.Type
	// Ranked is false where the model declares no shape.
	Ranked bool
	Shape  []Dimension
}

// Dimension is a fixed Size, or a Size of -1 with an optional symbolic Name.
type Dimension struct {
	Size int
	Name string
}
