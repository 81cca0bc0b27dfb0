package ir

import (
	"slices"

	"ortolan/core/dim"
	"ortolan/core/expr"
	"ortolan/core/fault"
	"ortolan/core/tensor"
)

// Undetermined is the code of the fault that Ints and Floats raise for contents that only a run
// can give. Lowering catches it, runs the nodes so far, and tries again. Users never see it.
const Undetermined fault.Code = "UNDETERMINED"

const (
	// maxSymbolic bounds the tensors that are computed as Dims: shapes, pads and the like.
	maxSymbolic = 2 * tensor.MaxRank
	// maxSymbolicDepth bounds how many nodes back Ints looks for an input.
	maxSymbolicDepth = 64
	// maxDeciding bounds the tensors that Ints and Floats read. Each element becomes a symbol, which is many times its size.
	maxDeciding = 1 << 16
)

// Ints gives the elements of an integer or bool tensor that decides a shape or a branch.
func (v *Value) Ints() dim.Shape {
	v.Require(tensor.Integers | tensor.Bools)
	v.pinDeciding()
	if source, ok := v.reshapeOf(); ok {
		return source.Ints()
	}
	if v.elements == nil && v.read != nil {
		v.elements = v.read()
	}
	elements, ok := v.symbolic(maxSymbolicDepth)
	if !ok {
		fault.Raise(Undetermined, "a value is needed before it is computed")
	}
	return elements
}

// Floats gives the elements of a float tensor that decides a shape. The lowering then holds only for those values.
func (v *Value) Floats() []float64 {
	v.Require(tensor.Floats)
	shape := v.pinDeciding()
	if v.Constant != nil {
		return v.Constant.Tensor().Floats()
	}
	if source, ok := v.reshapeOf(); ok {
		return source.Floats()
	}
	if v.Node != nil {
		if op, _ := v.Node.Operation(); op == expr.Cast && v.Type == Computable(v.Node.In[0].Type) {
			return v.Node.In[0].Floats()
		}
	}
	contents := tensor.New(v.Type, shape...)
	if v.read == nil && contents.Count() > 0 {
		fault.Raise(Undetermined, "a value is needed before it is computed")
	}
	if v.read != nil {
		for i, bits := range v.read().Pin() {
			v.Type.SetCode(contents.Data, i, uint64(bits))
		}
	}
	return contents.Floats()
}

func (v *Value) pinDeciding() []int {
	shape := v.Shape.Pin()
	if tensor.Count(shape) > maxDeciding {
		fault.Raise(fault.Limit, "an input that decides a shape has the dimensions %v, and the limit is %d elements", shape, maxDeciding)
	}
	return shape
}

func exactInDims(t tensor.Type) bool { return t.Is(tensor.Integers|tensor.Bools) && t != tensor.Uint64 }

func (v *Value) smallIntegers() bool {
	return exactInDims(v.Type) && tensor.Count(v.Shape.Now()) <= maxSymbolic
}

// symbolic gives v's elements, looking at most depth nodes back.
func (v *Value) symbolic(depth int) (elements dim.Shape, ok bool) {
	switch {
	case v.elements != nil:
	case v.Constant != nil:
		v.elements = dim.ShapeOf(v.Constant.Tensor().Ints()...)
	case depth == 0 || !v.smallIntegers():
	case v.read != nil:
		v.Shape.Pin()
		v.elements = v.read()
	case v.Node != nil:
		v.elements, _ = v.builder.evaluate(v.Node, depth-1)
	}
	return v.elements, v.elements != nil
}

// evaluateOnSizes computes a node whose inputs all follow from sizes, so that shape arithmetic never runs as steps.
func (b *Builder) evaluateOnSizes(node *Node) (dim.Shape, bool) {
	for _, in := range node.In {
		if in.Constant == nil && (in.Node == nil || in.elements == nil) {
			return nil, false
		}
	}
	return b.evaluate(node, 0)
}

func (b *Builder) evaluate(node *Node, depth int) (dim.Shape, bool) {
	if !node.fixed() || !node.Out[0].smallIntegers() {
		return nil, false
	}
	in := make([]dim.Shape, len(node.In))
	for i, value := range node.In {
		if !value.smallIntegers() {
			return nil, false
		}
		var ok bool
		if in[i], ok = value.symbolic(depth); !ok {
			return nil, false
		}
	}
	var elements dim.Shape
	// Tensors wrap where Dims overflow. Such a node is left to run as a step.
	err := fault.Try(func() {
		switch op := node.Op.(type) {
		case Reshape:
			elements = in[0]
		case View, Concat, Pad:
			elements = b.rearrange(node, in, len(in))
		case Gather:
			if node.In[1].Constant != nil {
				elements = b.rearrange(node, in, 1)
			}
		case Scatter:
			if node.In[2].Constant != nil && !op.Combines {
				elements = b.rearrange(node, in, 2)
			}
		case Map:
			elements = evaluateMap(node, op.Program, in)
		case Reduce:
			if op.Kind == Product && node.Out[0].Type == tensor.Int64 && node.Out[0].Shape.Count() == dim.One {
				elements = dim.Shape{dim.One}
				for _, factor := range in[0] {
					elements[0] = elements[0].Mul(factor)
				}
			}
		}
	})
	return elements, err == nil && elements != nil
}

// rearrange learns where a node moves the elements of its first inputs, by running it on their serial numbers.
func (b *Builder) rearrange(node *Node, in []dim.Shape, moved int) dim.Shape {
	var all dim.Shape
	operands := make([]tensor.Tensor, len(in))
	for i, value := range node.In {
		if i >= moved {
			operands[i] = value.Constant.Tensor()
			continue
		}
		operands[i] = tensor.New(tensor.Int64, value.Shape.Now()...)
		for k := range in[i] {
			tensor.As[int64](operands[i].Data)[k] = int64(len(all) + k)
		}
		all = append(all, in[i]...)
	}
	probe := &Node{Op: node.Op, Out: []*Value{{Type: tensor.Int64, Shape: node.Out[0].Shape}}}
	elements := dim.Shape{}
	for _, serial := range b.folder.evaluate(probe, operands, nil)[0].Ints() {
		elements = append(elements, all[serial])
	}
	return elements
}

func evaluateMap(node *Node, program expr.Program, in []dim.Shape) dim.Shape {
	walk := tensor.Walk{Extents: node.Out[0].Shape.Now()}
	if slices.Contains(walk.Extents, 0) {
		return dim.Shape{}
	}
	for _, value := range node.In {
		walk.Strides = append(walk.Strides, tensor.BroadcastStrides(value.Shape.Now()))
	}
	var elements dim.Shape
	results := make(dim.Shape, len(program))
	cursor := walk.Cursor(len(walk.Extents))
	for more := cursor.Start(); more; more = cursor.Next() {
		for i, instr := range program {
			if instr.Op == expr.Input {
				results[i] = in[instr.Args[0]][cursor.Offsets[instr.Args[0]]]
				continue
			}
			result, ok := evaluateInstr(instr, results[instr.Args[0]], results[instr.Args[1]], results[instr.Args[2]])
			if !ok || !fits(result, instr.Type) {
				return nil
			}
			results[i] = result
		}
		elements = append(elements, results[len(results)-1])
	}
	return elements
}

func fits(value dim.Dim, t tensor.Type) bool {
	if t == tensor.Int64 || t == tensor.Bool || !exactInDims(t) {
		return exactInDims(t)
	}
	least, greatest := t.Range()
	return !value.Less(dim.Of(least)) && !dim.Of(greatest).Less(value)
}

func evaluateInstr(instr expr.Instr, a, b, c dim.Dim) (dim.Dim, bool) {
	logical := instr.Type == tensor.Bool
	switch instr.Op {
	case expr.Cast:
		if logical {
			return dim.One.Sub(a.EqualBit(dim.Dim{})), true
		}
		return a, true
	case expr.Neg:
		return a.Neg(), true
	case expr.Abs:
		return a.Max(a.Neg()), true
	case expr.Add:
		return a.Add(b), true
	case expr.Sub:
		return a.Sub(b), true
	case expr.Mul:
		return a.Mul(b), true
	case expr.Div:
		return a.FloorDiv(b), !a.Negative() && !b.Negative()
	case expr.Rem:
		return a.Mod(b), !a.Negative() && !b.Negative()
	case expr.Min:
		return a.Min(b), true
	case expr.Max:
		return a.Max(b), true
	case expr.Equal:
		return a.EqualBit(b), true
	case expr.Less:
		return a.LessBit(b), true
	case expr.LessEqual:
		return dim.One.Sub(b.LessBit(a)), true
	case expr.Not:
		return dim.One.Sub(a), logical
	case expr.And:
		return a.Min(b), logical
	case expr.Or:
		return a.Max(b), logical
	case expr.Xor:
		return dim.One.Sub(a.EqualBit(b)), logical
	case expr.Select:
		return a.Mul(b).Add(dim.One.Sub(a).Mul(c)), true
	}
	return a, false
}
