package ops

import (
	"math"

	"ortolan/core/expr"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

func init() {
	defineBinary("Equal", tensor.Any, func(a, b *ir.Value) *ir.Value { return a.Apply(expr.Equal, b) })
	defineBinary("Less", tensor.Numbers, func(a, b *ir.Value) *ir.Value { return a.Apply(expr.Less, b) })
	defineBinary("LessOrEqual", tensor.Numbers, func(a, b *ir.Value) *ir.Value { return a.Apply(expr.LessEqual, b) })
	defineBinary("Greater", tensor.Numbers, func(a, b *ir.Value) *ir.Value { return b.Apply(expr.Less, a) })
	defineBinary("GreaterOrEqual", tensor.Numbers, func(a, b *ir.Value) *ir.Value { return b.Apply(expr.LessEqual, a) })

	for name, op := range map[string]expr.Op{"And": expr.And, "Or": expr.Or, "Xor": expr.Xor} {
		defineBinary(name, tensor.Bools, func(a, b *ir.Value) *ir.Value { return a.Apply(op, b) })
		define("Bitwise"+name, spec{since: 18, inputs: 2, types: tensor.Integers}, func(c *Call) *ir.Value { return c.In[0].Apply(op, c.In[1]) })
	}
	not := func(c *Call) *ir.Value { return c.In[0].Apply(expr.Not) }
	define("Not", spec{types: tensor.Bools}, not)
	define("BitwiseNot", spec{since: 18, types: tensor.Integers}, not)

	define("Where", spec{since: 9, inputs: 3, types: tensor.Bools}, func(c *Call) *ir.Value { return c.In[0].Select(c.In[1], c.In[2]) })
	define("IsNaN", spec{since: 9, types: tensor.Floats, widen: true}, func(c *Call) *ir.Value {
		return c.In[0].Apply(expr.Equal, c.In[0]).Apply(expr.Not)
	})
	define("IsInf", spec{since: 10, attributes: "detect_negative detect_positive", types: tensor.Floats, widen: true}, func(c *Call) *ir.Value {
		detect := func(name string, sign int) *ir.Value {
			wanted := c.Scalar(tensor.Bool, float64(c.int(name, 1)))
			return c.In[0].Apply(expr.Equal, c.In[0].Like(math.Inf(sign))).Apply(expr.And, wanted)
		}
		return detect("detect_negative", -1).Apply(expr.Or, detect("detect_positive", 1))
	})
}
