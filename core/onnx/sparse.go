package onnx

import (
	"slices"

	"ortolan/core/fault"
	"ortolan/core/tensor"
)

// sparseTensor fills dense once its parts, which may be external, have their data.
type sparseTensor struct{ dense, values, indices *Tensor }

func (d *decoder) sparseTensor(message field) *Tensor {
	s := &sparseTensor{dense: &Tensor{}, indices: &Tensor{Tensor: tensor.New(tensor.Int64, 0)}}
	for f := range d.fields(message) {
		switch f.number {
		case 1:
			s.values = d.tensor(f)
		case 2:
			s.indices = d.tensor(f)
		case 3:
			s.dense.Shape = slices.AppendSeq(s.dense.Shape, d.varints(f))
		}
	}
	if s.values == nil {
		fault.Raise(fault.Payload, "a sparse tensor of shape %v has no values", s.dense.Shape)
	}
	s.dense.Name, s.dense.Type = s.values.Name, s.values.Type
	if s.dense.Type.Valid() {
		d.model.attempt(s.dense, func() {
			d.model.Limits.CheckRank(s.dense.Name, len(s.dense.Shape))
			s.dense.checkedSize()
			d.model.sparse = append(d.model.sparse, s)
		})
	}
	return s.dense
}

func (s *sparseTensor) densify() {
	dense, count := s.dense, s.values.Count()
	extents := dense.Shape
	if slices.Equal(s.indices.Shape, []int{count}) {
		extents = []int{dense.Count()}
	} else if !slices.Equal(s.indices.Shape, []int{count, len(extents)}) {
		fault.Raise(fault.Payload, "sparse tensor %q has %d values and indices of shape %v; expected [%[2]d] or [%[2]d %[4]d]",
			dense.Name, count, s.indices.Shape, len(extents))
	}
	if !s.indices.Type.Is(tensor.Integers) || dense.Type.Bits() > 64 {
		fault.Raise(fault.Payload, "sparse tensor %q has %v values and %v indices; expected integer indices and values of at most 64 bits",
			dense.Name, dense.Type, s.indices.Type)
	}
	if dense.Type == tensor.String {
		dense.Strings = make([]string, dense.Count())
	} else {
		dense.Data = tensor.Alloc(dense.checkedSize())
	}
	indices, positions := s.indices.Ints(), make([]int, count)
	for i := range count {
		position := 0
		for axis, extent := range extents {
			index := indices[i*len(extents)+axis]
			if index < 0 || index >= extent {
				fault.Raise(fault.Payload, "sparse tensor %q has the index %d; expected 0 to %d", dense.Name, index, extent-1)
			}
			position = position*extent + index
		}
		if positions[i] = position; dense.Type == tensor.String {
			dense.Strings[position] = s.values.Strings[i]
		} else {
			dense.Type.SetCode(dense.Data, position, dense.Type.Code(s.values.Data, i))
		}
	}
	// Indices should ascend too, but any order of distinct ones has one meaning.
	if slices.Sort(positions); len(slices.Compact(positions)) < count {
		fault.Raise(fault.Payload, "sparse tensor %q has two values for one index", dense.Name)
	}
}
