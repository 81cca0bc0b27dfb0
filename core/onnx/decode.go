package onnx

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"ortolan/core/fault"
	"ortolan/core/limit"
	"ortolan/core/tensor"
)

// decoder has a method for each message. The case labels are the field numbers of onnx.proto.
type decoder struct {
	reader
	model        *Model
	depth, nodes int
}

func newDecoder(source Source, limits limit.Limits) (*decoder, field) {
	whole := field{kind: protowire.BytesType, span: span{0, int(source.Size())}}
	return &decoder{reader: reader{source: source}, model: &Model{Opsets: map[string]int{}, FileSize: whole.end, Limits: limits.Resolved()}}, whole
}

// Decode reads a model. The result keeps no reference to source.
func Decode(source Source) *Model { return DecodeWithin(source, limit.Limits{}, nil) }

// DecodeWithin is Decode that sets the model's Limits and Log. It still raises a fault if the file cannot be parsed.
func DecodeWithin(source Source, limits limit.Limits, log *fault.Log) *Model {
	d, whole := newDecoder(source, limits)
	d.model.Log = log
	version := 0
	for f := range d.fields(whole) {
		switch f.number {
		case 1:
			if f.kind == protowire.VarintType {
				version = f.int()
			}
		case 7: // Protobuf merges the parts of a message that is given twice, so other tools see them all.
			d.model.Graph = d.graph(f, cmp.Or(d.model.Graph, &Graph{}))
		case 8:
			d.opset(f, d.model.Opsets)
		case 25:
			d.model.Functions = append(d.model.Functions, d.function(f))
		}
	}
	if d.model.Graph == nil {
		fault.Raise(fault.Malformed, "cannot parse the file as an ONNX protobuf: its %d bytes hold no graph", source.Size())
	}
	if version == 1 || version == 2 { // Imports came with IR version 3.
		d.model.Opsets[""] = max(d.model.Opsets[""], 1)
	}
	return d.model
}

// DecodeTensor reads a file that holds one TensorProto.
func DecodeTensor(source Source) *Tensor {
	d, whole := newDecoder(source, limit.Limits{})
	t := d.tensor(whole)
	if len(d.model.external) > 0 {
		fault.Raise(fault.ExternalData, "tensor %q is external, which only a model's tensors may be", t.Name)
	}
	return t
}

func (d *decoder) domain(f field) string {
	if domain := d.text(f); domain != "ai.onnx" {
		return domain
	}
	return ""
}

func (d *decoder) opset(message field, opsets map[string]int) {
	domain, version := "", 0
	for f := range d.fields(message) {
		switch f.number {
		case 1:
			domain = d.domain(f)
		case 2:
			version = f.int()
		}
	}
	opsets[domain] = max(opsets[domain], version)
}

func (d *decoder) function(message field) *Function {
	function := &Function{Opsets: map[string]int{}}
	for f := range d.fields(message) {
		switch f.number {
		case 1:
			function.Name = d.text(f)
		case 4:
			function.Inputs = append(function.Inputs, ValueInfo{Name: d.text(f)})
		case 5:
			function.Outputs = append(function.Outputs, ValueInfo{Name: d.text(f)})
		case 7:
			function.Nodes = append(function.Nodes, d.node(f))
		case 9:
			d.opset(f, function.Opsets)
		case 10:
			function.Domain = d.domain(f)
		case 11:
			function.Defaults = append(function.Defaults, d.attribute(f))
		case 13:
			function.Overload = d.text(f)
		}
	}
	return function
}

// graph adds to the given one, and returns it.
func (d *decoder) graph(message field, graph *Graph) *Graph {
	if d.depth++; d.depth > d.model.Limits.Depth {
		fault.Raise(fault.Limit, "subgraphs nest deeper than the limit of %d", d.model.Limits.Depth)
	}
	for f := range d.fields(message) {
		switch f.number {
		case 1:
			graph.Nodes = append(graph.Nodes, d.node(f))
		case 5:
			graph.Initializers = append(graph.Initializers, d.tensor(f))
		case 11:
			graph.Inputs = append(graph.Inputs, d.valueInfo(f))
		case 12:
			graph.Outputs = append(graph.Outputs, d.valueInfo(f))
		case 15:
			graph.Initializers = append(graph.Initializers, d.sparseTensor(f))
		}
	}
	d.depth--
	return graph
}

func (d *decoder) node(message field) *Node {
	if d.nodes++; d.nodes > d.model.Limits.Nodes {
		fault.Raise(fault.Limit, "the model exceeds the limit of %d nodes", d.model.Limits.Nodes)
	}
	const nodeBytes = 1 << 10
	tensor.Allocating(nodeBytes)
	node := &Node{}
	for f := range d.fields(message) {
		switch f.number {
		case 1:
			node.Inputs = append(node.Inputs, d.text(f))
		case 2:
			node.Outputs = append(node.Outputs, d.text(f))
		case 3:
			node.Name = d.text(f)
		case 4:
			node.Operator = d.text(f)
		case 5:
			node.Attributes = append(node.Attributes, d.attribute(f))
		case 7:
			node.Domain = d.domain(f)
		case 8:
			node.Overload = d.text(f)
		}
	}
	return node
}

// kindOfField gives the kind of attribute that each field holds the value of.
var kindOfField = map[protowire.Number]AttributeKind{
	2: FloatKind, 3: IntKind, 4: StringKind, 5: TensorKind, 6: GraphKind,
	7: FloatsKind, 8: IntsKind, 9: StringsKind, 10: TensorsKind, 11: GraphsKind, 22: sparseKind,
}

func (d *decoder) attribute(message field) *Attribute {
	a := &Attribute{}
	message.expect(protowire.BytesType)
	var held AttributeKind
	for rest := message.span; rest.size() > 0; d.shortEntries(a, held, &rest) {
		if done := rest.start - message.start; done > longList {
			a.Floats, a.Ints, a.Strings = extrapolate(a.Floats, done, rest), extrapolate(a.Ints, done, rest), extrapolate(a.Strings, done, rest)
		}
		f := d.consumeField(&rest)
		switch f.number {
		case 1:
			a.Name = d.text(f)
		case 2, 7:
			a.Floats = d.appendFloats(a.Floats, f)
		case 3, 8:
			a.Ints = slices.AppendSeq(a.Ints, d.varints(f))
		case 4, 9:
			a.Strings = append(a.Strings, d.text(f))
		case 5, 10:
			a.Tensors = append(a.Tensors, d.tensor(f))
		case 6, 11:
			a.Graphs = append(a.Graphs, d.graph(f, &Graph{}))
		case 20:
			a.Kind = AttributeKind(f.int())
		case 21:
			a.Reference = d.text(f)
		case 22, 23:
			a.Tensors = append(a.Tensors, d.sparseTensor(f))
		}
		if kind := kindOfField[f.number]; kind != 0 {
			a.Mismatched, held = a.Mismatched || held != 0 && held != kind, kind
		}
	}
	// Attributes of IR version 1 declare no kind.
	a.Kind = cmp.Or(a.Kind, held)
	a.Mismatched = a.Mismatched || held != 0 && held != a.Kind
	if a.Kind == sparseKind {
		a.Kind = TensorKind
	}
	return a
}

const longList = 1 << 9

// extrapolate gives a long list that is full the room for as many entries as the rest of its message should hold,
// going by the bytes that are done. Growing step by step would copy it five times over.
func extrapolate[T any](list []T, done int, rest span) []T {
	if len(list) < longList || len(list) < cap(list) {
		return list
	}
	return tensor.Grow(list, int(1.02*float64(len(list))/float64(done)*float64(rest.size())))
}

// shortEntries reads more floats, integers or short strings of a list from the front of rest, as far as the window and the list's room go.
// Each entry of an attribute's list is a field, and a forest has millions. What it leaves is read field by field.
func (d *decoder) shortEntries(a *Attribute, list AttributeKind, rest *span) {
	const floatTag, intTag, stringTag = 7<<3 | byte(protowire.Fixed32Type), 8<<3 | byte(protowire.VarintType), 9<<3 | byte(protowire.BytesType)
	if rest.start < d.offset || rest.start >= d.offset+len(d.window) {
		return
	}
	data := d.window[rest.start-d.offset : min(rest.end-d.offset, len(d.window))]
	room := max(cap(a.Floats)-len(a.Floats), cap(a.Ints)-len(a.Ints), cap(a.Strings)-len(a.Strings))
	for size := 0; len(data) >= 5 && room > 0; data, rest.start, room = data[size:], rest.start+size, room-1 {
		switch tag, first := data[0], int(data[1]); {
		case list == FloatsKind && tag == floatTag:
			a.Floats, size = append(a.Floats, math.Float32frombits(binary.LittleEndian.Uint32(data[1:]))), 5
		case list == IntsKind && tag == intTag && first < 0x80:
			a.Ints, size = append(a.Ints, first), 2
		case list == IntsKind && tag == intTag && data[2] < 0x80:
			a.Ints, size = append(a.Ints, first&0x7f|int(data[2])<<7), 3
		case list == StringsKind && tag == stringTag && first < 0x80 && 2+first <= len(data):
			a.Strings, size = append(a.Strings, reuseRecent(a.Strings, data[2:2+first])), 2+first
		default:
			return
		}
	}
}

// reuseRecent gives a string of text. Long lists mostly repeat a few, such as a forest's modes.
func reuseRecent(list []string, text []byte) string {
	for i := len(list) - 1; i >= max(len(list)-8, 0); i-- {
		if list[i] == string(text) {
			return list[i]
		}
	}
	return string(text)
}

func (d *decoder) valueInfo(message field) ValueInfo {
	var info ValueInfo
	for f := range d.fields(message) {
		switch f.number {
		case 1:
			info.Name = d.text(f)
		case 2:
			d.valueType(f, &info, 0)
		}
	}
	return info
}

func (d *decoder) valueType(message field, info *ValueInfo, depth int) {
	if depth > d.model.Limits.Depth {
		fault.Raise(fault.Limit, "the type of value %q nests deeper than the limit of %d", info.Name, d.model.Limits.Depth)
	}
	for f := range d.fields(message) {
		switch f.number {
		case 1:
			*info = ValueInfo{Name: info.Name}
			d.tensorType(f, info)
		case 4:
			d.containerType(f, tensor.Sequence, info, depth)
		case 5:
			d.containerType(f, tensor.Map, info, depth)
		case 8:
			fault.Raise(fault.Unsupported, "value %q is a sparse tensor, which only an initializer may be", info.Name)
		case 9:
			d.containerType(f, tensor.Optional, info, depth)
		}
	}
}

func (d *decoder) containerType(message field, container tensor.Type, info *ValueInfo, depth int) {
	*info = ValueInfo{Name: info.Name, Type: container, Item: &ValueInfo{Name: info.Name}}
	for f := range d.fields(message) {
		switch {
		case container == tensor.Map && f.number == 1:
			info.Key = tensor.TypeOf(f.int())
		case container == tensor.Map && f.number == 2, f.number == 1:
			d.valueType(f, info.Item, depth+1)
		}
	}
	if container == tensor.Map && (!info.Key.Is(tensor.Integers|tensor.Strings) || !info.Item.Type.Valid()) {
		fault.Raise(fault.Unsupported, "value %q maps %v to %v; expected integers or strings as keys, and numbers or strings as values", info.Name, info.Key, info.Item.Type)
	}
}

func (d *decoder) tensorType(message field, info *ValueInfo) {
	for f := range d.fields(message) {
		switch f.number {
		case 1:
			if info.Type = tensor.TypeOf(f.int()); !info.Type.Valid() && f.int() != 0 {
				fault.Raise(fault.Unsupported, "value %q has the unknown element type %d", info.Name, f.int())
			}
		case 2:
			info.Ranked = true
			for dimension := range d.fields(f) {
				if dimension.number == 1 {
					info.Shape = append(info.Shape, d.dimension(dimension))
				}
			}
		}
	}
}

func (d *decoder) dimension(message field) Dimension {
	dimension := Dimension{Size: -1}
	for f := range d.fields(message) {
		switch f.number {
		case 1:
			dimension.Size = max(f.int(), -1)
		case 2:
			dimension.Name = d.text(f)
		}
	}
	return dimension
}
