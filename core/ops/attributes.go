package ops

import (
	"slices"

	"ortolan/core/fault"
	"ortolan/core/graph"
	"ortolan/core/onnx"
	"ortolan/core/tensor"
)

// Attributes reads a node's attributes, and checks their kinds.
type Attributes struct{ Node *graph.Node }

var kindNames = [...]string{
	onnx.FloatKind: "a float", onnx.IntKind: "an integer", onnx.StringKind: "a string", onnx.TensorKind: "a tensor",
	onnx.FloatsKind: "a list of floats", onnx.IntsKind: "a list of integers", onnx.StringsKind: "a list of strings",
}

func (a Attributes) has(name string) bool { return a.Node.Attribute(name) != nil }

func (a Attributes) require(name string) {
	if !a.has(name) {
		fault.Raise(fault.Attribute, "attribute %s is required", name)
	}
}

// find returns an empty attribute for an absent one.
func (a Attributes) find(name string, kind onnx.AttributeKind) (*onnx.Attribute, bool) {
	attribute := a.Node.Attribute(name)
	if attribute == nil {
		return &onnx.Attribute{}, false
	}
	if attribute.Kind != kind {
		fault.Raise(fault.Attribute, "attribute %s has attribute type %d; expected %s", name, attribute.Kind, kindNames[kind])
	}
	return attribute, true
}

// single follows protobuf: the last value wins, and a zero need not be written.
func single[T any](values []T, present bool, absent T) (value T) {
	if !present {
		return absent
	}
	if len(values) > 0 {
		value = values[len(values)-1]
	}
	return value
}

func (a Attributes) int(name string, absent int) int {
	attribute, present := a.find(name, onnx.IntKind)
	return single(attribute.Ints, present, absent)
}

func (a Attributes) requiredInt(name string) int {
	a.require(name)
	return a.int(name, 0)
}

func (a Attributes) positive(name string, absent int) int {
	value := a.int(name, absent)
	if value < 1 {
		fault.Raise(fault.Attribute, "%s is %d; expected 1 or more", name, value)
	}
	return value
}

func (a Attributes) flag(name string) bool { return a.int(name, 0) != 0 }

func (a Attributes) float(name string, absent float32) float64 {
	attribute, present := a.find(name, onnx.FloatKind)
	return float64(single(attribute.Floats, present, absent))
}

func (a Attributes) text(name string) string {
	attribute, present := a.find(name, onnx.StringKind)
	return single(attribute.Strings, present, "")
}

// choice reads a string that must be among options. The first is the default.
func (a Attributes) choice(name string, options ...string) string {
	if !a.has(name) {
		return options[0]
	}
	value := a.text(name)
	if !slices.Contains(options, value) {
		fault.Raise(fault.Attribute, "%s is %q; expected one of %v", name, value, options)
	}
	return value
}

// ints is nil for an absent or empty list, like floats and texts.
func (a Attributes) ints(name string) []int {
	attribute, _ := a.find(name, onnx.IntsKind)
	return attribute.Ints
}

func (a Attributes) floats(name string) []float32 {
	attribute, _ := a.find(name, onnx.FloatsKind)
	return attribute.Floats
}

func (a Attributes) texts(name string) []string {
	attribute, _ := a.find(name, onnx.StringsKind)
	return attribute.Strings
}

func (a Attributes) tensor(name string) tensor.Tensor {
	attribute, _ := a.find(name, onnx.TensorKind)
	if len(attribute.Tensors) != 1 {
		fault.Raise(fault.Attribute, "attribute %s holds %d tensors; expected one", name, len(attribute.Tensors))
	}
	return attribute.Tensors[0].Tensor
}

// resultType reads an attribute that names an element type, which must be in class.
func (a Attributes) resultType(name string, absent tensor.Type, class tensor.Class) tensor.Type {
	number := a.int(name, int(absent))
	t := tensor.TypeOf(number)
	if !t.Valid() || !t.Is(class) {
		fault.Raise(fault.Type, "%s is %d (%v); expected %v", name, number, t, class)
	}
	return t
}

// typeAttribute is resultType where 0 stands for the default too.
func (a Attributes) typeAttribute(name string, absent tensor.Type, class tensor.Class) tensor.Type {
	if a.int(name, 0) == 0 {
		return absent
	}
	return a.resultType(name, absent, class)
}

// requiredPositive reads a count that has no default.
func (a Attributes) requiredPositive(name string) int {
	a.require(name)
	return a.positive(name, 0)
}

// option is choice, as an index into the options.
func (a Attributes) option(name string, options ...string) int {
	return slices.Index(options, a.choice(name, options...))
}
