// Package tensor holds element types, storage sizes and concrete tensors.
package tensor

import (
	"slices"
	"unsafe"

	"ortolan/core/fault"
)

const (
	// Alignment is that of large allocations and of every buffer in the arena: one cache line.
	Alignment = 64
	// Slack is how far past its end any allocation may be read. SIMD kernels load whole vectors.
	Slack = 64
)

// Tensor is a dense row-major array. Data is little-endian, with sub-byte
// elements packed from the low bits up. With a Container type, it is a sequence, a map or an empty optional.
type Tensor struct {
	Type  Type
	Shape []int
	Data  []byte
	// Strings holds the elements of a String tensor outside the executor. Inside it, Data holds handles into a Pool.
	Strings []string
	// Items is all that a container holds. Nothing changes them, so containers share them freely.
	Items []Tensor
	// Remote is set, in place of Data, for a tensor that is on a GPU.
	Remote Remote
}

// Remote is memory of an accelerator, which alone knows its type.
type Remote any

// Element lists the Go types that a tensor's Data can be viewed as.
type Element interface {
	float32 | float64 | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | bool
}

// Alloc returns size zero bytes that are followed by Slack readable ones.
func Alloc(size int) []byte {
	if size > Room {
		fault.Raise(fault.Limit, "%d bytes are needed, which exceeds the memory limit of %d", size, Room)
	}
	Allocating(size + Slack + Alignment)
	requireRoom(size)
	if size < Alignment {
		return make([]byte, RoundUp(size, 16)+Slack)[:size:size] // A model has thousands of these, and Go aligns them to 16 bytes.
	}
	block := make([]byte, size+Slack+Alignment)
	skip := int(-uintptr(unsafe.Pointer(&block[0])) % Alignment)
	return block[skip : skip+size : skip+size]
}

// AllocWeights is Alloc for a stored tensor. A wide matrix gets the capacity for rows of a multiple of 8 elements, so that a provider can pack it where it lies.
func AllocWeights(t Type, shape []int) []byte {
	size := Bytes(t, shape)
	if len(shape) != 2 || shape[1] < 256 || size == 0 || size > Room/2 {
		return Alloc(size)
	}
	return Alloc(Bytes(t, []int{shape[0], RoundUp(shape[1], 8)}))[:size]
}

// Regrow returns a replacement for old, of at least size bytes. It leaves room to spare, so that a slowly growing size rarely allocates.
func Regrow(old []byte, size int) []byte {
	const maxSpare = 256 << 20
	size = max(size, min(cap(old)/2*3, cap(old)+maxSpare, Room))
	observe(min(size, Room)-cap(old), true)
	return Alloc(size)
}

// New returns a tensor of zeros.
func New(t Type, shape ...int) Tensor {
	return Tensor{Type: t, Shape: slices.Clone(shape), Data: Alloc(CheckedBytes(t, shape))}
}

// Of returns a tensor that holds a copy of values.
func Of[T Element](values []T, shape ...int) Tensor {
	t := Tensor{Type: TypeFor[T](), Shape: slices.Clone(shape), Data: Alloc(len(values) * int(unsafe.Sizeof(values[0])))}
	copy(As[T](t.Data), values)
	return t
}

// TypeFor is the element type that T stands for.
func TypeFor[T Element]() Type {
	switch any(*new(T)).(type) {
	case float32:
		return Float32
	case float64:
		return Float64
	case int8:
		return Int8
	case int16:
		return Int16
	case int32:
		return Int32
	case int64:
		return Int64
	case uint8:
		return Uint8
	case uint16:
		return Uint16
	case uint32:
		return Uint32
	case uint64:
		return Uint64
	default:
		return Bool
	}
}

// As views bytes as elements, without a copy.
func As[T Element](data []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(*new(T))))
}

// Count is the number of elements.
func (t Tensor) Count() int { return Count(t.Shape) }

// Resize gives t a new type and shape, and undefined contents. It keeps t's storage where that is large enough.
func (t *Tensor) Resize(typ Type, shape []int) {
	size := CheckedBytes(typ, shape)
	if t.Data == nil || cap(t.Data) < size {
		t.Data = Regrow(t.Data, size)
	}
	t.Type, t.Shape, t.Data, t.Items, t.Remote = typ, append(t.Shape[:0], shape...), t.Data[:size], nil, nil
}

// Assign makes t a copy of source's Data, or lets it share source's Items. It keeps t's storage where that is large enough.
func (t *Tensor) Assign(source Tensor) {
	if source.Type.Container() {
		*t = source
		return
	}
	t.Resize(source.Type, source.Shape)
	copy(t.Data, source.Data)
}

// Clone returns a copy that shares nothing with t, but for a Remote.
func (t Tensor) Clone() Tensor {
	if t.Type.Container() {
		return t.convertItems(Tensor.Clone)
	}
	if t.Strings != nil || t.Remote != nil {
		return Tensor{Type: t.Type, Shape: slices.Clone(t.Shape), Strings: slices.Clone(t.Strings), Remote: t.Remote}
	}
	var clone Tensor
	clone.Assign(t)
	return clone
}

// NormalizeBools makes every bool 0 or 1, which kernels rely on.
func (t *Tensor) NormalizeBools() {
	if t.HasStrayBools() {
		for i, value := range t.Data {
			t.Data[i] = min(value, 1)
		}
	}
}

// HasStrayBools reports whether t has a bool that is neither 0 nor 1.
func (t Tensor) HasStrayBools() bool {
	if t.Type != Bool {
		return false
	}
	var seen uint64
	// A turn of a loop is costly in wasm.
	for words := As[uint64](t.Data); len(words) >= 8; words = words[8:] {
		seen |= words[0] | words[1] | words[2] | words[3] | words[4] | words[5] | words[6] | words[7]
	}
	for _, value := range t.Data[len(t.Data)&^63:] {
		seen |= uint64(value)
	}
	return seen&^0x0101010101010101 != 0
}
