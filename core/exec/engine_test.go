package exec

import (
	"bytes"
	"testing"

	"ortolan/core/graph"
	"ortolan/core/onnx"
	"ortolan/core/ops"
	"ortolan/core/tensor"
	"ortolan/internal/modelfile"
)

func engineOf(g *modelfile.Graph) *Engine {
	return New(graph.Link(onnx.Decode(bytes.NewReader(g.Model(21))), ops.Catalog), nil, nil)
}

func TestGrowingCacheIsLoweredOnce(t *testing.T) {
	g := &modelfile.Graph{}
	token, past := g.Input("token", tensor.Float32, 1, 4), g.Input("past", tensor.Float32, "length", 4)
	keys := g.Op("Concat", modelfile.Attributes{"axis": 0}, past, token)
	length := g.Op("Gather", nil, g.Op("Shape", nil, keys), g.Ints(0))
	positions := g.Op("Slice", nil, g.Constant(modelfile.Random(0, 1, 512)), g.Ints(0), length)
	scores := g.Op("Add", nil, g.Op("MatMul", nil, token, g.Op("Transpose", nil, keys)), positions)
	engine := engineOf(g.Finish("y", g.Op("MatMul", nil, g.Op("Softmax", nil, scores), keys)))
	for length := 2; length < 100; length++ {
		engine.Run([]tensor.Tensor{modelfile.Random(1, 1, 1, 4), modelfile.Random(2, 1, length, 4)})
	}
	if variants := engine.variants[engine.model.Main][0]; len(variants) != 1 || len(variants[0].sized) != maxInstances {
		t.Errorf("there are %d lowerings, the latest with %d sets of sizes; want 1 with %d", len(variants), len(variants[0].sized), maxInstances)
	}
}

func TestLoweringsAreBounded(t *testing.T) {
	g := &modelfile.Graph{}
	engine := engineOf(g.Finish("y", g.Op("Resize", nil, g.Input("x", tensor.Float32, 1), "", g.Input("scales", tensor.Float32, 1))))
	for scale := 1; scale < 3*maxVariants; scale++ {
		outputs := engine.Run([]tensor.Tensor{tensor.New(tensor.Float32, 1), tensor.Of([]float32{float32(scale)}, 1)})
		if outputs[0].Count() != scale {
			t.Fatalf("a scale of %d gave the shape %v", scale, outputs[0].Shape)
		}
	}
	if kept := len(engine.variants[engine.model.Main][0]); kept != maxVariants {
		t.Errorf("%d lowerings are kept, want %d", kept, maxVariants)
	}
}
