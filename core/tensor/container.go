package tensor

import (
	"slices"
	"unsafe"

	"ortolan/core/fault"
)

// The types of the values that are not tensors. They are not Valid, and never reach a primitive.
const (
	// Sequence has its members in Items. They have one type.
	Sequence Type = -1 - iota
	// Map has two vectors of one length in Items: the keys, and the values. Their strings are never handles.
	Map
	// Optional is the type of an empty optional. One that is not empty is simply its content.
	Optional
)

// Container reports whether t is Sequence, Map or Optional.
func (t Type) Container() bool { return Optional <= t && t <= Sequence }

// SequenceOf returns a sequence that shares its members with the caller.
func SequenceOf(members ...Tensor) Tensor { return Tensor{Type: Sequence, Items: slices.Clip(members)} }

// MapOf returns a map that shares its vectors with the caller.
func MapOf(keys, values Tensor) Tensor { return Tensor{Type: Map, Items: []Tensor{keys, values}} }

// MakeItems returns count zero Tensors, if there is room for them and for more bytes besides.
func MakeItems(count, more int) []Tensor {
	// Each has a shape, and an allocation that is padded.
	const overhead = int(unsafe.Sizeof(Tensor{})) + 32 + Slack + Alignment
	if count > (Room-more)/overhead {
		fault.Raise(fault.Limit, "a sequence of %d members exceeds the memory limit of %d bytes", count, Room)
	}
	requireRoom(count*overhead + more)
	return make([]Tensor, count)
}

// Insert returns a sequence with one more member. The original stays as it is. Appending takes
// constant time: the two share an array, in which a zero Tensor marks a place that no sequence has taken.
func (t Tensor) Insert(position int, member Tensor) Tensor {
	items, length := t.Items, len(t.Items)
	if position < length || length == cap(items) || items[:length+1][length].Type != Undefined {
		held := 0
		for i := range items {
			held += len(items[i].Data)
		}
		items = MakeItems(length+length/2+1, held/2)
		copy(items, t.Items[:position])
		copy(items[position+1:], t.Items[position:])
	}
	items = items[:length+1]
	items[position] = member
	return Tensor{Type: Sequence, Items: items}
}

// convertItems applies convert to each item of a container, in a new one.
func (t Tensor) convertItems(convert func(Tensor) Tensor) Tensor {
	items := make([]Tensor, len(t.Items))
	for i, item := range t.Items {
		items[i] = convert(item)
	}
	return Tensor{Type: t.Type, Items: items}
}
