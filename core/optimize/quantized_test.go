package optimize_test

import (
	"runtime"
	"slices"
	"testing"

	"ortolan/core"
	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/internal/cases"
	"ortolan/internal/modelfile"
	"ortolan/internal/random"
)

// hidden has the value of x, in a form that no pass looks through.
func hidden(m *random.Model, x string) string { return m.Op("Neg", nil, m.Op("Neg", nil, x)) }

func same(_ *random.Model, x string) string { return x }

func activations(m *random.Model, shape ...int) string {
	t := m.ByteType()
	return m.Op("DequantizeLinear", nil, m.Feed(m.Codes(t, shape...)), m.Constant(m.Scales(0.004)), m.Either(m.Codes(t)))
}

// dequantized is a constant with one scale, or with one for each position or each block of an axis.
func dequantized(m *random.Model, t tensor.Type, axis, block int, shape ...int) string {
	each := random.Pick(m, nil, shape[axis:axis+1])
	if block > 0 {
		each = slices.Clone(shape)
		each[axis] = (shape[axis] + block - 1) / block
	}
	return m.Op("DequantizeLinear", modelfile.Attributes{"axis": axis, "block_size": block},
		m.Constant(m.Codes(t, shape...)), m.Constant(m.Scales(0.004, each...)), m.Constant(m.Codes(t, each...)))
}

func TestQuantizedLayersAreOneStep(t *testing.T) {
	random.Each(t, 200, func(t *testing.T, m *random.Model) {
		k, n, operator, want := m.Between(2, 20), m.Between(2, 20), "Gemm", "IntegerMatMul"
		x, w := activations(m, 5, k), dequantized(m, m.ByteType(), 1, 0, k, n)
		if m.OneIn(2) {
			x, w = m.Op("Transpose", modelfile.Attributes{"perm": []int{0, 2, 1}}, activations(m, 1, 6, k)), dequantized(m, m.ByteType(), 0, 0, n, k, 2)
			operator, want = "Conv", "IntegerConv"
		}
		const step = 1.0 / 64
		bias, zero, activation := m.Constant(m.Floats(n)), m.Constant(m.Codes(m.ByteType())), m.IntN(3)
		layer := func(through func(*random.Model, string) string) (codes, values string) {
			y := m.Op(operator, nil, through(m, x), through(m, w), bias)
			y = []string{y, m.Op("Relu", nil, y), m.Op("Clip", nil, y, m.Scalar(-0.3), m.Scalar(0.6))}[activation]
			codes = m.Op("QuantizeLinear", nil, y, m.Scalar(step), zero)
			return codes, m.Op("DequantizeLinear", nil, codes, m.Scalar(step), zero)
		}
		codes, values := layer(same)
		_, plain := layer(hidden)
		got, _ := run(t, m, values)
		expected, _ := run(t, m, plain)
		differing := 0
		for i, value := range got.Floats() {
			if value != expected.Type.Float(expected.Data, i) {
				differing++
			}
		}
		// A sum that lies at a tie may round either way.
		if err := cases.Compare(got, expected, 0, step); err != nil || differing > 1 {
			t.Errorf("%d values differ: %v", differing, err)
		}
		m.Outputs = nil
		m.Output(tensor.Undefined, codes)
		session := m.Load(t, core.Options{})
		m.Run(t, session)
		if steps := session.Steps(); steps[0].Primitive != want || len(steps) > 1 && steps[1].Primitive != "View" {
			t.Errorf("the layer ran as %v", steps)
		}
	})
}

func TestQuantizedWeightsKeepTheirValues(t *testing.T) {
	random.Each(t, 600, func(t *testing.T, m *random.Model) {
		side, codes := m.Between(2, 40), random.Pick(m, tensor.Int8, tensor.Uint8, tensor.Int4, tensor.Uint2, tensor.Int16)
		w := dequantized(m, codes, m.IntN(2), random.Pick(m, 0, 0, 1, 3, 16), side, side)
		a := random.Pick(m, m.Feed(m.Floats(2, 3, side)), activations(m, 3, side))
		if m.OneIn(4) && codes.Bits() < 16 {
			w = m.Op("Cast", modelfile.Attributes{"to": int(tensor.Float16)}, w)
			indices := m.Feed(modelfile.Ints(1, -1))
			got, _ := run(t, m, m.Op("Gather", nil, w, indices))
			want, _ := run(t, m, m.Op("Gather", nil, hidden(m, w), indices))
			requireNear(t, got, want)
			return
		}
		use, axis, indices := m.IntN(7), m.IntN(2), m.Feed(modelfile.Ints(m.List(4, -side, side-1)...))
		read := func(w string) string {
			switch use {
			case 0:
				return m.Op("Gather", modelfile.Attributes{"axis": axis}, w, indices)
			case 1:
				return m.Op("Slice", nil, w, m.Ints(1), m.Ints(side), m.Ints(axis))
			case 2:
				w = m.Op("Slice", nil, w, m.Ints(-1), m.Ints(-99), m.Ints(axis), m.Ints(-1))
			case 3:
				w = m.Op("Transpose", nil, w)
			case 4:
				w = m.Op("Unsqueeze", nil, w, m.Ints(0))
			case 5:
				return m.Op("MatMul", nil, w, m.Op("Transpose", nil, w))
			}
			return m.Op("MatMul", nil, a, w)
		}
		got, _ := run(t, m, read(w))
		want, _ := run(t, m, read(hidden(m, w)))
		if err := cases.Compare(got, want, 1e-4, 1e-6*slices.Max(want.Floats())+1e-4); err != nil {
			t.Error(err)
		}
	})
}

// Quantisers write the nodes that dequantise weights first, and a segment may end before the product.
func TestWeightsStayQuantizedAcrossSegments(t *testing.T) {
	random.Each(t, 1, func(t *testing.T, m *random.Model) {
		w := dequantized(m, tensor.Int4, 0, 16, 32, 8)
		x := m.Op("Compress", modelfile.Attributes{"axis": 0}, m.Feed(m.Floats(3, 32)), m.Op("Less", nil, m.Feed(m.Floats(3)), m.Scalar(2)))
		if _, primitives := run(t, m, m.Op("MatMul", nil, x, w)); !slices.Contains(primitives, "BlockMatMul") {
			t.Errorf("the model ran as %v", primitives)
		}
	})
}

func TestRecurrentWeightsStayQuantized(t *testing.T) {
	random.Each(t, 10, func(t *testing.T, m *random.Model) {
		x, w, r := m.Feed(m.Floats(3, 2, 5)), dequantized(m, tensor.Int8, 1, 0, 1, 120, 5), dequantized(m, tensor.Int8, 1, 0, 1, 120, 40)
		got, primitives := run(t, m, m.Op("GRU", nil, x, w, r))
		want, _ := run(t, m, m.Op("GRU", nil, x, hidden(m, w), hidden(m, r)))
		if requireNear(t, got, want); slices.Contains(primitives, "Map") {
			t.Errorf("the model ran as %v", primitives)
		}
	})
}

// storages is a provider that only notes the constants that it is offered.
type storages map[*ir.Storage]bool

func (storages) Name() string { return "notes" }

func (s storages) Prepare(step *provider.Step) provider.Kernel {
	for _, in := range step.In {
		if in.Constant != nil {
			s[in.Constant.Storage] = true
		}
	}
	return nil
}

// An odd number of packed zero points is cut and then widened. Nothing keeps what lies between.
func TestLoweringsShareWhatTakesTwoFolds(t *testing.T) {
	random.Each(t, 1, func(t *testing.T, m *random.Model) {
		const k, n, blocks = 48, 1000, 3
		x, seen := m.Feed(m.Floats(k)), storages{}
		m.Finish("y", m.Op("com.microsoft.MatMulNBits", modelfile.Attributes{"K": k, "N": n, "block_size": 16},
			x, m.Constant(m.Codes(tensor.Uint8, n, blocks, 8)), m.Constant(m.Floats(n, blocks)), m.Constant(m.Codes(tensor.Uint8, n, 2))))
		session := m.Load(t, core.Options{Providers: []provider.Provider{seen}})
		for _, shape := range [][]int{{k}, {2, k}, {2, 2, k}} {
			m.Feeds[x] = m.Floats(shape...)
			m.Run(t, session)
			runtime.GC()
		}
		if len(seen) != 3 {
			t.Errorf("the codes, scales and zero points are held in %d places", len(seen))
		}
	})
}

func TestFloat16IsNotRoundedBetweenOperators(t *testing.T) {
	random.Each(t, 1, func(t *testing.T, m *random.Model) {
		cast := func(x string, to tensor.Type) string { return m.Op("Cast", modelfile.Attributes{"to": int(to)}, x) }
		large, one := cast(m.Feed(tensor.Of([]float32{2048.5}, 1)), tensor.Float16), cast(m.Scalar(1), tensor.Float16)
		got, _ := run(t, m, cast(m.Op("Sub", nil, m.Op("Add", nil, large, one), cast(m.Scalar(2000), tensor.Float16)), tensor.Float32))
		requireNear(t, got, tensor.Of([]float32{49}, 1))
	})
}

// The float product that the model asks for has no int32 to overflow.
func TestLongQuantizedSumsDoNotWrap(t *testing.T) {
	const length = 33026
	for operator, shapes := range map[string][2][]int{"MatMul": {{1, length}, {length, 1}}, "Conv": {{1, length / 2, 2}, {1, length / 2, 2}}} {
		random.Each(t, 1, func(t *testing.T, m *random.Model) {
			codes := slices.Repeat([]uint8{255}, length)
			x := m.Op("DequantizeLinear", nil, m.Feed(tensor.Of(codes, shapes[0]...)), m.Scalar(1.0/255))
			w := m.Op("DequantizeLinear", nil, m.Constant(tensor.Of(codes, shapes[1]...)), m.Scalar(1.0/255))
			got, _ := run(t, m, m.Op(operator, nil, x, w))
			if err := cases.Compare(got, tensor.Of([]float32{length}, got.Shape...), 1e-3, 0); err != nil {
				t.Errorf("%s: %v", operator, err)
			}
		})
	}
}
