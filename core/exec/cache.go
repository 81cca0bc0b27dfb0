package exec

import (
	"slices"

	"ortolan/core/graph"
	"ortolan/core/lower"
)

const (
	// maxVariants bounds the lowerings that are kept for one place in a graph.
	maxVariants = 16
	// maxInstances bounds the sets of sizes that are kept for one lowering.
	maxInstances = 8
)

// variant is one lowering of the nodes from some position on.
type variant struct {
	*lower.Segment
	program *program
	// remote says which of the inputs were on the accelerator, where a lowering cannot read them.
	remote []bool
	// sized is in the order of last use, like the variants of a position.
	sized []sized
}

type sized struct {
	symbols     []int
	accelerated bool
	*instance
}

// promote moves an entry to the front.
func promote[T any](list []T, index int) T {
	entry := list[index]
	copy(list[1:], list[:index])
	list[0] = entry
	return entry
}

// remember puts an entry at the front, and forgets the last if there are too many.
func remember[T any](list []T, entry T, limit int) []T {
	return slices.Insert(list[:min(len(list), limit-1)], 0, entry)
}

// find returns a lowering of g from start on that suits the values now in the slots, sized for them.
func (e *Engine) find(g *graph.Graph, start int) (*variant, *instance) {
	if e.variants[g] == nil {
		e.variants[g] = make([][]*variant, len(g.Nodes))
	}
	variants := &e.variants[g][start]
	for i, v := range *variants {
		if in := e.size(g, v); in != nil {
			return promote(*variants, i), in
		}
	}
	segment := e.lowerer.Segment(g, start, e.slots)
	v := &variant{Segment: segment, program: newProgram(segment.Graph, &e.model.Deadline)}
	for _, slot := range v.Inputs {
		v.remote = append(v.remote, e.slots[slot].Remote != nil)
	}
	in := e.size(g, v)
	*variants = remember(*variants, v, maxVariants)
	return v, in
}

// size returns nil if the variant does not suit the slots.
func (e *Engine) size(g *graph.Graph, v *variant) *instance {
	for i, slot := range v.Inputs {
		if v.remote[i] != (e.slots[slot].Remote != nil) {
			return nil
		}
	}
	var ok bool
	if e.symbols, ok = v.Match(e.slots, e.symbols[:0]); !ok {
		return nil
	}
	for i, s := range v.sized {
		if s.accelerated == e.accelerated && slices.Equal(s.symbols, e.symbols) {
			return promote(v.sized, i).instance
		}
	}
	if !v.Tape.Replay(e.symbols) {
		return nil
	}
	var in *instance
	if e.accelerated {
		in = e.accelerate(g, v)
	} else {
		in = v.program.onCPU(e.providers)
	}
	v.sized = remember(v.sized, sized{slices.Clone(e.symbols), e.accelerated, in}, maxInstances)
	return in
}

// detachAll lets go of the arena, so that it can be collected.
func (e *Engine) detachAll() {
	clear(e.results)
	for _, positions := range e.variants {
		for _, v := range slices.Concat(positions...) {
			for _, s := range v.sized {
				s.detach()
			}
		}
	}
}
