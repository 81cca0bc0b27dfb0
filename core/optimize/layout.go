package optimize

import (
	"slices"

	"ortolan/core/dim"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

// The layout pass delays each transpose for as long as the primitives after it can
// work on the axes in any order. Conv is channels-last and has a transpose on either
// side, so those between convolutions meet and cancel.

// delayed stands for stored.Transpose(perm).
type delayed struct {
	stored *ir.Value
	perm   []int
}

type arrangement struct {
	stored *ir.Value
	perm   [tensor.MaxRank]uint8
}

type layout struct {
	*ir.Builder
	values   map[*ir.Value]delayed
	arranged map[arrangement]*ir.Value
}

func chooseLayout(b *ir.Builder, g *ir.Graph) *ir.Graph {
	l := layout{b, map[*ir.Value]delayed{}, map[arrangement]*ir.Value{}}
	returned := map[*ir.Node]bool{}
	for _, value := range g.Outputs {
		returned[value.Node] = true
	}
	for _, node := range g.Nodes {
		b.Origin = node.Origin
		// A cache that grows by a few positions must not be transposed to match them, and back again.
		if _, joins := node.Op.(ir.Concat); !joins || !returned[node] {
			if result, ok := l.delay(node); ok {
				l.values[node.Out[0]] = result
				continue
			}
		}
		op, in := l.settle(node)
		for i, value := range b.Rebuild(op, in, node.Results()...) {
			l.values[node.Out[i]] = delayed{value, ir.Axes(0, value.Rank())}
		}
	}
	return ir.Collect(g.Inputs, l.plain(g.Outputs))
}

func (l layout) of(old *ir.Value) delayed {
	if value, ok := l.values[old]; ok {
		return value
	}
	return delayed{old, ir.Axes(0, old.Rank())}
}

func inverse(perm []int) []int {
	inverted := make([]int, len(perm))
	for i, from := range perm {
		inverted[from] = i
	}
	return inverted
}

// longAxes lists the entries of perm that name an axis of shape whose extent may not be 1.
func longAxes(shape dim.Shape, perm []int) []int {
	return slices.DeleteFunc(slices.Clone(perm), func(axis int) bool { return shape[axis] == dim.One })
}

// moves reports whether the transpose changes the order of any elements.
func (d delayed) moves() bool { return !slices.IsSorted(longAxes(d.stored.Shape, d.perm)) }

func (d delayed) arrangement() arrangement {
	key := arrangement{stored: d.stored}
	for i, axis := range d.perm {
		key.perm[i] = uint8(axis)
	}
	return key
}

// storedAs returns the tensor that gives old when it is transposed by perm.
func (l layout) storedAs(old *ir.Value, perm []int) *ir.Value {
	d := l.of(old)
	if d.perm = ir.Permute(d.perm, inverse(perm)); slices.IsSorted(d.perm) {
		return d.stored
	}
	key := d.arrangement()
	switch {
	case l.arranged[key] != nil:
	case d.moves():
		l.arranged[key] = d.stored.Transpose(d.perm...)
	default:
		l.arranged[key] = d.stored.Reshape(ir.Permute(d.stored.Shape, d.perm))
	}
	return l.arranged[key]
}

func (l layout) plain(old []*ir.Value) []*ir.Value {
	values := make([]*ir.Value, len(old))
	for i, value := range old {
		values[i] = l.storedAs(value, ir.Axes(0, value.Rank()))
	}
	return values
}

// settle gives a node that needs its axes in their written order.
func (l layout) settle(node *ir.Node) (ir.Op, []*ir.Value) {
	switch op := node.Op.(type) {
	case ir.Recur:
		op.Body = Graph(l.Builder, op.Body)
		l.Origin = node.Origin
		return op, l.plain(node.In)
	case ir.MatMul:
		b, last := l.of(node.In[1]), node.In[1].Rank()-1
		if b.moves() && b.perm[last-1] == last {
			op.TransposeB = !op.TransposeB
			return op, append(l.plain(node.In[:1]), l.storedAs(node.In[1], append(ir.Axes(0, last-1), last, last-1)))
		}
	}
	return node.Op, l.plain(node.In)
}

// delay applies a node to its inputs as they are stored, if it can.
func (l layout) delay(node *ir.Node) (delayed, bool) {
	if len(node.In) == 0 {
		return delayed{}, false
	}
	first, out := l.of(node.In[0]), node.Out[0]
	rebuild := func(op ir.Op, perm []int, in ...*ir.Value) (delayed, bool) {
		return delayed{l.Rebuild(op, in, ir.Result{Type: out.Type, Shape: ir.Permute(out.Shape, inverse(perm))})[0], perm}, true
	}
	switch op := node.Op.(type) {
	case ir.View:
		return delayView(first, op, out.Shape), true
	case ir.Reshape:
		return delayReshape(first, out.Shape)
	case ir.Map:
		perm, in := l.agree(node.In)
		return rebuild(op, perm, in...)
	case ir.Concat:
		perm, in := l.agree(node.In)
		return rebuild(ir.Concat{Axis: perm[op.Axis]}, perm, in...)
	case ir.Pad:
		op.Before = ir.Permute(op.Before, inverse(first.perm))
		return rebuild(op, first.perm, first.stored, l.of(node.In[1]).stored)
	case ir.Pool:
		if op.Kind != ir.ArgMax {
			op.Window = ir.Permute(op.Window, inverse(first.perm))
			return rebuild(op, first.perm, first.stored)
		}
	case ir.Resample:
		op.Axis = first.perm[op.Axis]
		return rebuild(op, first.perm, first.stored)
	case ir.Reduce:
		return delayed{first.stored.Reduce(op.Kind, first.perm[op.From:op.To]...), first.perm}, true
	}
	return delayed{}, false
}

// agree stores all inputs like the one that would cost most to rearrange.
func (l layout) agree(old []*ir.Value) ([]int, []*ir.Value) {
	perm, best := l.of(old[0]).perm, -1
	for _, value := range old {
		d := l.of(value)
		cost := 2 * len(longAxes(d.stored.Shape, d.perm))
		// A transpose that has been done already is free. So a residual sum does not carry one through every layer.
		if l.arranged[d.arrangement()] != nil && d.moves() {
			cost--
		} else if d.moves() {
			cost++
		}
		if value.Constant == nil && cost > best {
			perm, best = d.perm, cost
		}
	}
	in := make([]*ir.Value, len(old))
	for i, value := range old {
		in[i] = l.storedAs(value, perm)
	}
	return perm, in
}

// delayView slices at once, and adds the view's own transpose to the delayed one.
func delayView(in delayed, op ir.View, shape dim.Shape) delayed {
	perm, axes := make([]int, len(shape)), in.stored.Whole()
	for i, axis := range op.Axes {
		perm[i] = in.perm[axis.From]
		axes[perm[i]].Start, axes[perm[i]].Step = axis.Start, axis.Step
	}
	return delayed{in.stored.View(axes, ir.Permute(shape, inverse(perm))), perm}
}

// delayReshape passes a transpose through a reshape that only adds or drops axes of extent 1.
func delayReshape(in delayed, shape dim.Shape) (delayed, bool) {
	perm := ir.Axes(0, len(shape))
	from, to := longAxes(in.stored.Shape, in.perm), longAxes(shape, perm)
	if !in.moves() || !ir.Permute(in.stored.Shape, from).Equal(ir.Permute(shape, to)) {
		return delayed{}, false
	}
	order := slices.Sorted(slices.Values(from))
	for i, axis := range to {
		perm[axis] = to[slices.Index(order, from[i])]
	}
	return delayed{in.stored.Reshape(ir.Permute(shape, inverse(perm))), perm}, true
}
