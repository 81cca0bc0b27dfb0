package ops

import (
	"slices"
	"strings"

	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/onnx"
	"ortolan/core/tensor"
)

func init() {
	define("Cast", spec{attributes: "to saturate round_mode"}, func(c *Call) *ir.Value { return cast(c, targetType(c)) })
	define("CastLike", spec{since: 15, inputs: 2, attributes: "saturate round_mode"}, func(c *Call) *ir.Value { return cast(c, c.In[1].Type) })
}

// typeNames are the spellings of opset 1, in the order of the types' numbers.
var typeNames = strings.Fields("UNDEFINED FLOAT UINT8 INT8 UINT16 INT16 INT32 INT64 STRING BOOL FLOAT16 DOUBLE UINT32 UINT64")

func targetType(c *Call) tensor.Type {
	c.require("to")
	if c.Node.Attribute("to").Kind == onnx.StringKind {
		return tensor.TypeOf(slices.Index(typeNames, c.choice("to", typeNames[1:]...)))
	}
	to := tensor.TypeOf(c.int("to", 0))
	if !to.Valid() {
		fault.Raise(fault.Attribute, "to is %d, which is an unknown type", c.int("to", 0))
	}
	return to
}

func cast(c *Call, to tensor.Type) *ir.Value {
	if c.In[0].Type == to {
		return c.In[0]
	}
	x := fromExponents(c.In[0])
	switch castable := tensor.Numbers | tensor.Bools; {
	case to == tensor.Float8E8M0 && x.Type == tensor.String:
		return toExponents(c, parse(c.Strings, x, to))
	case to == tensor.Float8E8M0:
		return toExponents(c, x)
	case x.Type == tensor.String && to.Is(castable):
		x = parse(c.Strings, x, to)
	case to == tensor.String && x.Type.Is(castable):
		return format(c, x)
	}
	if to.Is(tensor.Floats) && to.Bits() == 8 && c.int("saturate", 1) != 0 {
		x = x.Cast(tensor.Float64).AtLeast(-to.Largest()).AtMost(to.Largest())
	}
	return x.Cast(to)
}
