package optimize

import (
	"math"
	"slices"

	"ortolan/core/expr"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

// maxSpelling bounds how many nodes back a pattern looks along one path.
const maxSpelling = 8

// recognize replaces the ways in which exporters spell out normalisation, GELU and attention with one node each.
// What lies between stays only if something else reads it.
func recognize(b *ir.Builder, g *ir.Graph) *ir.Graph {
	r, users := newRewrite(b), g.Users()
	for _, node := range g.Nodes {
		var found *ir.Value
		if len(node.Out) == 1 && node.Out[0].Type == tensor.Float32 {
			r.Origin = node.Origin
			switch out := node.Out[0]; node.Op.(type) {
			case ir.MatMul:
				found = r.attention(node, users)
			case ir.Map:
				if found = r.normalization(out); found == nil {
					found = r.gelu(out)
				}
			}
		}
		if found != nil {
			r.replaced[node.Out[0]] = found.Reshape(node.Out[0].Shape)
		} else {
			r.keep(node)
		}
	}
	return r.finish(g)
}

// operands gives those of the scalar operation op if it computes v, and otherwise nil.
func operands(v *ir.Value, op expr.Op) []*ir.Value {
	if v.Node != nil {
		if found, ok := v.Node.Operation(); ok && found == op {
			return v.Node.In
		}
	}
	return nil
}

// either yields the operands of a commutative operation in both orders.
func either(v *ir.Value, op expr.Op) [][2]*ir.Value {
	if in := operands(v, op); in != nil {
		return [][2]*ir.Value{{in[0], in[1]}, {in[1], in[0]}}
	}
	return nil
}

// primitive gives the node's operation if it is an Op that computes v.
func primitive[Op any](v *ir.Value) (op Op, ok bool) {
	if v.Node != nil {
		op, ok = v.Node.Op.(Op)
	}
	return op, ok
}

// unscaled splits v into a number and what it multiplies. It gives v itself and 1 if v is no such product.
func unscaled(v *ir.Value) (*ir.Value, float64) {
	usable := func(number float64) bool { return math.Abs(number) > 0x1p-40 && math.Abs(number) < 0x1p40 }
	for _, in := range either(v, expr.Mul) {
		if factor, ok := in[1].Number(); ok && usable(factor) {
			return in[0], factor
		}
	}
	if in := operands(v, expr.Div); in != nil {
		if divisor, ok := in[1].Number(); ok && usable(divisor) {
			return in[0], 1 / divisor
		}
	}
	return v, 1
}

// factors splits a product into a number and the values that it multiplies.
func factors(v *ir.Value, depth int) ([]*ir.Value, float64) {
	if depth == 0 {
		return []*ir.Value{v}, 1
	}
	if inner, factor := unscaled(v); inner != v {
		values, more := factors(inner, depth-1)
		return values, factor * more
	}
	if in := operands(v, expr.Mul); in != nil {
		left, a := factors(in[0], depth-1)
		right, b := factors(in[1], depth-1)
		return slices.Concat(left, right), a * b
	}
	return []*ir.Value{v}, 1
}

// near allows for constants that were written with five or six digits.
func near(a, b float64) bool { return math.Abs(a-b) <= 1e-5*math.Abs(b) }

// times is v * factor, unless that differs from v only by the rounding of the constants that gave it.
func times(v *ir.Value, factor float64) *ir.Value {
	if math.Abs(factor-1) < 3e-7 {
		return v
	}
	return v.Times(factor)
}
