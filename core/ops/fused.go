package ops

// These are the operators into which ONNX Runtime's optimisers fuse others, apart from attention.

import (
	"ortolan/core/dim"
	"ortolan/core/expr"
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
	"ortolan/core/window"
)

func init() {
	for name, op := range map[string]expr.Op{"Gelu": expr.Gelu, "BiasGelu": expr.Gelu, "FastGelu": expr.GeluTanh} {
		define(name, contrib(spec{optional: 1}), func(c *Call) *ir.Value { return addColumns(c.In[0], c.optional(1)).Apply(op) })
	}
	define("QuickGelu", contrib(spec{attributes: "alpha"}), func(c *Call) *ir.Value {
		return activations["Swish"].apply(c.In[0], c.float("alpha", 1.702), 0)
	})
	define("GemmFastGelu", contrib(spec{inputs: 2, optional: 1}), func(c *Call) *ir.Value {
		return addColumns(matrixProduct(c.In[0], c.In[1], (*ir.Value).MatMul), c.optional(2)).Apply(expr.GeluTanh)
	})
	define("BiasSplitGelu", contrib(spec{inputs: 2}), func(c *Call) *ir.Value {
		requireRank("the input", c.In[0], 3)
		x := addColumns(c.In[0], c.In[1])
		half := divideExactly("the last dimension", x.Shape[2], dim.Of(2))
		return x.Part(2, 0, half).Mul(x.Part(2, 1, half).Apply(expr.Gelu))
	})
	define("BiasAdd", contrib(spec{inputs: 3}), func(c *Call) *ir.Value {
		return addColumns(c.In[0], c.In[1]).Add(requireShape("skip", c.In[2], c.In[0].Shape...))
	})
	for _, name := range []string{"FusedMatMul", "TransposeMatMul"} {
		define(name, contrib(spec{inputs: 2, attributes: "alpha transA transB transBatchA transBatchB"}), func(c *Call) *ir.Value {
			return matrixProduct(transposed(c, c.In[0], "A"), transposed(c, c.In[1], "B"), (*ir.Value).MatMul).Times(c.float("alpha", 1))
		})
	}
	define("FusedGemm", contrib(spec{
		inputs: 2, optional: 1, attributes: "alpha beta transA transB activation activation_alpha activation_beta activation_gamma",
	}), func(c *Call) *ir.Value {
		y := gemm(c)
		if c.text("activation") == "Selu" {
			return elu(y, c.float("activation_alpha", 1.6732632), 0).Times(c.float("activation_gamma", 1.050701))
		}
		a := fusedActivation(c)
		return a.apply(y, c.float("activation_alpha", a.alpha), c.float("activation_beta", a.beta))
	})
	define("FusedConv", contrib(spec{inputs: 2, optional: 2, attributes: convAttributes + "activation activation_params"}), func(c *Call) *ir.Value {
		y := addBias(convNode(c, c.In[0], c.In[1]), c.optional(2))
		if residual := c.optional(3); residual != nil {
			y = y.Add(requireShape("Z", residual, y.Shape...))
		}
		a := fusedActivation(c)
		parameters := [2]float32{a.alpha, a.beta}
		copy(parameters[:], c.floats("activation_params"))
		return a.apply(y, float64(parameters[0]), float64(parameters[1]))
	})
	define("NhwcConv", contrib(spec{inputs: 2, optional: 1, attributes: convAttributes}), func(c *Call) *ir.Value {
		window.Spatial(c.In[0].Shape, true)
		last := c.In[0].Rank() - 1
		requireRank("the filter", c.In[1], last+1)
		return addBias(convNode(c, c.In[0].MoveAxis(last, 1), c.In[1].MoveAxis(last, 1)), c.optional(2)).MoveAxis(1, last)
	})
}

// addColumns adds a bias, which may be nil, along the last axis.
func addColumns(x, bias *ir.Value) *ir.Value {
	if bias == nil {
		return x
	}
	bias.Require(tensor.Floats)
	return x.Add(requireShape("the bias", bias, x.Shape[checkAxis(-1, x.Rank())]).Cast(x.Type))
}

// transposed applies FusedMatMul's attributes for one operand. They mean nothing for a vector.
func transposed(c *Call, x *ir.Value, operand string) *ir.Value {
	last := x.Rank() - 1
	if c.flag("transBatch" + operand) {
		if last < 2 {
			fault.Raise(fault.Shape, "%s has shape %v; transBatch%s needs a rank of 3 or more", operand, x.Shape, operand)
		}
		x = x.MoveAxis(0, last-1)
	}
	if c.flag("trans"+operand) && last > 0 {
		x = x.MoveAxis(last, last-1)
	}
	return x
}

func fusedActivation(c *Call) activation {
	switch name := c.text("activation"); name {
	case "":
		return plain(func(x *ir.Value) *ir.Value { return x })
	case "Clip":
		requireLength("activation_params", len(c.floats("activation_params")), 2)
		return activation{apply: func(x *ir.Value, low, high float64) *ir.Value { return x.AtLeast(low).AtMost(high) }}
	default:
		return findActivation(name)
	}
}
