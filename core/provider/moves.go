package provider

import (
	"slices"

	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

// FromOutput is the Source of a Move that reads what earlier moves wrote.
const FromOutput = -1

// Move is a strided copy into a step's output. Offsets and strides count elements.
type Move struct {
	// Source is the number of an input, or FromOutput.
	Source   int
	To, From int
	// Walk has the strides of the destination and then of the source.
	tensor.Walk
}

// Moves gives a View, Concat or Pad as copies that run in order, none of them
// empty. It reports false for any other primitive.
func (s *Step) Moves() ([]Move, bool) {
	out := s.Out[0].Shape
	whole := func(source, to int) Move {
		shape := s.In[source].Shape
		return Move{Source: source, To: to, Walk: tensor.Walk{Extents: shape, Strides: [][]int{tensor.Strides(out), tensor.Strides(shape)}}}
	}
	var moves []Move
	switch op := s.Op.(type) {
	case ir.View:
		move := whole(0, 0)
		strides := move.Strides[1]
		move.Extents, move.Strides[1] = out, make([]int, len(out))
		for i, axis := range op.Axes {
			move.From += axis.Start.Now() * strides[axis.From]
			move.Strides[1][i] = axis.Step * strides[axis.From]
		}
		moves = []Move{move}
	case ir.Concat:
		to := 0
		for i, in := range s.In {
			moves = append(moves, whole(i, to))
			to += in.Shape[op.Axis] * moves[i].Strides[0][op.Axis]
		}
	case ir.Pad:
		moves = padMoves(whole(0, 0), op.Mode, op.Before.Now(), out)
	default:
		return nil, false
	}
	moves = slices.DeleteFunc(moves, func(move Move) bool { return slices.Contains(move.Extents, 0) })
	for _, move := range moves {
		source := s.Out[0]
		if move.Source != FromOutput {
			source = s.In[move.Source]
		}
		move.verify(0, move.To, s.Out[0].Count())
		move.verify(1, move.From, source.Count())
	}
	return moves, true
}

// verify checks that one side of the move stays among the count elements of its operand.
func (m Move) verify(side, start, count int) {
	least, greatest := start, start
	for axis, extent := range m.Extents {
		reach := (extent - 1) * m.Strides[side][axis]
		least, greatest = least+min(reach, 0), greatest+max(reach, 0)
	}
	if least < 0 || greatest >= count {
		fault.Raise(fault.Internal, "a copy reaches elements %d to %d of %d", least, greatest, count)
	}
}

// padMoves copies the interior, and then grows it one axis at a time, from the last.
func padMoves(interior Move, mode ir.PadMode, before, out []int) []Move {
	strides := interior.Strides[0]
	for axis, amount := range before {
		interior.To += amount * strides[axis]
	}
	moves := []Move{interior}
	region, corner := slices.Clone(interior.Extents), interior.To
	for axis := len(out) - 1; axis >= 0; axis-- {
		extent, stride := region[axis], strides[axis]
		// border fills count positions from to on. Positions are relative to the region's first.
		border := func(to, count, from, step int) {
			move := Move{Source: FromOutput, To: corner + to*stride, From: corner + from*stride}
			move.Extents, move.Strides = slices.Clone(region), [][]int{strides, slices.Clone(strides)}
			move.Extents[axis], move.Strides[1][axis] = count, step*stride
			if mode == ir.PadConstant {
				move.Source, move.From, move.Strides[1] = 1, 0, make([]int, len(out))
			}
			moves = append(moves, move)
		}
		lead, trail := before[axis], out[axis]-extent-before[axis]
		switch mode {
		case ir.PadReflect:
			border(-lead, lead, lead, -1)
			border(extent, trail, extent-2, -1)
		case ir.PadWrap:
			// Each copy doubles the run of whole periods that the next can read.
			for done := 0; done < lead; done += done + extent {
				count := min(done+extent, lead-done)
				border(-done-count, count, extent-count, 1)
			}
			for done := 0; done < trail; done += done + extent {
				border(extent+done, min(done+extent, trail-done), 0, 1)
			}
		default:
			border(-lead, lead, 0, 0)
			border(extent, trail, extent-1, 0)
		}
		region[axis], corner = out[axis], corner-lead*stride
	}
	return moves
}
