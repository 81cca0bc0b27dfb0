package ops

import (
	"slices"

	"ortolan/core/dim"
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

func init() {
	defineMany("GroupQueryAttention", contrib(spec{
		optional: 16, outputs: 4,
		attributes: "num_heads kv_num_heads scale softcap causal local_window_size do_rotary rotary_interleaved smooth_softmax qk_output " +
			"qk_norm_epsilon q_norm_epsilon k_norm_epsilon sliding_window_cache kv_cache_bit_width k_quant_type v_quant_type",
	}), groupQueryAttention)
}

// The inputs of GroupQueryAttention after the queries, keys and values.
const (
	gqaPastKeys = iota + 3
	gqaPastValues
	gqaLastKeys
	gqaTotal
	gqaCos
	gqaSin
	gqaPositions
	gqaBias
	gqaSinks
	gqaKeyScale
	gqaValueScale
	gqaQueryNorm
	gqaKeyNorm
	gqaQueryLengths
)

// maxRaggedParts bounds the parts of a batch that get steps of their own.
const maxRaggedParts = 1 << 10

// groupQueryAttention reads the lengths of the sequences as sizes. So the cache is appended to by a plain copy, and needs no mask.
func groupQueryAttention(c *Call) []*ir.Value {
	c.refuseFlag("sliding_window_cache")
	c.refuseInput("k_scale", gqaKeyScale)
	c.refuseInput("v_scale", gqaValueScale)
	c.refuseInput("query_seqlens", gqaQueryLengths)
	q, k, v := groupQueryOperands(c)
	batch, fresh := q.Shape[0], q.Shape[2]
	total := scalar("total_sequence_length", c.required("total_sequence_length", gqaTotal)).Ints()[0]
	lastKeys := c.required("seqlens_k", gqaLastKeys).Reshape(dim.Shape{batch})
	// Nothing precedes a first prompt, and the padding after its shorter sequences is seen only by padding.
	if fresh.Equal(total) || batch.Is(0) {
		return groupQueryRows(c, attention{q: q, k: k, v: v}, total, func(x *ir.Value) *ir.Value { return x })
	}
	lasts := lastKeys.Ints()
	var rows [][]*ir.Value
	// Neighbours in the batch whose pasts are equally long are computed together.
	for from, to := 0, 0; from < len(lasts); from = to {
		for to < len(lasts) && lasts[to].Equal(lasts[from]) {
			to++
		}
		if !lasts[from].Less(total) {
			fault.Raise(fault.Value, "seqlens_k has the entry %v; expected less than total_sequence_length, %v", lasts[from], total)
		}
		if len(rows) == maxRaggedParts {
			fault.Raise(fault.Limit, "seqlens_k changes its value more than %d times", maxRaggedParts-1)
		}
		part := func(x *ir.Value) *ir.Value {
			if x == nil || x.Rank() == 0 || !x.Shape[0].Equal(batch) {
				return x
			}
			return x.Slice(0, dim.Of(from), dim.Of(to-from), 1)
		}
		rows = append(rows, groupQueryRows(c, attention{q: part(q), k: part(k), v: part(v), offset: lasts[from].Add(dim.One).Sub(fresh)}, total, part))
	}
	results := slices.Clone(rows[0])
	for i := range results {
		var parts []*ir.Value
		for _, row := range rows {
			parts = append(parts, row[i])
		}
		results[i] = ir.Join(0, parts...)
	}
	return results
}

func groupQueryOperands(c *Call) (q, k, v *ir.Value) {
	heads, keyHeads := c.requiredPositive("num_heads"), c.requiredPositive("kv_num_heads")
	in := [3]*ir.Value{c.In[0], c.optional(1), c.optional(2)}
	if in[1] == nil || in[2] == nil {
		requireRank("the packed query", in[0], 3)
		size := divideExactly("the last dimension of the packed query", in[0].Shape[2], dim.Of(keyHeads).Mul(dim.Of(2)).Add(dim.Of(heads)))
		in = splitColumns(in[0], dim.Shape{size.Mul(dim.Of(heads)), size.Mul(dim.Of(keyHeads)), size.Mul(dim.Of(keyHeads))})
	}
	q, k, v = splitHeads("the query", in[0], heads), splitHeads("the key", in[1], keyHeads), splitHeads("the value", in[2], keyHeads)
	ir.HeadGroup(q, k, v)
	requireShape("the key", k, k.Shape.With(2, q.Shape[2])...)
	normalized := func(x *ir.Value, input int, name string) *ir.Value {
		if c.optional(input) == nil {
			return x
		}
		op := ir.Normalize{Epsilon: c.float(name, float32(c.float("qk_norm_epsilon", 1e-6)))}
		return x.MoveAxis(1, 2).Normalize(3, op).Mul(requireShape("the norm's weight", c.In[input], x.Shape[3])).MoveAxis(2, 1)
	}
	return normalized(q, gqaQueryNorm, "q_norm_epsilon"), normalized(k, gqaKeyNorm, "k_norm_epsilon"), v
}

// groupQueryRows computes the sequences that part picks from the batch. a has their fresh positions, and the length of their past.
func groupQueryRows(c *Call, a attention, total dim.Dim, part func(*ir.Value) *ir.Value) []*ir.Value {
	a.scale, a.softCap, a.causal = c.float("scale", 0), c.float("softcap", 0), c.int("causal", 1) != 0
	if c.flag("do_rotary") {
		positions := part(c.optional(gqaPositions))
		switch fresh := a.q.Shape[2]; {
		case positions == nil:
			positions = c.Literal(tensor.Int64, dim.Shape{a.offset}, 1)
		case fresh.Equal(total): // A first prompt counts on from its first position.
			positions = positions.Flatten(0, positions.Rank()).Part(0, 0, dim.One)
		}
		r := rotationAt(c.required("cos_cache", gqaCos), c.required("sin_cache", gqaSin), positions, a.q.Shape[2], c.flag("rotary_interleaved"))
		a.q, a.k = r.turn(a.q.MoveAxis(1, 2), 2).MoveAxis(2, 1), r.turn(a.k.MoveAxis(1, 2), 2).MoveAxis(2, 1)
	}
	pastKeys, capacity := part(c.optional(gqaPastKeys)), total
	a.k, a.v = appendPast(pastKeys, a.offset, a.k), appendPast(part(c.optional(gqaPastValues)), a.offset, a.v)
	if pastKeys != nil {
		capacity = total.Max(pastKeys.Shape[2])
	}
	if bias := part(c.optional(gqaBias)); bias != nil {
		requireRank("attention_bias", bias, 4)
		a.add(bias.Slice(3, dim.Dim{}, a.k.Shape[2], 1))
	}
	if size := windowSize(c, "local_window_size"); size > 0 {
		a.window(a.start(), size-1, -1)
	}
	if sinks := c.optional(gqaSinks); sinks != nil {
		a.sinks = requireShape("head_sink", sinks, a.q.Shape[1])
	} else if c.int("smooth_softmax", 0) == 1 {
		a.sinks = a.q.Like(0)
	}
	results := []*ir.Value{joinHeads(a.result()), padAfter(a.k, 2, capacity, 0), padAfter(a.v, 2, capacity, 0)}
	if c.wants(3) {
		results = append(results, padAfter(groupQueryScores(c, a), 3, total, 0))
	}
	return results
}

func groupQueryScores(c *Call, a attention) *ir.Value {
	if c.int("qk_output", 0) == 2 {
		return a.scores(attentionWeights)
	}
	scores := a.scores(maskedScores)
	return scores.Above(hidden).Select(scores, scores.Like(0))
}
