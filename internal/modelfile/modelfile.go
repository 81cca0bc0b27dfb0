// Package modelfile writes ONNX files, for tests, benchmarks and the demo. It checks nothing, so it can write broken ones.
package modelfile

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"ortolan/core/tensor"
)

// Message is an encoded protobuf message. Its methods return it with one more field.
type Message []byte

// Int adds an integer field, once for each value.
func (m Message) Int(field protowire.Number, values ...int) Message {
	m = slices.Clip(m)
	for _, value := range values {
		m = protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(value))
	}
	return m
}

// Float adds a float field, once for each value.
func (m Message) Float(field protowire.Number, values ...float32) Message {
	m = slices.Clip(m)
	for _, value := range values {
		m = protowire.AppendFixed32(protowire.AppendTag(m, field, protowire.Fixed32Type), math.Float32bits(value))
	}
	return m
}

// Bytes adds a bytes or message field, once for each value.
func (m Message) Bytes(field protowire.Number, values ...Message) Message {
	m = slices.Clip(m)
	for _, value := range values {
		m = protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
	}
	return m
}

// Text adds a string field, once for each value.
func (m Message) Text(field protowire.Number, values ...string) Message {
	for _, value := range values {
		m = m.Bytes(field, Message(value))
	}
	return m
}

// Header is a TensorProto without a payload.
func Header(name string, t tensor.Type, shape ...int) Message {
	return Message{}.Int(1, shape...).Int(2, int(t)).Text(8, name)
}

// Tensor is a whole TensorProto.
func Tensor(name string, t tensor.Tensor) Message {
	if t.Type == tensor.String {
		return Header(name, t.Type, t.Shape...).Text(6, t.Strings...)
	}
	return Header(name, t.Type, t.Shape...).Bytes(9, t.Data)
}

// External is a TensorProto whose data is in another file. entries alternate keys and values.
func External(header Message, entries ...string) Message {
	for pair := range slices.Chunk(entries, 2) {
		header = header.Bytes(13, Message{}.Text(1, pair[0]).Text(2, pair[1]))
	}
	return header.Int(14, 1)
}

// Attributes maps names to an int, a float64, a string, a slice of ints or strings, a
// tensor.Tensor, a *Graph, or a Message with the other fields of an AttributeProto.
type Attributes map[string]any

func attribute(name string, value any) Message {
	m := Message{}.Text(1, name)
	switch value := value.(type) {
	case float64:
		return m.Float(2, float32(value)).Int(20, 1)
	case int:
		return m.Int(3, value).Int(20, 2)
	case string:
		return m.Text(4, value).Int(20, 3)
	case tensor.Tensor:
		return m.Bytes(5, Tensor("", value)).Int(20, 4)
	case *Graph:
		return m.Bytes(6, value.Encode()).Int(20, 5)
	case []int:
		return m.Int(8, value...).Int(20, 7)
	case []string:
		return m.Text(9, value...).Int(20, 8)
	}
	return append(m, value.(Message)...)
}

const microsoft = "com.microsoft"

// Node is a NodeProto of the default domain, unless the operator's name starts with "com.microsoft.".
func Node(operator string, attributes Attributes, inputs []string, outputs ...string) Message {
	name, contributed := strings.CutPrefix(operator, microsoft+".")
	m := Message{}.Text(1, inputs...).Text(2, outputs...).Text(4, name)
	if contributed {
		m = m.Text(7, microsoft)
	}
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		m = m.Bytes(5, attribute(name, attributes[name]))
	}
	return m
}

// Graph is a GraphProto under construction.
type Graph struct {
	Nodes, Initializers, Inputs, Outputs []Message
	// Prefix starts the names that the graph makes up, to keep them apart from those of an enclosing one.
	Prefix string
}

func (g *Graph) fresh() string { return fmt.Sprint(g.Prefix, "v", len(g.Nodes)+len(g.Initializers)) }

// declare takes an int or a name for each dimension. A nil list leaves the rank open.
func declare(name string, t tensor.Type, dimensions []any) Message {
	tensorType := Message{}.Int(1, int(t))
	if dimensions != nil {
		var shape Message
		for _, dimension := range dimensions {
			if size, fixed := dimension.(int); fixed {
				shape = shape.Bytes(1, Message{}.Int(1, size))
			} else {
				shape = shape.Bytes(1, Message{}.Text(2, dimension.(string)))
			}
		}
		tensorType = tensorType.Bytes(2, shape)
	}
	return Message{}.Text(1, name).Bytes(2, Message{}.Bytes(1, tensorType))
}

// Input declares an input, with an int or a name for each dimension. With none, its rank is open.
func (g *Graph) Input(name string, t tensor.Type, dimensions ...any) string {
	g.Inputs = append(g.Inputs, declare(name, t, dimensions))
	return name
}

// Output declares values as outputs of the given type, and of any shape.
func (g *Graph) Output(t tensor.Type, names ...string) *Graph {
	for _, name := range names {
		g.Outputs = append(g.Outputs, declare(name, t, nil))
	}
	return g
}

// Constant adds an initializer, and returns its name.
func (g *Graph) Constant(t tensor.Tensor) string {
	name := g.fresh()
	g.Initializers = append(g.Initializers, Tensor(name, t))
	return name
}

// Ints is Constant for a list of int64.
func (g *Graph) Ints(values ...int) string { return g.Constant(Ints(values...)) }

// Scalar is Constant for one float32.
func (g *Graph) Scalar(value float32) string { return g.Constant(tensor.Of([]float32{value})) }

// Add adds an encoded node.
func (g *Graph) Add(node Message) { g.Nodes = append(g.Nodes, node) }

// Op adds a node, and returns the name of its one output.
func (g *Graph) Op(operator string, attributes Attributes, inputs ...string) string {
	name := g.fresh()
	g.Add(Node(operator, attributes, inputs, name))
	return name
}

// Finish makes a value the float32 output with the given name.
func (g *Graph) Finish(name, value string) *Graph {
	g.Add(Node("Identity", nil, []string{value}, name))
	return g.Output(tensor.Float32, name)
}

// Encode gives the GraphProto.
func (g *Graph) Encode() Message {
	return Message{}.Bytes(1, g.Nodes...).Text(2, "graph").Bytes(5, g.Initializers...).Bytes(11, g.Inputs...).Bytes(12, g.Outputs...)
}

// Opset is an OperatorSetIdProto.
func Opset(domain string, version int) Message { return Message{}.Text(1, domain).Int(2, version) }

// Model gives a ModelProto with g as its main graph.
func (g *Graph) Model(opset int) Message {
	return Message{}.Int(1, 9).Bytes(8, Opset("", opset), Opset(microsoft, 1)).Bytes(7, g.Encode())
}

// Ints is a list of int64.
func Ints(values ...int) tensor.Tensor {
	t := tensor.New(tensor.Int64, len(values))
	for i, value := range values {
		tensor.As[int64](t.Data)[i] = int64(value)
	}
	return t
}

// Random is a float32 tensor whose elements are spread evenly between -scale and scale.
func Random(seed uint64, scale float64, shape ...int) tensor.Tensor {
	t, source := tensor.New(tensor.Float32, shape...), rand.New(rand.NewPCG(seed, 0))
	values := tensor.As[float32](t.Data)
	for i := range values {
		values[i] = float32((2*source.Float64() - 1) * scale)
	}
	return t
}
