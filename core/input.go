package core

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ortolan/core/fault"
	"ortolan/core/onnx"
	"ortolan/core/tensor"
)

// checkInput holds a value to its declaration, and returns it in the form that the executor takes.
func checkInput(info *ValueInfo, t Tensor) Tensor {
	switch {
	case info.Type == tensor.Optional && (t.Type == tensor.Undefined || t.Type == tensor.Optional):
		return Tensor{Type: tensor.Optional}
	case info.Type == tensor.Optional:
		return checkInput(info.Item, t)
	case !t.Type.Valid() && !t.Type.Container():
		refuse(info, "is missing")
	case info.Type == tensor.Undefined && t.Type.Container():
		refuse(info, "has type %v; expected a tensor", t.Type)
	case info.Type != tensor.Undefined && t.Type != info.Type:
		refuse(info, "has type %v; expected %v", t.Type, info.Type)
	case t.Type == tensor.Sequence:
		return checkSequence(info, t.Items)
	case t.Type == tensor.Map:
		return checkMap(info, t.Items)
	}
	return checkTensor(info, t)
}

func refuse(info *ValueInfo, format string, args ...any) {
	fault.Raise(fault.Input, "input %q %s", info.Name, fmt.Sprintf(format, args...))
}

// checkSequence does not hold the members to their declared shape, which exporters take from just one of them.
func checkSequence(info *ValueInfo, members []Tensor) Tensor {
	declared, checked := *info.Item, make([]Tensor, len(members))
	declared.Ranked = false
	for i, member := range members {
		declared.Name = info.Name + "[" + strconv.Itoa(i) + "]"
		if checked[i] = checkInput(&declared, member); declared.Type == tensor.Undefined {
			declared.Type = member.Type
		}
	}
	return tensor.SequenceOf(checked...)
}

func checkMap(info *ValueInfo, items []Tensor) Tensor {
	if len(items) != 2 || len(items[0].Shape) != 1 || !slices.Equal(items[0].Shape, items[1].Shape) {
		refuse(info, "is not a vector of keys and a vector of as many values")
	}
	return tensor.MapOf(
		checkInput(&ValueInfo{Name: info.Name + ".keys", Type: info.Key}, items[0]),
		checkInput(&ValueInfo{Name: info.Name + ".values", Type: info.Item.Type}, items[1]))
}

func checkTensor(info *ValueInfo, t Tensor) Tensor {
	if len(t.Shape) > tensor.MaxRank {
		refuse(info, "has %d dimensions, and the limit is %d", len(t.Shape), tensor.MaxRank)
	}
	var size int
	if err := fault.Try(func() { size = tensor.Bytes(t.Type, t.Shape) }); err != nil {
		refuse(info, "is invalid: %s", err.Message)
	}
	switch {
	case t.Remote != nil && size > 0:
		t.Data = nil
	case t.Remote != nil:
		t.Data, t.Remote = []byte{}, nil
	case t.Type == tensor.String && len(t.Strings) != t.Count():
		refuse(info, "has %d strings; expected %d for shape %v", len(t.Strings), t.Count(), t.Shape)
	case t.Type != tensor.String && len(t.Data) != size:
		refuse(info, "has %d bytes; expected %d for %v%v", len(t.Data), size, t.Type, t.Shape)
	case t.Data == nil:
		t.Data = []byte{}
	case t.HasStrayBools():
		t = t.Clone()
		t.NormalizeBools()
	}
	// Exporters and clients disagree on whether one number has the shape [] or [1].
	if info.Ranked && len(info.Shape)+len(t.Shape) == 1 && t.Count() == 1 {
		t.Shape = oneElement[:len(info.Shape)]
	}
	fits := func(declared onnx.Dimension, extent int) bool { return declared.Size < 0 || declared.Size == extent }
	if info.Ranked && !slices.EqualFunc(info.Shape, t.Shape, fits) {
		refuse(info, "has the dimensions %v; expected [%s]", t.Shape, describe(info.Shape))
	}
	return t
}

var oneElement = []int{1}

func describe(shape []onnx.Dimension) string {
	extents := make([]string, len(shape))
	for axis, dimension := range shape {
		switch {
		case dimension.Size >= 0:
			extents[axis] = fmt.Sprint(dimension.Size)
		case dimension.Name != "":
			extents[axis] = dimension.Name
		default:
			extents[axis] = "?"
		}
	}
	return strings.Join(extents, " ")
}
