package modelfile

import "ortolan/core/tensor"

// TensorType is the TypeProto of a tensor of any shape.
func TensorType(t tensor.Type) Message { return Message{}.Bytes(1, Message{}.Int(1, int(t))) }

// SequenceType is the TypeProto of a sequence.
func SequenceType(member Message) Message { return Message{}.Bytes(4, Message{}.Bytes(1, member)) }

// MapType is the TypeProto of a map.
func MapType(key, value tensor.Type) Message {
	return Message{}.Bytes(5, Message{}.Int(1, int(key)).Bytes(2, TensorType(value)))
}

// OptionalType is the TypeProto of an optional.
func OptionalType(content Message) Message { return Message{}.Bytes(9, Message{}.Bytes(1, content)) }

// TypeOf is the TypeProto that suits a value. An empty container is taken to be for float32 tensors.
func TypeOf(value tensor.Tensor) Message {
	first := append(value.Items[:len(value.Items):len(value.Items)], tensor.Tensor{Type: tensor.Float32})[0]
	switch value.Type {
	case tensor.Sequence:
		return SequenceType(TypeOf(first))
	case tensor.Optional:
		return OptionalType(TypeOf(first))
	case tensor.Map:
		return MapType(first.Type, value.Items[1].Type)
	default:
		return TensorType(value.Type)
	}
}

// TypedInput declares an input by its TypeProto.
func (g *Graph) TypedInput(name string, typeProto Message) string {
	g.Inputs = append(g.Inputs, Message{}.Text(1, name).Bytes(2, typeProto))
	return name
}
