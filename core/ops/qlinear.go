package ops

import (
	"ortolan/core/ir"
	"ortolan/core/tensor"
	"ortolan/core/window"
)

// These operators of com.microsoft each dequantise their operands, apply a float operator, and quantise its result.
func init() {
	unary := func(name, attributes string, opset func(*Call) int) {
		s := spec{domain: microsoft, inputs: 2, optional: 3, attributes: attributes, types: tensor.Integers}
		define("QLinear"+name, s, inLayout(func(c *Call) *ir.Value {
			return c.quantizeResult(c.asFloat(name, opset(c), c.dequantized(0))[0], 3)
		}))
	}
	// Opset 13 is the last in which a reduction's axes are an attribute.
	usual := func(*Call) int { return 13 }
	unary("Sigmoid", "", usual)
	unary("LeakyRelu", "alpha", usual)
	unary("ReduceMean", "axes keepdims", usual)
	unary("AveragePool", poolAttributes+"count_include_pad channels_last", usual)
	unary("GlobalAveragePool", "channels_last", usual)
	unary("Softmax", "axis opset", func(c *Call) int { return c.requiredInt("opset") })

	for _, name := range []string{"Add", "Mul"} {
		define("QLinear"+name, spec{domain: microsoft, inputs: 2, optional: 6, types: tensor.Integers}, func(c *Call) *ir.Value {
			return c.quantizeResult(c.asFloat(name, 13, c.dequantized(0), c.dequantized(3))[0], 6)
		})
	}
	define("QLinearWhere", spec{domain: microsoft, inputs: 9, types: tensor.Bools}, func(c *Call) *ir.Value {
		return c.quantizeResult(c.In[0].Select(c.dequantized(1), c.dequantized(4)), 7)
	})
	define("QLinearConcat", spec{domain: microsoft, inputs: 5, optional: variadic, attributes: "axis", types: tensor.Floats}, func(c *Call) *ir.Value {
		var parts []*ir.Value
		for first := 2; first < len(c.In); first += 3 {
			parts = append(parts, c.quantizeResult(c.dequantized(first), 0))
		}
		return c.asFloat("Concat", 13, parts...)[0]
	})
}

// dequantized reads three inputs: codes, their one scale, and an optional zero point.
func (c *Call) dequantized(first int) *ir.Value {
	q := c.operand(first, first+1, first+2)
	q.Scale, q.Zero = scalar("a scale", q.Scale), scalar("a zero point", q.Zero)
	return q.Value()
}

// quantizeResult reads two inputs: a scale, and an optional zero point.
func (c *Call) quantizeResult(y *ir.Value, scale int) *ir.Value {
	return quantize(y, c.required("the result's scale", scale), c.resultZeroPoint(scale+1))
}

// asFloat lowers an operator of the default domain, with this node's attributes.
func (c *Call) asFloat(name string, opset int, in ...*ir.Value) []*ir.Value {
	node, call := *c.Node, *c
	node.Opset, call.Node, call.In = opset, &node, in
	return registry[[2]string{"", name}].Lower(&call)
}

// inLayout lets a definition for channels-first tensors honour the attribute channels_last.
func inLayout(lower func(*Call) *ir.Value) func(*Call) *ir.Value {
	return func(c *Call) *ir.Value {
		if !c.flag("channels_last") {
			return lower(c)
		}
		last := len(window.Spatial(c.In[0].Shape, true)) + 1
		c.In[0] = c.In[0].MoveAxis(last, 1)
		return lower(c).MoveAxis(1, last)
	}
}
