package ops

import (
	"ortolan/core/expr"
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

func init() {
	defineMany("Attention", spec{
		since: 23, inputs: 3, optional: 4, outputs: 4, types: tensor.Floats, widen: true,
		attributes: "is_causal q_num_heads kv_num_heads scale softcap softmax_precision qk_matmul_output_mode left_window_size right_window_size",
	}, standardAttention)
	define("FlexAttention", spec{domain: "ai.onnx.preview", until: 1, inputs: 3, attributes: "scale softmax_precision", types: tensor.Floats, widen: true}, flexAttention)
}

// scoreType is the type that softmax_precision asks for, or else that of the queries. It is never narrower than float32.
func scoreType(c *Call) tensor.Type {
	if c.int("softmax_precision", 0) == int(tensor.Float64) {
		return tensor.Float64
	}
	return c.In[0].Type
}

func newAttention(c *Call, q, k, v *ir.Value) *attention {
	k.Require(tensor.Floats)
	v.Require(tensor.Floats)
	t := scoreType(c)
	a := &attention{q: q.Cast(t), k: k.Cast(t), v: v.Cast(t), scale: c.float("scale", 0), softCap: c.float("softcap", 0)}
	ir.HeadGroup(a.q, a.k, a.v)
	return a
}

func standardAttention(c *Call) []*ir.Value {
	q, k, v, packed := c.In[0], c.In[1], c.In[2], c.In[0].Rank() == 3
	if packed {
		heads := c.requiredPositive("kv_num_heads")
		q, k, v = splitHeads("Q", q, c.requiredPositive("q_num_heads")), splitHeads("K", k, heads), splitHeads("V", v, heads)
	}
	present := attention{k: k, v: v}
	ir.HeadGroup(q, k, v)
	present.takePast(c.optional(4), c.optional(5))
	a := newAttention(c, q, present.k, present.v)
	a.offset, a.causal = present.offset, c.flag("is_causal")
	if mask := c.optional(3); mask != nil {
		if mask.Type == tensor.Bool {
			mask = mask.Select(a.q.Like(0), a.q.Like(hidden))
		}
		if mask = mask.Lift(1).Cast(a.q.Type); mask.Shape[mask.Rank()-1].Less(a.k.Shape[2]) {
			mask = padAfter(mask, mask.Rank()-1, a.k.Shape[2], hidden)
		}
		a.add(mask)
	}
	start, before, after := a.start(), windowSize(c, "left_window_size"), windowSize(c, "right_window_size")
	if lengths := c.optional(6); lengths != nil {
		if c.optional(4) != nil {
			fault.Raise(fault.Graph, "it has both nonpad_kv_seqlen and a past; expected at most one")
		}
		lengths = a.perBatch("nonpad_kv_seqlen", lengths)
		a.keep(numbered(a.k).Apply(expr.Less, lengths), hidden)
		// The last query is at the last real key, which differs within the batch.
		if start = lengths.Sub(c.Literal(tensor.Int32, a.q.Shape[2:3]).Cast(a.q.Type)); a.causal {
			a.causal, after = false, 0
		}
	}
	if before >= 0 || after >= 0 {
		a.window(start, before, after)
	}
	results := []*ir.Value{a.result().Cast(q.Type), present.k, present.v}
	if packed {
		results[0] = joinHeads(results[0])
	}
	if stage := c.int("qk_matmul_output_mode", 0); stage < scaledScores || stage > attentionWeights {
		fault.Raise(fault.Attribute, "qk_matmul_output_mode is %d; expected 0 to 3", stage)
	} else if c.wants(3) {
		results = append(results, a.scores(stage).Cast(q.Type))
	}
	return results
}

func windowSize(c *Call, name string) int {
	size := c.int(name, -1)
	if size < -1 {
		fault.Raise(fault.Attribute, "%s is %d; expected -1 or more", name, size)
	}
	return size
}

func flexAttention(c *Call) *ir.Value {
	a := newAttention(c, c.In[0], c.In[1], c.In[2])
	if c.Node.Subgraphs == nil {
		return a.result().Cast(c.In[0].Type)
	}
	seen := tensor.Type(c.int("softmax_precision", int(a.q.Type)))
	if !seen.Valid() || !seen.Is(tensor.Floats) {
		fault.Raise(fault.Attribute, "softmax_precision is %d; expected a floating-point type", c.int("softmax_precision", 0))
	}
	modified := func(name string, x *ir.Value) *ir.Value {
		g := c.Node.Subgraphs[name]
		if g == nil {
			return x
		}
		if len(g.Inputs) != 1 || len(g.Outputs) != 1 {
			fault.Raise(fault.Graph, "%s has %d inputs and %d outputs; expected one of each", name, len(g.Inputs), len(g.Outputs))
		}
		return requireShape("the result of "+name, c.Inline(g, x.Cast(seen))[0], x.Shape...).Cast(x.Type)
	}
	return a.weigh(modified("prob_mod", modified("score_mod", a.scores(scaledScores)).Softmax(3))).Cast(c.In[0].Type)
}
