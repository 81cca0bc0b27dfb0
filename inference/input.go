package inference

import (
	"encoding/binary"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"unsafe"

	"ortolan/core"
	"ortolan/core/tensor"
)

// maxStrings bounds a request's strings, each of which takes far more memory than the few bytes that it can be sent in.
const maxStrings = 1 << 17

var datatypes = [...]string{
	tensor.Bool: "BOOL", tensor.String: "BYTES",
	tensor.Uint8: "UINT8", tensor.Uint16: "UINT16", tensor.Uint32: "UINT32", tensor.Uint64: "UINT64",
	tensor.Int8: "INT8", tensor.Int16: "INT16", tensor.Int32: "INT32", tensor.Int64: "INT64",
	tensor.Float16: "FP16", tensor.BFloat16: "BF16", tensor.Float32: "FP32", tensor.Float64: "FP64",
}

// datatypeOf is empty for a type that the protocol has no form for.
func datatypeOf(t tensor.Type) string {
	if t < 0 || int(t) >= len(datatypes) {
		return ""
	}
	return datatypes[t]
}

func typeNamed(datatype string) tensor.Type {
	return tensor.Type(max(slices.Index(datatypes[:], datatype), 0))
}

// input is a tensor whose type and shape are set. Its storage holds an earlier
// request's data, so each decoder writes every element or refuses the request.
type input struct {
	name string
	*core.Tensor
}

func (in input) refuse(format string, args ...any) {
	refuse(http.StatusBadRequest, "input %q %s", in.name, fmt.Sprintf(format, args...))
}

func (in input) allocate() core.Tensor {
	if in.Type == tensor.String {
		return core.Tensor{Type: in.Type, Shape: in.Shape, Strings: make([]string, in.Count())}
	}
	clear(in.Data) // Kernels may read a little past the end of a smaller tensor.
	in.Resize(in.Type, in.Shape)
	return *in.Tensor
}

func (in input) fromBinary(data []byte) core.Tensor {
	if size := tensor.Bytes(in.Type, in.Shape); in.Type != tensor.String && size != len(data) {
		in.refuse("has a binary_data_size of %d; expected %d for %s%v", len(data), size, datatypeOf(in.Type), in.Shape)
	}
	t := in.allocate()
	data = data[copy(t.Data, data):]
	for i := range t.Strings {
		if len(data) < 4 || int(binary.LittleEndian.Uint32(data)) > len(data)-4 {
			in.refuse("ends in the middle of element %d; each is a 4-byte length and then that many bytes", i)
		}
		end := 4 + int(binary.LittleEndian.Uint32(data))
		t.Strings[i], data = string(data[4:end]), data[end:]
	}
	if len(data) > 0 {
		in.refuse("has %d bytes after its %d elements", len(data), len(t.Strings))
	}
	return t
}

// fromJSON takes a flat list, or lists that nest as the shape does.
func (in input) fromJSON(s *scanner) core.Tensor {
	t, count, next := in.allocate(), in.Count(), 0
	element := func() {
		if next == count {
			in.refuse("has more than the %d elements of shape %v", count, in.Shape)
		}
		in.element(s, &t, next)
		next++
	}
	var nested func(extents []int)
	nested = func(extents []int) {
		if len(extents) == 0 {
			element()
			return
		}
		length := 0
		if s.array(func() { nested(extents[1:]); length++ }); length != extents[0] {
			in.refuse("has a list of %d on axis %d of shape %v", length, len(in.Shape)-len(extents), in.Shape)
		}
	}
	if ahead := *s; !ahead.take('[') || ahead.take('[') {
		nested(in.Shape)
	} else {
		s.array(element)
	}
	if next < count {
		in.refuse("has %d elements; expected %d for shape %v", next, count, in.Shape)
	}
	return t
}

// notFinite spells the floats that JSON has no number for, as protobuf's JSON does.
var notFinite = map[string]float64{"NaN": math.NaN(), "Infinity": math.Inf(1), "-Infinity": math.Inf(-1)}

func (in input) element(s *scanner, t *core.Tensor, i int) {
	switch first := s.peek(); {
	case t.Type == tensor.String:
		t.Strings[i] = s.string()
	case t.Type == tensor.Bool && (first == 't' || first == 'f'):
		if t.Data[i] = 0; s.bool() {
			t.Data[i] = 1
		}
	case first == '"' || s.atNotFinite():
		read := s.notFinite
		if first == '"' {
			read = s.string
		}
		text := read()
		value, known := notFinite[text]
		if !known || !t.Type.Is(tensor.Floats) {
			in.refuse("has %.200q as element %d; expected a number", text, i)
		}
		t.Type.SetFloat(t.Data, i, value)
	default:
		number := s.number()
		if text := unsafe.String(&number[0], len(number)); !setNumber(t, i, text) {
			in.refuse("has %.200s as element %d, which %s cannot hold", text, i, datatypeOf(t.Type))
		}
	}
}

// setNumber reports whether the type holds the number. Floats are rounded, and an integer may be written as 1.0 or 1e3.
func setNumber(t *core.Tensor, i int, text string) bool {
	if t.Type == tensor.Float32 {
		value, err := strconv.ParseFloat(text, 32)
		tensor.As[float32](t.Data)[i] = float32(value)
		return err == nil
	}
	if t.Type.Is(tensor.Floats) {
		value, err := strconv.ParseFloat(text, 64)
		t.Type.SetFloat(t.Data, i, value)
		return err == nil && !math.IsInf(t.Type.Float(t.Data, i), 0)
	}
	value, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		if large, err := strconv.ParseUint(text, 10, 64); err == nil {
			t.Type.SetCode(t.Data, i, large)
			return t.Type == tensor.Uint64
		}
		whole, _ := strconv.ParseFloat(text, 64)
		if whole != math.Trunc(whole) || math.Abs(whole) >= 1<<53 {
			return false
		}
		value = int64(whole)
	}
	t.Type.SetCode(t.Data, i, uint64(value))
	return t.Type.Wrap(value) == value && (value >= 0 || t.Type.Is(tensor.Signed))
}
