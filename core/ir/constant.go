package ir

import (
	"sync/atomic"

	"ortolan/core/tensor"
)

// Constant is a tensor that is the same in every run.
type Constant struct {
	Type  tensor.Type
	Shape []int
	*Storage
}

// Storage holds a constant's bytes once. When a provider packs them, the packed
// form replaces the original, which is rebuilt in the rare case that it is needed again.
type Storage struct {
	serial int64
	data   []byte
	held   bool
	// sole says that nothing else refers to data, so packing may overwrite it.
	sole bool
	// narrow marks quantised weights, which no elementwise node is folded over.
	narrow bool
	// transposes is set for a transposed matrix whose bytes nothing has asked for yet. unpack computes them.
	transposes *Constant
	unpack     func() []byte
	packed     map[any][]byte
}

var storageSerial atomic.Int64

// NewConstant keeps t, which must not change from then on.
func NewConstant(t tensor.Tensor) *Constant {
	return &Constant{Type: t.Type, Shape: t.Shape, Storage: &Storage{serial: storageSerial.Add(1), data: t.Data}}
}

// NewSoleConstant is NewConstant for bytes that nothing else will read.
func NewSoleConstant(t tensor.Tensor) *Constant {
	c := NewConstant(t)
	c.sole = true
	return c
}

// newTransposition puts off transposing a matrix, because a product can read the original instead.
// So an embedding that also gives a language model's logits is held once.
func newTransposition(matrix *Constant, compute func() []byte) *Constant {
	c := NewSoleConstant(tensor.Tensor{Type: matrix.Type, Shape: []int{matrix.Shape[1], matrix.Shape[0]}})
	c.transposes, c.unpack = matrix, compute
	return c
}

// untransposed gives the matrix that v is a transposition of, if that has been put off, and otherwise nil.
func (v *Value) untransposed() *Value {
	if c := v.Constant; c != nil && c.transposes != nil && v.Rank() == 2 && c.Shape[0] == c.transposes.Shape[1] {
		return v.builder.Use(c.transposes)
	}
	return nil
}

// Tensor returns the constant for a passing use: the next packing may overwrite it.
func (c *Constant) Tensor() tensor.Tensor {
	return tensor.Tensor{Type: c.Type, Shape: c.Shape, Data: c.bytes()}
}

func (s *Storage) bytes() []byte {
	if s.transposes != nil {
		s.data, s.transposes, s.unpack = s.unpack(), nil, nil
	}
	if s.data == nil {
		return s.unpack()
	}
	return s.data
}

// Hold returns the original bytes to a caller that keeps them.
func (s *Storage) Hold() []byte {
	s.data, s.held = s.bytes(), true
	return s.data
}

// Held reports whether the original bytes are kept for good, so that packing would make a second copy.
func (s *Storage) Held() bool { return s.held }

// Packed returns the bytes in the arrangement that the comparable key stands for.
// pack runs once for each key, and may overwrite spent bytes. unpack must be its exact inverse.
func (s *Storage) Packed(key any, pack func(plain []byte, spent bool) []byte, unpack func([]byte) []byte) []byte {
	if packed, done := s.packed[key]; done {
		return packed
	}
	packed := pack(s.bytes(), s.sole && !s.held)
	if s.packed == nil {
		s.packed = map[any][]byte{}
	}
	s.packed[key] = packed
	if !s.held {
		s.data, s.unpack = nil, func() []byte { return unpack(packed) }
	}
	return packed
}
