package ops

import (
	"errors"
	"math"
	"slices"
	"strconv"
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

// parse reads strings as an integer type, or for any other target as float64.
func parse(pool *tensor.Pool, x *ir.Value, to tensor.Type) *ir.Value {
	if !to.Is(tensor.Integers) {
		to = tensor.Float64
	}
	return x.Builder().Host(func(in, out []tensor.Tensor) {
		for i, text := range pool.Resolve(in[0]).Strings {
			text = strings.TrimSpace(text)
			if signed, err := strconv.ParseInt(text, 10, 64); err == nil && to.Is(tensor.Integers) {
				to.SetCode(out[0].Data, i, uint64(signed))
			} else if unsigned, err := strconv.ParseUint(text, 10, 64); err == nil && to.Is(tensor.Integers) {
				to.SetCode(out[0].Data, i, unsigned)
			} else if number, err := strconv.ParseFloat(text, 64); !errors.Is(err, strconv.ErrSyntax) {
				to.SetFloat(out[0].Data, i, number)
			} else {
				fault.Raise(fault.Value, "element %d is %.40q; expected a number", i, text)
			}
		}
	}, []*ir.Value{x}, ir.Result{Type: to, Shape: x.Shape})[0]
}

func format(c *Call, x *ir.Value) *ir.Value {
	intern := c.Strings.Lend
	if x.Constant != nil { // The result is folded, and so outlives the run.
		intern = c.Strings.Intern
	}
	return c.Host(func(in, out []tensor.Tensor) {
		texts := make([]string, in[0].Count())
		for i := range texts {
			texts[i] = formatElement(in[0], i)
		}
		copy(out[0].Data, intern(tensor.Tensor{Type: tensor.String, Shape: in[0].Shape, Strings: texts}).Data)
	}, []*ir.Value{x}, ir.Result{Type: tensor.String, Shape: x.Shape})[0]
}

// formatElement gives the fewest digits that read back as the same number, without an exponent.
func formatElement(t tensor.Tensor, index int) string {
	switch number := t.Type.Float(t.Data, index); {
	case t.Type == tensor.Uint64:
		return strconv.FormatUint(t.Type.Code(t.Data, index), 10)
	case !t.Type.Is(tensor.Floats):
		return strconv.FormatInt(t.Type.Int(t.Data, index), 10)
	case math.IsInf(number, 1):
		return "INF"
	case math.IsInf(number, -1):
		return "-INF"
	default:
		return strconv.FormatFloat(number, 'f', -1, ir.Computable(t.Type).Bits())
	}
}
