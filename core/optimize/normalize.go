package optimize

import (
	"slices"

	"ortolan/core/expr"
	"ortolan/core/ir"
)

// meanOf gives the value whose mean v is, and the axes.
func meanOf(v *ir.Value) (*ir.Value, ir.Reduce) {
	if op, ok := primitive[ir.Reduce](v); ok && op.Kind == ir.Mean {
		return v.Node.In[0], op
	}
	return nil, ir.Reduce{}
}

// centered gives x if v is x less its mean over the given axes, and otherwise nil.
func centered(v *ir.Value, axes ir.Reduce) *ir.Value {
	if in := operands(v, expr.Sub); in != nil {
		if x, over := meanOf(in[1]); x == in[0] && over == axes {
			return x
		}
	}
	return nil
}

// spread is sqrt(mean(of²) + epsilon).
type spread struct {
	of      *ir.Value
	axes    ir.Reduce
	epsilon float64
}

// spreadUnder takes the operands of the root. Its result has no value if they are anything else.
func spreadUnder(root []*ir.Value) spread {
	if root == nil {
		return spread{}
	}
	for _, sum := range either(root[0], expr.Add) {
		squares, axes := meanOf(sum[0])
		if epsilon, ok := sum[1].Number(); ok && squares != nil && epsilon >= 0 {
			if in := operands(squares, expr.Mul); in != nil && in[0] == in[1] {
				return spread{in[0], axes, epsilon}
			}
		}
	}
	return spread{}
}

// inverseSpread is for a v that is 1 / spread.
func inverseSpread(v *ir.Value) spread {
	is := func(v *ir.Value, want float64) bool {
		number, ok := v.Number()
		return ok && number == want
	}
	if in := operands(v, expr.Div); in != nil && is(in[0], 1) {
		return spreadUnder(operands(in[1], expr.Sqrt))
	}
	if in := operands(v, expr.Pow); in != nil && is(in[1], -0.5) {
		return spreadUnder(in)
	}
	return spread{}
}

// normalization finds a value that is divided by its spread, with or without its mean taken off first.
func (r rewrite) normalization(v *ir.Value) *ir.Value {
	if in := operands(v, expr.Div); in != nil {
		return r.normalized(in[0], spreadUnder(operands(in[1], expr.Sqrt)))
	}
	for _, in := range either(v, expr.Mul) {
		if s := inverseSpread(in[1]); s.of != nil {
			return r.normalized(in[0], s)
		}
	}
	for _, sum := range either(v, expr.Add) {
		if found := r.distributedNormalization(sum[0], sum[1]); found != nil {
			return found
		}
	}
	return nil
}

// distributedNormalization finds TensorFlow's form, x*gain + (bias - mean*gain), where gain is scale / spread.
func (r rewrite) distributedNormalization(product, shift *ir.Value) *ir.Value {
	difference := operands(shift, expr.Sub)
	if difference == nil {
		return nil
	}
	for _, in := range either(product, expr.Mul) {
		for _, moved := range either(difference[1], expr.Mul) {
			x, axes := meanOf(moved[0])
			for _, gain := range either(in[1], expr.Mul) {
				if s := inverseSpread(gain[0]); s.of != nil && x == in[0] && moved[1] == in[1] && s.axes == axes && centered(s.of, axes) == x {
					if y := r.normalized(s.of, s); y != nil {
						return y.Mul(r.now(gain[1])).Add(r.now(difference[0]))
					}
				}
			}
		}
	}
	return nil
}

func (r rewrite) normalized(dividend *ir.Value, s spread) *ir.Value {
	if s.of == nil {
		return nil
	}
	// Some exporters take the mean off twice, once for each use.
	x := centered(dividend, s.axes)
	op := ir.Normalize{Center: x != nil && x == centered(s.of, s.axes), Epsilon: s.epsilon}
	if !op.Center {
		if x = s.of; x != dividend {
			return nil
		}
	}
	x = r.now(x)
	from, to, rank := s.axes.From, s.axes.To, x.Rank()
	perm := slices.Concat(ir.Axes(0, from), ir.Axes(to, rank), ir.Axes(from, to))
	return x.Transpose(perm...).Normalize(rank-(to-from), op).Transpose(inverse(perm)...)
}
