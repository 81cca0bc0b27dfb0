package ops

import (
	"math"

	"ortolan/core/dim"
	"ortolan/core/expr"
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

func init() {
	const shared = "num_heads scale unidirectional mask_filter_value "
	defineMany("Attention", contrib(spec{
		inputs: 2, optional: 5, outputs: 2, attributes: shared + "qkv_hidden_sizes past_present_share_buffer do_rotary rotary_embedding_dim",
	}), projectedAttention)
	defineMany("MultiHeadAttention", contrib(spec{optional: 9, outputs: 4, attributes: shared}), multiHeadAttention)
}

// contrib completes the spec of an operator of ONNX Runtime's that works on floats.
func contrib(s spec) spec {
	s.domain, s.until, s.types, s.widen = microsoft, 1, tensor.Floats, true
	return s
}

func (c *Call) refuseInput(name string, input int) {
	if c.optional(input) != nil {
		fault.Raise(fault.Unsupported, "the input %s is not supported", name)
	}
}

func (c *Call) refuseFlag(name string) {
	if c.flag(name) {
		fault.Raise(fault.Unsupported, "%s is %d; only 0 is supported", name, c.int(name, 0))
	}
}

// takeCache is takePast, unless used says how much of a past of fixed length is filled. It returns the present.
func (a *attention) takeCache(keys, values, used *ir.Value) (presentKeys, presentValues *ir.Value) {
	if used == nil || keys == nil || values == nil {
		a.takePast(keys, values)
		return a.k, a.v
	}
	a.offset = scalar("past_sequence_length", used).Ints()[0]
	a.k, a.v = appendPast(keys, a.offset, a.k), appendPast(values, a.offset, a.v)
	capacity := keys.Shape[2].Max(a.k.Shape[2])
	return padAfter(a.k, 2, capacity, 0), padAfter(a.v, 2, capacity, 0)
}

// takeMasks applies the causal flag, the padding mask in any of its forms, and the bias. The last two may be nil.
func (a *attention) takeMasks(c *Call, padding, bias *ir.Value) {
	if a.causal = c.flag("unidirectional"); bias != nil {
		requireRank("attention_bias", bias, 4)
		a.add(bias)
	}
	if padding == nil {
		return
	}
	padding.Require(tensor.Integers | tensor.Bools)
	batch, penalty := a.q.Shape[0], c.float("mask_filter_value", -10000)
	switch padding.Rank() {
	case 1: // The ends of the sequences, and then either their starts or sums that follow from the ends.
		entries := func(times int) bool { return padding.Shape[0].Equal(batch.Mul(dim.Of(times))) }
		if !entries(1) && !entries(2) {
			requireShape("the mask", padding, batch.Mul(dim.Of(3)).Add(dim.Of(2)))
		}
		kept := numbered(a.k).Apply(expr.Less, a.perBatch("the mask", padding.Part(0, 0, batch)))
		if entries(2) {
			kept = kept.Apply(expr.And, a.perBatch("the mask", padding.Part(0, 1, batch)).Apply(expr.LessEqual, numbered(a.k)))
		}
		a.keep(kept, penalty)
		return
	case 2:
		padding = padding.Unsqueeze(1).Unsqueeze(1)
	case 3:
		padding = padding.Unsqueeze(1)
	default: // One mask for the longest sequence.
		requireRank("the mask", padding, 4)
		padding = padding.Slice(2, a.offset, a.q.Shape[2], 1).Slice(3, dim.Dim{}, a.k.Shape[2], 1)
	}
	a.keep(padding.Cast(tensor.Float32).Above(0), penalty)
}

// projectedAttention includes the product that gives the queries, keys and values.
func projectedAttention(c *Call) []*ir.Value {
	requireRank("the weights", c.In[1], 2)
	requireRank("the input", c.In[0], 3)
	return attendToProjection(c, c.In[0].MatMul(c.In[1], false))
}

// attendToProjection reads the inputs of Attention from the bias on.
func attendToProjection(c *Call, all *ir.Value) []*ir.Value {
	c.refuseFlag("do_rotary")
	heads, total := c.requiredPositive("num_heads"), all.Shape[2]
	if bias := c.optional(2); bias != nil {
		all = all.Add(requireShape("the bias", bias, total))
	}
	sizes := dim.ShapeOf(c.ints("qkv_hidden_sizes")...)
	if len(sizes) == 0 {
		third := divideExactly("the second dimension of the weights", total, dim.Of(3))
		sizes = dim.Shape{third, third, third}
	}
	requireLength("qkv_hidden_sizes", len(sizes), 3)
	parts := splitColumns(all, sizes)
	a := newAttention(c, splitHeads("Q", parts[0], heads), splitHeads("K", parts[1], heads), splitHeads("V", parts[2], heads))
	var pastKeys, pastValues, used *ir.Value
	if past := c.optional(4); past != nil {
		requireRank("the past", past, 5)
		requireShape("the past", past, past.Shape.With(0, dim.Of(2))...)
		pastKeys, pastValues = past.Part(0, 0, dim.One).Unflatten(0), past.Part(0, 1, dim.One).Unflatten(0)
	}
	if c.flag("past_present_share_buffer") {
		used = c.optional(6)
	}
	keys, values := a.takeCache(pastKeys, pastValues, used)
	a.takeMasks(c, c.optional(3), c.optional(5))
	results := []*ir.Value{joinHeads(a.result())}
	if c.wants(1) {
		results = append(results, ir.Join(0, keys.Unsqueeze(0), values.Unsqueeze(0)))
	}
	return results
}

// splitColumns cuts the whole of the last axis into three parts.
func splitColumns(x *ir.Value, sizes dim.Shape) (parts [3]*ir.Value) {
	axis, start := x.Rank()-1, dim.Dim{}
	if !extents(sizes)[0].Add(sizes[1]).Add(sizes[2]).Equal(x.Shape[axis]) {
		fault.Raise(fault.Shape, "the queries, keys and values have the sizes %v; expected a sum of %v", sizes, x.Shape[axis])
	}
	for i, size := range sizes {
		parts[i], start = x.Slice(axis, start, size, 1), start.Add(size)
	}
	return parts
}

// multiHeadOperands gives the queries, keys and values from any of the ways in which MultiHeadAttention packs them.
func multiHeadOperands(c *Call) [3]*ir.Value {
	heads, in := c.requiredPositive("num_heads"), [3]*ir.Value{c.In[0], c.optional(1), c.optional(2)}
	for first, packed := range in[:2] {
		if packed != nil && packed.Rank() == 5 {
			requireShape("the packed input", packed, packed.Shape.With(2, dim.Of(heads)).With(3, dim.Of(3-first))...)
			for i := range in[first:] {
				in[first+i] = packed.Part(3, i, dim.One).Flatten(2, 5)
			}
			break
		}
	}
	var start dim.Dim
	for i, name := range []string{"the query", "the key", "the value"} {
		x := in[i]
		if x == nil {
			fault.Raise(fault.Graph, "%s is missing, and is not packed into another input", name)
		}
		if i > 0 && x.Rank() == 4 { // Keys and values that an earlier run gave have their bias already.
			continue
		}
		requireRank(name, x, 3)
		if bias := c.optional(3); bias != nil {
			requireRank("the bias", bias, 1)
			x, start = x.Add(bias.Slice(0, start, x.Shape[2], 1)), start.Add(x.Shape[2])
		}
		in[i] = splitHeads(name, x, heads)
	}
	return in
}

func multiHeadAttention(c *Call) []*ir.Value {
	c.refuseInput("cache_indirection", 9)
	in := multiHeadOperands(c)
	a := newAttention(c, in[0], in[1], in[2])
	keys, values := a.takeCache(c.optional(6), c.optional(7), c.optional(8))
	a.takeMasks(c, c.optional(4), c.optional(5))
	results := []*ir.Value{joinHeads(a.result()), keys, values}
	if c.wants(3) {
		results = append(results, a.scores(maskedScores).AtLeast(-math.MaxFloat32))
	}
	return results
}
