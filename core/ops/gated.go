package ops

import (
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

func init() {
	defineGated("SwiGLU", 28, "alpha", func(c *Call) *ir.Value { return activations["Swish"].apply(c.In[0], c.float("alpha", 1), 0) })
	defineGated("GeGLU", 29, "approximate", gelu)
}

// defineGated multiplies the second input by an activation of the first.
func defineGated(name string, since int, attributes string, gate func(*Call) *ir.Value) {
	define(name, spec{since: since, inputs: 2, attributes: attributes, types: tensor.Floats, widen: true}, func(c *Call) *ir.Value {
		return gate(c).Mul(requireShape("B", c.In[1], c.In[0].Shape...))
	})
}
