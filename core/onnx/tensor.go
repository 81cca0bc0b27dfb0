package onnx

import (
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"ortolan/core/fault"
	"ortolan/core/tensor"
)

// The fields of TensorProto that hold elements.
const (
	floatData  protowire.Number = 4
	int32Data  protowire.Number = 5
	stringData protowire.Number = 6
	int64Data  protowire.Number = 7
	rawData    protowire.Number = 9
	doubleData protowire.Number = 10
	uint64Data protowire.Number = 11
)

// tensor is the one constructor for every TensorProto, wherever it stands in the model.
// It allocates only after it has seen that the payload covers the shape.
func (d *decoder) tensor(message field) *Tensor {
	t := &Tensor{}
	var typeNumber int
	var raw span
	var isExternal bool
	entries := map[string]string{}
	for f := range d.fields(message) {
		switch f.number {
		case 1:
			t.Shape = slices.AppendSeq(t.Shape, d.varints(f))
		case 2:
			typeNumber = f.int()
		case 8:
			t.Name = d.text(f)
		case rawData:
			f.expect(protowire.BytesType)
			raw = f.span
		case 13:
			d.entry(f, entries)
		case 14:
			isExternal = f.int() == 1
		}
	}
	d.model.attempt(t, func() {
		if t.Type = tensor.TypeOf(typeNumber); !t.Type.Valid() {
			fault.Raise(fault.Payload, "tensor %q has the unknown data type %d", t.Name, typeNumber)
		}
		d.payload(t, message, raw, isExternal, entries)
	})
	return t
}

// attempt leaves t without a type if work has a fault that the Log takes.
func (m *Model) attempt(t *Tensor, work func()) {
	if !m.Log.Attempt(nil, work) {
		t.Tensor = tensor.Tensor{}
	}
}

func (d *decoder) payload(t *Tensor, message field, raw span, isExternal bool, entries map[string]string) {
	d.model.Limits.CheckRank(t.Name, len(t.Shape))
	size := t.checkedSize()
	switch {
	case t.Type == tensor.String && isExternal:
		fault.Raise(fault.Payload, "tensor %q holds strings, which cannot be external data", t.Name)
	case t.Type == tensor.String:
		d.strings(t, message)
	case isExternal:
		d.model.external = append(d.model.external, newExternal(t, entries))
	case raw.size() > 0:
		t.requirePayload("bytes of raw_data", raw.size(), size)
		d.model.reserve(t)
		t.Data = tensor.AllocWeights(t.Type, t.Shape)
		d.read(t.Data, raw.start)
	default:
		d.typedData(t, message, size)
	}
	t.NormalizeBools()
}

// reserve counts a tensor among the weights, before it is allocated.
func (m *Model) reserve(t *Tensor) {
	size := tensor.CheckedBytes(t.Type, t.Shape)
	if t.Type == tensor.String {
		size *= 5 // Each has a 16-byte header beside its handle.
	}
	if m.weightBytes += size; m.weightBytes > m.Limits.MemoryBytes {
		fault.Raise(fault.Limit, "with tensor %q, the weights exceed the memory limit of %d bytes", t.Name, m.Limits.MemoryBytes)
	}
}

func (t *Tensor) checkedSize() (size int) {
	if err := fault.Try(func() { size = tensor.Bytes(t.Type, t.Shape) }); err != nil {
		fault.Raise(fault.Payload, "tensor %q: %s", t.Name, err.Message)
	}
	return size
}

func (t *Tensor) requirePayload(unit string, have, need int) {
	if have < need {
		fault.Raise(fault.Payload, "the payload of tensor %q is short: it has %d %s, and %v%v needs %d",
			t.Name, have, unit, t.Type, t.Shape, need)
	}
}

func (d *decoder) entry(message field, entries map[string]string) {
	var key, value string
	for f := range d.fields(message) {
		switch f.number {
		case 1:
			key = d.text(f)
		case 2:
			value = d.text(f)
		}
	}
	entries[key] = value
}

func (d *decoder) strings(t *Tensor, message field) {
	for f := range d.fields(message) {
		if f.number == stringData {
			t.Strings = append(t.Strings, d.text(f))
		}
	}
	t.requirePayload("values in string_data", len(t.Strings), t.Count())
	t.Strings = t.Strings[:t.Count()]
}

// typedField says where a type's elements are stored, and what one stored value becomes.
func typedField(t tensor.Type) (number protowire.Number, name string, unit tensor.Type) {
	switch t {
	case tensor.Float32, tensor.Complex64:
		return floatData, "float_data", tensor.Float32
	case tensor.Float64, tensor.Complex128:
		return doubleData, "double_data", tensor.Float64
	case tensor.Int64:
		return int64Data, "int64_data", t
	case tensor.Uint32, tensor.Uint64:
		return uint64Data, "uint64_data", t
	}
	if t.Bits() <= 4 {
		return int32Data, "int32_data", tensor.Uint8
	}
	return int32Data, "int32_data", t
}

func (d *decoder) typedData(t *Tensor, message field, size int) {
	number, name, unit := typedField(t.Type)
	unitSize := unit.Bits() / 8
	fixed := number == floatData || number == doubleData
	need := size
	if unit != tensor.Uint8 {
		need = t.Count() * (t.Type.Bits() / unit.Bits())
	}
	// scan counts the stored values, and once t has its storage, fills it.
	scan := func() (count int) {
		for f := range d.fields(message) {
			switch {
			case f.number != number:
			case fixed:
				f.expectFixed(unitSize)
				rest := t.Data[min(count*unitSize, len(t.Data)):]
				d.read(rest[:min(f.size(), len(rest))], f.start)
				count += f.size() / unitSize
			default:
				for value := range d.varints(f) {
					if count < need && t.Data != nil {
						unit.SetCode(t.Data, count, uint64(value))
					}
					count++
				}
			}
		}
		return count
	}
	t.requirePayload("values in "+name+" and no raw_data", scan(), need)
	d.model.reserve(t)
	t.Data = tensor.AllocWeights(t.Type, t.Shape)
	scan()
}
