package ops

import (
	"ortolan/core/dim"
	"ortolan/core/expr"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

func init() {
	for _, domain := range []string{"", microsoft} {
		s := spec{domain: domain, inputs: 3, optional: 2, outputs: 4, attributes: "epsilon", types: tensor.Floats, widen: true}
		defineMany("SkipLayerNormalization", s, func(c *Call) []*ir.Value { return skipNormalization(c, true, c.optional(3), c.optional(4)) })
		s.optional = 1
		defineMany("SkipSimplifiedLayerNormalization", s, func(c *Call) []*ir.Value { return skipNormalization(c, false, nil, c.optional(3)) })
		s.inputs, s.optional, s.outputs, s.attributes = 2, 0, 2, "axis epsilon stash_type"
		defineMany("SimplifiedLayerNormalization", s, rmsNormalization)
	}
	defineMany("RMSNormalization", spec{since: 23, inputs: 2, attributes: "axis epsilon stash_type", types: tensor.Floats}, rmsNormalization)
	defineMany("EmbedLayerNormalization", spec{
		domain: microsoft, until: 1, optional: 8, outputs: 3, attributes: "epsilon mask_index_type", types: tensor.Integers,
	}, embedLayerNormalization)
	const grouped = "groups epsilon activation channels_last"
	define("GroupNorm", contrib(spec{inputs: 3, attributes: grouped}), func(c *Call) *ir.Value { return activatedGroupNorm(c, c.In[0]) })
	defineMany("SkipGroupNorm", contrib(spec{inputs: 4, optional: 1, outputs: 2, attributes: grouped}), skipGroupNorm)
}

func inverseRoot(meanSquare *ir.Value, epsilon float64) *ir.Value {
	return meanSquare.Like(1).Div(meanSquare.Plus(epsilon).Apply(expr.Sqrt))
}

// rmsNormalization's result has the type of the scale.
func rmsNormalization(c *Call) []*ir.Value {
	x, scale, axis := c.In[0].Cast(ir.Computable(c.In[0].Type)), c.In[1], c.axis(-1)
	scale.Require(tensor.Floats)
	y := x.Normalize(axis, ir.Normalize{Epsilon: epsilon(c)}).Mul(scale.Cast(x.Type))
	results := []*ir.Value{requireShape("the result with its scale", y, x.Shape...).Cast(scale.Type)}
	if c.wants(1) {
		results = append(results, inverseRoot(x.Mul(x).Reduce(ir.Mean, ir.Axes(axis, x.Rank())...), epsilon(c)).Cast(tensor.Float32))
	}
	return results
}

// normalizeRows works on the last axis, with the default epsilon of ONNX Runtime's fused operators. beta may be nil.
func normalizeRows(c *Call, x *ir.Value, center bool, gamma, beta *ir.Value) *ir.Value {
	last := checkAxis(-1, x.Rank())
	y := x.Normalize(last, ir.Normalize{Center: center, Epsilon: c.float("epsilon", 1e-12)})
	return addColumns(y.Mul(requireShape("gamma", gamma, x.Shape[last])), beta)
}

func skipNormalization(c *Call, center bool, beta, bias *ir.Value) []*ir.Value {
	sum := requireShape("the sum with skip", addColumns(c.In[0], bias).Add(c.In[1]), c.In[0].Shape...)
	results := []*ir.Value{normalizeRows(c, sum, center, c.In[2], beta), sum, sum, sum}
	if c.wants(1) || c.wants(2) {
		mean, variance := moments(sum, []int{sum.Rank() - 1})
		if !center {
			mean, variance = mean.Like(0).Expand(mean.Shape), sum.Mul(sum).Reduce(ir.Mean, sum.Rank()-1)
		}
		results[1], results[2] = mean, inverseRoot(variance, c.float("epsilon", 1e-12))
	}
	return results
}

func embedLayerNormalization(c *Call) []*ir.Value {
	ids, t := c.In[0], c.required("word_embedding", 2).Type
	requireRank("input_ids", ids, 2)
	wide := func(name string, input int) *ir.Value {
		c.required(name, input).Require(tensor.Floats)
		return c.In[input].Cast(ir.Computable(t))
	}
	rows := func(name string, input int, indices *ir.Value) *ir.Value {
		requireRank(name, c.required(name, input), 2)
		requireRank("the indices into "+name, indices, 2)
		return c.In[input].Gather(0, indices).Cast(ir.Computable(t))
	}
	positions := c.optional(8)
	if positions == nil {
		positions = c.Iota(tensor.Int32, ids.Shape[1]).Unsqueeze(0)
	}
	words := rows("word_embedding", 2, ids)
	sum := words.Add(rows("position_embedding", 3, positions))
	if segments := c.optional(1); segments != nil {
		sum = sum.Add(rows("segment_embedding", 4, segments))
	}
	lengths := c.Zero(tensor.Int32).Expand(ids.Shape[:1])
	if mask := c.optional(7); mask != nil {
		lengths = requireShape("the mask", mask, ids.Shape...).Cast(tensor.Float32).Reduce(ir.Sum, 1).Reshape(ids.Shape[:1]).Cast(tensor.Int32)
	}
	y := normalizeRows(c, requireShape("the sum of the embeddings", sum, words.Shape...), true, wide("gamma", 5), wide("beta", 6))
	return []*ir.Value{y.Cast(t), lengths, sum.Cast(t)}
}

// channelAxis is that of the image that GroupNorm takes.
func channelAxis(c *Call) int {
	if requireRank("the input", c.In[0], 4); c.int("channels_last", 1) == 0 {
		return 1
	}
	return 3
}

func activatedGroupNorm(c *Call, image *ir.Value) *ir.Value {
	x, groups := image.MoveAxis(channelAxis(c), 1), dim.Of(c.requiredPositive("groups"))
	y := standardize(c, x.Unflatten(1, groups, divideExactly("the channel dimension", x.Shape[1], groups)), 2).Reshape(x.Shape)
	if y = addBias(y.Mul(perChannel("gamma", c.In[1], y)), c.In[2]); c.flag("activation") {
		y = y.Mul(y.Apply(expr.Sigmoid))
	}
	return y.MoveAxis(1, channelAxis(c))
}

func skipGroupNorm(c *Call) []*ir.Value {
	axis, skip := channelAxis(c), c.In[3]
	if skip.Rank() == 2 {
		skip = skip.Reshape(dim.Ones(4).With(0, skip.Shape[0]).With(axis, skip.Shape[1]))
	}
	sum := requireShape("the sum with skip", c.In[0].Add(skip), c.In[0].Shape...)
	sum = addBias(sum.MoveAxis(axis, 1), c.optional(4)).MoveAxis(1, axis)
	return []*ir.Value{activatedGroupNorm(c, sum), sum}
}
