package ops

import (
	"math"
	"slices"

	"ortolan/core/dim"
	"ortolan/core/fault"
	"ortolan/core/graph"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

// Call is a node that is being lowered.
type Call struct {
	Attributes
	*ir.Builder
	// In has nil for an omitted input.
	In      []*ir.Value
	Strings *tensor.Pool
	// Inline lowers a subgraph in place, with a value for each of its inputs, and returns its outputs.
	Inline func(g *graph.Graph, in ...*ir.Value) []*ir.Value
}

// Execution is a node that is running on concrete tensors.
type Execution struct {
	Attributes
	// Builder folds: a primitive that is applied to constants gives a constant.
	*ir.Builder
	// In has the type Undefined for an omitted input.
	In      []tensor.Tensor
	Strings *tensor.Pool
	// Invoke runs a subgraph. The results are valid until the next call, and must not be passed to it.
	Invoke func(g *graph.Graph, in []tensor.Tensor) []tensor.Tensor
	// Kept is storage for the first result, and Spare is working memory. Both outlast the run, so that a repeated one allocates nothing.
	Kept, Spare *tensor.Tensor
	// Prepare gives the fastest CPU kernel for a primitive whose result is not empty. The caller answers for the types and shapes.
	// Between calls of the kernel, it may point the tensors' Data at others of the same size.
	Prepare func(op ir.Op, out *tensor.Tensor, in ...*tensor.Tensor) func()
}

// optional returns nil for an omitted input.
func (c *Call) optional(i int) *ir.Value {
	if i < len(c.In) {
		return c.In[i]
	}
	return nil
}

// all returns the inputs of a variadic operator.
func (c *Call) all() []*ir.Value {
	if missing := slices.Index(c.In, nil); missing >= 0 {
		fault.Raise(fault.Graph, "input %d has an empty name", missing)
	}
	return c.In
}

func (c *Call) wants(output int) bool { return output < len(c.Node.Out) && c.Node.Out[output] != nil }

// list reads integers that older opsets give as an attribute, and newer ones as an input. It is nil if both are absent.
func (c *Call) list(name string, input int) dim.Shape {
	if in := c.optional(input); in != nil {
		if in.Rank() > 1 {
			fault.Raise(fault.Shape, "%s has shape %v; expected rank 1", name, in.Shape)
		}
		return c.wholeNumbers(name, in)
	}
	if c.has(name) {
		return dim.ShapeOf(c.ints(name)...)
	}
	return nil
}

// wholeNumbers is Ints, except that before opset 6 Split and Tile give counts in the float type of their data.
func (c *Call) wholeNumbers(name string, v *ir.Value) dim.Shape {
	if c.Node.Opset >= 6 || !v.Type.Is(tensor.Floats) {
		return v.Ints()
	}
	numbers := dim.Shape{}
	for _, number := range v.Floats() {
		if number != math.Trunc(number) || math.Abs(number) > 1<<53 {
			fault.Raise(fault.Value, "%s has the entry %v; expected a whole number", name, number)
		}
		numbers = append(numbers, dim.Of(int(number)))
	}
	return numbers
}

func (c *Call) requiredList(name string, input int) dim.Shape {
	list := c.list(name, input)
	if list == nil {
		fault.Raise(fault.Attribute, "%s is required", name)
	}
	return list
}

// axes reads a list of distinct axes of a tensor with the given rank. It is nil if absent.
func (c *Call) axes(input, rank int) []int {
	list := c.list("axes", input)
	if list == nil {
		return nil
	}
	written := list.Pin()
	axes := make([]int, 0, min(len(written), rank))
	for _, axis := range written {
		if axis = checkAxis(axis, rank); slices.Contains(axes, axis) {
			fault.Raise(fault.Attribute, "axes %v names axis %d twice", written, axis)
		}
		axes = append(axes, axis)
	}
	return axes
}

// axesOrAll is axes, with every axis as the default.
func (c *Call) axesOrAll(input, rank int) []int {
	if axes := c.axes(input, rank); axes != nil {
		return axes
	}
	return ir.Axes(0, rank)
}

// axis reads the attribute "axis" of the first input.
func (c *Call) axis(absent int) int { return checkAxis(c.int("axis", absent), c.In[0].Rank()) }

func checkAxis(axis, rank int) int {
	if axis < -rank || axis >= rank {
		fault.Raise(fault.Attribute, "axis %d is out of range for rank %d; expected %d to %d", axis, rank, -rank, rank-1)
	}
	return (axis + rank) % rank
}

func requireRank(name string, v *ir.Value, rank int) {
	if v.Rank() != rank {
		fault.Raise(fault.Shape, "%s has rank %d (shape %v); expected %d dimensions", name, v.Rank(), v.Shape, rank)
	}
}

func requireShape(name string, v *ir.Value, shape ...dim.Dim) *ir.Value {
	if !v.Shape.Equal(shape) {
		fault.Raise(fault.Shape, "the dimensions of %s, %v, mismatch; expected %v", name, v.Shape, shape)
	}
	return v
}

func requireLength(name string, length, want int) {
	if length != want {
		fault.Raise(fault.Shape, "%s has %d entries; expected %d", name, length, want)
	}
}

// scalar accepts any tensor with one element, as exporters write both [] and [1].
func scalar(name string, v *ir.Value) *ir.Value {
	if !v.Shape.Count().Is(1) {
		fault.Raise(fault.Shape, "%s has shape %v; expected one element", name, v.Shape)
	}
	return v.Reshape(nil)
}

// perChannel shapes a vector to broadcast along axis 1 of x.
func perChannel(name string, vector, x *ir.Value) *ir.Value {
	if !vector.Shape.Equal(x.Shape[1:2]) {
		fault.Raise(fault.Shape, "%s has shape %v; expected [%v], one value for each channel", name, vector.Shape, x.Shape[1])
	}
	return onAxis(vector, 1, x.Rank())
}

func (c *Call) required(name string, input int) *ir.Value {
	if c.optional(input) == nil {
		fault.Raise(fault.Graph, "input %d, %s, is required", input, name)
	}
	return c.In[input]
}

func requireType(name string, v *ir.Value, want tensor.Type) {
	if v.Type != want {
		fault.Raise(fault.Type, "the type of %s is %v; expected %v", name, v.Type, want)
	}
}
