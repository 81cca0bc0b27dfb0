package core

import (
	"fmt"
	"slices"
	"strings"

	"ortolan/core/fault"
	"ortolan/core/onnx"
	"ortolan/core/tensor"
)

// checkInput holds a tensor to its declaration, and returns it in the form that the executor takes.
func checkInput(info *ValueInfo, t Tensor) Tensor {
	refuse := func(format string, args ...any) {
		fault.Raise(fault.Input, "input %q %s", info.Name, fmt.Sprintf(format, args...))
	}
	switch {
	case !t.Type.Valid():
		refuse("is missing")
	case info.Type.Valid() && t.Type != info.Type:
		refuse("has type %v; expected %v", t.Type, info.Type)
	case len(t.Shape) > tensor.MaxRank:
		refuse("has %d dimensions, and the limit is %d", len(t.Shape), tensor.MaxRank)
	}
	var size int
	if err := fault.Try(func() { size = tensor.Bytes(t.Type, t.Shape) }); err != nil {
		refuse("is invalid: %s", err.Message)
	}
	switch {
	case t.Type == tensor.String && len(t.Strings) != t.Count():
		refuse("has %d strings; expected %d for shape %v", len(t.Strings), t.Count(), t.Shape)
	case t.Type != tensor.String && len(t.Data) != size:
		refuse("has %d bytes; expected %d for %v%v", len(t.Data), size, t.Type, t.Shape)
	case t.Data == nil:
		t.Data = []byte{}
	case t.Type == tensor.Bool && slices.ContainsFunc(t.Data, func(b byte) bool { return b > 1 }):
		t = t.Clone()
		t.NormalizeBools()
	}
	// Exporters and clients disagree on whether one number has the shape [] or [1].
	if info.Ranked && len(info.Shape)+len(t.Shape) == 1 && t.Count() == 1 {
		t.Shape = oneElement[:len(info.Shape)]
	}
	fits := func(declared onnx.Dimension, extent int) bool { return declared.Size < 0 || declared.Size == extent }
	if info.Ranked && !slices.EqualFunc(info.Shape, t.Shape, fits) {
		refuse("has the dimensions %v; expected [%s]", t.Shape, describe(info.Shape))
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
