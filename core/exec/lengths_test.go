package exec

import (
	"testing"

	"ortolan/core/tensor"
	"ortolan/internal/modelfile"
)

// Positions and masks that follow from an input's length must neither end a segment nor tie a lowering to that length.
func TestMasksHoldForEveryLength(t *testing.T) {
	g := &modelfile.Graph{}
	x := g.Input("x", tensor.Float32, "length")
	length, last := g.Op("Shape", nil, x), g.Ints(-1)
	positions := g.Op("Range", nil, g.Ints(0), length, g.Ints(1))
	hot := g.Op("OneHot", nil, positions, length, g.Constant(tensor.Of([]float32{0, 1}, 2)))
	lower := g.Op("Trilu", modelfile.Attributes{"upper": 0}, g.Op("Expand", nil, x, g.Op("Shape", nil, hot)), g.Op("Sub", nil, length, length))
	sums := g.Op("Einsum", modelfile.Attributes{"equation": "ij,jk,kl->i"}, lower, hot, g.Op("EyeLike", nil, hot))
	sums = g.Op("ScatterElements", modelfile.Attributes{"reduction": "add"}, sums, positions, g.Op("CumSum", nil, x, last))
	engine := engineOf(g.Finish("y", g.Op("GatherElements", nil, sums, last)))
	for length := 2; length < 20; length++ {
		ones := tensor.New(tensor.Float32, length)
		for i := range length {
			ones.Type.SetFloat(ones.Data, i, 1)
		}
		if got := engine.Run([]tensor.Tensor{ones})[0].Floats()[0]; got != float64(2*length) {
			t.Fatalf("a length of %d gave %v", length, got)
		}
	}
	if variants := engine.variants[engine.model.Main][0]; len(variants) != 1 || variants[0].End != len(engine.model.Main.Nodes) {
		t.Errorf("there are %d lowerings, the latest of %d nodes; want 1 of all", len(variants), variants[0].End)
	}
}
