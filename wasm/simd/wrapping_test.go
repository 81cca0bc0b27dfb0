//go:build wasm

package simd_test

import (
	"testing"

	"ortolan/core/tensor"
	"ortolan/internal/random"
)

func TestProductsOfIntegers(t *testing.T) { property(t, 80, productOfIntegers) }

func productOfIntegers(m *random.Model) string {
	element := random.Pick(m, tensor.Int32, tensor.Int32, tensor.Uint32, tensor.Int16, tensor.Int8)
	rows, depth, columns := m.Between(1, 7), random.Pick(m, m.Between(1, 20), m.Between(1, 20), 2100), m.Between(1, 75)
	a := m.Feed(anyIntegers(m, element, 2, rows, depth))
	switch m.IntN(4) {
	case 0:
		return m.Op("MatMul", nil, a, m.Either(anyIntegers(m, element, depth)))
	case 1:
		return m.Op("Gemm", attributes{"transB": 1}, m.Op("Flatten", attributes{"axis": 2}, a), m.Either(anyIntegers(m, element, columns, depth)))
	}
	return m.Op("MatMul", nil, a, m.Either(anyIntegers(m, element, m.Between(1, 2), depth, columns)))
}
