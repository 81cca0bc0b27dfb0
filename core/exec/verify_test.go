package exec

import (
	"bytes"
	"strings"
	"testing"

	"ortolan/core/fault"
	"ortolan/core/graph"
	"ortolan/core/onnx"
	"ortolan/core/ops"
	"ortolan/core/tensor"
	"ortolan/internal/modelfile"
)

func TestVerifierStopsBrokenPlans(t *testing.T) {
	g := &modelfile.Graph{}
	x := g.Input("x", tensor.Float32)
	file := g.Finish("y", g.Op("MatMul", nil, g.Op("MatMul", nil, x, x), x)).Model(21)
	for want, damage := range map[string]func(p *program, input *tensor.Tensor){
		"from step 0 to 0":        func(p *program, _ *tensor.Tensor) { p.temporaries[0].last = 0 },
		"uses 36 bytes of buffer": func(p *program, _ *tensor.Tensor) { p.temporaries[0].value.Type = tensor.Uint8 },
		"an input that holds 8":   func(_ *program, input *tensor.Tensor) { input.Data = input.Data[:8] },
	} {
		e := New(graph.Link(onnx.Decode(bytes.NewReader(file)), ops.Catalog), nil, nil)
		input := tensor.New(tensor.Float32, 3, 3)
		e.Run([]tensor.Tensor{input})
		v := e.variants[e.model.Main][0][0]
		v.sized = nil
		damage(v.program, &input)
		if err := fault.Try(func() { e.Run([]tensor.Tensor{input}) }); err == nil || !strings.Contains(err.Message, want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
