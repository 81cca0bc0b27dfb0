//go:build wasm

package simd_test

import (
	"slices"
	"testing"

	"ortolan/core"
	"ortolan/core/tensor"
	"ortolan/internal/modelfile"
	"ortolan/internal/random"
)

// lineAxis is the axis that these tests work along.
const lineAxis = 1

// orderable has many ties. It has any length on lineAxis, and few or many lines along it.
func orderable(m *random.Model, t tensor.Type) core.Tensor {
	shape := []int{m.Between(1, random.Pick(m, 3, 40)), m.Between(1, random.Pick(m, 14, 14, 300)), random.Pick(m, 1, 1, m.Between(2, 21))}
	if t != tensor.Float32 {
		return anyIntegers(m, t, shape...)
	}
	x := anyFloats(m, tensor.Count(shape))
	for i, value := range tensor.As[float32](x.Data) {
		if value != value && !m.OneIn(shape[1]/8+1) {
			tensor.As[float32](x.Data)[i] = 0
		}
	}
	x.Shape = shape
	return x
}

func TestExtremesAndTheirPositions(t *testing.T) { property(t, 400, extremes) }

func extremes(m *random.Model) string {
	if m.OneIn(2) {
		x := orderable(m, random.Pick(m, tensor.Float32, tensor.Float32, tensor.Int8))
		return m.Op(random.Pick(m, "ArgMax", "ArgMin"), attributes{"axis": lineAxis}, m.Feed(x))
	}
	x := orderable(m, random.Pick(m, tensor.Float32, tensor.Uint8, tensor.Int32, tensor.Int64))
	return m.Op(random.Pick(m, "ReduceMax", "ReduceMin"), nil, m.Feed(x), m.Ints(lineAxis))
}

func TestTopK(t *testing.T) {
	property(t, 200, func(m *random.Model) string {
		x := orderable(m, random.Pick(m, tensor.Float32, tensor.Int64))
		k := m.Between(1, min(x.Shape[lineAxis], random.Pick(m, 4, 300)))
		m.Add(modelfile.Node("TopK", attributes{"axis": lineAxis, "largest": m.IntN(2)}, []string{m.Feed(x), m.Ints(k)}, "values", "indices"))
		return "values"
	})
}

func TestProductsMayLeaveTheRangeOfFloatsOnTheWay(t *testing.T) {
	property(t, 60, func(m *random.Model) string {
		x := m.Floats(m.Between(1, 20), m.Between(2, 24), random.Pick(m, 1, m.Between(2, 21)))
		for i := range x.Count() {
			tensor.As[float32](x.Data)[i] *= random.Pick[float32](m, 1e30, 1e-30, 1)
		}
		return m.Op("ReduceProd", nil, m.Feed(x), m.Ints(lineAxis))
	})
}

func TestIntegerSumsAndShortProducts(t *testing.T) {
	property(t, 150, func(m *random.Model) string {
		x := orderable(m, tensor.Int64)
		switch m.IntN(3) {
		case 0:
			x = orderable(m, random.Pick(m, tensor.Int64, tensor.Int32, tensor.Uint8))
			return m.Op("ReduceSum", nil, m.Feed(x), m.Ints(lineAxis))
		case 1:
			rows := modelfile.Ints(m.List(9, 0, x.Shape[0]-1)...)
			rows.Shape = []int{9, 1}
			updates := anyIntegers(m, x.Type, slices.Concat([]int{9}, x.Shape[1:])...)
			return m.Op("ScatterND", attributes{"reduction": "add"}, m.Feed(x), m.Feed(rows), m.Feed(updates))
		}
		return m.Op("ReduceProd", nil, m.Feed(m.Floats(x.Shape[0]*9, m.Between(1, 12), x.Shape[2])), m.Ints(lineAxis))
	})
}
