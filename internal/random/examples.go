package random

import (
	"maps"
	"regexp"
	"strconv"
	"strings"

	"ortolan/core"
	"ortolan/core/graph"
	"ortolan/core/tensor"
	"ortolan/internal/modelfile"
)

// example is a valid node. Each of its operands is written as a type and a shape, such as float32[2,3], with "=1" after it
// if all its elements are 1. A dash is an omitted operand, and "sequence:" or "map:" in front makes a container.
type example struct {
	operands   string
	attributes attributes
}

const (
	quantization = " float32[]=1 uint8[] "
	image        = "float32[1,2,4,4] "
	tokens       = "float32[1,2,8] "
)

// passOn is a subgraph whose results are the given ones of its inputs.
func passOn(inputs int, results ...int) *modelfile.Graph {
	g := &modelfile.Graph{Prefix: "body"}
	for i := range inputs {
		g.Input("in"+strconv.Itoa(i), tensor.Undefined)
	}
	for _, i := range results {
		g.Output(tensor.Undefined, g.Op("Identity", nil, "in"+strconv.Itoa(i)))
	}
	return g
}

// examples are for the operators with too many conditions for a search to meet them all by chance.
var examples = map[string]example{
	"ConvTranspose":     {image + "float32[2,3,2,2] float32[3]", nil},
	"Loop":              {"int64[]=2 bool[]=1 float32[2]", attributes{"body": passOn(3, 1, 2)}},
	"NonMaxSuppression": {"float32[1,3,4] float32[1,2,3] int64[1]=2 float32[1]=1 float32[1]=0", nil},
	"Pack":              {"uint8[2,4]=1", attributes{"bits": 2}},
	"QLinearConv":       {"uint8[1,2,4,4]" + quantization + "uint8[3,2,2,2]" + quantization + quantization + "int32[3]", nil},
	"QLinearMatMul":     {"uint8[2,3]" + quantization + "uint8[3,4]" + quantization + quantization, nil},
	"RotaryEmbedding":   {image + "float32[5,2] float32[5,2] int64[1,4]", nil},
	"Scan":              {"float32[2] float32[3,2]", attributes{"body": passOn(2, 1), "num_scan_inputs": 1}},
	"SequenceAt":        {"sequence:float32[2] int64[]=1", nil},
	"SequenceLength":    {"sequence:float32[2]", nil},

	"ai.onnx.ml.CastMap":            {"map:float32[2]", nil},
	"ai.onnx.ml.DictVectorizer":     {"map:float32[2]", attributes{"int64_vocabulary": []int{1, 0, 2}}},
	"ai.onnx.preview.FlexAttention": {image + image + image, nil},

	"com.microsoft.Attention": {tokens + "float32[8,24] float32[24] int32[1,2]=1", attributes{"num_heads": 2}},
	"com.microsoft.DynamicQuantizeLSTM": {
		"float32[2,1,3] uint8[1,3,8] uint8[1,2,8] float32[1,16] - - - - float32[1] uint8[1] float32[1] uint8[1]", attributes{"hidden_size": 2},
	},
	"com.microsoft.DynamicQuantizeMatMul": {"float32[2,3] uint8[3,4]" + quantization + "float32[4]", nil},
	"com.microsoft.EmbedLayerNormalization": {
		"int32[1,2] int32[1,2] float32[5,4] float32[5,4] float32[5,4] float32[4] float32[4] int32[1,2]=1", nil,
	},
	"com.microsoft.FusedConv": {image + "float32[3,2,2,2] float32[3]", attributes{"activation": "Relu"}},
	"com.microsoft.GroupQueryAttention": {
		tokens + "float32[1,2,4] float32[1,2,4] float32[1,1,3,4] float32[1,1,3,4] int32[1]=4 int32[]=5 float32[6,2] float32[6,2]",
		attributes{"num_heads": 2, "kv_num_heads": 1, "do_rotary": 1},
	},
	"com.microsoft.MatMulIntegerToFloat": {"uint8[2,3] uint8[3,4] float32[] float32[4] uint8[] uint8[4] float32[4]", nil},
	"com.microsoft.MatMulNBits":          {"float32[2,32] uint8[3,2,8] float32[6]", attributes{"K": 32, "N": 3, "bits": 4, "block_size": 16}},
	"com.microsoft.MultiHeadAttention":   {tokens + tokens + tokens + "float32[24] int32[1,2]=1", attributes{"num_heads": 2}},
	"com.microsoft.NhwcConv":             {image + "float32[3,2,2,4] float32[3]", nil},
	"com.microsoft.QAttention":           {"uint8[1,2,8] uint8[8,24] float32[24] float32[] float32[] int32[1]=2 uint8[] uint8[]", attributes{"num_heads": 2}},
	"com.microsoft.QGemm":                {"uint8[2,3]" + quantization + "uint8[3,4]" + quantization + "int32[4]" + quantization, nil},
	"com.microsoft.QLinearAveragePool":   {"uint8[1,2,4,4]" + quantization + quantization, attributes{"kernel_shape": []int{2, 2}}},
	"com.microsoft.QLinearConv":          {"uint8[1,2,4,4]" + quantization + "uint8[3,2,2,2]" + quantization + quantization + "int32[3]", nil},
	"com.microsoft.QLinearSoftmax":       {"uint8[2,3]" + quantization + quantization, attributes{"opset": 13}},
	"com.microsoft.QLinearWhere":         {"bool[2] uint8[2]" + quantization + "uint8[2]" + quantization + quantization, nil},
	"com.microsoft.RotaryEmbedding":      {image + "int64[1,4] float32[5,2] float32[5,2]", nil},
}

// example gives a valid draft of an operator that has one.
func (m *Model) example(schema *graph.Schema) (draft, bool) {
	e, found := examples[strings.TrimPrefix(schema.Domain+"."+schema.Name, ".")]
	d := draft{Schema: schema, opset: schema.Until, outputs: 1, attributes: attributes{}}
	maps.Copy(d.attributes, e.attributes)
	for text := range strings.FieldsSeq(e.operands) {
		d.inputs = append(d.inputs, m.parseOperand(text))
	}
	return d, found
}

var operandForm = regexp.MustCompile(`^(?:(\w+):)?(\w+)\[(.*)\](?:=(\d+))?$`)

func (m *Model) parseOperand(text string) operand {
	match := operandForm.FindStringSubmatch(text)
	if match == nil {
		return operand{}
	}
	container, name, extents, fill := match[1], match[2], match[3], match[4]
	elementType := tensor.Float32
	for elementType.String() != name {
		elementType++
	}
	t := m.anyTensor(elementType, parseShape(strings.ReplaceAll(extents, ",", " ")))
	if value, err := strconv.Atoi(fill); err == nil {
		fillWith(t, value)
	}
	switch container {
	case "sequence":
		t = tensor.SequenceOf(t, t)
	case "map":
		t = tensor.MapOf(modelfile.Ints(m.Perm(t.Count())...), t)
	}
	return operand{Tensor: t, fed: m.OneIn(2)}
}

func fillWith(t core.Tensor, value int) {
	for i := range t.Count() {
		if t.Type.Is(tensor.Floats) {
			t.Type.SetFloat(t.Data, i, float64(value))
		} else {
			t.Type.SetCode(t.Data, i, uint64(value))
		}
	}
}

// parseShape reads extents with spaces between them.
func parseShape(text string) (shape []int) {
	for extent := range strings.FieldsSeq(text) {
		size, _ := strconv.Atoi(extent)
		shape = append(shape, size)
	}
	return shape
}
