package ops

import (
	"slices"

	"ortolan/core/dim"
	"ortolan/core/fault"
	"ortolan/core/tensor"
)

func init() {
	defineSequence("SequenceEmpty", spec{noInputs: true, attributes: "dtype"}, func(*Execution) tensor.Tensor { return tensor.SequenceOf() })
	defineSequence("SequenceConstruct", spec{optional: variadic}, func(e *Execution) tensor.Tensor {
		sequence := tensor.SequenceOf()
		for i, member := range e.In {
			sequence = insertCopy(sequence, i, member)
		}
		return sequence
	})
	defineSequence("SequenceLength", spec{}, func(e *Execution) tensor.Tensor {
		return tensor.Of([]int64{int64(len(e.items(tensor.Sequence)))})
	})
	defineSequence("SequenceAt", spec{inputs: 2}, func(e *Execution) tensor.Tensor {
		members := e.items(tensor.Sequence)
		return members[e.position(1, len(members)-1)]
	})
	defineSequence("SequenceInsert", spec{inputs: 2, optional: 1}, func(e *Execution) tensor.Tensor {
		return insertCopy(e.In[0], e.position(2, len(e.items(tensor.Sequence))), e.In[1])
	})
	defineSequence("SequenceErase", spec{optional: 1}, sequenceErase)
	defineSequence("SplitToSequence", spec{optional: 1, attributes: "axis keepdims"}, splitToSequence)
	defineSequence("ConcatFromSequence", spec{attributes: "axis new_axis"}, concatFromSequence)
	register("SequenceMap", spec{since: 17, optional: variadic, outputs: variadic, containers: true, run: sequenceMap})
}

func defineSequence(name string, s spec, run func(*Execution) tensor.Tensor) {
	s.since, s.containers = 11, true
	s.run = func(e *Execution) []tensor.Tensor { return []tensor.Tensor{run(e)} }
	register(name, s)
}

// insertCopy copies the member, because its memory is used again by the next iteration of a loop.
func insertCopy(sequence tensor.Tensor, position int, member tensor.Tensor) tensor.Tensor {
	requireTensor("the new member", member)
	if len(sequence.Items) > 0 && sequence.Items[0].Type != member.Type {
		fault.Raise(fault.Type, "the new member has type %v; expected %v, like the others", member.Type, sequence.Items[0].Type)
	}
	return sequence.Insert(position, member.Clone())
}

// position reads a place in the first input, up to last, which is also the default.
func (e *Execution) position(input, last int) int {
	length, written := len(e.In[0].Items), last
	if e.given(input) {
		t := e.tensorAt(input)
		if !t.Type.Is(tensor.Signed) || t.Count() != 1 {
			fault.Raise(fault.Type, "position is %v%v; expected one signed integer", t.Type, t.Shape)
		}
		written = int(t.Type.Int(t.Data, 0))
	}
	if written < -length || written > last {
		fault.Raise(fault.Value, "position %d is out of range for a sequence of length %d", written, length)
	}
	if written < 0 {
		return written + length
	}
	return written
}

func sequenceErase(e *Execution) tensor.Tensor {
	members := e.items(tensor.Sequence)
	switch position := e.position(1, len(members)-1); position {
	case 0:
		members = members[1:]
	case len(members) - 1:
		members = members[:position]
	default:
		members = slices.Concat(members[:position], members[position+1:])
	}
	return tensor.Tensor{Type: tensor.Sequence, Items: members}
}

// copyBlocks copies count blocks of size elements. The blocks of each tensor lie a stride apart.
func copyBlocks(to tensor.Tensor, toStart, toStride int, from tensor.Tensor, fromStart, fromStride, count, size int) {
	if size == 1 {
		to.Type.Copy(to.Data, toStart, toStride, from.Data, fromStart, fromStride, count)
	}
	for block := 0; size > 1 && block < count; block++ {
		to.Type.Copy(to.Data, toStart+block*toStride, 1, from.Data, fromStart+block*fromStride, 1, size)
	}
}

// pieceSizes gives the number of pieces that SplitToSequence makes of an extent, and the size of each.
func (e *Execution) pieceSizes(extent int) (count int, size func(piece int) int) {
	if !e.given(1) {
		return extent, func(int) int { return 1 }
	}
	split := e.tensorAt(1)
	if !split.Type.Is(tensor.Signed) || len(split.Shape) > 1 {
		fault.Raise(fault.Type, "split is %v%v; expected signed integers of rank 0 or 1", split.Type, split.Shape)
	}
	sizes := split.Ints()
	if len(split.Shape) == 0 {
		if sizes[0] < 1 {
			fault.Raise(fault.Value, "split is %d; expected 1 or more", sizes[0])
		}
		return extent/sizes[0] + min(extent%sizes[0], 1), func(piece int) int { return min(sizes[0], extent-piece*sizes[0]) }
	}
	rest := extent
	for _, size := range sizes {
		if rest -= size; size < 0 || rest < 0 {
			rest = -1
			break
		}
	}
	if rest != 0 {
		fault.Raise(fault.Shape, "the %d split sizes mismatch the dimension; expected sizes of 0 or more that sum to %d", len(sizes), extent)
	}
	return len(sizes), func(piece int) int { return sizes[piece] }
}

func splitToSequence(e *Execution) tensor.Tensor {
	x := e.tensorAt(0)
	axis := checkAxis(e.int("axis", 0), len(x.Shape))
	count, size := e.pieceSizes(x.Shape[axis])
	pieces, shape := tensor.MakeItems(count, len(x.Data)), slices.Clone(x.Shape)
	squeezed, start := !e.given(1) && e.int("keepdims", 1) == 0, 0
	for i := range pieces {
		shape[axis] = size(i)
		if pieces[i] = tensor.New(x.Type, shape...); len(pieces[i].Data) > 0 {
			outer, extent, inner := tensor.Around(shape, axis)
			copyBlocks(pieces[i], 0, extent*inner, x, start*inner, x.Shape[axis]*inner, outer, extent*inner)
		}
		if start += shape[axis]; squeezed {
			pieces[i].Shape = slices.Delete(pieces[i].Shape, axis, axis+1)
		}
	}
	return tensor.SequenceOf(pieces...)
}

func concatFromSequence(e *Execution) tensor.Tensor {
	members := e.items(tensor.Sequence)
	if len(members) == 0 {
		fault.Raise(fault.Value, "the sequence is empty; expected at least one tensor")
	}
	first, stacks := members[0], e.flag("new_axis")
	requireTensor("a member", first)
	shape := slices.Clone(first.Shape)
	if stacks {
		shape = append(shape, 0)
	}
	axis := checkAxis(e.requiredInt("axis"), len(extents(dim.ShapeOf(shape...))))
	if stacks {
		shape = slices.Insert(shape[:len(first.Shape)], axis, 0)
	}
	extentOf := func(member tensor.Tensor) int {
		if stacks {
			return 1
		}
		return member.Shape[axis]
	}
	var total dim.Dim
	for _, member := range members {
		fits := member.Type == first.Type && len(member.Shape) == len(first.Shape)
		for i := 0; fits && i < len(first.Shape); i++ {
			fits = member.Shape[i] == first.Shape[i] || i == axis && !stacks
		}
		if !fits {
			fault.Raise(fault.Shape, "members %v%v and %v%v mismatch, and cannot be joined on axis %d", first.Type, first.Shape, member.Type, member.Shape, axis)
		}
		total = total.Add(dim.Of(extentOf(member)))
	}
	shape[axis] = total.Now()
	joined := tensor.New(first.Type, shape...)
	if len(joined.Data) == 0 {
		return joined
	}
	outer, extent, inner := tensor.Around(shape, axis)
	start := 0
	for _, member := range members {
		size := extentOf(member) * inner
		copyBlocks(joined, start, extent*inner, member, 0, size, outer, size)
		start += size
	}
	return joined
}

func sequenceMap(e *Execution) []tensor.Tensor {
	length, body := len(e.items(tensor.Sequence)), e.Node.Subgraphs["body"]
	requireBody(body, len(e.In), len(e.Node.Out))
	for i, in := range e.In {
		if in.Type != tensor.Sequence {
			requireTensor("an input that is no sequence", in)
		} else if len(in.Items) != length {
			fault.Raise(fault.Shape, "input %d has %d members; expected %d, like the first", i, len(in.Items), length)
		}
	}
	results, arguments := slices.Repeat([]tensor.Tensor{tensor.SequenceOf()}, len(body.Outputs)), slices.Clone(e.In)
	for position := range length {
		for i, in := range e.In {
			if in.Type == tensor.Sequence {
				arguments[i] = in.Items[position]
			}
		}
		for i, result := range e.Invoke(body, arguments) {
			results[i] = insertCopy(results[i], position, result)
		}
	}
	return results
}
