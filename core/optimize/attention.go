package optimize

import (
	"slices"

	"ortolan/core/dim"
	"ortolan/core/expr"
	"ortolan/core/ir"
)

// scoring is what happens to a product of queries and keys on its way to a softmax.
type scoring struct {
	product *ir.Node
	scale   float64
	// mask, unless it is nil, makes the term that is added. frame is the scores' shape where that happens.
	mask  func() *ir.Value
	frame dim.Shape
	// fill is the greatest number that has replaced some scores, or 0 if none has.
	fill float64
}

// sameRows strips a reshape that keeps the last two axes, as exporters make who merge the batch and the heads.
func sameRows(v *ir.Value) *ir.Value {
	if _, ok := primitive[ir.Reshape](v); ok {
		if in := v.Node.In[0]; min(v.Rank(), in.Rank()) >= 2 && in.Shape[in.Rank()-2:].Equal(v.Shape[v.Rank()-2:]) && !v.Shape.Count().Is(0) {
			return in
		}
	}
	return v
}

// withoutNaN strips the replacement of NaN by 0, with which exporters make a query that sees no key give zeros.
func withoutNaN(v *ir.Value) *ir.Value {
	if in := operands(v, expr.Select); in != nil {
		zero, ok := in[1].Number()
		if not := operands(in[0], expr.Not); ok && zero == 0 && not != nil && slices.Equal(operands(not[0], expr.Equal), []*ir.Value{in[2], in[2]}) {
			return in[2]
		}
	}
	return v
}

// scoringOf follows v back to a product whose result nothing else reads. The result has no product if there is none.
func (r rewrite) scoringOf(v *ir.Value, users map[*ir.Value][]*ir.Node, depth int) scoring {
	if depth == 0 || v.Node == nil || len(users[v]) != 1 {
		return scoring{}
	}
	if _, ok := primitive[ir.MatMul](v); ok {
		return scoring{product: v.Node, scale: 1}
	}
	if inner := sameRows(v); inner != v {
		return r.scoringOf(inner, users, depth-1)
	}
	if inner, factor := unscaled(v); inner != v {
		s := r.scoringOf(inner, users, depth-1)
		if s.fill != 0 && !(s.fill*factor <= ir.HidesScore) {
			return scoring{}
		}
		if s.scale *= factor; s.fill != 0 {
			s.fill *= factor
		}
		if mask := s.mask; mask != nil {
			s.mask = func() *ir.Value { return mask().Times(factor) }
		}
		return s
	}
	// apply does to the mask so far what v's node does to the scores.
	masked := func(inner *ir.Value, apply func(mask *ir.Value) *ir.Value) scoring {
		s := r.scoringOf(inner, users, depth-1)
		if s.product == nil || !inner.Shape.Equal(v.Shape) || s.frame != nil && !s.frame.Equal(v.Shape) {
			return scoring{}
		}
		earlier := s.mask
		if earlier == nil {
			earlier = func() *ir.Value { return v.Like(0) }
		}
		s.mask, s.frame = func() *ir.Value { return apply(earlier()) }, v.Shape
		return s
	}
	for _, sum := range either(v, expr.Add) {
		if s := masked(sum[0], func(mask *ir.Value) *ir.Value { return plus(mask, r.now(sum[1])) }); s.product != nil {
			return s
		}
	}
	if in := operands(v, expr.Sub); in != nil {
		return masked(in[0], func(mask *ir.Value) *ir.Value { return mask.Sub(r.now(in[1])) })
	}
	if in := operands(v, expr.Select); in != nil {
		for kept := 1; kept <= 2; kept++ {
			if fill, ok := in[3-kept].Number(); ok && fill <= ir.HidesScore {
				// The fill replaces earlier masks too. Added to one, it could overflow to -Inf.
				s := masked(in[kept], func(mask *ir.Value) *ir.Value {
					choice := r.current(in...)
					choice[kept] = mask
					return choice[0].Select(choice[1], choice[2])
				})
				if s.fill == 0 || fill > s.fill {
					s.fill = fill
				}
				return s
			}
		}
	}
	return scoring{}
}

// plus is mask + term, without a step for a mask of 0.
func plus(mask, term *ir.Value) *ir.Value {
	if number, ok := mask.Number(); ok && number == 0 {
		return term
	}
	return mask.Add(term)
}

// attention finds softmax(scale * queries × keys + mask) × values, which node completes.
func (r rewrite) attention(node *ir.Node, users map[*ir.Value][]*ir.Node) *ir.Value {
	weights, readers := sameRows(node.In[0]), 1
	if inner := withoutNaN(weights); inner != weights && len(users[weights]) == 1 {
		weights, readers = inner, 3
	}
	if _, ok := primitive[ir.Softmax](weights); !ok || len(users[weights]) != readers || len(users[node.In[0]]) != 1 {
		return nil
	}
	s := r.scoringOf(weights.Node.In[0], users, maxSpelling)
	if s.product == nil {
		return nil
	}
	// Attention broadcasts no operand, and a constant one is better left to a product, which packs it once.
	q, k, v := s.product.In[0], s.product.In[1], node.In[1]
	lead := func(v *ir.Value) dim.Shape { return v.Shape[:v.Rank()-2] }
	if k.Constant != nil || v.Constant != nil || !lead(q).Equal(lead(k)) || !lead(v).Equal(lead(node.In[0])) {
		return nil
	}
	if s.frame == nil {
		s.frame = s.product.Out[0].Shape
	}
	frame := slices.Concat(dim.Ones(max(4-len(s.frame), 0)), s.frame)
	last := len(frame) - 3
	heads := func(v *ir.Value) *ir.Value {
		return v.Reshape(slices.Concat(dim.Shape{frame[:last].Count(), frame[last]}, v.Shape[v.Rank()-2:]))
	}
	rows := func(v *ir.Value, columnMajor bool) *ir.Value {
		if v = r.now(v); columnMajor {
			v = v.MoveAxis(v.Rank()-1, v.Rank()-2)
		}
		return heads(v)
	}
	var mask *ir.Value
	if s.mask != nil {
		if mask = s.mask().Lift(len(frame)); last > 1 {
			mask = mask.Expand(slices.Concat(frame[:last], mask.Shape[last:])).Flatten(0, last)
		}
	}
	q, k, v = rows(q, false), rows(k, !s.product.Op.(ir.MatMul).TransposeB), rows(v, node.Op.(ir.MatMul).TransposeB)
	return q.Attend(k, v, mask, ir.Attention{Scale: s.scale, Replaces: s.fill != 0, Guarded: readers > 1})
}
