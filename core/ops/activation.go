package ops

import (
	"ortolan/core/expr"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

// activation is a function with up to two parameters, which recurrent operators can also name.
type activation struct {
	attributes  string
	alpha, beta float32
	apply       func(x *ir.Value, alpha, beta float64) *ir.Value
}

func plain(apply func(x *ir.Value) *ir.Value) activation {
	return activation{apply: func(x *ir.Value, _, _ float64) *ir.Value { return apply(x) }}
}

var activations = map[string]activation{
	"Relu":      plain(func(x *ir.Value) *ir.Value { return x.AtLeast(0) }),
	"Sigmoid":   plain(func(x *ir.Value) *ir.Value { return x.Apply(expr.Sigmoid) }),
	"Tanh":      plain(func(x *ir.Value) *ir.Value { return x.Apply(expr.Tanh) }),
	"Softsign":  plain(func(x *ir.Value) *ir.Value { return x.Div(x.Apply(expr.Abs).Plus(1)) }),
	"Softplus":  plain(softplus),
	"Mish":      plain(func(x *ir.Value) *ir.Value { return x.Mul(softplus(x).Apply(expr.Tanh)) }),
	"HardSwish": plain(func(x *ir.Value) *ir.Value { return x.Mul(hardSigmoid(x, 1.0/6, 0.5)) }),

	"HardSigmoid": {"alpha beta", 0.2, 0.5, hardSigmoid},
	"Elu":         {"alpha", 1, 0, elu},
	"LeakyRelu": {"alpha", 0.01, 0, func(x *ir.Value, alpha, _ float64) *ir.Value {
		return x.Below(0).Select(x.Times(alpha), x)
	}},
	"ThresholdedRelu": {"alpha", 1, 0, func(x *ir.Value, alpha, _ float64) *ir.Value {
		return x.Above(alpha).Select(x, x.Like(0))
	}},
	"Celu": {"alpha", 1, 0, func(x *ir.Value, alpha, _ float64) *ir.Value {
		return x.Below(0).Select(x.Div(x.Like(alpha)).Apply(expr.Exp).Plus(-1).Times(alpha), x)
	}},
	"Swish": {"alpha", 1, 0, func(x *ir.Value, alpha, _ float64) *ir.Value {
		return x.Mul(x.Times(alpha).Apply(expr.Sigmoid))
	}},
}

func init() {
	for name, a := range activations {
		s := spec{attributes: a.attributes, types: tensor.Floats, widen: true}
		if name == "Relu" {
			s.types |= tensor.Signed
		}
		define(name, s, func(c *Call) *ir.Value {
			return a.apply(c.In[0], c.float("alpha", a.alpha), c.float("beta", a.beta))
		})
	}
	define("Selu", spec{attributes: "alpha gamma", types: tensor.Floats, widen: true}, func(c *Call) *ir.Value {
		return elu(c.In[0], c.float("alpha", 1.6732632), 0).Times(c.float("gamma", 1.050701))
	})
	define("Gelu", spec{since: 20, attributes: "approximate", types: tensor.Floats, widen: true}, gelu)
	define("PRelu", spec{inputs: 2, types: tensor.Numbers, widen: true}, func(c *Call) *ir.Value {
		x, slope := c.In[0], c.In[1]
		if c.Node.Opset < 7 && x.Rank() > 1 && slope.Shape.Equal(x.Shape[1:2]) {
			slope = perChannel("slope", slope, x)
		}
		return x.Below(0).Select(x.Mul(slope), x)
	})
	define("Clip", spec{optional: 2, attributes: "min max", types: tensor.Numbers, widen: true}, func(c *Call) *ir.Value {
		bound := func(x *ir.Value, op expr.Op, name string, input int) *ir.Value {
			if limit := c.optional(input); limit != nil {
				return x.Apply(op, scalar(name, limit))
			}
			if c.has(name) {
				return x.Apply(op, x.Like(c.float(name, 0)))
			}
			return x
		}
		return bound(bound(c.In[0], expr.Max, "min", 1), expr.Min, "max", 2)
	})
}

func hardSigmoid(x *ir.Value, alpha, beta float64) *ir.Value {
	return x.Times(alpha).Plus(beta).AtLeast(0).AtMost(1)
}

func elu(x *ir.Value, alpha, _ float64) *ir.Value {
	return x.Below(0).Select(x.Apply(expr.Exp).Plus(-1).Times(alpha), x)
}

// softplus is max(x, 0) + log(1 + e^-|x|), which cannot overflow. The last term
// restores what the sum inside the logarithm rounds away.
func softplus(x *ir.Value) *ir.Value {
	small := x.Apply(expr.Abs).Apply(expr.Neg).Apply(expr.Exp)
	sum := small.Plus(1)
	return x.AtLeast(0).Add(sum.Apply(expr.Log).Add(small.Sub(sum.Plus(-1)).Div(sum)))
}

func gelu(c *Call) *ir.Value {
	if c.choice("approximate", "none", "tanh") == "tanh" {
		return c.In[0].Apply(expr.GeluTanh)
	}
	return c.In[0].Apply(expr.Gelu)
}
