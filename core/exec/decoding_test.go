package exec

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"ortolan/core/graph"
	"ortolan/core/ir"
	"ortolan/core/onnx"
	"ortolan/core/ops"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/internal/decoder"
	"ortolan/internal/modelfile"
)

// watcher declines every step. It counts the products that it is offered, and notes their weights.
type watcher struct {
	products int
	weights  map[*ir.Storage]bool
}

func (*watcher) Name() string { return "watcher" }

func (w *watcher) Prepare(step *provider.Step) provider.Kernel {
	if _, ok := step.Op.(ir.MatMul); ok {
		w.products++
		w.weights[step.In[1].Constant.Storage] = true
	}
	return nil
}

// decoding is a run of the small decoder over a batch of equal sequences.
type decoding struct {
	*Engine
	watcher
	style   decoder.Style
	batch   int
	outputs map[string]tensor.Tensor
}

func newDecoding(style decoder.Style, batch int) *decoding {
	d := &decoding{style: style, batch: batch, watcher: watcher{weights: map[*ir.Storage]bool{}}}
	d.Engine = New(graph.Link(onnx.Decode(bytes.NewReader(decoder.Model(style))), ops.Catalog), []provider.Provider{&d.watcher}, nil)
	return d
}

// step gives the logits after the last token.
func (d *decoding) step(tokens ...int) []float64 {
	feeds := decoder.Feeds(d.style, d.outputs, slices.Repeat([][]int{tokens}, d.batch)...)
	var inputs []tensor.Tensor
	for _, info := range d.model.Main.Parameters {
		inputs = append(inputs, feeds[info.Name])
	}
	d.outputs = map[string]tensor.Tensor{}
	for i, output := range d.Run(inputs) {
		d.outputs[d.model.Main.Results[i].Name] = output.Clone()
	}
	logits := d.outputs["logits"].Floats()
	return logits[len(logits)-decoder.Vocabulary:]
}

func (d *decoding) lowerings() (all []*variant) {
	for _, positions := range d.variants {
		all = append(all, slices.Concat(positions...)...)
	}
	return all
}

func TestDecodingSettlesAfterTheSecondStep(t *testing.T) {
	for _, style := range decoder.Styles {
		// The prompt's length is also that of the batch or the number of heads, and no lowering may rely on that.
		for _, size := range []struct{ batch, prompt int }{{1, 1}, {1, 2}, {1, 4}, {2, 2}, {3, 8}} {
			t.Run(fmt.Sprint(style, size), func(t *testing.T) {
				d, tokens := newDecoding(style, size.batch), []int{5, 1, 4, 1, 9, 2, 6, 5}[:size.prompt]
				logits := d.step(tokens...)
				var lowerings, products, weights int
				for step := 2; step <= 100; step++ {
					tokens = append(tokens, (slices.Index(logits, slices.Max(logits))+step)%decoder.Vocabulary)
					if logits = d.step(tokens[len(tokens)-1]); step == 2 {
						lowerings, products, weights = len(d.lowerings()), d.products, len(d.weights)
					}
				}
				if len(d.lowerings()) != lowerings || d.products != products {
					t.Errorf("later steps added %d lowerings, and prepared %d products", len(d.lowerings())-lowerings, d.products-products)
				}
				whole := newDecoding(decoder.Spelled, 1)
				for i, want := range whole.step(tokens...) {
					if gap := logits[i] - want; !(max(gap, -gap) < 1e-4) {
						t.Fatalf("logit %d is %v with the cache, and %v without", i, logits[i], want)
					}
				}
				if style != decoder.Merged && weights != len(whole.weights) {
					t.Errorf("two lowerings have %d weights to pack, and one has %d", weights, len(whole.weights))
				}
			})
		}
	}
}

// Speech synthesisers number their frames with a range of floats.
func TestFloatRangeHoldsForEveryLength(t *testing.T) {
	g := &modelfile.Graph{}
	x := g.Input("x", tensor.Float32, "length")
	length := g.Op("Cast", modelfile.Attributes{"to": int(tensor.Float32)}, g.Op("Size", nil, x))
	d := decoding{Engine: engineOf(g.Finish("y", g.Op("Range", nil, g.Scalar(1), length, g.Scalar(2))))}
	for length := 4; length < 12; length++ {
		if got := d.Run([]tensor.Tensor{tensor.New(tensor.Float32, length)})[0].Floats(); !slices.Equal(got, []float64{1, 3, 5, 7, 9}[:length/2]) {
			t.Fatalf("a length of %d gave %v", length, got)
		}
	}
	if count := len(d.lowerings()); count != 1 {
		t.Errorf("there are %d lowerings, want 1", count)
	}
}
