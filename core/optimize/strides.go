package optimize

import (
	"slices"

	"ortolan/core/dim"
	"ortolan/core/ir"
)

// readInPlace lets each Attention read its heads where they lie, instead of from sliced, transposed, repeated and scaled copies.
func readInPlace(b *ir.Builder, g *ir.Graph) *ir.Graph {
	if !slices.ContainsFunc(g.Nodes, func(node *ir.Node) bool { _, ok := node.Op.(ir.Attention); return ok }) {
		return g
	}
	r := newRewrite(b)
	for _, node := range g.Nodes {
		op, ok := node.Op.(ir.Attention)
		if !ok {
			r.keep(node)
			continue
		}
		in := slices.Clone(node.In)
		var placed [4]placement
		for i, value := range in {
			placed[i] = place(value, i < 2, maxSpelling)
		}
		// Keys and values that are repeated for each head of a group are read once for all.
		if k, v := placed[1].axes[1], placed[2].axes[1]; repeats(k) && repeats(v) && k[1].extent.Equal(v[1].extent) {
			grouped := placed
			grouped[1].axes, grouped[2].axes = withAxis(placed[1].axes, 1, k[:1]), withAxis(placed[2].axes, 1, v[:1])
			if grouped[1].readable() && grouped[2].readable() {
				placed, op.Group = grouped, op.Group*k[1].extent.Pin()
			}
		}
		for i, p := range placed[:len(in)] {
			if p.readable() {
				in[i], op.Scale = p.source, op.Scale*p.factor
				op.Reads[i] = ir.Strides{Start: p.start, Batch: p.axes[0].stride(), Head: p.axes[1].stride(), Row: p.axes[2].stride()}
			}
		}
		r.replace(node, op, in)
	}
	return r.finish(g)
}

// run is a number of evenly spaced positions.
type run struct{ extent, stride dim.Dim }

// runs make up one axis, with the slowest first. An axis of extent 1 may have none.
type runs []run

func repeats(axis runs) bool { return len(axis) == 2 && axis[1].stride == dim.Dim{} }

func (axis runs) stride() dim.Dim {
	if len(axis) == 0 {
		return dim.Dim{}
	}
	return axis[0].stride
}

func withAxis(axes []runs, index int, axis runs) []runs {
	axes = slices.Clone(axes)
	axes[index] = axis
	return axes
}

// placement says that a value's elements are factor times those of source, from start on.
type placement struct {
	source *ir.Value
	factor float64
	start  dim.Dim
	axes   []runs
}

// readable reports whether ir.Strides can express p.
func (p placement) readable() bool {
	columns := p.axes[3]
	return !slices.ContainsFunc(p.axes, func(axis runs) bool { return len(axis) > 1 }) && (len(columns) == 0 || columns[0].stride.Is(1))
}

// place looks through as many views and reshapes as it can, and with scales also through multiplications by a number.
func place(v *ir.Value, scales bool, depth int) placement {
	if v.Node != nil && depth > 0 && !slices.ContainsFunc(v.Shape, func(extent dim.Dim) bool { return extent.Is(0) }) {
		var p placement
		switch op := v.Node.Op.(type) {
		case ir.Reshape:
			p = place(v.Node.In[0], scales, depth-1)
			p.axes = regroup(slices.Concat(p.axes...), v.Shape)
		case ir.View:
			p = place(v.Node.In[0], scales, depth-1).view(op, v.Node.In[0].Shape, v.Shape)
		default:
			if inner, factor := unscaled(v); scales && inner != v {
				p = place(inner, scales, depth-1)
				p.factor *= factor
			}
		}
		if p.axes != nil {
			return p
		}
	}
	p := placement{source: v, factor: 1, axes: make([]runs, v.Rank())}
	for axis, extent := range v.Shape {
		if extent != dim.One {
			p.axes[axis] = runs{{extent, v.Shape[axis+1:].Count()}}
		}
	}
	return p
}

// view gives no axes for a view that reverses an axis, or cuts one that has several runs.
func (p placement) view(op ir.View, from, to dim.Shape) placement {
	axes := make([]runs, len(to))
	for i, axis := range op.Axes {
		old := p.axes[axis.From]
		switch {
		case axis.Step == 1 && axis.Start == dim.Dim{} && to[i] == from[axis.From]:
			axes[i] = old
		case axis.Step < 0 || len(old) > 1:
			return placement{}
		default:
			if p.start = p.start.Add(axis.Start.Mul(old.stride())); to[i] != dim.One {
				axes[i] = runs{{to[i], old.stride().Mul(dim.Of(axis.Step))}}
			}
		}
	}
	p.axes = axes
	return p
}

// regroup deals runs out to the axes of a shape with as many elements. It gives nil where they do not divide.
// It never tests two extents for mere equality, which would tie the lowering to a coincidence of sizes.
func regroup(all runs, shape dim.Shape) []runs {
	var merged runs
	for _, next := range all {
		if last := len(merged) - 1; last >= 0 && merged[last].stride.Equal(next.stride.Mul(next.extent)) {
			merged[last] = run{merged[last].extent.Mul(next.extent), next.stride}
		} else {
			merged = append(merged, next)
		}
	}
	axes := make([]runs, len(shape))
	for axis, wanted := range slices.Backward(shape) {
		for wanted != dim.One && len(merged) > 0 {
			last := &merged[len(merged)-1]
			taken := *last
			switch {
			case taken.extent.Mod(wanted).Is(0):
				*last = run{taken.extent.FloorDiv(wanted), taken.stride.Mul(wanted)}
				taken.extent, wanted = wanted, dim.One
			case wanted.Mod(taken.extent).Is(0):
				last.extent, wanted = dim.One, wanted.FloorDiv(taken.extent)
			default:
				return nil
			}
			if axes[axis] = slices.Insert(axes[axis], 0, taken); last.extent.Is(1) {
				merged = merged[:len(merged)-1]
			}
		}
	}
	return axes
}
