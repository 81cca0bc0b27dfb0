package tensor

import (
	"unsafe"

	"ortolan/core/fault"
)

// Make is make for a list whose length a model decides. Like Alloc, it raises a fault where there is no room.
func Make[T any](count int) []T {
	requireRoomForList(count, int(unsafe.Sizeof(*new(T))))
	return make([]T, count)
}

// Grow is slices.Grow with Make's check.
func Grow[T any](list []T, more int) []T {
	if more <= cap(list)-len(list) {
		return list
	}
	grown := Make[T](max(len(list)+more, cap(list)/2*3))
	return grown[:copy(grown, list)]
}

func requireRoomForList(count, size int) {
	if count > Room/size {
		fault.Raise(fault.Limit, "a list of %d entries of %d bytes exceeds the memory limit of %d", count, size, Room)
	}
	Allocating(count * size)
	requireRoom(count * size)
}
