package ops

import (
	"math"

	"ortolan/core/dim"
	"ortolan/core/expr"
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

// attention is what the attention operators have in common. Its tensors are [batch, heads, positions, size].
type attention struct {
	q, k, v *ir.Value
	// A scale of 0 stands for 1/sqrt(size), and a softCap of 0 for none.
	scale, softCap float64
	// mask is nil, or is added to the scores.
	mask *ir.Value
	// With causal, query i sees the keys up to i + offset.
	causal bool
	offset dim.Dim
	// sinks is nil, or has for each head the score of a key without a value.
	sinks *ir.Value
}

// The stages of the scores, as Attention's qk_matmul_output_mode numbers them.
const (
	scaledScores = iota
	cappedScores
	maskedScores
	attentionWeights
)

var hidden = math.Inf(-1)

// splitHeads turns [batch, positions, heads*size] into [batch, heads, positions, size].
func splitHeads(name string, x *ir.Value, heads int) *ir.Value {
	requireRank(name, x, 3)
	count := dim.Of(heads)
	return x.Unflatten(2, count, divideExactly("the last dimension of "+name, x.Shape[2], count)).MoveAxis(2, 1)
}

func joinHeads(x *ir.Value) *ir.Value { return x.MoveAxis(1, 2).Flatten(2, 4) }

// repeatHeads gives each head count neighbouring copies.
func repeatHeads(x *ir.Value, count int) *ir.Value {
	x = x.Unsqueeze(2)
	return x.Expand(x.Shape.With(2, dim.Of(count))).Flatten(1, 3)
}

// appendPast puts fresh positions after the first used ones of a cache, which may be nil.
func appendPast(past *ir.Value, used dim.Dim, fresh *ir.Value) *ir.Value {
	if past == nil {
		past = fresh.Slice(2, dim.Dim{}, dim.Dim{}, 1)
	}
	requireRank("the past", past, 4)
	if used.Negative() || past.Shape[2].Less(used) {
		fault.Raise(fault.Value, "the past is said to have %v positions; expected 0 to %v, as in its shape %v", used, past.Shape[2], past.Shape)
	}
	if used.Is(0) {
		return fresh
	}
	return ir.Join(2, past.Slice(2, dim.Dim{}, used, 1), fresh)
}

// takePast appends to the whole of a past, which may be absent.
func (a *attention) takePast(keys, values *ir.Value) {
	if (keys == nil) != (values == nil) {
		fault.Raise(fault.Graph, "it has only one of the past keys and the past values; expected both or neither")
	}
	if keys != nil {
		requireRank("the past of the keys", keys, 4)
		requireRank("the past of the values", values, 4)
		a.offset, a.k, a.v = keys.Shape[2], ir.Join(2, keys, a.k), ir.Join(2, values, a.v)
	}
}

// padAfter lengthens an axis with a number.
func padAfter(x *ir.Value, axis int, extent dim.Dim, fill float64) *ir.Value {
	none := make(dim.Shape, x.Rank())
	return x.Pad(ir.PadConstant, none, none.With(axis, extent.Sub(x.Shape[axis])), x.Like(fill))
}

func (a *attention) add(term *ir.Value) {
	if term = term.Cast(a.q.Type); a.mask != nil {
		term = a.mask.Add(term)
	}
	a.mask = term
}

// keep adds penalty to the scores wherever a bool is false.
func (a *attention) keep(where *ir.Value, penalty float64) {
	a.add(where.Select(a.q.Like(0), a.q.Like(penalty)))
}

// numbered gives the numbers of x's positions, in its type.
func numbered(x *ir.Value) *ir.Value { return x.Builder().Iota(x.Type, x.Shape[2]) }

// perBatch shapes a vector of integers to broadcast against the scores.
func (a *attention) perBatch(name string, vector *ir.Value) *ir.Value {
	vector.Require(tensor.Integers)
	return requireShape(name, vector, a.q.Shape[0]).Cast(a.q.Type).Unflatten(0, a.q.Shape[0], dim.One, dim.One, dim.One)
}

// start is the position of the first query among the keys.
func (a *attention) start() *ir.Value {
	return a.q.Builder().Literal(tensor.Int32, dim.Shape{a.offset}).Cast(a.q.Type)
}

// window hides the keys that lie more than before positions before a query, or more than after after it. A negative bound is none.
func (a *attention) window(start *ir.Value, before, after int) {
	ahead := numbered(a.k).Sub(numbered(a.q).Unsqueeze(1).Add(start))
	if before >= 0 {
		a.keep(ahead.Above(-float64(before)-1), hidden)
	}
	if after >= 0 {
		a.keep(ahead.Below(float64(after)+1), hidden)
	}
}

func (a *attention) factor() float64 {
	if a.scale != 0 {
		return a.scale
	}
	return 1 / math.Sqrt(float64(max(a.q.Shape[3].Pin(), 1)))
}

// scores spells out a stage of all the scores at once. The masks that it adds stay in its own copy of a.
func (a attention) scores(stage int) *ir.Value {
	scores := a.q.MatMul(repeatHeads(a.k, ir.HeadGroup(a.q, a.k, a.v)), true).Times(a.factor())
	if stage >= cappedScores && a.softCap > 0 {
		scores = scores.Times(1 / a.softCap).Apply(expr.Tanh).Times(a.softCap)
	}
	if stage < maskedScores {
		return scores
	}
	if a.causal {
		a.window(a.start(), -1, 0)
	}
	if a.mask != nil {
		scores = scores.Add(ir.FitMask(a.mask, scores.Shape))
	}
	if stage == maskedScores {
		return scores
	}
	if a.sinks != nil {
		sinks := a.sinks.Reshape(dim.Shape{a.sinks.Shape.Count(), dim.One, dim.One}).Expand(scores.Shape.With(3, dim.One))
		return ir.Join(3, scores, sinks).Softmax(3).Slice(3, dim.Dim{}, scores.Shape[3], 1)
	}
	return scores.Reduce(ir.Max, 3).Apply(expr.Equal, scores.Like(hidden)).Select(scores.Like(0), scores.Softmax(3))
}

func (a *attention) weigh(weights *ir.Value) *ir.Value {
	return weights.MatMul(repeatHeads(a.v, ir.HeadGroup(a.q, a.k, a.v)), false)
}

func (a *attention) result() *ir.Value {
	if a.q.Type != tensor.Float32 || a.softCap > 0 || a.sinks != nil {
		return a.weigh(a.scores(attentionWeights))
	}
	return a.q.Attend(a.k, a.v, a.mask, ir.Attention{Scale: a.factor(), Causal: a.causal, Offset: a.offset})
}
