package optimize

import (
	"math"

	"ortolan/core/expr"
	"ortolan/core/ir"
)

// cubic has the coefficients of a polynomial, from the constant term up.
type cubic [4]float64

// polynomialIn reports false unless v is a polynomial in x of degree 3 or less.
func polynomialIn(x, v *ir.Value, depth int) (p cubic, ok bool) {
	if v == x {
		return cubic{1: 1}, true
	}
	if number, constant := v.Number(); constant || depth == 0 {
		return cubic{number}, constant
	}
	if inner, factor := unscaled(v); inner != v {
		p, ok = polynomialIn(x, inner, depth-1)
		return cubic{p[0] * factor, p[1] * factor, p[2] * factor, p[3] * factor}, ok
	}
	in, multiplies := operands(v, expr.Add), false
	if in == nil {
		in, multiplies = operands(v, expr.Mul), true
	}
	var terms [2]cubic
	for i, operand := range in {
		if terms[i], ok = polynomialIn(x, operand, depth-1); !ok {
			return p, false
		}
	}
	for i, a := range terms[0] {
		if !multiplies {
			p[i] = a + terms[1][i]
			continue
		}
		for k, b := range terms[1] {
			if i+k < len(p) {
				p[i+k] += a * b
			} else if a*b != 0 {
				return p, false
			}
		}
	}
	return p, ok
}

// gelu finds x * (1 + f(p(x))) times a number, where f is Erf or Tanh and p is the polynomial that GELU has for it.
// The multiplications may come in any order.
func (r rewrite) gelu(v *ir.Value) *ir.Value {
	parts, factor := factors(v, maxSpelling/2)
	if len(parts) != 2 {
		return nil
	}
	for i, x := range parts {
		for _, sum := range either(parts[1-i], expr.Add) {
			curve, height := unscaled(sum[0])
			if level, ok := sum[1].Number(); !ok || level != height {
				continue
			}
			op, in, slope, bend := expr.Gelu, operands(curve, expr.Erf), 1/math.Sqrt2, 0.0
			if in == nil {
				op, in, slope, bend = expr.GeluTanh, operands(curve, expr.Tanh), expr.GeluSlope, expr.GeluBend
			}
			if in == nil {
				continue
			}
			// A number that multiplies x before the GELU has become part of factor and of p.
			p, ok := polynomialIn(x, in[0], maxSpelling)
			if stretch := p[1] / slope; ok && p[0] == 0 && p[2] == 0 && stretch > 0x1p-20 && stretch < 0x1p20 && near(p[3], p[1]*bend*stretch*stretch) {
				return times(times(r.now(x), stretch).Apply(op), 2*height*factor/stretch)
			}
		}
	}
	return nil
}
