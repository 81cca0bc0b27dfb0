package tensor

import (
	"math"
	"math/bits"
	"slices"

	"ortolan/core/fault"
)

// Sizes are ints throughout, and ONNX needs them to have 64 bits. This fails to compile elsewhere.
const _ int = math.MaxInt64

const (
	// MaxRank is the most dimensions that a tensor may have.
	MaxRank = 32
	// MaxBytes bounds one allocation: a 4 GiB wasm memory, less room for the runtime itself.
	MaxBytes = 4<<30 - 128<<20
)

// Count is the number of elements of a shape. It raises a fault for a negative dimension or an overflow.
func Count(shape []int) int {
	for _, extent := range shape {
		if extent < 0 {
			fault.Raise(fault.Shape, "shape %v has a negative dimension", slices.Clone(shape))
		}
	}
	if slices.Contains(shape, 0) {
		return 0
	}
	count := 1
	for _, extent := range shape {
		high, low := bits.Mul64(uint64(count), uint64(extent))
		if high != 0 || low > math.MaxInt64 {
			fault.Raise(fault.Overflow, "the element count of shape %v overflows int64", slices.Clone(shape))
		}
		count = int(low)
	}
	return count
}

// Bytes is the storage size of a tensor, and the only source of it. Packed types round up.
func Bytes(t Type, shape []int) int {
	count := Count(shape)
	if t.Bits() < 8 {
		return count/8*t.Bits() + (count%8*t.Bits()+7)/8
	}
	if count > math.MaxInt64/(t.Bits()/8) {
		fault.Raise(fault.Overflow, "the byte size of %v%v overflows int64", t, slices.Clone(shape))
	}
	return count * (t.Bits() / 8)
}

// CheckedBytes is Bytes for a tensor that is about to be allocated.
func CheckedBytes(t Type, shape []int) int {
	size := Bytes(t, shape)
	if size > Room {
		fault.Raise(fault.Limit, "a tensor of %v%v needs %d bytes, which exceeds the memory limit of %d",
			t, slices.Clone(shape), size, Room)
	}
	return size
}

// Strides gives the row-major distance, in elements, between neighbours on each axis.
func Strides(shape []int) []int {
	strides := make([]int, len(shape))
	stride := 1
	for axis := len(shape) - 1; axis >= 0; axis-- {
		strides[axis] = stride
		stride *= shape[axis]
	}
	return strides
}

// BroadcastStrides is Strides with 0 on each axis of extent 1, so that the axis repeats.
func BroadcastStrides(shape []int) []int {
	strides := Strides(shape)
	for axis, extent := range shape {
		if extent == 1 {
			strides[axis] = 0
		}
	}
	return strides
}

// Around splits a shape into the element counts before, on and after an axis.
func Around(shape []int, axis int) (outer, extent, inner int) {
	return Count(shape[:axis]), shape[axis], Count(shape[axis+1:])
}
