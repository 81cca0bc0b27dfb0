package ops

import "ortolan/core/ir"

func init() {
	defineCompiled("LinearRegressor", ml(spec{attributes: "coefficients intercepts targets post_transform"}), func(k Compilation) lowering {
		score, transform := k.linearModel(k.positive("targets", 1)), k.postTransform()
		return func(c *Call) []*ir.Value { return []*ir.Value{transform.apply(score(c.In[0]))} }
	})
	defineCompiled("LinearClassifier", ml(spec{
		outputs: 2, attributes: "coefficients intercepts multi_class classlabels_strings classlabels_ints post_transform",
	}), linearClassifier)
}

func (k Compilation) linearModel(results int) func(x *ir.Value) *ir.Value {
	weights := ir.NewConstant(k.matrix("coefficients", results))
	var intercepts *ir.Constant
	if values := k.floats("intercepts"); values != nil {
		requireLength("intercepts", len(values), results)
		intercepts = ir.NewConstant(floatVector(values))
	}
	return func(x *ir.Value) *ir.Value { return affine(x, weights, intercepts) }
}

func linearClassifier(k Compilation) lowering {
	m := k.classifier("classlabels_ints")
	if m.classes() == 2 && len(k.floats("intercepts")) == 1 {
		margin := k.linearModel(1)
		return func(c *Call) []*ir.Value { return m.choose(bothClasses(margin(c.In[0]), false)) }
	}
	score := k.linearModel(m.classes())
	return func(c *Call) []*ir.Value { return m.choose(score(c.In[0])) }
}
