package inference

import (
	"net/http"

	"ortolan/core"
	"ortolan/core/tensor"
)

// raw stands for the size of the JSON in what the binary extension calls a raw request. Its body is the model's one input.
const raw = -1

// rawInput takes the type and the shape from the model. The size of the body gives an extent that is left open.
func (m *model) rawInput(body []byte) core.Tensor {
	if len(m.staged) != 1 {
		refuse(http.StatusBadRequest, "a request without JSON gives one input, and the model has %d", len(m.staged))
	}
	info := content(m.session.Inputs()[0])
	in := input{name: m.session.Inputs()[0].Name, Tensor: &m.staged[0]}
	if datatypeOf(info.Type) == "" || !info.Ranked {
		in.refuse("has no declared datatype and rank, which a request without JSON needs")
	}
	open := -1
	in.Type, in.Shape = info.Type, make([]int, len(info.Shape))
	for axis, dimension := range info.Shape {
		if in.Shape[axis] = dimension.Size; dimension.Size >= 0 {
			continue
		}
		if open >= 0 {
			in.refuse("has several open extents, and a request without JSON decides only one")
		}
		open, in.Shape[axis] = axis, 1
	}
	if in.Type == tensor.String { // The body is the text of one element, without its length.
		return core.Tensor{Type: in.Type, Shape: in.Shape, Strings: []string{string(body)}}
	}
	if open >= 0 {
		in.Shape[open] = len(body) / max(tensor.Bytes(in.Type, in.Shape), 1)
	}
	return in.fromBinary(body)
}
