package ops

import (
	"ortolan/core/dim"
	"ortolan/core/expr"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

func init() {
	s := spec{since: 12, inputs: 2, optional: 1, attributes: "ignore_index reduction", types: tensor.Floats, widen: true}
	define("NegativeLogLikelihoodLoss", s, func(c *Call) *ir.Value { return likelihoodLoss(c, c.In[0]) })
	s.outputs = 2
	defineMany("SoftmaxCrossEntropyLoss", s, func(c *Call) []*ir.Value {
		logarithms := logSoftmax(c.In[0], checkAxis(1, c.In[0].Rank()))
		return []*ir.Value{likelihoodLoss(c, logarithms), logarithms}
	})
}

func likelihoodLoss(c *Call, x *ir.Value) *ir.Value {
	classes := x.Shape[checkAxis(1, x.Rank())]
	c.In[1].Require(tensor.Signed)
	labels := requireShape("the labels", c.In[1], append(x.Shape[:1:1], x.Shape[2:]...)...).Cast(tensor.Int64)
	ignored := c.Zero(tensor.Bool)
	if c.has("ignore_index") {
		ignored = labels.Apply(expr.Equal, size(c.Builder, dim.Of(c.int("ignore_index", 0))))
	}
	labels = fromStart(ignored.Select(labels.Like(0), labels), classes)
	weights := x.Like(1).Expand(labels.Shape)
	if given := c.optional(2); given != nil {
		weights = requireShape("the weights", given, classes).Gather(0, labels)
	}
	losses := x.Take(labels.Unsqueeze(1).Along(x.Shape, 1)).Unflatten(1).Mul(weights).Apply(expr.Neg)
	counted := func(v *ir.Value) *ir.Value { return ignored.Select(x.Like(0), v) }
	total := func(v *ir.Value) *ir.Value { return counted(v).Reduce(ir.Sum, ir.Axes(0, v.Rank())...).Reshape(nil) }
	switch c.choice("reduction", "mean", "sum", "none") {
	case "mean":
		return total(losses).Div(total(weights))
	case "sum":
		return total(losses)
	}
	return counted(losses)
}
