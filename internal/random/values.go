package random

import (
	"math"
	"slices"

	"ortolan/core"
	"ortolan/core/tensor"
	"ortolan/internal/modelfile"
)

// kindNames gives the words by which errors name the kinds of attributes.
var kindNames = map[string]string{
	"int": "an integer", "float64": "a float", "string": "a string", "tensor.Tensor": "a tensor",
	"[]int": "a list of integers", "[]string": "a list of strings", "modelfile.Message": "a list of floats",
}

func (m *Model) integer(wild bool) int {
	if wild && m.OneIn(3) {
		return Pick(m, -1, -2, -7, 7, 64, 1000, 1<<16, 1<<24, 1<<31-1, 1<<31, 1<<32, -1<<31, 1<<40, 1<<62, math.MaxInt, math.MinInt)
	}
	return Pick(m, 0, 1, 1, 1, 2, 2, 3, 4)
}

func (m *Model) float(wild bool) float64 {
	if wild && m.OneIn(3) {
		return Pick(m, math.NaN(), math.Inf(1), math.Inf(-1), -1, 1e-30, 1e4, 1e9, 1e30, -1e30)
	}
	return Pick(m, 0, 0.25, 0.5, 1, 1, 2, 3)
}

func (m *Model) text() string {
	return Pick(m, "", "a", "b c", "1", "-2.5", "é", "(a|b)*", "ij,jk", "...i->i...", "ii", "Tanh", "LEAF", "BRANCH_LEQ")
}

func listOf[T any](count int, draw func() T) []T {
	list := make([]T, count)
	for i := range list {
		list[i] = draw()
	}
	return list
}

func (m *Model) attribute(kind string, wild bool) any {
	count := Pick(m, 0, 1, 1, 2, 2, 2, 3, 4)
	switch kind {
	case "a float":
		return m.float(wild)
	case "a string":
		return m.text()
	case "a tensor":
		return m.operandFor(core.Tensor{}, wild).Tensor
	case "a list of integers":
		return listOf(count, func() int { return m.integer(wild) })
	case "a list of strings":
		return listOf(count, m.text)
	case "a list of floats":
		return modelfile.Message{}.Float(7, listOf(count, func() float32 { return float32(m.float(wild)) })...).Int(20, 6)
	}
	return m.integer(wild)
}

func (m *Model) anyType() tensor.Type {
	for {
		if t := Pick(m, tensor.Float32, tensor.Int64, tensor.Int32, tensor.Uint8, tensor.TypeOf(m.IntN(28)), tensor.TypeOf(m.IntN(12))); t.Valid() {
			return t
		}
	}
}

func (m *Model) anyTensor(t tensor.Type, shape []int) core.Tensor { return m.filled(t, shape, false) }

func (m *Model) filled(t tensor.Type, shape []int, wild bool) core.Tensor {
	if t == tensor.String {
		return core.Tensor{Type: t, Shape: shape, Strings: listOf(tensor.Count(shape), m.text)}
	}
	result := tensor.New(t, shape...)
	for i := range result.Count() {
		if t.Is(tensor.Floats) {
			t.SetFloat(result.Data, i, m.float(wild))
		} else if t.Bits() <= 64 {
			t.SetCode(result.Data, i, uint64(m.integer(wild)))
		}
	}
	result.NormalizeBools()
	return result
}

// operandFor draws an operand that is often like another in type or in shape.
func (m *Model) operandFor(other core.Tensor, wild bool) operand {
	t, shape := other.Type, slices.Clone(other.Shape)
	if !t.Valid() || m.OneIn(3) {
		t = Pick(m, tensor.Int64, m.anyType())
	}
	if len(shape) > 6 || slices.Contains(shape, 0) || tensor.Count(shape) > 1<<10 {
		shape = nil
	}
	switch choice := m.IntN(10); {
	case choice == 0:
		shape = nil
	case choice == 1:
		shape = []int{Pick(m, append(shape, 1, len(shape), 2*len(shape))...)}
	case choice == 2:
		shape = m.List(m.IntN(6), 1, 3)
	case choice < 5 && len(shape) > 0:
		shape[m.IntN(len(shape))] = Pick(m, 1, 2, 3, 4, 5, 17)
	case choice < 7 && len(shape) > 0 && wild:
		// An empty tensor costs nothing, whatever its other extents.
		shape[m.IntN(len(shape))] = Pick(m, 1, 2, 3, 1<<20, 1<<40)
		shape[m.IntN(len(shape))] = 0
	}
	return operand{Tensor: m.filled(t, shape, wild), fed: m.OneIn(2)}
}
