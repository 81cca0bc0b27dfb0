package random

import (
	"ortolan/core"
	"ortolan/core/tensor"
	"ortolan/internal/modelfile"
)

// ByteType is int8 or uint8.
func (m *Model) ByteType() tensor.Type { return Pick(m, tensor.Int8, tensor.Uint8) }

// Codes has integers from the type's whole range. Now and then it has only the two ends, which give the largest sums.
func (m *Model) Codes(t tensor.Type, shape ...int) core.Tensor {
	codes, ends := tensor.New(t, shape...), m.OneIn(5)
	least, greatest := t.Range()
	for i := range codes.Count() {
		code := m.Between(least, greatest)
		if ends {
			code = Pick(m, least, least, least, greatest)
		}
		t.SetCode(codes.Data, i, uint64(code))
	}
	return codes
}

// Scales has elements from size/2 to 3*size/2.
func (m *Model) Scales(size float64, shape ...int) core.Tensor {
	t := modelfile.Random(m.Uint64(), size/2, shape...)
	for i := range t.Count() {
		tensor.As[float32](t.Data)[i] += float32(size)
	}
	return t
}
