// Package decoder is a small language model with a cache of keys and values, written as exporters write theirs.
// Tests use it to show that a growing past repeats no work that depends only on the model.
package decoder

import (
	"fmt"
	"math"
	"slices"

	"ortolan/core/tensor"
	"ortolan/internal/modelfile"
)

// Style is a way to export a decoder. All styles share their weights, and give the same logits.
type Style string

const (
	// Spelled has only basic operators. Its positions and mask come from CumSum, Range, Slice and Where.
	Spelled Style = "spelled"
	// Merged has two spelled graphs under an If, one for the prompt and one for later tokens.
	Merged Style = "merged"
	// Standard uses the Attention and RMSNormalization operators.
	Standard Style = "standard"
	// Contrib uses GroupQueryAttention and SimplifiedLayerNormalization.
	Contrib Style = "contrib"
)

// Styles lists them all.
var Styles = []Style{Spelled, Merged, Standard, Contrib}

// Vocabulary is the number of tokens, and MaxLength the most that a sequence may have.
const (
	Vocabulary = 96
	MaxLength  = 128
)

const (
	layers, heads, keyHeads, headSize = 2, 4, 2, 8
	width                             = heads * headSize
)

type attributes = modelfile.Attributes

// writer adds one pass over the layers to a graph.
type writer struct {
	*modelfile.Graph
	style    Style
	usesPast bool
	seed     uint64
	// mask is what Spelled adds to the scores, and presents are the keys and values of each layer in turn.
	mask     string
	presents []string
}

func cacheName(stage string, index int) string {
	return fmt.Sprintf("%s.%d.%s", stage, index/2, []string{"key", "value"}[index%2])
}

// Model gives the ONNX file. Its embedding also gives the logits.
func Model(style Style) []byte {
	g := &modelfile.Graph{}
	g.Input("input_ids", tensor.Int64, "batch", "fresh")
	g.Input("attention_mask", tensor.Int64, "batch", "total")
	names := []string{"logits"}
	for i := range 2 * layers {
		g.Input(cacheName("past", i), tensor.Float32, "batch", keyHeads, "past", headSize)
		names = append(names, cacheName("present", i))
	}
	embedding := g.Constant(modelfile.Random(0, 1, Vocabulary, width))
	if style == Merged {
		branch := func(prefix string, usesPast bool) *modelfile.Graph {
			w := writer{Graph: &modelfile.Graph{Prefix: prefix}, style: Spelled, usesPast: usesPast}
			return w.Output(tensor.Float32, w.outputs(embedding)...)
		}
		branches := attributes{"then_branch": branch("later", true), "else_branch": branch("first", false)}
		g.Add(modelfile.Node("If", branches, []string{g.Input("use_cache_branch", tensor.Bool, 1)}, names...))
		g.Output(tensor.Float32, names...)
	} else {
		w := writer{Graph: g, style: style, usesPast: true}
		for i, value := range w.outputs(embedding) {
			g.Finish(names[i], value)
		}
	}
	return g.Model(23).Bytes(8, modelfile.Opset("com.microsoft", 1))
}

func (w *writer) weights(shape ...int) string {
	w.seed++
	return w.Constant(modelfile.Random(w.seed, 0.4, shape...))
}

func (w *writer) do(operator string, inputs ...string) string { return w.Op(operator, nil, inputs...) }

func (w *writer) cast(x string, to tensor.Type) string {
	return w.Op("Cast", attributes{"to": int(to)}, x)
}

func (w *writer) extent(x string, axis int) string {
	return w.do("Gather", w.do("Shape", x), w.Ints(axis))
}

func (w *writer) outputs(embedding string) []string {
	past := w.extent(cacheName("past", 0), 2)
	total, one := w.do("Add", past, w.extent("input_ids", 1)), w.Ints(1)
	positions := w.do("Slice", w.do("Sub", w.do("CumSum", "attention_mask", one), one), past, total, one)
	x := w.do("Add", w.do("Gather", embedding, "input_ids"), w.do("Gather", w.weights(MaxLength, width), positions))
	earlier := w.do("LessOrEqual", w.do("Range", w.Ints(0), total, one), w.do("Unsqueeze", w.do("Range", past, total, one), one))
	present := w.cast(w.do("Unsqueeze", "attention_mask", w.Ints(1, 2)), tensor.Bool)
	w.mask = w.do("Where", w.do("And", earlier, present), w.Scalar(0), w.Scalar(-math.MaxFloat32))
	for range layers {
		x = w.do("Add", x, w.do("MatMul", w.attention(w.norm(x)), w.weights(width, width)))
		inner := w.do("Gelu", w.do("Add", w.do("MatMul", w.norm(x), w.weights(width, 2*width)), w.weights(2*width)))
		x = w.do("Add", x, w.do("MatMul", inner, w.weights(2*width, width)))
	}
	return slices.Concat([]string{w.do("MatMul", w.norm(x), w.do("Transpose", embedding))}, w.presents)
}

func (w *writer) norm(x string) string {
	scale := w.weights(width)
	if operator := map[Style]string{Standard: "RMSNormalization", Contrib: "SimplifiedLayerNormalization"}[w.style]; operator != "" {
		return w.do(operator, x, scale)
	}
	variance := w.do("ReduceMean", w.do("Pow", x, w.Scalar(2)), w.Ints(-1))
	return w.do("Mul", scale, w.do("Div", x, w.do("Sqrt", w.do("Add", variance, w.Scalar(1e-5)))))
}

func (w *writer) attention(x string) string {
	project := func(heads int) string { return w.do("MatMul", x, w.weights(width, heads*headSize)) }
	q, k, v, first := project(heads), project(keyHeads), project(keyHeads), len(w.presents)
	pastKeys, pastValues := cacheName("past", first), cacheName("past", first+1)
	if w.style == Spelled {
		return w.spelledAttention(q, w.cache(pastKeys, k), w.cache(pastValues, v))
	}
	out := []string{fmt.Sprint("attended", first), fmt.Sprint("keys", first), fmt.Sprint("values", first)}
	if w.presents = append(w.presents, out[1:]...); w.style == Standard {
		a := attributes{"q_num_heads": heads, "kv_num_heads": keyHeads, "is_causal": 1}
		w.Add(modelfile.Node("Attention", a, []string{q, k, v, "", pastKeys, pastValues}, out...))
		return out[0]
	}
	last := w.cast(w.do("Sub", w.do("ReduceSum", "attention_mask", w.Ints(1)), w.Ints(1)), tensor.Int32)
	in := []string{q, k, v, pastKeys, pastValues, last, w.cast(w.extent("attention_mask", 1), tensor.Int32)}
	w.Add(modelfile.Node("GroupQueryAttention", attributes{"num_heads": heads, "kv_num_heads": keyHeads}, in, out...).Text(7, "com.microsoft"))
	return out[0]
}

func (w *writer) transpose(x string, perm ...int) string {
	return w.Op("Transpose", attributes{"perm": perm}, x)
}

func (w *writer) splitHeads(x string) string {
	return w.transpose(w.do("Reshape", x, w.Ints(0, 0, -1, headSize)), 0, 2, 1, 3)
}

// cache appends to a past, and gives the present with a head for each head of the queries.
func (w *writer) cache(past, fresh string) string {
	present := w.splitHeads(fresh)
	if w.usesPast {
		present = w.Op("Concat", attributes{"axis": 2}, past, present)
	}
	w.presents = append(w.presents, present)
	repeated := w.do("Expand", w.do("Unsqueeze", present, w.Ints(2)), w.Ints(heads/keyHeads, 1, 1))
	return w.do("Reshape", repeated, w.Ints(0, heads, -1, headSize))
}

func (w *writer) spelledAttention(q, k, v string) string {
	scores := w.do("Div", w.do("MatMul", w.splitHeads(q), w.transpose(k, 0, 1, 3, 2)), w.Scalar(float32(math.Sqrt(headSize))))
	attended := w.do("MatMul", w.do("Softmax", w.do("Add", scores, w.mask)), v)
	return w.do("Reshape", w.transpose(attended, 0, 2, 1, 3), w.Ints(0, 0, width))
}

// Feeds gives the inputs that continue each sequence of a batch with its row of tokens.
// outputs are those of the step before, or nil at the start. The past may be on an accelerator.
func Feeds(style Style, outputs map[string]tensor.Tensor, tokens ...[]int) map[string]tensor.Tensor {
	batch, fresh := len(tokens), len(tokens[0])
	rows := func(values []int) tensor.Tensor {
		t := modelfile.Ints(values...)
		t.Shape = []int{batch, len(values) / batch}
		return t
	}
	feeds := map[string]tensor.Tensor{"input_ids": rows(slices.Concat(tokens...))}
	for i := range 2 * layers {
		if feeds[cacheName("past", i)] = outputs[cacheName("present", i)]; outputs == nil {
			feeds[cacheName("past", i)] = tensor.New(tensor.Float32, batch, keyHeads, 0, headSize)
		}
	}
	feeds["attention_mask"] = rows(slices.Repeat([]int{1}, batch*(feeds[cacheName("past", 0)].Shape[2]+fresh)))
	if style == Merged {
		feeds["use_cache_branch"] = tensor.Of([]bool{outputs != nil}, 1)
	}
	return feeds
}
