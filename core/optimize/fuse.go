package optimize

import (
	"slices"

	"ortolan/core/dim"
	"ortolan/core/expr"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

const (
	// maxFused bounds the operations of one Map, and so the registers that it needs.
	maxFused = 32
	// maxInputs bounds the tensors that it reads. A shader can bind eight, with the result and the status word.
	maxInputs = 6
)

// fuse merges elementwise nodes into one Map, and views of views into one View, where nothing else reads what lies between.
func fuse(b *ir.Builder, g *ir.Graph) *ir.Graph {
	r, users := newRewrite(b), g.Users()
	roots := groupMaps(g, users)
	for _, node := range g.Nodes {
		switch op := node.Op.(type) {
		case ir.Map:
			if roots[node] == node {
				f := fusion{roots: roots, root: node, positions: map[*ir.Value]int{}}
				f.compute(node.Out[0])
				r.replace(node, ir.Map{Program: f.program.Contract()}, f.inputs)
			}
		case ir.View:
			in := r.now(node.In[0])
			if inner, ok := primitive[ir.View](in); ok && len(users[node.In[0]]) == 1 {
				r.replace(node, composeViews(inner, op, node.Out[0].Shape), in.Node.In)
			} else {
				r.keep(node)
			}
		default:
			r.keep(node)
		}
	}
	return r.finish(g)
}

func composeViews(inner, outer ir.View, shape dim.Shape) ir.View {
	axes := make([]ir.ViewAxis, len(shape))
	for i, axis := range outer.Axes {
		axes[i] = inner.Axes[axis.From]
		axes[i].Start = axes[i].Start.Add(axis.Start.Mul(dim.Of(axes[i].Step)))
		axes[i].Step *= axis.Step
	}
	return ir.View{Axes: axes}
}

func lane(t tensor.Type) bool { return t == tensor.Float32 || t == tensor.Bool }

// mainstream reports whether a node is float32 arithmetic, or a conversion at its edge. Fast
// providers run those, and would lose a whole Map to the portable kernels for one other operation in it.
func mainstream(node *ir.Node) bool {
	op, _ := node.Operation()
	if op == expr.Cast {
		return node.In[0].Type == tensor.Float32 || node.Out[0].Type == tensor.Float32
	}
	return op.Defined() && lane(node.In[len(node.In)-1].Type)
}

// groupMaps gives, for each Map, the one whose program will compute it.
func groupMaps(g *ir.Graph, users map[*ir.Value][]*ir.Node) map[*ir.Node]*ir.Node {
	roots, sizes := map[*ir.Node]*ir.Node{}, map[*ir.Node]int{}
	inputs := map[*ir.Node][]*ir.Value{}
	for _, node := range slices.Backward(g.Nodes) {
		if _, ok := node.Operation(); !ok {
			continue
		}
		out := node.Out[0]
		root := roots[users[out][0]]
		reads := inputsWith(inputs[root], node)
		joins := root != nil && sizes[root] < maxFused && len(reads) <= maxInputs &&
			!slices.ContainsFunc(users[out], func(user *ir.Node) bool { return roots[user] != root }) &&
			mainstream(node) == mainstream(root) && (!mainstream(node) || vectorSized(node)) &&
			out.Shape.Equal(root.Out[0].Shape)
		if !joins {
			root, reads = node, inputsWith(nil, node)
		}
		roots[node], inputs[root] = root, reads
		sizes[root]++
	}
	return roots
}

// inputsWith gives what a group reads once node has joined it. A number becomes part of the program.
func inputsWith(inputs []*ir.Value, node *ir.Node) []*ir.Value {
	inputs = slices.DeleteFunc(slices.Clone(inputs), func(value *ir.Value) bool { return value == node.Out[0] })
	for _, value := range node.In {
		if _, number := value.Number(); !number && !slices.Contains(inputs, value) {
			inputs = append(inputs, value)
		}
	}
	return inputs
}

// vectorSized reports whether a node's result can stay in a register of 32-bit lanes, and its operands can be loaded into one.
func vectorSized(node *ir.Node) bool { return lane(node.Out[0].Type) && node.In[0].Type.Bits() <= 32 }

// fusion writes the program of one group.
type fusion struct {
	roots     map[*ir.Node]*ir.Node
	root      *ir.Node
	program   expr.Program
	inputs    []*ir.Value
	positions map[*ir.Value]int
}

func (f *fusion) compute(value *ir.Value) int {
	if position, done := f.positions[value]; done {
		return position
	}
	in := expr.Instr{Type: value.Type}
	switch number, constant := value.Number(); {
	case constant && value.Type.Is(tensor.Floats):
		in.Op, in.Float = expr.Const, number
	case constant:
		in.Op, in.Int = expr.Const, int64(value.Constant.Tensor().Ints()[0])
	case f.roots[value.Node] == f.root:
		in.Op, _ = value.Node.Operation()
		for i, operand := range value.Node.In {
			in.Args[i] = f.compute(operand)
		}
	default:
		in.Op, in.Args[0], f.inputs = expr.Input, len(f.inputs), append(f.inputs, value)
	}
	f.positions[value] = f.program.Append(in)
	return f.positions[value]
}
