package ops

import (
	"math"
	"slices"

	"ortolan/core/dim"
	"ortolan/core/expr"
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

func init() {
	for name, op := range map[string]expr.Op{
		"Neg": expr.Neg, "Abs": expr.Abs, "Sqrt": expr.Sqrt, "Floor": expr.Floor, "Ceil": expr.Ceil, "Round": expr.Round,
		"Exp": expr.Exp, "Log": expr.Log, "Sin": expr.Sin, "Cos": expr.Cos, "Tan": expr.Tan,
		"Asin": expr.Asin, "Acos": expr.Acos, "Atan": expr.Atan, "Sinh": expr.Sinh, "Cosh": expr.Cosh,
		"Asinh": expr.Asinh, "Acosh": expr.Acosh, "Atanh": expr.Atanh,
	} {
		s := spec{types: tensor.Floats, widen: true}
		if op == expr.Neg || op == expr.Abs {
			s.types = tensor.Numbers
		}
		define(name, s, func(c *Call) *ir.Value { return c.In[0].Apply(op) })
	}
	define("Erf", spec{types: tensor.Numbers, widen: true}, func(c *Call) *ir.Value {
		return inFloats(c.In[0], func(x *ir.Value) *ir.Value { return x.Apply(expr.Erf) })
	})
	define("Reciprocal", spec{types: tensor.Floats, widen: true}, func(c *Call) *ir.Value { return c.In[0].Like(1).Div(c.In[0]) })
	define("Sign", spec{since: 9, types: tensor.Numbers, widen: true}, func(c *Call) *ir.Value {
		x := c.In[0]
		return x.Above(0).Select(x.Like(1), x.Below(0).Select(x.Like(-1), x))
	})
	define("Shrink", spec{since: 9, attributes: "bias lambd", types: tensor.Numbers, widen: true}, func(c *Call) *ir.Value {
		bias, limit := c.float("bias", 0), c.float("lambd", 0.5)
		return inFloats(c.In[0], func(x *ir.Value) *ir.Value {
			return x.Below(-limit).Select(x.Plus(bias), x.Above(limit).Select(x.Plus(-bias), x.Like(0)))
		})
	})
	// Near 0, the ratio of x to log(u) makes up for what was rounded away in u.
	define("Expm1", spec{since: 29, types: tensor.Floats, widen: true}, func(c *Call) *ir.Value {
		x := c.In[0]
		u := x.Apply(expr.Exp)
		near := u.Apply(expr.Equal, x.Like(1)).Select(x, u.Plus(-1).Mul(x.Div(u.Apply(expr.Log))))
		return x.Apply(expr.Abs).Below(1).Select(near, u.Plus(-1))
	})
	define("Log1p", spec{since: 29, types: tensor.Floats, widen: true}, func(c *Call) *ir.Value {
		x, u := c.In[0], c.In[0].Plus(1)
		logarithm := u.Apply(expr.Log)
		return x.Below(1).Select(u.Apply(expr.Equal, x.Like(1)).Select(x, logarithm.Mul(x.Div(u.Plus(-1)))), logarithm)
	})

	for name, op := range map[string]expr.Op{"Add": expr.Add, "Sub": expr.Sub, "Mul": expr.Mul, "Div": expr.Div} {
		defineBinary(name, tensor.Numbers, func(a, b *ir.Value) *ir.Value { return a.Apply(op, b) })
	}
	defineBinary("Pow", tensor.Numbers, power)
	define("Mod", spec{since: 10, inputs: 2, attributes: "fmod", types: tensor.Numbers, widen: true}, modulo)

	many := spec{optional: variadic, types: tensor.Numbers, widen: true}
	for name, op := range map[string]expr.Op{"Sum": expr.Add, "Min": expr.Min, "Max": expr.Max} {
		define(name, many, func(c *Call) *ir.Value { return combine(op, c.all()) })
	}
	define("Mean", many, func(c *Call) *ir.Value { return combine(expr.Add, c.all()).Div(c.In[0].Like(float64(len(c.In)))) })
}

// defineBinary also covers the broadcasting before opset 7, which aligns the second operand at an axis.
func defineBinary(name string, types tensor.Class, apply func(a, b *ir.Value) *ir.Value) {
	define(name, spec{inputs: 2, attributes: "axis broadcast", types: types, widen: true}, func(c *Call) *ir.Value {
		a, b := c.In[0], c.In[1]
		if c.Node.Opset < 7 && c.flag("broadcast") && c.has("axis") {
			trailing := a.Rank() - c.axis(0) - b.Rank()
			if trailing < 0 {
				fault.Raise(fault.Shape, "shape %v does not fit into %v at axis %d", b.Shape, a.Shape, c.axis(0))
			}
			b = b.Reshape(slices.Concat(b.Shape, dim.Ones(trailing)))
		}
		return apply(a, b)
	})
}

// inFloats lets a function that needs floats take integers too. Their result is truncated.
func inFloats(x *ir.Value, apply func(*ir.Value) *ir.Value) *ir.Value {
	if x.Type.Is(tensor.Floats) {
		return apply(x)
	}
	return apply(x.Cast(tensor.Float64)).Cast(x.Type)
}

func combine(op expr.Op, values []*ir.Value) *ir.Value {
	result := values[0]
	for _, value := range values[1:] {
		result = result.Apply(op, value)
	}
	return result
}

func power(base, exponent *ir.Value) *ir.Value {
	exponent.Require(tensor.Numbers)
	if fixed, ok := exponent.Number(); ok {
		switch x, floats := base.Lift(exponent.Rank()), base.Type.Is(tensor.Floats); {
		case !floats && !exponent.Type.Is(tensor.Integers):
		case fixed == 0.5:
			return x.Apply(expr.Sqrt)
		case fixed >= 1 && fixed <= 4 && fixed == math.Trunc(fixed):
			return combine(expr.Mul, slices.Repeat([]*ir.Value{x}, int(fixed)))
		case floats && base.Type.Round(fixed) == fixed:
			return x.Apply(expr.Pow, x.Like(fixed))
		}
	}
	if base.Type.Is(tensor.Integers) && exponent.Type.Is(tensor.Integers) {
		wide := ir.Computable(base.Type)
		return base.Cast(wide).Apply(expr.Pow, exponent.Cast(wide)).Cast(base.Type)
	}
	if base.Type == exponent.Type {
		return base.Apply(expr.Pow, exponent)
	}
	return base.Cast(tensor.Float64).Apply(expr.Pow, exponent.Cast(tensor.Float64)).Cast(base.Type)
}

func modulo(c *Call) *ir.Value {
	divisor := c.In[1]
	remainder := c.In[0].Apply(expr.Rem, divisor)
	if c.flag("fmod") {
		return remainder
	}
	if fixed, ok := divisor.Number(); ok && fixed > 0 && !divisor.Type.Is(tensor.Floats) {
		return remainder.Below(0).Select(remainder.Add(divisor), remainder)
	}
	signsDiffer := divisor.Below(0).Select(remainder.Above(0), remainder.Below(0))
	floored := signsDiffer.Select(remainder.Add(divisor), remainder)
	if !divisor.Type.Is(tensor.Floats) {
		return floored
	}
	// Even a zero has the sign of the divisor.
	size := floored.Apply(expr.Abs)
	return divisor.Below(0).Select(size.Apply(expr.Neg), size)
}
