package inference

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"unicode/utf8"

	"ortolan/core"
	"ortolan/core/tensor"
)

// response is a body under construction.
type response struct {
	body  []byte
	limit int
	// jsonSize is set where binary data follows the JSON.
	jsonSize int
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // Every string can be encoded.
	return quoted
}

func (r *response) requireRoom(size int) {
	if len(r.body)+size > r.limit {
		refuse(http.StatusRequestEntityTooLarge,
			"the response would exceed the limit of %d bytes; ask for fewer outputs, or for binary data", r.limit)
	}
}

// write leaves out the outputs that the protocol has no form for, unless the request names them.
func (r *response) write(m *model, asked *request, results []core.Tensor) {
	wanted := asked.outputs
	for i := 0; len(asked.outputs) == 0 && i < len(results); i++ {
		if datatypeOf(results[i].Type) != "" {
			wanted = append(wanted, requestedOutput{index: i})
		}
	}
	r.body = fmt.Appendf(r.body, `{"model_name":%s,"model_version":%q,`, quote(m.name), modelVersion)
	if asked.id != nil {
		r.requireRoom(6 * len(*asked.id))
		r.body = fmt.Appendf(r.body, `"id":%s,`, quote(*asked.id))
	}
	r.body = append(r.body, `"outputs":[`...)
	var appended []core.Tensor
	for i, output := range wanted {
		name, t := m.session.Outputs()[output.index].Name, results[output.index]
		if datatypeOf(t.Type) == "" {
			refuse(http.StatusBadRequest, "output %q has the type %v, which the protocol has no datatype for", name, t.Type)
		}
		r.separate(i)
		r.body = fmt.Appendf(r.body, `{"name":%s,"datatype":%q,"shape":[`, quote(name), datatypeOf(t.Type))
		for axis, extent := range t.Shape {
			r.separate(axis)
			r.body = strconv.AppendInt(r.body, int64(extent), 10)
		}
		if output.binary == nil && asked.binary || output.binary != nil && *output.binary {
			r.body = fmt.Appendf(r.body, `],"parameters":{"binary_data_size":%d}}`, binarySize(t))
			appended = append(appended, t)
			continue
		}
		r.body = append(r.body, `],"data":[`...)
		r.elements(name, t)
		r.body = append(r.body, "]}"...)
	}
	if r.body = append(r.body, "]}"...); appended != nil {
		r.jsonSize = len(r.body)
	}
	for _, t := range appended {
		r.binary(t)
	}
}

func (r *response) separate(index int) {
	if index > 0 {
		r.body = append(r.body, ',')
	}
}

func binarySize(t core.Tensor) int {
	size := tensor.Bytes(t.Type, t.Shape) // A string counts as 4 bytes, which its length takes.
	for _, text := range t.Strings {
		size += len(text)
	}
	return size
}

func (r *response) binary(t core.Tensor) {
	r.requireRoom(binarySize(t))
	r.body = append(r.body, t.Data...)
	for _, text := range t.Strings {
		r.body = append(binary.LittleEndian.AppendUint32(r.body, uint32(len(text))), text...)
	}
}

func (r *response) elements(name string, t core.Tensor) {
	r.requireRoom(2 * t.Count())
	for i := range t.Count() {
		switch r.separate(i); {
		case t.Type == tensor.String && !utf8.ValidString(t.Strings[i]):
			refuse(http.StatusBadRequest, "element %d of output %q is not UTF-8, so it must be requested as binary data", i, name)
		case t.Type == tensor.String:
			r.requireRoom(len(t.Strings[i]))
			r.body = append(r.body, quote(t.Strings[i])...)
		case t.Type == tensor.Bool:
			r.body = strconv.AppendBool(r.body, t.Data[i] != 0)
		case t.Type.Is(tensor.Unsigned):
			r.body = strconv.AppendUint(r.body, t.Type.Code(t.Data, i), 10)
		case t.Type.Is(tensor.Signed):
			r.body = strconv.AppendInt(r.body, t.Type.Int(t.Data, i), 10)
		default:
			r.body = appendFloat(r.body, t.Type.Float(t.Data, i), max(t.Type.Bits(), 32))
		}
		r.requireRoom(0)
	}
}

func appendFloat(text []byte, value float64, bits int) []byte {
	switch {
	case math.IsNaN(value):
		return append(text, `"NaN"`...)
	case math.IsInf(value, 1):
		return append(text, `"Infinity"`...)
	case math.IsInf(value, -1):
		return append(text, `"-Infinity"`...)
	}
	return strconv.AppendFloat(text, value, 'g', -1, bits)
}
