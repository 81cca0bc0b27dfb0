// Package optimize rewrites a graph of primitives into one that runs faster.
package optimize

import (
	"slices"

	"ortolan/core/ir"
)

// Graph runs every pass. g's values must belong to b.
func Graph(b *ir.Builder, g *ir.Graph) *ir.Graph {
	return fuse(b, fuseEpilogues(b, fuseRescaling(b, readInPlace(b, chooseLayout(b, useCodes(b, recognize(b, g)))))))
}

// Plain is Graph with only what providers rely on: it expands every Dequantize.
func Plain(b *ir.Builder, g *ir.Graph) *ir.Graph {
	r := newRewrite(b)
	for _, node := range g.Nodes {
		if op, ok := node.Op.(ir.Dequantize); ok {
			b.Origin = node.Origin
			in := r.current(node.In...)
			r.replaced[node.Out[0]] = ir.Quantized{Codes: in[0], Scale: in[1], Zero: in[2], Dequantize: op}.Expand().Cast(node.Out[0].Type)
		} else {
			r.keep(node)
		}
	}
	return r.finish(g)
}

// rewrite builds a new graph from an old one. A value without a replacement stands for itself.
type rewrite struct {
	*ir.Builder
	replaced map[*ir.Value]*ir.Value
}

func newRewrite(b *ir.Builder) rewrite { return rewrite{b, map[*ir.Value]*ir.Value{}} }

func (r rewrite) now(old *ir.Value) *ir.Value {
	if value := r.replaced[old]; value != nil {
		return value
	}
	return old
}

func (r rewrite) current(old ...*ir.Value) []*ir.Value {
	values := make([]*ir.Value, len(old))
	for i, value := range old {
		values[i] = r.now(value)
	}
	return values
}

// replace gives old's results from op, applied to the current form of in.
func (r rewrite) replace(old *ir.Node, op ir.Op, in []*ir.Value) {
	r.Origin = old.Origin
	for i, value := range r.Rebuild(op, r.current(in...), old.Results()...) {
		r.replaced[old.Out[i]] = value
	}
}

func (r rewrite) keep(old *ir.Node) {
	if r.Origin = old.Origin; slices.ContainsFunc(old.In, func(in *ir.Value) bool { return r.now(in) != in }) {
		r.replace(old, old.Op, old.In)
	} else {
		r.Reuse(old)
	}
}

func (r rewrite) finish(old *ir.Graph) *ir.Graph {
	return ir.Collect(old.Inputs, r.current(old.Outputs...))
}
