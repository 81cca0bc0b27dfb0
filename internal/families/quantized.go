package families

import (
	"slices"

	"ortolan/core/tensor"
	"ortolan/internal/modelfile"
	"ortolan/internal/random"
)

// operand is a tensor of bytes with its scale and zero point.
type operand struct{ codes, scale, zero string }

func activations(m *random.Model, shape ...int) operand {
	t := m.ByteType()
	return operand{m.Feed(m.Codes(t, shape...)), m.Constant(m.Scales(0.02)), m.Either(m.Codes(t))}
}

func weights(m *random.Model, columns int, shape ...int) operand {
	t, each := m.ByteType(), random.Pick(m, nil, []int{columns})
	return operand{m.Either(m.Codes(t, shape...)), m.Constant(m.Scales(0.01, each...)), m.Either(random.Pick(m, m.Codes(t, each...), tensor.New(t, each...)))}
}

func (o operand) dequantized(m *random.Model, axis int) string {
	return m.Op("DequantizeLinear", attributes{"axis": axis}, o.codes, o.scale, o.zero)
}

// floatEnding adds what a float32 epilogue absorbs.
func floatEnding(m *random.Model, y string) string {
	if m.OneIn(2) {
		y = m.Op("Add", nil, y, m.Op("Neg", nil, m.Op("ConstantOfShape", nil, m.Op("Shape", nil, y))))
	}
	return m.Op(random.Pick(m, "Identity", "Relu", "HardSwish"), nil, y)
}

func quantizedEnding(m *random.Model, y string) string {
	return m.Op("QuantizeLinear", nil, m.Op(random.Pick(m, "Identity", "Relu"), nil, y), m.Constant(m.Scales(0.1)), m.Constant(m.Codes(m.ByteType())))
}

func integerMatMul(m *random.Model) string {
	rows, inner, columns := m.Extent(20), m.Extent(40), m.Extent(40)
	if m.OneIn(15) {
		rows, inner, columns = random.Pick(m, 3, 110), m.Between(600, 700), m.Between(200, 220)
	}
	batches := [][]int{nil, nil, {2}, {3, 1}, {1, 2}}
	a, b := activations(m, append(random.Pick(m, batches...), rows, inner)...), weights(m, columns, append(random.Pick(m, batches...), inner, columns)...)
	switch m.IntN(4) {
	case 0:
		return m.Op("MatMulInteger", nil, a.codes, b.codes, a.zero, b.zero)
	case 1:
		return m.Op("QLinearMatMul", nil, a.codes, a.scale, a.zero, b.codes, b.scale, b.zero, m.Constant(m.Scales(0.1)), m.Constant(m.Codes(m.ByteType())))
	case 2:
		a, b = activations(m, rows, inner), weights(m, columns, columns, inner)
		return quantizedEnding(m, m.Op("Gemm", attributes{"transB": 1}, a.dequantized(m, 0), b.dequantized(m, 0), m.Constant(m.Floats(columns))))
	}
	return floatEnding(m, m.Op("Add", nil, m.Op("MatMul", nil, a.dequantized(m, 0), b.dequantized(m, -1)), m.Constant(m.Floats(columns))))
}

func integerConv(m *random.Model) string {
	a, shape, filters := convolution(m)
	x, w := activations(m, shape...), weights(m, filters[0], filters...)
	if m.OneIn(3) {
		return m.Op("ConvInteger", a, x.codes, w.codes, x.zero, w.zero)
	}
	y := m.Op("Conv", a, x.dequantized(m, 0), w.dequantized(m, 0), m.Constant(m.Floats(filters[0])))
	return random.Pick(m, floatEnding, quantizedEnding)(m, y)
}

func matMulNBits(m *random.Model) string {
	rows, k, n := m.Extent(12), m.Between(1, 150), m.Between(1, 30)
	if m.OneIn(30) {
		rows, k, n = random.Pick(m, 1, 70), m.Between(1000, 1030), m.Between(130, 150)
	}
	bits, block := random.Pick(m, 2, 4, 4, 8), random.Pick(m, 16, 32, 32, 64, 256)
	blocks := (k + block - 1) / block
	zeros := random.Pick(m, "", m.Constant(m.Codes(tensor.Uint8, n, (blocks*bits+7)/8)), m.Constant(m.Scales(3, n, blocks)))
	a := random.Pick(m, m.Floats(rows, k), m.Floats(2, rows, k), tensor.Of(slices.Repeat([]float32{-1}, k), k))
	return floatEnding(m, m.Op("com.microsoft.MatMulNBits", attributes{"K": k, "N": n, "bits": bits, "block_size": block, "accuracy_level": random.Pick(m, 0, 4)},
		m.Feed(a), m.Constant(m.Codes(tensor.Uint8, n, blocks, block*bits/8)), m.Constant(m.Scales(0.1, n, blocks)), zeros, "", m.Constant(m.Floats(n))))
}

// DequantizedMatrix is [k, n] or, transposed, [n, k]. It has one scale, or one for each column, or blocks along k.
func DequantizedMatrix(m *random.Model, k, n int, transposed bool) string {
	t, block := random.Pick(m, tensor.Int8, tensor.Uint8, tensor.Int4, tensor.Uint4, tensor.Int2, tensor.Uint2), random.Pick(m, 0, 0, 16, 32, 48)
	shape, each, a := []int{k, n}, random.Pick(m, nil, []int{n}), attributes{"axis": 1, "block_size": block}
	if block > 0 {
		each, a["axis"] = []int{(k + block - 1) / block, n}, 0
	}
	if transposed {
		slices.Reverse(shape)
		slices.Reverse(each)
		a["axis"] = 1 - a["axis"].(int)
	}
	return m.Op("DequantizeLinear", a, m.Constant(m.Codes(t, shape...)), m.Constant(m.Scales(0.1, each...)), random.Pick(m, "", m.Constant(m.Codes(t, each...))))
}

func quantizedWeights(m *random.Model) string {
	k, n, transposed := m.Between(2, 100), m.Between(2, 30), m.IntN(2)
	return m.Op("Gemm", attributes{"transB": transposed}, m.Feed(m.Floats(m.Extent(12), k)), DequantizedMatrix(m, k, n, transposed == 1))
}

func quantizeAndDequantize(m *random.Model) string {
	shape := m.Shape(m.Between(1, 3), 3000)
	if m.OneIn(3) {
		m.Add(modelfile.Node("DynamicQuantizeLinear", nil, []string{m.Feed(m.Floats(shape...))}, "codes", "scale", "zero"))
		return operand{"codes", "scale", "zero"}.dequantized(m, 0)
	}
	axis := m.IntN(len(shape))
	each := random.Pick(m, nil, shape[axis:axis+1])
	q := operand{scale: m.Either(random.Pick(m, m.Scales(0.01, each...), m.Scales(1, each...))), zero: m.Either(m.Codes(m.ByteType(), each...))}
	q.codes = m.Op("QuantizeLinear", attributes{"axis": axis}, m.Feed(m.Extremes(shape...)), q.scale, q.zero)
	return q.dequantized(m, axis)
}

// DequantizedInput is an input of bytes, as floats.
func DequantizedInput(m *random.Model, shape ...int) string {
	return activations(m, shape...).dequantized(m, 0)
}
