package optimize_test

import (
	"math"
	"slices"
	"testing"

	"ortolan/core"
	"ortolan/core/ir"
	"ortolan/core/tensor"
	"ortolan/internal/cases"
	"ortolan/internal/modelfile"
	"ortolan/internal/random"
)

// run gives one output of the model as it is now, and the primitives that the run took.
func run(t *testing.T, m *random.Model, outputs ...string) (core.Tensor, []string) {
	t.Helper()
	m.Outputs = nil
	m.Output(tensor.Float32, outputs...)
	session := m.Load(t, core.Options{})
	result := m.Run(t, session)[outputs[0]]
	var primitives []string
	for _, step := range session.Steps() {
		primitives = append(primitives, step.Primitive)
	}
	return result, primitives
}

func requireNear(t *testing.T, got, want core.Tensor) {
	t.Helper()
	if err := cases.Compare(got, want, 1e-4, 1e-5); err != nil {
		t.Error(err)
	}
}

func TestGeluIsRecognized(t *testing.T) {
	random.Each(t, 100, func(t *testing.T, m *random.Model) {
		x, form := m.Feed(modelfile.Random(1, 6, 200)), random.Pick(m, "none", "tanh")
		got, _ := run(t, m, m.SpelledGelu(x, form))
		want, _ := run(t, m, m.Op("Gelu", modelfile.Attributes{"approximate": form}, x))
		// Spelled out, the sum with 1 rounds the negative tail away, so only one operation gives these very bits.
		if err := cases.Compare(got, want, 0, 0); err != nil {
			t.Error(err)
		}
	})
}

func TestGeluOfAProductKeepsItsFactor(t *testing.T) {
	random.Each(t, 30, func(t *testing.T, m *random.Model) {
		x, form := m.Op("Mul", nil, m.Feed(m.Floats(50)), m.Scalar(random.Pick[float32](m, 3, -3))), random.Pick(m, "none", "tanh")
		got, _ := run(t, m, m.SpelledGelu(x, form))
		want, _ := run(t, m, m.Op("Gelu", modelfile.Attributes{"approximate": form}, x))
		requireNear(t, got, want)
	})
}

func TestNormalizationIsRecognized(t *testing.T) {
	random.Each(t, 200, func(t *testing.T, m *random.Model) {
		shape, center := m.List(m.Between(1, 4), 3, 6), m.OneIn(2)
		from := m.IntN(len(shape))
		axes := ir.Axes(from, m.Between(from+1, len(shape)))
		weights := slices.Concat(shape[from:][:len(axes)], slices.Repeat([]int{1}, len(shape)-from-len(axes)))
		x, scale, bias := m.Feed(m.Floats(shape...)), m.Constant(m.Floats(weights...)), m.Constant(m.Floats(weights...))
		got, primitives := run(t, m, m.SpelledNorm(x, scale, bias, axes, center))
		if slices.Contains(primitives, "Reduce") || from == len(shape)-1 && len(primitives) > 1 {
			t.Errorf("axes %v of %v ran as %v", axes, shape, primitives)
		}
		if center {
			x = m.Op("Sub", nil, x, m.Op("ReduceMean", nil, x, m.Ints(axes...)))
		}
		squares := m.Op("Div", nil, m.Op("ReduceSumSquare", nil, x, m.Ints(axes...)), m.Scalar(float32(tensor.Count(weights))))
		y := m.Op("Div", nil, x, m.Op("Sqrt", nil, m.Op("Add", nil, squares, m.Scalar(1e-5))))
		want, _ := run(t, m, m.Op("Add", nil, m.Op("Mul", nil, y, scale), bias))
		requireNear(t, got, want)
	})
}

func TestAttentionIsRecognized(t *testing.T) {
	random.Each(t, 400, func(t *testing.T, m *random.Model) {
		weights, result := m.SpelledAttention()
		got, primitives := run(t, m, result)
		if !slices.Contains(primitives, "Attention") {
			t.Errorf("it ran as %v", primitives)
		}
		// Weights that are an output have to exist, so nothing is fused.
		want, primitives := run(t, m, result, weights)
		if slices.Contains(primitives, "Attention") {
			t.Errorf("with the weights it ran as %v", primitives)
		}
		requireNear(t, got, want)
	})
}

func TestAFillHidesAnyKey(t *testing.T) {
	random.Each(t, 60, func(t *testing.T, m *random.Model) {
		result := m.PaddedAttention()
		got, primitives := run(t, m, result)
		if !slices.Contains(primitives, "Attention") || slices.ContainsFunc(got.Floats(), math.IsNaN) {
			t.Errorf("it ran as %v, and gave %v", primitives, got.Floats())
		}
		requireNear(t, got, m.Run(t, m.Load(t, core.Options{Unoptimized: true}))[result])
	})
}

func TestMasksThatDoNotHideAKey(t *testing.T) {
	for name, mask := range map[string]func(m *random.Model, scores string) string{
		"added": func(m *random.Model, scores string) string {
			return m.Op("Add", nil, scores, m.Feed(tensor.Of([]float32{float32(math.Inf(-1)), 0}, 2)))
		},
		"scaled back": func(m *random.Model, scores string) string {
			return m.Op("Mul", nil, m.Op("Where", nil, m.Feed(tensor.Of([]bool{false, true}, 2)), scores, m.Scalar(-1e31)), m.Scalar(1e-31))
		},
	} {
		t.Run(name, func(t *testing.T) {
			random.Each(t, 1, func(t *testing.T, m *random.Model) {
				scores := m.Op("MatMul", nil, m.Feed(m.Floats(2, 1)), m.Feed(tensor.Of([]float32{float32(math.NaN()), 1}, 1, 2)))
				result := m.Op("MatMul", nil, m.Op("Softmax", nil, mask(m, scores)), m.Feed(m.Floats(2, 3)))
				got, _ := run(t, m, result)
				requireNear(t, got, m.Run(t, m.Load(t, core.Options{Unoptimized: true}))[result])
			})
		})
	}
}

// A causal mask and a padding mask both hide every key from a query in left padding.
func TestAFillReplacesEarlierMasks(t *testing.T) {
	random.Each(t, 1, func(t *testing.T, m *random.Model) {
		scores := m.Op("MatMul", nil, m.Feed(m.Floats(2, 3)), m.Feed(m.Floats(3, 2)))
		for _, seen := range [][]bool{{true, false, true, true}, {false, false, false, true}} {
			scores = m.Op("Where", nil, m.Feed(tensor.Of(seen, 2, 2)), scores, m.Scalar(-math.MaxFloat32))
		}
		got, primitives := run(t, m, m.Op("MatMul", nil, m.Op("Softmax", nil, scores), m.Feed(tensor.Of([]float32{2, 4}, 2, 1))))
		if !slices.Contains(primitives, "Attention") {
			t.Errorf("it ran as %v", primitives)
		}
		requireNear(t, got, tensor.Of([]float32{3, 4}, 2, 1))
	})
}

// A vision transformer starts with a transpose, which each layer's normalisation needs done.
func TestResidualsDoNotCarryATranspose(t *testing.T) {
	random.Each(t, 1, func(t *testing.T, m *random.Model) {
		x := m.Op("Transpose", nil, m.Feed(m.Floats(6, 5)))
		for range 3 {
			x = m.Op("Add", nil, x, m.Op("MatMul", nil, m.Op("LayerNormalization", nil, x, m.Constant(m.Floats(6))), m.Constant(m.Floats(6, 6))))
		}
		if _, primitives := run(t, m, x); len(primitives) != 7 {
			t.Errorf("it ran as %v; want one View, and a Normalize and a MatMul for each layer", primitives)
		}
	})
}
