package ir

import (
	"slices"

	"ortolan/core/dim"
	"ortolan/core/fault"
	"ortolan/core/tensor"
)

// Builder makes values. It folds whatever does not depend on the contents of an input.
type Builder struct {
	// Origin is given to each new node.
	Origin *fault.Origin
	folder *Folder
	nodes  int
}

// NewBuilder returns a builder that computes constants with folder.
func NewBuilder(folder *Folder) *Builder { return &Builder{folder: folder} }

// Input returns a value that is supplied at run time. If its contents are available
// before the graph runs, read gives them as symbols: the values of integers, and the
// bits of floats. Otherwise read is nil.
func (b *Builder) Input(t tensor.Type, shape dim.Shape, read func() dim.Shape) *Value {
	return &Value{Type: t, Shape: shape, builder: b, read: read}
}

// Use returns the value of an existing constant.
func (b *Builder) Use(c *Constant) *Value {
	return &Value{Type: c.Type, Shape: dim.ShapeOf(c.Shape...), Constant: c, builder: b}
}

// Constant takes ownership of t.
func (b *Builder) Constant(t tensor.Tensor) *Value { return b.Use(NewConstant(t)) }

// Scalar returns a constant of rank 0 and of a numeric or bool type.
func (b *Builder) Scalar(t tensor.Type, value float64) *Value {
	scalar := tensor.New(t)
	t.SetFloat(scalar.Data, 0, value)
	return b.Constant(scalar)
}

// Zero returns the constant of rank 0 whose bits are all zero: 0, false or the empty string.
func (b *Builder) Zero(t tensor.Type) *Value { return b.Constant(tensor.New(t)) }

// Literal returns an integer or bool tensor with the given elements.
func (b *Builder) Literal(t tensor.Type, elements dim.Shape, shape ...int) *Value {
	if elements.Fixed() {
		constant := tensor.New(t, shape...)
		for i, element := range elements {
			t.SetCode(constant.Data, i, uint64(element.Now()))
		}
		return b.Constant(constant)
	}
	value := b.Input(t, dim.ShapeOf(shape...), nil)
	value.elements = elements
	b.attach(&Node{Op: Literal{elements}, Out: []*Value{value}})
	return value
}

// Result describes one result of a node.
type Result struct {
	Type  tensor.Type
	Shape dim.Shape
}

// Host adds Go code as a node.
func (b *Builder) Host(run func(in, out []tensor.Tensor), in []*Value, results ...Result) []*Value {
	return b.emitAll(Host{Run: run}, in, results)
}

// Fresh adds Go code that has no input, and gives another result in each run.
func (b *Builder) Fresh(run func(in, out []tensor.Tensor), t tensor.Type, shape dim.Shape) *Value {
	return b.emit(Host{Run: run, Varies: true}, t, shape)
}

// Rebuild adds a node without checking its operands, so it is only for rewrites that keep a checked node's meaning.
func (b *Builder) Rebuild(op Op, in []*Value, results ...Result) []*Value {
	return b.emitAll(op, in, results)
}

// Reuse is Rebuild for a node that stays as it is, with the same operands: it moves the node after all others.
func (b *Builder) Reuse(node *Node) {
	node.serial = b.nodes
	b.nodes++
	for _, out := range node.Out {
		out.unrounded = nil
	}
}

// Results describes the node's outputs.
func (n *Node) Results() []Result {
	results := make([]Result, len(n.Out))
	for i, out := range n.Out {
		results[i] = Result{out.Type, out.Shape}
	}
	return results
}

func (b *Builder) emit(op Op, t tensor.Type, shape dim.Shape, in ...*Value) *Value {
	return b.emitAll(op, in, []Result{{t, shape}})[0]
}

func (b *Builder) emitAll(op Op, in []*Value, results []Result) []*Value {
	// Nearly every node has one result, so the two are allocated together.
	block := &struct {
		Node
		first     Value
		own, copy [1]*Value
	}{}
	node := &block.Node
	node.Op, node.In, node.Out = op, in, block.own[:0]
	for i, result := range results {
		if len(result.Shape) > tensor.MaxRank {
			fault.Raise(fault.Limit, "a result has %d dimensions, and the limit is %d", len(result.Shape), tensor.MaxRank)
		}
		if slices.ContainsFunc(result.Shape, dim.Dim.Negative) {
			fault.Raise(fault.Shape, "the result's shape %v has a negative dimension", result.Shape)
		}
		value := &block.first
		if i > 0 {
			value = new(Value)
		}
		value.Type, value.Shape, value.builder = result.Type, result.Shape, b
		value.bytesNow() // It raises a fault if the size overflows.
		node.Out = append(node.Out, value)
	}
	b.attach(node)
	out := append(block.copy[:0], node.Out...)
	if constants := b.folder.fold(node); constants != nil {
		for i, constant := range constants {
			out[i] = b.Use(constant)
		}
	} else if elements, ok := b.evaluateOnSizes(node); ok {
		out[0] = b.Literal(out[0].Type, elements, out[0].Shape.Now()...)
	}
	return out
}

// nodeBytes is about what it takes to make a node.
const nodeBytes = 512

func (b *Builder) attach(node *Node) {
	tensor.Allocating(nodeBytes)
	node.Origin, node.serial = b.Origin, b.nodes
	b.nodes++
	for _, out := range node.Out {
		out.Node = node
	}
}

// Require raises a fault unless v's type is in class.
func (v *Value) Require(class tensor.Class) {
	if !v.Type.Is(class) {
		fault.Raise(fault.Type, "an operand has type %v; expected %v", v.Type, class)
	}
}

func requireSameType(values ...*Value) {
	for _, value := range values[1:] {
		if value.Type != values[0].Type {
			fault.Raise(fault.Type, "the operands have types %v and %v; expected one type", values[0].Type, value.Type)
		}
	}
}
