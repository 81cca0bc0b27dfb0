package cases

import (
	"bytes"

	"google.golang.org/protobuf/encoding/protowire"

	"ortolan/core"
	"ortolan/core/fault"
	"ortolan/core/onnx"
	"ortolan/core/tensor"
)

// Decode reads the file of an input or output. The files do not say what they hold, so the declaration decides.
func Decode(data []byte, info *core.ValueInfo) core.Tensor {
	switch info.Type {
	case tensor.Sequence:
		return tensor.SequenceOf(members(data, info.Item)...)
	case tensor.Optional:
		return append(members(data, info.Item), core.Tensor{Type: tensor.Optional})[0]
	case tensor.Map:
		return decodeMap(data, info)
	default:
		return onnx.DecodeTensor(bytes.NewReader(data)).Tensor
	}
}

// eachField gives each field's bytes, without any length prefix.
func eachField(message []byte, visit func(number protowire.Number, value []byte)) {
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			fault.Raise(fault.Malformed, "cannot parse a case's value: %v", protowire.ParseError(size))
		}
		value := message[protowire.SizeTag(number):size]
		if kind == protowire.BytesType {
			value, _ = protowire.ConsumeBytes(value)
		}
		visit(number, value)
		message = message[size:]
	}
}

// members reads a SequenceProto or an OptionalProto. Both hold their values in the fields from 3 on.
func members(message []byte, info *core.ValueInfo) (values []core.Tensor) {
	eachField(message, func(number protowire.Number, value []byte) {
		if number >= 3 {
			values = append(values, Decode(value, info))
		}
	})
	return values
}

// decodeMap reads a MapProto, whose values are a sequence of scalars.
func decodeMap(message []byte, info *core.ValueInfo) core.Tensor {
	var numbers []int64
	keys, values := core.Tensor{Type: tensor.String}, core.Tensor{Type: info.Item.Type, Shape: []int{0}}
	eachField(message, func(number protowire.Number, value []byte) {
		switch number {
		case 3:
			for key, size := protowire.ConsumeVarint(value); size > 0; key, size = protowire.ConsumeVarint(value) {
				numbers, value = append(numbers, int64(key)), value[size:]
			}
		case 4:
			keys.Strings = append(keys.Strings, string(value))
		case 5:
			for _, scalar := range members(value, info.Item) {
				values.Data, values.Strings = append(values.Data, scalar.Data...), append(values.Strings, scalar.Strings...)
				values.Shape[0]++
			}
		}
	})
	if keys.Shape = []int{len(keys.Strings)}; info.Key != tensor.String {
		keys = tensor.Of(numbers, len(numbers))
	}
	return tensor.MapOf(keys, values.Clone())
}
