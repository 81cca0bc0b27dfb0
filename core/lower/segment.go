package lower

import (
	"slices"

	"ortolan/core/dim"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

// Slot holds a graph.Value during a run. Where Constant is set, Data is not.
type Slot struct {
	tensor.Tensor
	Constant *ir.Constant
}

// Segment is a run of a graph's nodes as primitives. It holds for all the inputs that Match and Replay accept.
type Segment struct {
	// End is the first node after the segment. If that is also its first node, the node must Run.
	End   int
	Graph *ir.Graph
	// Inputs and Outputs are the slots of Graph's.
	Inputs, Outputs []int
	Tape            dim.Tape
	assumed         []assumption
	symbols         []symbol
}

// assumption is what a segment takes for granted about a slot. An extent of -1 is a symbol.
type assumption struct {
	slot    int
	typ     tensor.Type
	shape   []int
	storage *ir.Storage
}

// symbol is an extent of a slot's shape, or with element set, one of its elements.
type symbol struct {
	slot, index int
	element     bool
}

func (s symbol) read(slots []Slot) (int, bool) {
	switch t := &slots[s.slot]; {
	case !s.element:
		return t.Shape[s.index], true
	case s.index >= t.Count():
		return 0, false
	default:
		return int(t.Type.Int(t.Data, s.index)), true
	}
}

func (s *Slot) storage() *ir.Storage {
	if s.Constant == nil {
		return nil
	}
	return s.Constant.Storage
}

// Match checks the slots' types, ranks and fixed extents, and appends the values of the tape's symbols to values.
func (s *Segment) Match(slots []Slot, values []int) ([]int, bool) {
	for _, a := range s.assumed {
		slot := &slots[a.slot]
		if slot.Type != a.typ || slot.storage() != a.storage ||
			!slices.EqualFunc(a.shape, slot.Shape, func(assumed, extent int) bool { return assumed < 0 || assumed == extent }) {
			return values, false
		}
	}
	for _, unknown := range s.symbols {
		value, ok := unknown.read(slots)
		if !ok {
			return values, false
		}
		values = append(values, value)
	}
	return values, true
}
