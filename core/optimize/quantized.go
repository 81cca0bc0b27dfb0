package optimize

import (
	"math"
	"slices"

	"ortolan/core/dim"
	"ortolan/core/expr"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

// useCodes removes every Dequantize. Products and lookups work on the codes where they can, and anything else gets them expanded.
func useCodes(b *ir.Builder, g *ir.Graph) *ir.Graph {
	if !slices.ContainsFunc(g.Nodes, func(node *ir.Node) bool { _, found := node.Op.(ir.Dequantize); return found }) {
		return g
	}
	c := codes{newRewrite(b), map[*ir.Value]ir.Quantized{}}
	for _, node := range g.Nodes {
		b.Origin = node.Origin
		if result := c.rewriteNode(node); result != nil {
			c.replaced[node.Out[0]] = result
		} else {
			c.keep(node)
		}
	}
	return c.finish(g)
}

type codes struct {
	rewrite
	// quantized has the new form of the old values that were expanded.
	quantized map[*ir.Value]ir.Quantized
}

// rewriteNode returns nil for a node that stays as it is.
func (c codes) rewriteNode(node *ir.Node) *ir.Value {
	expand := func(q ir.Quantized) *ir.Value {
		c.quantized[node.Out[0]] = q
		return q.Expand().Cast(node.Out[0].Type)
	}
	switch op := node.Op.(type) {
	case ir.Dequantize:
		in := c.current(node.In...)
		return expand(ir.Quantized{Codes: in[0], Scale: in[1], Zero: in[2], Dequantize: op})
	case ir.Gather:
		if q, ok := c.find(node.In[0], maxMoves); ok {
			return expand(q.Gather(op.Axis, c.now(node.In[1])))
		}
	case ir.View:
		// Part of a table costs less to expand than all of it.
		if q, ok := c.quantized[node.In[0]]; ok && q.Codes.Constant != nil && !transposes(node) {
			if q, ok = viewCodes(q, op, node.Out[0].Shape); ok {
				return expand(q)
			}
		}
	case ir.MatMul:
		return c.matMul(node, op)
	case ir.Conv:
		x, xOK := c.find(node.In[0], maxMoves)
		w, wOK := c.find(node.In[1], maxMoves)
		if xOK && wOK && bytesAlong(x, -1) && bytesAlong(w, 0) && sumFits(w.Codes.Shape[1:].Count()) {
			return rescale(x.Codes.IntegerConv(x.Zero, w.Codes, w.Zero, op.Window, op.Groups), x, w)
		}
	}
	return nil
}

// maxMoves bounds how many reshapes and views find looks through.
const maxMoves = 8

// find gives the quantised form of an old value, if it has one.
func (c codes) find(old *ir.Value, moves int) (q ir.Quantized, ok bool) {
	if q, ok = c.quantized[old]; ok || old.Node == nil || moves == 0 {
		return q, ok
	}
	switch op := old.Node.Op.(type) {
	case ir.Map:
		// A product reads the values of a float16 model before they were rounded to that type.
		if operands(old, expr.Cast) != nil && slices.Contains([]tensor.Type{tensor.Float32, tensor.Float16, tensor.BFloat16}, old.Type) {
			return c.find(old.Node.In[0], moves-1)
		}
	case ir.View:
		if q, ok = c.find(old.Node.In[0], moves-1); ok {
			return viewCodes(q, op, old.Shape)
		}
	case ir.Reshape:
		if q, ok = c.find(old.Node.In[0], moves-1); ok {
			return reshapeCodes(q, old.Shape)
		}
	}
	return q, false
}

// transposes reports whether a View keeps every element of its input.
func transposes(node *ir.Node) bool {
	for i, axis := range node.Op.(ir.View).Axes {
		if axis.Step != 1 || node.Out[0].Shape[i] != node.In[0].Shape[axis.From] {
			return false
		}
	}
	return true
}

func viewCodes(q ir.Quantized, op ir.View, shape dim.Shape) (ir.Quantized, bool) {
	blocked := -1
	if q.Block > 1 {
		blocked = slices.IndexFunc(op.Axes, func(axis ir.ViewAxis) bool { return axis.From == q.Axis })
		if op.Axes[blocked].Step != 1 || shape[blocked] != q.Codes.Shape[q.Axis] {
			return q, false
		}
		q.Axis = blocked
	}
	view := func(parameter *ir.Value) *ir.Value {
		axes, extents := slices.Clone(op.Axes), slices.Clone(shape)
		for i, axis := range axes {
			if extent := parameter.Shape[axis.From]; i == blocked || extent.Is(1) {
				axes[i], extents[i] = ir.ViewAxis{From: axis.From, Step: 1}, extent
			}
		}
		return parameter.View(axes, extents)
	}
	q.Codes, q.Scale, q.Zero = q.Codes.View(op.Axes, shape), view(q.Scale), view(q.Zero)
	return q, true
}

// reshapeCodes takes any shape for codes with one scale. Otherwise only leading axes of extent 1 may come or go.
func reshapeCodes(q ir.Quantized, shape dim.Shape) (ir.Quantized, bool) {
	kept := min(len(shape), q.Codes.Rank())
	if along(q, -1) {
		kept, q.Dequantize = 0, ir.Dequantize{}
	} else if q.Axis += len(shape) - q.Codes.Rank(); !slices.Equal(shape[len(shape)-kept:], q.Codes.Shape[q.Codes.Rank()-kept:]) ||
		shape[:len(shape)-kept].Count() != q.Codes.Shape[:q.Codes.Rank()-kept].Count() || q.Block > 1 && q.Axis < 0 {
		return q, false
	}
	reshape := func(parameter *ir.Value) *ir.Value {
		return parameter.Reshape(slices.Concat(dim.Ones(len(shape)-kept), parameter.Shape[parameter.Rank()-kept:]))
	}
	q.Codes, q.Scale, q.Zero = q.Codes.Reshape(shape), reshape(q.Scale), reshape(q.Zero)
	return q, true
}

// along reports whether q's parameters vary at most with the position on one axis, or for -1 not at all.
func along(q ir.Quantized, axis int) bool {
	for i := range q.Codes.Shape {
		if (i != axis || q.Block > 1 && q.Axis == i) && (q.Scale.Shape[i] != dim.One || q.Zero.Shape[i] != dim.One) {
			return false
		}
	}
	return true
}

func bytesAlong(q ir.Quantized, axis int) bool {
	return q.Codes.IsByte() && q.Zero.Type == q.Codes.Type && along(q, axis)
}

// sumFits reports whether an int32 holds any sum of so many products of centred bytes.
func sumFits(terms dim.Dim) bool { return !dim.Of(math.MaxInt32 / (255 * 255)).Less(terms) }

func rescale(sums *ir.Value, x, w ir.Quantized) *ir.Value {
	return sums.Cast(tensor.Float32).Mul(x.Scale.Reshape(nil).Mul(w.Scale.Flatten(0, w.Scale.Rank())))
}

func (c codes) matMul(node *ir.Node, op ir.MatMul) *ir.Value {
	// Weights are packed from the order that they are stored in, so that no transposed copy is made.
	weights := node.In[1]
	if matrix, ok := transposedMatrix(weights); ok {
		weights, op.TransposeB = matrix, !op.TransposeB
	}
	w, ok := c.find(weights, maxMoves)
	if !ok || node.Out[0].Type != tensor.Float32 {
		return nil
	}
	rank := w.Codes.Rank()
	inner, column := rank-2, rank-1
	if op.TransposeB {
		inner, column = column, inner
	}
	if x, ok := c.find(node.In[0], maxMoves); ok && bytesAlong(x, -1) && bytesAlong(w, column) && sumFits(w.Codes.Shape[inner]) {
		return rescale(x.Codes.IntegerMatMul(x.Zero, w.Codes, w.Zero, op.TransposeB), x, w)
	}
	if w.Codes.Constant == nil || !w.Codes.Type.Is(tensor.Integers) || w.Codes.Type.Bits() > 8 || w.Codes.Shape[:rank-2].Count() != dim.One {
		return nil
	}
	blocks, block := w.Codes.Shape.With(inner, dim.One), (w.Codes.Shape[inner].Now()/32+1)*32
	if !along(w, column) {
		if block = w.Block; w.Axis != inner || block < 1 || block%16 != 0 {
			return nil
		}
		blocks = blocks.With(inner, w.Codes.Shape[inner].CeilDiv(dim.Of(block)))
	}
	matrix := func(v *ir.Value) *ir.Value { return v.Reshape(v.Shape[rank-2:]) }
	parameter := func(v *ir.Value) *ir.Value {
		if v.Shape.Count() == dim.One {
			return v
		}
		return matrix(v.Expand(blocks))
	}
	return c.now(node.In[0]).BlockMatMul(ir.BlockMatMul{MatMul: op, Block: block}, matrix(w.Codes), parameter(w.Scale), parameter(w.Zero))
}

// transposedMatrix gives the matrix that v is the transpose of, apart from leading axes of extent 1.
func transposedMatrix(v *ir.Value) (*ir.Value, bool) {
	shape := v.Shape[v.Rank()-2:]
	if _, reshaped := primitive[ir.Reshape](v); reshaped {
		v = v.Node.In[0]
	}
	if view, ok := primitive[ir.View](v); ok && slices.Equal(v.Shape, shape) && view.Axes[0].From == 1 && transposes(v.Node) {
		return v.Node.In[0], true
	}
	return nil, false
}
