//go:build wasm

package simd_test

import (
	"slices"
	"testing"

	"ortolan/core"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/internal/families"
	"ortolan/internal/random"
	"ortolan/wasm/kernel"
	"ortolan/wasm/simd"
)

// A float32 holds the sum of 258 of the largest products, and not of more.
func TestLongDepthwiseSumsAreExact(t *testing.T) {
	for _, taps := range []int{257, 258, 259, 261} {
		property(t, 1, func(m *random.Model) string {
			largest := func(shape ...int) core.Tensor {
				return tensor.Of(slices.Repeat([]uint8{255}, tensor.Count(shape)), shape...)
			}
			return m.Op("ConvInteger", attributes{"group": 4}, m.Feed(largest(1, 4, 270)), m.Constant(largest(4, 1, taps)))
		})
	}
}

// The families reach the products of bytes only where the engine has an instruction for those.
func TestProductsOfBytesAreExact(t *testing.T) {
	if !simd.MultiplyBytes(t) {
		t.Skip("these kernels have no product of bytes on this engine")
	}
	property(t, 150, func(m *random.Model) string {
		channels, columns, side, input, weight := m.Extent(37), m.Extent(21), m.Between(1, 3), m.ByteType(), m.ByteType()
		operator, a, x, w := "MatMulInteger", attributes{}, m.Codes(input, m.Between(4, 20), channels), m.Codes(weight, channels, columns)
		if m.OneIn(2) {
			operator, a = "ConvInteger", attributes{"pads": m.List(4, 0, 2), "dilations": m.List(2, 1, 2)}
			x, w = m.Codes(input, m.Extent(2), channels, 6, 7), m.Codes(weight, columns, channels, side, side)
		}
		least, _ := weight.Range()
		for i, code := range w.Data {
			w.Data[i] = byte(least + 64 + int(code/2))
		}
		zeros := random.Pick(m, tensor.New(weight), m.Codes(weight), m.Codes(weight, columns))
		return m.Op(operator, a, m.Feed(x), m.Either(w), m.Either(m.Codes(input)), m.Constant(zeros))
	})
}

func TestOneInexactFunctionRulesOutProductsOfBytes(t *testing.T) {
	if got := simd.CommonReading(func(kernel.ID, int) tensor.Type { return tensor.Int8 }); got != tensor.Int8 {
		t.Errorf("functions that all read int8 gave %v", got)
	}
	for _, odd := range []kernel.ID{kernel.SymmetricByteGemm, kernel.SignedByteGemm, kernel.UnsignedByteGemm} {
		for oddHeight := 1; oddHeight <= kernel.IntegerHeight; oddHeight++ {
			if got := simd.CommonReading(func(id kernel.ID, height int) tensor.Type {
				if id == odd && height == oddHeight {
					return tensor.Undefined
				}
				return tensor.Int8
			}); got != tensor.Undefined {
				t.Errorf("kernel %d is inexact for %d rows, and the probe gave %v", odd, oddHeight, got)
			}
		}
	}
}

func TestQuantizedWeightsAreHeldOnce(t *testing.T) {
	const side, weightBytes = 1024, 1024*1024*(1+1+0.5+0.5) + 2*4*1024*1024/32
	random.Each(t, 1, func(t *testing.T, m *random.Model) {
		x, scale := m.Feed(m.Floats(1, side)), m.Constant(m.Scales(0.01))
		bytes := func() string {
			return m.Op("DequantizeLinear", nil, m.Constant(m.Codes(tensor.Int8, side, side)), scale)
		}
		y := m.Op("MatMul", nil, x, m.Op("Transpose", nil, bytes()))
		y = m.Op("MatMul", nil, m.Op("DequantizeLinear", nil, m.Op("QuantizeLinear", nil, y, scale), scale), bytes())
		y = m.Op("MatMul", nil, y, m.Op("DequantizeLinear", attributes{"axis": 0, "block_size": 32},
			m.Constant(m.Codes(tensor.Int4, side, side)), m.Constant(m.Scales(0.01, side/32, side))))
		m.Finish("y", m.Op("com.microsoft.MatMulNBits", attributes{"K": side, "N": side, "block_size": 32},
			y, m.Constant(m.Codes(tensor.Uint8, side, side/32, 16)), m.Constant(m.Scales(0.01, side, side/32))))
		checkHeldOnce(t, m, x, side, weightBytes)
	})
}

func TestPackedCodesCanStillBeRead(t *testing.T) {
	random.Each(t, 60, func(t *testing.T, m *random.Model) {
		k, n, transposed := m.Between(65, 90), m.Between(65, 90), m.IntN(2)
		w, a := families.DequantizedMatrix(m, k, n, transposed == 1), random.Pick(m, m.Feed(m.Floats(2, k)), families.DequantizedInput(m, 2, k))
		m.Finish("y", m.Op("Gemm", attributes{"transB": transposed}, a, w))
		m.Finish("w", m.Op("Add", nil, w, m.Op("ReduceMin", nil, m.Op("Relu", nil, m.Op("Neg", nil, m.Op("Abs", nil, "y"))))))
		got, want := m.Run(t, m.Load(t, core.Options{Providers: []provider.Provider{&simd.Provider{}}}))["w"], m.Run(t, m.Load(t, core.Options{}))["w"]
		if !slices.Equal(got.Floats(), want.Floats()) {
			t.Errorf("the weights %v came back changed", want.Shape)
		}
	})
}
