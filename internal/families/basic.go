package families

import (
	"slices"

	"ortolan/core/tensor"
	"ortolan/internal/modelfile"
	"ortolan/internal/random"
)

func productsOfFewRows(m *random.Model) string {
	rows, inner, columns := random.Pick(m, 1, 1, 2, 3), m.Between(1, 400), m.Between(1, 900)
	if m.OneIn(3) {
		rows, columns = m.Between(4, 20), m.Extent(300)
	}
	weights := m.Op("Transpose", nil, m.Either(m.Floats(columns, inner)))
	y := m.Op("MatMul", nil, m.Feed(m.Floats(rows, inner)), random.Pick(m, weights, m.Either(m.Floats(inner, columns))))
	return random.Pick(m, y, m.Op("Relu", nil, m.Op("Add", nil, m.Op("Add", nil, y, m.Constant(m.Floats(columns))), m.Feed(m.Floats(rows, columns)))))
}

func matMul(m *random.Model) string {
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
}

func anyBytes(m *random.Model, shape []int) string {
	t := tensor.New(random.Pick(m, tensor.Float32, tensor.Int32, tensor.Int32, tensor.Uint8, tensor.Int16, tensor.Int64), shape...)
	for i := range t.Data {
		t.Data[i] = byte(m.IntN(64))
	}
	return m.Feed(t)
}

func pad(m *random.Model) string {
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
}

func copies(m *random.Model) string {
	shape := m.Shape(m.Between(1, 5), random.Pick(m, 500, 40000))
	if m.OneIn(4) {
		shape = random.Pick(m, []int{m.Between(1, 2), m.Between(2, 4), m.Between(8, 5000)}, []int{m.Between(1, 2), m.Between(8, 5000), m.Between(2, 4)})
	}
	x, axis := anyBytes(m, shape), m.IntN(len(shape))
	switch m.IntN(6) {
	case 3:
		return m.Op("Expand", nil, m.Op("Unsqueeze", nil, x, m.Ints(-1)), m.Ints(m.Between(1, 20)))
	case 0:
		x = m.Op("Slice", nil, x, m.Ints(m.Between(-9, 9)), m.Ints(m.Between(-99, 99)), m.Ints(axis), m.Ints(random.Pick(m, 1, 2, -1, -3)))
	case 1:
		x = m.Op("Tile", nil, x, m.Ints(m.List(len(shape), 1, 2)...))
	case 2:
		x = m.Op("Concat", attributes{"axis": axis}, x, x, x)
	}
	return m.Op("Transpose", attributes{"perm": m.Perm(len(shape))}, x)
}

func elementwise(m *random.Model) string {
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
}

func lines(m *random.Model) string {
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
}

func resize(m *random.Model) string {
	shape := m.Shape(m.Between(1, 4), 3000)
	scales := make([]float32, len(shape))
	for axis := range scales {
		scales[axis] = random.Pick[float32](m, 1, 1, 2, 0.6, 1.7)
	}
	a := attributes{"mode": random.Pick(m, "nearest", "linear", "cubic")}
	x := m.Feed(m.Floats(shape...))
	if a["mode"] == "nearest" {
		x = anyBytes(m, shape)
	}
	return m.Op("Resize", a, x, "", m.Either(tensor.Of(scales, len(scales))))
}

func networks(m *random.Model) string {
	channels := m.Between(1, 9)
	values := m.Network(m.Feed(m.Floats(m.Between(1, 2), channels, m.Between(1, 9), m.Between(1, 9))), channels)
	return values[len(values)-1]
}

func flatRowsNormalizeToZero(m *random.Model) string {
	return m.Op("LayerNormalization", nil, m.Feed(tensor.Of(slices.Repeat([]float32{1000.1}, 1000), 1000)), m.Scalar(1))
}
