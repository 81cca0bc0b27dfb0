package ops

import (
	"ortolan/core/dim"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

func init() {
	define("GroupedMatMul", spec{since: 29, inputs: 3, optional: 1, attributes: "transB", types: tensor.Numbers, widen: true}, groupedMatMul)
}

// groupedMatMul gathers the weights of a few selections. For many, it multiplies by every group, and picks from the results.
func groupedMatMul(c *Call) *ir.Value {
	x, weights, selections := c.In[0], c.In[1], c.In[2]
	requireRank("the input", x, 2)
	requireRank("the weights", weights, 3)
	requireRank("group_indices", selections, 2)
	selections.Require(tensor.Signed)
	groups := weights.Shape[0]
	selections = fromStart(requireShape("group_indices", selections, x.Shape[0], selections.Shape[1]), groups)
	var y *ir.Value
	if selections.Shape.Count().Less(groups) {
		y = x.Unflatten(1, dim.One, dim.One, x.Shape[1]).MatMul(weights.Gather(0, selections), c.flag("transB")).Unflatten(2)
	} else {
		all := x.MatMul(weights, c.flag("transB"))
		y = all.Take(selections.Transpose(1, 0).Along(all.Shape[:2], 0)).Transpose(1, 0, 2)
	}
	if bias := c.optional(3); bias != nil {
		y = y.Add(requireShape("the bias", bias, groups, y.Shape[2]).Gather(0, selections))
	}
	return y
}
