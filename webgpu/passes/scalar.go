package passes

import (
	"fmt"
	"math"

	"ortolan/core/expr"
	"ortolan/core/tensor"
	"ortolan/shaders"
)

// In a shader, a float of any type is an f32, and an integer or a bool is the two halves of an
// int64. Each result is then rounded or wrapped to its own type, as on the portable kernels.

// computes reports whether shaders can do arithmetic on a type.
func computes(t tensor.Type) bool {
	return t == tensor.Float32 || t == tensor.Float16 || t == tensor.BFloat16 || t.Is(tensor.Integers|tensor.Bools) && t != tensor.Uint64
}

// wrap reduces an int64 to the range of a type.
func wrap(t tensor.Type, value string) string {
	switch {
	case t.Bits() == 64:
		return value
	case t == tensor.Bool:
		return "fromBool(!isZero(" + value + "))"
	case t.Is(tensor.Signed):
		return fmt.Sprintf("wrapSigned(%s, %du)", value, t.Bits())
	}
	return fmt.Sprintf("wrapUnsigned(%s, %du)", value, t.Bits())
}

// floatCodes names the functions that read and write the bits of each float type.
var floatCodes = [...][2]string{
	tensor.Float32: {"fromBits", "bitcast<u32>"}, tensor.Float16: {"fromHalf", "toHalf"}, tensor.BFloat16: {"fromBrain", "toBrain"},
}

// decode turns the stored bits of an element into its value.
func decode(t tensor.Type, code string) string {
	switch {
	case t.Is(tensor.Floats):
		return floatCodes[t][0] + "(" + code + ")"
	case t.Bits() == 64:
		return code
	}
	return wrap(t, "vec2("+code+", 0u)")
}

// encode gives the bits of a value, as two words.
func encode(t tensor.Type, value string) string {
	switch {
	case t.Is(tensor.Floats):
		return "vec2(" + floatCodes[t][1] + "(" + value + "), 0u)"
	case t.Bits() == 64:
		return value
	}
	return fmt.Sprintf("wrapUnsigned(%s, %du)", value, t.Bits())
}

// narrow rounds or wraps a result to its type.
func narrow(t tensor.Type, value string) string {
	switch {
	case t == tensor.Float32:
		return value
	case t.Is(tensor.Floats):
		return decode(t, encode(t, value)+".x")
	}
	return wrap(t, value)
}

func cast(to, from tensor.Type, value string) string {
	switch {
	case to.Is(tensor.Floats) == from.Is(tensor.Floats):
		return value
	case to.Is(tensor.Floats):
		return "intToFloat(" + value + ")"
	case to == tensor.Bool:
		return "fromBool(magnitude(" + value + ") != 0u)"
	case to == tensor.Int32 || to.Bits() < 32:
		return "truncate(" + value + ", 0x1p31f)"
	}
	return "truncate(" + value + ", 0x1p63f)"
}

// These spell each operation, with a, b and c for its operands.
var (
	floatForms = [expr.OpCount]string{
		expr.Neg: "-a", expr.Abs: "abs(a)", expr.Floor: "floor(a)", expr.Ceil: "ceil(a)", expr.Round: "round(a)",
		expr.Sqrt: "select(sqrt(a), fromBits(0x7fc00000u), a < 0.0)", expr.Sin: "sine(a, 0)", expr.Cos: "sine(a, 1)",
		expr.Exp2Int: "fromBits(u32(i32(a) + 127) << 23u)", expr.Exponent: "f32(bitcast<u32>(a) >> 23u) - 127.0",
		expr.Add: "a + b", expr.Sub: "opaque(a) - b", expr.Mul: "a * b", expr.Div: "divide(a, b)", expr.Pow: "power(a, b)",
		expr.Min: "lesser(a, b)", expr.Max: "greater(a, b)",
		expr.Equal:     "fromBool(ordered(a, b) && rank(a) == rank(b))",
		expr.Less:      "fromBool(ordered(a, b) && rank(a) < rank(b))",
		expr.LessEqual: "fromBool(ordered(a, b) && rank(a) <= rank(b))",
		expr.Select:    "select(c, b, a.x != 0u)", expr.MulAdd: "fma(a, b, c)", expr.Clamp: "select(min(max(a, b), c), a, isNaN(a))",
	}
	integerForms = [expr.OpCount]string{
		expr.Neg: "intNegate(a)", expr.Abs: "intAbs(a)", expr.Not: "~a",
		expr.Add: "intAdd(a, b)", expr.Sub: "intAdd(a, intNegate(b))", expr.Mul: "intMultiply(a, b)",
		expr.Div: "intDivide(a, b)", expr.Rem: "intRemainder(a, b)",
		expr.Min: "select(b, a, intLess(a, b))", expr.Max: "select(a, b, intLess(a, b))",
		expr.And: "a & b", expr.Or: "a | b", expr.Xor: "a ^ b",
		expr.Equal: "fromBool(all(a == b))", expr.Less: "fromBool(intLess(a, b))", expr.LessEqual: "fromBool(!intLess(b, a))",
		expr.Select: "select(c, b, a.x != 0u)",
	}
)

func valueType(t tensor.Type) string {
	if t.Is(tensor.Floats) {
		return "f32"
	}
	return "vec2u"
}

// renderer writes programs as WGSL functions.
type renderer struct {
	*builder
	declared map[string]bool
}

func (b *builder) renderer() renderer {
	b.include(&shaders.Float, &shaders.Integer)
	return renderer{b, map[string]bool{}}
}

// function declares a function that computes a program. leaf spells its inputs and constants.
func (r renderer) function(signature string, program expr.Program, leaf func(i int, in expr.Instr) string) {
	var body []byte
	for i, in := range program {
		if !computes(in.Type) {
			r.plan.decline("shaders have no arithmetic on " + in.Type.String())
			return
		}
		if in.Type.Is(tensor.Floats) && in.Type != tensor.Float32 {
			r.include(&shaders.Half)
		}
		var value string
		switch {
		case in.Op.Arity() == 0:
			value = leaf(i, in)
		case in.Op == expr.Cast:
			value = narrow(in.Type, cast(in.Type, program[in.Args[0]].Type, fmt.Sprint("v", in.Args[0])))
		default:
			value = r.operation(in.Op, program[in.Args[in.Op.Arity()-1]].Type) + "("
			for _, operand := range in.Operands() {
				value += fmt.Sprint("v", operand, ",")
			}
			value = narrow(in.Type, value+")")
		}
		body = fmt.Appendf(body, "  let v%d = %s;\n", i, value)
	}
	r.declare("fn %s -> %s {\n%s  return v%d;\n}", signature, valueType(program[len(program)-1].Type), body, len(program)-1)
}

// operation declares the function for an operation whose last operand has type t, and returns its name.
func (r renderer) operation(op expr.Op, t tensor.Type) string {
	form, kind := integerForms[op], "int"
	switch {
	case t.Is(tensor.Floats):
		form, kind = floatForms[op], "float"
	case t == tensor.Bool && op == expr.Not:
		form, kind = "fromBool(isZero(a))", "bool"
	}
	name := fmt.Sprint(kind, "Op", int(op))
	if r.declared[name] {
		return name
	}
	r.declared[name] = true
	signature, result := name+"(", valueType(t)
	for i := range op.Arity() {
		if op == expr.Select && i == 0 {
			signature += "a: vec2u,"
		} else {
			signature += fmt.Sprintf("%c: %s,", 'a'+i, result)
		}
	}
	if signature += ")"; op.Compares() {
		result = "vec2u"
	}
	switch {
	case form != "":
		r.support(op, kind == "float")
		r.declare("fn %s -> %s { return %s; }", signature, result, form)
	case kind == "float" && op.Defined():
		r.function(signature, expr.Definition(op), func(_ int, in expr.Instr) string {
			if in.Op == expr.Input {
				return string(rune('a' + in.Args[0]))
			}
			return fmt.Sprintf("fromBits(%du)", math.Float32bits(float32(in.Float)))
		})
	default:
		r.plan.decline("one of its operations has no exact shader")
	}
	return name
}

// support includes what the form of an operation calls.
func (r renderer) support(op expr.Op, floats bool) {
	switch {
	case op == expr.Sin || op == expr.Cos:
		r.include(&shaders.Sine)
		r.defers()
	case op == expr.Pow:
		r.include(&shaders.Power)
		r.declare("fn exponential(a: f32) -> f32 { return %s(a); }", r.operation(expr.Exp, tensor.Float32))
		r.declare("fn logarithm(a: f32) -> f32 { return %s(a); }", r.operation(expr.Log, tensor.Float32))
	case (op == expr.Div || op == expr.Rem) && !floats:
		r.include(&shaders.Divide)
		r.defers()
	}
}
