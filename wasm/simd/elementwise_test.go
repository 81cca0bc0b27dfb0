//go:build wasm

package simd_test

import (
	"math"
	"strings"
	"testing"

	"ortolan/core"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/internal/random"
	"ortolan/wasm/simd"
)

// anyFloats has special values, whole numbers, and floats of every size.
func anyFloats(m *random.Model, count int) core.Tensor {
	values := make([]float32, count)
	for i := range values {
		special := random.Pick(m, 0, 0.5, 1, 2, 3, 1<<24+2, math.Inf(1), math.NaN()) * random.Pick(m, 1.0, -1)
		values[i] = random.Pick(m, float32(special), float32(m.Between(-12, 12)), 8*m.Float32()-2, math.Float32frombits(m.Uint32()))
	}
	return tensor.Of(values, count)
}

func TestPowersAndRemaindersAreRoundedOnce(t *testing.T) {
	for operator, tolerance := range map[string]float64{"Pow": 1.2e-7, "Mod": 0} {
		random.Each(t, 4, func(t *testing.T, m *random.Model) {
			a, count := attributes{}, m.Between(20000, 20007)
			if operator == "Mod" {
				a["fmod"] = 1
			}
			m.Output(tensor.Float32, m.Op(operator, a, m.Feed(anyFloats(m, count)), m.Feed(anyFloats(m, count))))
			c, options := newChecked(t)
			c.tolerance = tolerance
			if m.Run(t, m.Load(t, options)); len(c.declined) > 0 {
				t.Errorf("%v ran on the portable kernels", c.declined)
			}
		})
	}
}

// anyIntegers has no zeros.
func anyIntegers(m *random.Model, t tensor.Type, shape ...int) core.Tensor {
	values, shift := tensor.New(t, shape...), random.Pick(m, 0, 12, 40)
	for i := range values.Count() {
		for t.Code(values.Data, i) == 0 {
			value := random.Pick(m, int64(m.Between(-3, 3)), int64(m.Uint64())>>m.Between(shift, 63), -1<<(t.Bits()-1)>>shift)
			t.SetCode(values.Data, i, uint64(t.Wrap(value)))
		}
	}
	return values
}

func TestIntegersOfEveryWidth(t *testing.T) { property(t, 600, integersOfEveryWidth) }

func integersOfEveryWidth(m *random.Model) string {
	types := []tensor.Type{tensor.Uint8, tensor.Int8, tensor.Uint16, tensor.Int16, tensor.Int32, tensor.Int64}
	element, rows, columns := random.Pick(m, types...), m.Between(1, 3), m.Between(1, random.Pick(m, 70, 1500))
	operand := func() string {
		return m.Either(anyIntegers(m, element, random.Pick(m, nil, []int{columns}, []int{rows, 1}, []int{rows, columns})...))
	}
	x := m.Feed(anyIntegers(m, element, rows, columns))
	for range m.Between(1, 3) {
		switch m.IntN(5) {
		case 0:
			x = m.Op(random.Pick(m, "Neg", "Abs", "BitwiseNot"), nil, x)
		case 1:
			x = m.Op("Where", nil, m.Op(random.Pick(m, "Equal", "Less", "GreaterOrEqual"), nil, x, operand()), operand(), x)
		case 2:
			x, element = random.Pick(m, x, m.Op("Cast", attributes{"to": int(tensor.Float32)}, x)), random.Pick(m, types...)
			x = m.Op("Cast", attributes{"to": int(element)}, x)
		default:
			x = m.Op(random.Pick(m, "Add", "Sub", "Mul", "Div", "Div", "Mod", "Mod", "Min", "Max", "BitwiseXor"), nil, x, operand())
		}
	}
	return m.Op("Add", nil, x, operand())
}

func TestFloat64Arithmetic(t *testing.T) {
	property(t, 60, func(m *random.Model) string {
		count := m.Between(1, 99)
		wide := func() string { return m.Op("Cast", attributes{"to": int(tensor.Float64)}, m.Feed(anyFloats(m, count))) }
		x := m.Op(random.Pick(m, "Add", "Sub", "Mul", "Div"), nil, wide(), wide())
		x = m.Op("Where", nil, m.Op(random.Pick(m, "Equal", "Less", "LessOrEqual"), nil, wide(), wide()), x, wide())
		return m.Op("Cast", attributes{"to": int(tensor.Float32)}, x)
	})
}

func TestFloat16AndIntegersConvert(t *testing.T) {
	property(t, 40, func(m *random.Model) string {
		types := []tensor.Type{tensor.Uint8, tensor.Int32, tensor.Int64}
		x := m.Op("Cast", attributes{"to": int(tensor.Float16)}, m.Feed(anyIntegers(m, random.Pick(m, types...), 99)))
		return m.Op("Cast", attributes{"to": int(random.Pick(m, append(types, tensor.Bool)...))}, x)
	})
}

func TestMapsOfBytes(t *testing.T) { property(t, 40, mapOfBytes) }

func mapOfBytes(m *random.Model) string {
	element := random.Pick(m, tensor.Uint8, tensor.Int8)
	x, number := m.Feed(anyIntegers(m, element, m.Between(2000, 40000))), m.Constant(anyIntegers(m, element))
	if m.OneIn(2) {
		return random.Pick(m, m.Op("Div", nil, x, number), m.Op("Div", nil, number, x))
	}
	x = m.Op("LeakyRelu", attributes{"alpha": 0.25}, m.Op("DequantizeLinear", nil, x, m.Scalar(0.125), number))
	return m.Op("QuantizeLinear", nil, x, m.Scalar(0.25), number)
}

func TestZeroDivisorsAreRefused(t *testing.T) {
	random.Each(t, 30, func(t *testing.T, m *random.Model) {
		element, count := random.Pick(m, tensor.Uint8, tensor.Int32, tensor.Int64), m.Between(1, 40)
		divisors := anyIntegers(m, element, count)
		m.Output(tensor.Undefined, m.Op(random.Pick(m, "Div", "Mod"), nil, m.Feed(anyIntegers(m, element, count)), m.Feed(divisors)))
		session := m.Load(t, core.Options{Providers: []provider.Provider{&simd.Provider{}}})
		for at := range count {
			element.SetCode(divisors.Data, at, 0)
			if _, err := session.Run(m.Feeds); err == nil || !strings.Contains(err.Error(), "divided by zero") {
				t.Errorf("a zero at %d of %d gave %v", at, count, err)
			}
			element.SetCode(divisors.Data, at, 1)
			m.Run(t, session)
		}
	})
}
