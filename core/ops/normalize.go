package ops

import (
	"slices"

	"ortolan/core/dim"
	"ortolan/core/expr"
	"ortolan/core/ir"
	"ortolan/core/tensor"
	"ortolan/core/window"
)

func init() {
	defineSoftmax("Softmax", (*ir.Value).Softmax)
	defineSoftmax("LogSoftmax", logSoftmax)
	defineMany("BatchNormalization", spec{
		inputs: 5, outputs: 5, attributes: "epsilon momentum training_mode spatial is_test", types: tensor.Floats,
	}, batchNormalization)
	defineMany("LayerNormalization", spec{
		inputs: 2, optional: 1, outputs: 3, attributes: "axis epsilon stash_type", types: tensor.Floats,
	}, layerNormalization)
	define("InstanceNormalization", spec{inputs: 3, attributes: "epsilon", types: tensor.Floats, widen: true}, func(c *Call) *ir.Value {
		x := c.In[0]
		window.Spatial(x.Shape, false)
		return addBias(standardize(c, x, 2).Mul(perChannel("scale", c.In[1], x)), c.In[2])
	})
	define("GroupNormalization", spec{since: 18, inputs: 3, attributes: "epsilon num_groups stash_type", types: tensor.Floats, widen: true}, groupNormalization)
}

// defineSoftmax also covers the form before opset 13, which merges all the axes from axis on.
func defineSoftmax(name string, apply func(x *ir.Value, axis int) *ir.Value) {
	define(name, spec{attributes: "axis", types: tensor.Floats, widen: true}, func(c *Call) *ir.Value {
		x := c.In[0]
		if c.Node.Opset >= 13 {
			return apply(x, c.axis(-1))
		}
		axis := c.axis(min(1, x.Rank()-1))
		return apply(x.Flatten(axis, x.Rank()), axis).Reshape(x.Shape)
	})
}

func logSoftmax(x *ir.Value, axis int) *ir.Value {
	shifted := x.Sub(x.Reduce(ir.Max, axis))
	return shifted.Sub(shifted.Apply(expr.Exp).Reduce(ir.Sum, axis).Apply(expr.Log))
}

func epsilon(c *Call) float64 { return c.float("epsilon", 1e-5) }

func standardize(c *Call, x *ir.Value, from int) *ir.Value {
	return x.Normalize(from, ir.Normalize{Center: true, Epsilon: epsilon(c)})
}

func moments(x *ir.Value, axes []int) (mean, variance *ir.Value) {
	mean = x.Reduce(ir.Mean, axes...)
	centered := x.Sub(mean)
	return mean, centered.Mul(centered).Reduce(ir.Mean, axes...)
}

// batchNormalization widens for itself, because the statistics keep a type of their own.
func batchNormalization(c *Call) []*ir.Value {
	x := c.In[0].Cast(ir.Computable(c.In[0].Type))
	if x.Rank() < 2 {
		x = x.Flatten(0, x.Rank()).Unsqueeze(1)
	}
	perFeature := c.int("spatial", 1) == 0 && c.In[3].Rank() > 1
	parameter := func(name string, input int) *ir.Value {
		c.In[input].Require(tensor.Floats)
		if perFeature {
			return requireShape(name, c.In[input], x.Shape[1:]...).Cast(x.Type)
		}
		return perChannel(name, c.In[input], x).Cast(x.Type)
	}
	mean, variance := parameter("mean", 3), parameter("var", 4)
	var statistics []*ir.Value
	if trains(c) {
		axes, momentum := []int{0}, c.float("momentum", 0.9)
		if !perFeature {
			axes = append(axes, ir.Axes(2, x.Rank())...)
		}
		batchMean, batchVariance := moments(x, axes)
		update := func(old, batch *ir.Value) *ir.Value { return old.Times(momentum).Add(batch.Times(1 - momentum)) }
		for _, statistic := range []*ir.Value{update(mean, batchMean), update(variance, batchVariance), batchMean, batchVariance} {
			statistics = append(statistics, statistic.Reshape(c.In[3].Shape).Cast(c.In[3].Type))
		}
		mean, variance = batchMean, batchVariance
	}
	scale := parameter("scale", 1).Div(variance.Plus(epsilon(c)).Apply(expr.Sqrt))
	y := x.Mul(scale).Add(parameter("B", 2).Sub(mean.Mul(scale)))
	return append([]*ir.Value{y.Reshape(c.In[0].Shape).Cast(c.In[0].Type)}, statistics...)
}

// trains reports whether BatchNormalization uses the batch's statistics. Before opset 14, asking for them selects that.
func trains(c *Call) bool {
	if c.Node.Opset >= 14 {
		return c.flag("training_mode")
	}
	return !c.flag("is_test") && slices.ContainsFunc(ir.Axes(1, len(c.Node.Out)), c.wants)
}

func layerNormalization(c *Call) []*ir.Value {
	x, axis := c.In[0].Cast(ir.Computable(c.In[0].Type)), c.axis(-1)
	y := standardize(c, x, axis).Mul(c.In[1].Cast(x.Type))
	if bias := c.optional(2); bias != nil {
		y = y.Add(bias.Cast(x.Type))
	}
	y = requireShape("the result with its scale and bias", y, x.Shape...).Cast(c.In[0].Type)
	if len(c.Node.Out) == 1 {
		return []*ir.Value{y}
	}
	stash := tensor.Float32
	if c.int("stash_type", 1) == int(tensor.BFloat16) {
		stash = tensor.BFloat16
	}
	mean, variance := moments(x, ir.Axes(axis, x.Rank()))
	return []*ir.Value{y, mean.Cast(stash), x.Like(1).Div(variance.Plus(epsilon(c)).Apply(expr.Sqrt)).Cast(stash)}
}

func groupNormalization(c *Call) *ir.Value {
	c.require("num_groups")
	x, groups := c.In[0], dim.Of(c.positive("num_groups", 0))
	checkAxis(1, x.Rank())
	y := standardize(c, x.Unflatten(1, groups, divideExactly("the channel dimension", x.Shape[1], groups)), 2)
	if c.Node.Opset >= 21 { // Before that, scale and bias have a value for each group.
		y = y.Reshape(x.Shape)
	}
	return addBias(y.Mul(perChannel("scale", c.In[1], y)), c.In[2]).Reshape(x.Shape)
}
