package ops

import (
	"math"

	"ortolan/core/dim"
	"ortolan/core/expr"
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

func init() {
	define("Constant", spec{noInputs: true, attributes: "value sparse_value value_float value_floats value_int value_ints value_string value_strings"}, constant)
	define("ConstantOfShape", spec{since: 9, attributes: "value", types: tensor.Integers}, func(c *Call) *ir.Value {
		fill := c.Zero(tensor.Float32)
		if c.has("value") {
			fill = scalar("value", c.Constant(c.Strings.Intern(c.tensor("value"))))
		}
		return fill.Expand(extents(c.requiredList("the shape", 0)))
	})
	define("Range", spec{since: 11, inputs: 3, attributes: "stash_type", types: tensor.Numbers, widen: true}, numberRange)
}

func constant(c *Call) *ir.Value {
	var forms []string
	for _, name := range c.Node.Schema.Attributes {
		if c.has(name) {
			forms = append(forms, name)
		}
	}
	if len(forms) != 1 {
		fault.Raise(fault.Attribute, "it has the attributes %v; expected exactly one value", forms)
	}
	var value tensor.Tensor
	switch name := forms[0]; name {
	case "value_int":
		return c.Literal(tensor.Int64, dim.ShapeOf(c.int(name, 0)))
	case "value_ints":
		return c.Literal(tensor.Int64, dim.ShapeOf(c.ints(name)...), len(c.ints(name)))
	case "value_float":
		return c.Scalar(tensor.Float32, c.float(name, 0))
	case "value_floats":
		value = tensor.Of(c.floats(name), len(c.floats(name)))
	case "value_string":
		value = tensor.Tensor{Type: tensor.String, Strings: []string{c.text(name)}}
	case "value_strings":
		value = tensor.Tensor{Type: tensor.String, Shape: []int{len(c.texts(name))}, Strings: c.texts(name)}
	default:
		value = c.tensor(name)
	}
	return c.Constant(c.Strings.Intern(value))
}

// extents checks a shape that comes from data.
func extents(shape dim.Shape) dim.Shape {
	if len(shape) > tensor.MaxRank {
		fault.Raise(fault.Limit, "the shape has %d dimensions, and the limit is %d", len(shape), tensor.MaxRank)
	}
	for _, extent := range shape {
		if extent.Negative() {
			fault.Raise(fault.Shape, "shape %v has a negative dimension", shape)
		}
	}
	return shape
}

// wholeNumber is Ints for a scalar, which may also be a float that is a whole constant, or was cast from an integer that it holds
// exactly. So a range of floats over a length holds for every length. The result is nil for any other float.
func wholeNumber(v *ir.Value) dim.Shape {
	const exact = 1 << 24
	if !v.Type.Is(tensor.Floats) {
		return v.Ints()
	}
	if number, ok := v.Number(); ok && number == math.Trunc(number) && math.Abs(number) <= exact {
		return dim.ShapeOf(int(number))
	}
	if v.Node == nil {
		return nil
	}
	if op, _ := v.Node.Operation(); op == expr.Cast && v.Node.In[0].Type.Is(tensor.Signed) {
		if whole := v.Node.In[0].Ints(); whole[0].Max(whole[0].Neg()).Less(dim.Of(exact)) {
			return whole
		}
	}
	return nil
}

func numberRange(c *Call) *ir.Value {
	start, limit, delta := scalar("start", c.In[0]), scalar("limit", c.In[1]), scalar("delta", c.In[2])
	var count dim.Dim
	if first, end, step := wholeNumber(start), wholeNumber(limit), wholeNumber(delta); first == nil || end == nil || step == nil {
		steps := math.Ceil((limit.Floats()[0] - start.Floats()[0]) / delta.Floats()[0])
		if !(math.Abs(steps) < 1<<62) {
			fault.Raise(fault.Value, "start %v, limit %v and delta %v give too large a count", start.Floats(), limit.Floats(), delta.Floats())
		}
		count = dim.Of(int(steps))
	} else {
		if step[0].Is(0) {
			fault.Raise(fault.Value, "delta is 0; expected a step that reaches the limit")
		}
		count = end[0].Sub(first[0]).CeilDiv(step[0])
	}
	return c.Iota(start.Type, count.Max(dim.Dim{})).Mul(delta).Add(start)
}
