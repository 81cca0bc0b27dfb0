//go:build wasm

package simd_test

import (
	"math"
	"testing"

	"ortolan/core/tensor"
	"ortolan/internal/families"
	"ortolan/internal/modelfile"
	"ortolan/internal/random"
)

type attributes = modelfile.Attributes

// property runs count models whose every step must be taken by the SIMD provider, and agree with the portable kernels.
func property(t *testing.T, count int, build func(m *random.Model) string) {
	t.Helper()
	random.Each(t, count, func(t *testing.T, m *random.Model) {
		m.Output(tensor.Undefined, build(m))
		c, options := newChecked(t)
		m.Run(t, m.Load(t, options))
		if len(c.declined) > 0 {
			t.Errorf("%v ran on the portable kernels", c.declined)
		}
	})
}

func TestFamilies(t *testing.T) {
	for _, family := range families.All {
		t.Run(family.Name, func(t *testing.T) { property(t, family.Count, family.Build) })
	}
}

// TestFunctions holds each approximation to the accuracy that package expr states, over the whole range of float32.
func TestFunctions(t *testing.T) {
	var values []float32
	for bits := uint64(0); bits < 1<<32; bits += 1<<15 + 1 {
		values = append(values, math.Float32frombits(uint32(bits)))
	}
	values = append(values, float32(math.Inf(1)), float32(math.Inf(-1)), 1, -1, 1-0x1p-24, 1+0x1p-23, 88.7, 89.4, math.MaxFloat32)
	for _, operator := range []string{"Exp", "Log", "Sigmoid", "Tanh", "Erf", "Sqrt", "Sin", "Cos", "Tan", "Asin", "Acos", "Atan", "Sinh", "Cosh", "Asinh", "Acosh", "Atanh"} {
		t.Run(operator, func(t *testing.T) {
			random.Each(t, 1, func(t *testing.T, m *random.Model) {
				m.Output(tensor.Float32, m.Op(operator, nil, m.Feed(tensor.Of(values, len(values)))))
				c, options := newChecked(t)
				c.tolerance = 4e-7
				m.Run(t, m.Load(t, options))
			})
		})
	}
}

func TestFloat16IsExact(t *testing.T) {
	halves := tensor.New(tensor.Float16, 1<<16)
	for i := range halves.Count() {
		tensor.As[uint16](halves.Data)[i] = uint16(i)
	}
	// These factors land on a tie between neighbours, and just beside one.
	factors := tensor.Of([]float32{1, 1 + 0x1p-11, 1 + 0x1p-11 + 0x1p-20, 1.5, 0.5}, 5, 1)
	property(t, 1, func(m *random.Model) string {
		wide := m.Op("Cast", attributes{"to": int(tensor.Float32)}, m.Feed(halves))
		return m.Op("Cast", attributes{"to": int(tensor.Float16)}, m.Op("Mul", nil, wide, m.Feed(factors)))
	})
}

func TestWideWindowsStayCheap(t *testing.T) {
	for name, a := range map[string]attributes{
		"wide":    {"kernel_shape": []int{101, 101}, "pads": []int{50, 50, 50, 50}},
		"dilated": {"kernel_shape": []int{3, 3}, "dilations": []int{90, 90}, "pads": []int{200, 200, 200, 200}},
	} {
		random.Each(t, 1, func(t *testing.T, m *random.Model) {
			m.Finish("y", m.Op("MaxPool", a, m.Feed(m.Floats(1, 1, 48, 48))))
			c, options := newChecked(t)
			if allocated := allocatedBy(func() { m.Run(t, m.Load(t, options)) }); allocated > 8<<20 || len(c.declined) > 0 {
				t.Errorf("the %s window allocated %d bytes, and declined %v", name, allocated, c.declined)
			}
		})
	}
}
