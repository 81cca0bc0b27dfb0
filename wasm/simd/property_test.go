//go:build wasm

package simd_test

import (
	"math"
	"slices"
	"testing"

	"ortolan/core/tensor"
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

// windowOver returns attributes that give no negative output size. It may enlarge spatial for that.
func windowOver(m *random.Model, spatial []int) attributes {
	rank := len(spatial)
	kernel, strides, dilations, pads := make([]int, rank), make([]int, rank), make([]int, rank), m.List(2*rank, 0, random.Pick(m, 0, 1, 2, 5))
	for i := range spatial {
		kernel[i], strides[i], dilations[i] = random.Pick(m, []int{1, 2, 3, 3, 5, 7}[:8-max(2, rank+1)]...), random.Pick(m, 1, 1, 2, 2, 3), random.Pick(m, 1, 1, 1, 2)
		spatial[i] = max(spatial[i], (kernel[i]-1)*dilations[i]-pads[i]-pads[rank+i])
	}
	return attributes{
		"kernel_shape": kernel, "strides": strides, "dilations": dilations, "pads": pads,
		"auto_pad": random.Pick(m, "NOTSET", "NOTSET", "NOTSET", "SAME_UPPER", "SAME_LOWER"),
	}
}

// spatialShape is sometimes large enough to be cut into tiles along each axis.
func spatialShape(m *random.Model, channels int) []int {
	return m.Shape(random.Pick(m, 1, 2, 2, 3), random.Pick(m, 2000, 2000, 2000, 2000, 2000, 200000)/max(channels, 4))
}

func TestPool(t *testing.T) {
	property(t, 400, func(m *random.Model) string {
		channels := m.Extent(19)
		spatial := spatialShape(m, channels)
		a := windowOver(m, spatial)
		a["ceil_mode"] = m.IntN(2)
		operator, fill := random.Pick(m, "MaxPool", "AveragePool", "LpPool"), m.Floats
		switch operator {
		case "MaxPool":
			fill = m.Extremes
		case "AveragePool":
			a["count_include_pad"] = m.IntN(2)
		}
		if m.OneIn(2) {
			return m.Op(operator, a, m.Feed(fill(slices.Concat([]int{m.Extent(2), channels}, spatial)...)))
		}
		x, perm := m.Feed(fill(slices.Concat([]int{m.Extent(2)}, spatial, []int{channels})...)), []int{0, len(spatial) + 1, 1, 2, 3}
		return m.Op(operator, a, m.Op("Transpose", attributes{"perm": perm[:len(spatial)+2]}, x))
	})
}

// convolution gives a Conv's attributes, and the shapes of its input and weights.
func convolution(m *random.Model) (a attributes, x, weights []int) {
	groups, channels, filters := random.Pick(m, 1, 1, 2, 3), m.Extent(9), m.Extent(21)
	if m.OneIn(2) {
		groups, channels, filters = m.Between(2, 21), 1, random.Pick(m, 1, 1, 1, 2)
	}
	spatial := spatialShape(m, groups*max(channels, filters/3))
	a = windowOver(m, spatial)
	a["group"] = groups
	return a, slices.Concat([]int{m.Extent(2), groups * channels}, spatial), slices.Concat([]int{groups * filters, channels}, a["kernel_shape"].([]int))
}

func TestConv(t *testing.T) {
	property(t, 400, func(m *random.Model) string {
		a, x, weights := convolution(m)
		return m.Op("Conv", a, m.Feed(m.Floats(x...)), m.Either(m.Floats(weights...)), m.Either(m.Floats(weights[0])))
	})
}

// TestWideConv has more weights than one block holds, and rows too long for one tile.
func TestWideConv(t *testing.T) {
	property(t, 6, func(m *random.Model) string {
		channels, filters, width := 301, m.Between(40, 60), random.Pick(m, 3, 170)
		x := m.Feed(m.Floats(1, channels, 2, width))
		return m.Op("Conv", attributes{"pads": []int{1, 1, 1, 1}}, x, m.Either(m.Floats(filters, channels, 3, 3)), m.Constant(m.Floats(filters)))
	})
}

func TestMatMul(t *testing.T) {
	property(t, 300, func(m *random.Model) string {
		rows, inner, columns := m.Extent(20), m.Extent(40), m.Extent(40)
		if m.OneIn(10) {
			inner, columns = m.Between(500, 700), m.Between(100, 300)
		}
		batches := [][]int{nil, {2}, {3, 1}, {1, 2}, {3, 2}}
		a := m.Feed(m.Floats(append(random.Pick(m, batches...), rows, inner)...))
		if m.OneIn(3) {
			a = m.Op("Flatten", attributes{"axis": -1}, a)
			return m.Op("Gemm", attributes{"transB": 1, "alpha": 0.5}, a, m.Either(m.Floats(columns, inner)), m.Either(m.Floats(columns)))
		}
		y := m.Op("MatMul", nil, a, m.Either(m.Floats(append(random.Pick(m, batches...), inner, columns)...)))
		return m.Op("Add", nil, y, m.Op("Sigmoid", nil, m.Op("MatMul", nil, a, m.Either(m.Floats(inner, columns)))))
	})
}

func anyBytes(m *random.Model, shape []int) string {
	t := tensor.New(random.Pick(m, tensor.Float32, tensor.Int32, tensor.Int32, tensor.Uint8, tensor.Int16, tensor.Int64), shape...)
	for i := range t.Data {
		t.Data[i] = byte(m.IntN(64))
	}
	return m.Feed(t)
}

func TestPad(t *testing.T) {
	property(t, 400, func(m *random.Model) string {
		shape, mode := m.Shape(m.Between(1, 4), 3000), random.Pick(m, "constant", "reflect", "edge", "wrap")
		pads := m.List(2*len(shape), -1, random.Pick(m, 0, 3, 9))
		for i := range pads {
			if extent := shape[i%len(shape)]; extent < 3 {
				pads[i] = 0
			} else if mode == "reflect" {
				pads[i] = min(pads[i], extent-2)
			}
		}
		return m.Op("Pad", attributes{"mode": mode}, anyBytes(m, shape), m.Either(modelfile.Ints(pads...)))
	})
}

func TestCopies(t *testing.T) {
	property(t, 400, func(m *random.Model) string {
		shape := m.Shape(m.Between(1, 5), random.Pick(m, 500, 40000))
		x, axis := anyBytes(m, shape), m.IntN(len(shape))
		switch m.IntN(5) {
		case 0:
			x = m.Op("Slice", nil, x, m.Ints(m.Between(-9, 9)), m.Ints(m.Between(-99, 99)), m.Ints(axis), m.Ints(random.Pick(m, 1, 2, -1, -3)))
		case 1:
			x = m.Op("Tile", nil, x, m.Ints(m.List(len(shape), 1, 2)...))
		case 2:
			x = m.Op("Concat", attributes{"axis": axis}, x, x, x)
		}
		return m.Op("Transpose", attributes{"perm": m.Perm(len(shape))}, x)
	})
}

func TestElementwise(t *testing.T) {
	property(t, 500, func(m *random.Model) string {
		shape := m.Shape(m.Between(0, 4), random.Pick(m, 300, 40000))
		operand := func() string {
			own := slices.Clone(shape)
			for axis := range own {
				own[axis] = random.Pick(m, own[axis], own[axis], 1)
			}
			return m.Either(m.Extremes(own...))
		}
		x := m.Feed(m.Extremes(shape...))
		// Steps whose results jump are exact, so that rounding cannot put the two providers on different sides.
		for range m.Between(1, 5) {
			switch m.IntN(4) {
			case 0:
				x = m.Op(random.Pick(m, "Neg", "Abs", "Floor", "Ceil", "Round", "Relu", "Sign", "LeakyRelu"), nil, x)
			case 1:
				test := m.Op(random.Pick(m, "Less", "Equal", "GreaterOrEqual"), nil, x, operand())
				test = m.Op(random.Pick(m, "And", "Or", "Xor"), nil, test, m.Op("Cast", attributes{"to": int(tensor.Bool)}, operand()))
				x = m.Op("Where", nil, m.Op("Not", nil, test), m.Op("Cast", attributes{"to": int(tensor.Float32)}, test), x)
			case 2:
				narrow := random.Pick(m, tensor.Uint8, tensor.Int8, tensor.Int32, tensor.Float16, tensor.Bool)
				x = m.Op("Cast", attributes{"to": int(tensor.Float32)}, m.Op("Cast", attributes{"to": int(narrow)}, x))
			default:
				x = m.Op(random.Pick(m, "Add", "Sub", "Div", "Min", "Max"), nil, operand(), x)
			}
		}
		return x
	})
}

// TestFunctions holds each approximation to the accuracy that package expr states, over the whole range of float32.
func TestFunctions(t *testing.T) {
	var values []float32
	for bits := uint64(0); bits < 1<<32; bits += 1<<15 + 1 {
		values = append(values, math.Float32frombits(uint32(bits)))
	}
	values = append(values, float32(math.Inf(1)), float32(math.Inf(-1)), 1, -1, 88.7, math.MaxFloat32)
	for _, operator := range []string{"Exp", "Log", "Sigmoid", "Tanh", "Erf", "Sqrt"} {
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

func TestLines(t *testing.T) {
	property(t, 400, func(m *random.Model) string {
		shape := m.Shape(m.Between(1, 4), random.Pick(m, 300, 40000))
		axes := m.Perm(len(shape))[:m.Between(1, len(shape))]
		switch m.IntN(4) {
		case 0:
			return m.Op(random.Pick(m, "ReduceMax", "ReduceMin"), nil, m.Feed(m.Extremes(shape...)), m.Ints(axes...))
		case 1:
			return m.Op(random.Pick(m, "ReduceL1", "ReduceMean"), nil, m.Feed(m.Floats(shape...)), m.Ints(axes...))
		case 2:
			return m.Op("Softmax", attributes{"axis": axes[0]}, m.Feed(random.Pick(m, m.Floats, m.Extremes)(shape...)))
		default:
			return m.Op("LayerNormalization", attributes{"axis": axes[0]}, m.Feed(m.Floats(shape...)), m.Constant(m.Floats(shape[axes[0]:]...)))
		}
	})
}

func TestResize(t *testing.T) {
	property(t, 150, func(m *random.Model) string {
		shape := m.Shape(m.Between(1, 4), 3000)
		scales := make([]float32, len(shape))
		for axis := range scales {
			scales[axis] = random.Pick[float32](m, 1, 1, 2, 0.6, 1.7)
		}
		a := attributes{"mode": random.Pick(m, "nearest", "linear", "cubic")}
		return m.Op("Resize", a, m.Feed(m.Floats(shape...)), "", m.Either(tensor.Of(scales, len(scales))))
	})
}

func TestNetworks(t *testing.T) {
	property(t, 300, func(m *random.Model) string {
		channels := m.Between(1, 9)
		values := m.Network(m.Feed(m.Floats(m.Between(1, 2), channels, m.Between(1, 9), m.Between(1, 9))), channels)
		return values[len(values)-1]
	})
}

func TestFlatRowsNormalizeToZero(t *testing.T) {
	property(t, 1, func(m *random.Model) string {
		return m.Op("LayerNormalization", nil, m.Feed(tensor.Of(slices.Repeat([]float32{1000.1}, 1000), 1000)), m.Scalar(1))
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
