package ops_test

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"

	"ortolan/core"
	"ortolan/core/tensor"
	"ortolan/internal/modelfile"
)

// sampler loads one node with constant inputs, and returns a function that runs it.
func sampler(t *testing.T, operator string, a attributes, in ...tensor.Tensor) func() []float64 {
	g := &modelfile.Graph{}
	var inputs []string
	for _, value := range in {
		inputs = append(inputs, g.Constant(value))
	}
	output := g.Op(operator, a, inputs...)
	session, err := core.Load(bytes.NewReader(g.Output(tensor.Undefined, output).Model(22)), core.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return func() []float64 {
		results, err := session.Run(nil)
		if err != nil {
			t.Fatal(err)
		}
		return results[output].Floats()
	}
}

func TestDistributions(t *testing.T) {
	const count = 40000
	filled := func(value float32) tensor.Tensor { return tensor.Of(slices.Repeat([]float32{value}, count), count) }
	normal := func(x float64) float64 { return (1 + math.Erf(x/math.Sqrt2)) / 2 }
	for _, c := range []struct {
		operator   string
		attributes attributes
		in         tensors
		// below gives the share of the results that should lie below each bound.
		below map[float64]float64
	}{
		{"RandomNormal", attributes{"shape": []int{count}, "mean": 1.0, "scale": 2.0}, nil, map[float64]float64{-5: normal(-3), -1: normal(-1), 1: 0.5, 5: normal(2), 8: normal(3.5)}},
		{"RandomNormalLike", attributes{"dtype": int(tensor.Float64)}, tensors{filled(0)}, map[float64]float64{-2.5: normal(-2.5), 0.5: normal(0.5)}},
		{"RandomUniform", attributes{"shape": []int{count}, "low": -1.0, "high": 3.0}, nil, map[float64]float64{-1: 0, 0: 0.25, 3: 1}},
		{"RandomUniformLike", attributes{}, tensors{as(tensor.Float64, filled(0))}, map[float64]float64{0: 0, 0.7: 0.7, 1: 1}},
		{"Bernoulli", attributes{}, tensors{filled(0.3)}, map[float64]float64{0: 0, 1: 0.7, 1.1: 1}},
		{"Multinomial", attributes{"sample_size": count}, tensors{shaped(floats(-infinity, 100, 100+math.Ln2, -infinity), 1, 4)}, map[float64]float64{1: 0, 2: 1.0 / 3, 3: 1}},
	} {
		values := sampler(t, c.operator, with(c.attributes, attributes{"seed": 1.0}), c.in...)()
		slices.Sort(values)
		for bound, want := range c.below {
			rank, _ := slices.BinarySearch(values, bound)
			if got := float64(rank) / count; math.Abs(got-want) > 4*math.Sqrt(want*(1-want)/count) {
				t.Errorf("%s has %v of its results below %v, want %v", c.operator, got, bound, want)
			}
		}
	}
}

func TestSeeds(t *testing.T) {
	load := func(a attributes) func() []float64 { return sampler(t, "RandomNormalLike", a, floats(0, 0, 0, 0)) }
	seeded := load(attributes{"seed": 0.5})
	first := seeded()
	if !slices.Equal(first, load(attributes{"seed": 0.5})()) {
		t.Error("two sessions with one seed start differently")
	}
	if slices.Equal(first, seeded()) || slices.Equal(first, load(attributes{"seed": 0.25})()) || slices.Equal(load(nil)(), load(nil)()) {
		t.Error("another run, another seed or no seed repeats the numbers")
	}
}

func TestOutOfScope(t *testing.T) {
	if _, err := (example{operator: "ImageDecoder", opset: 20, in: tensors{floats(0)}}).run("constants"); err == nil || !strings.Contains(err.Error(), "out of scope") {
		t.Errorf("got %v", err)
	}
}
