package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"

	"ortolan/core/tensor"
	"ortolan/internal/modelfile"
)

const sweepOpset = 21

// row is a model of one operator. Its exported fields are those of a Workload in scripts/bench/families.ts.
type row struct {
	Family string `json:"family"`
	Name   string `json:"name"`
	Model  string `json:"model"`
	// Ranges has, for each input, the least value and the bound that all stay below.
	Ranges    [][2]float64 `json:"ranges"`
	Tolerance float64      `json:"tolerance,omitempty"`

	graph   graph
	inputs  []string
	outputs int
}

// part adds an operand or a setting to a row, and gives its words in the row's name.
type part func(r *row) string

type sweep struct {
	family string
	rows   []*row
}

func (s *sweep) add(operator string, a attributes, parts ...part) {
	r := &row{Family: s.family, Model: fmt.Sprint("families/", len(s.rows)), outputs: 1}
	words := []string{strings.TrimPrefix(operator, "com.microsoft.")}
	for _, p := range parts {
		words = append(words, p(r))
	}
	for _, name := range slices.Sorted(maps.Keys(a)) {
		words = append(words, fmt.Sprint(name, "=", a[name]))
	}
	r.Name = strings.Join(strings.Fields(strings.Join(words, " ")), " ")
	var outputs []string
	for i := range r.outputs {
		outputs = append(outputs, fmt.Sprint("y", i))
		r.graph.Outputs = append(r.graph.Outputs, modelfile.Message{}.Text(1, outputs[i]))
	}
	r.graph.Add(modelfile.Node(operator, a, r.inputs, outputs...))
	s.rows = append(s.rows, r)
}

func describe(t tensor.Type, shape []int) string {
	extents := strings.ReplaceAll(fmt.Sprint(shape), " ", "×")
	if t == tensor.Float32 {
		return extents
	}
	return t.String() + extents
}

// between is an input of the model.
func between(t tensor.Type, least, bound float64, shape ...int) part {
	return func(r *row) string {
		dimensions := make([]any, len(shape))
		for i, extent := range shape {
			dimensions[i] = extent
		}
		r.inputs = append(r.inputs, r.graph.Input(fmt.Sprint("x", len(r.Ranges)), t, dimensions...))
		r.Ranges = append(r.Ranges, [2]float64{least, bound})
		return describe(t, shape)
	}
}

func floats(shape ...int) part   { return between(tensor.Float32, -1, 1, shape...) }
func positive(shape ...int) part { return between(tensor.Float32, 0.1, 2, shape...) }
func halves(shape ...int) part   { return between(tensor.Float16, -1, 1, shape...) }
func longs(shape ...int) part    { return between(tensor.Int64, -1000, 1000, shape...) }
func ints(shape ...int) part     { return between(tensor.Int32, -1000, 1000, shape...) }
func octets(shape ...int) part   { return between(tensor.Uint8, 0, 256, shape...) }
func bools(shape ...int) part    { return between(tensor.Bool, 0, 2, shape...) }

func indices(extent int, shape ...int) part {
	return between(tensor.Int64, 0, float64(extent), shape...)
}

func constant(t tensor.Tensor, words string) part {
	return func(r *row) string {
		r.inputs = append(r.inputs, r.graph.Constant(t))
		return words
	}
}

// stored is an initializer of random values.
func stored(t tensor.Type, least, bound float64, shape ...int) part {
	values, source := tensor.New(t, shape...), rand.New(rand.NewPCG(uint64(tensor.Count(shape)), 0))
	for i := range tensor.Count(shape) {
		t.SetFloat(values.Data, i, least+(bound-least)*source.Float64())
	}
	return constant(values, "w:"+describe(t, shape))
}

func learned(shape ...int) part { return stored(tensor.Float32, -0.1, 0.1, shape...) }

func list(values ...int) part { return constant(modelfile.Ints(values...), fmt.Sprint(values)) }

func scales(values ...float32) part {
	return constant(tensor.Of(values, len(values)), fmt.Sprint(values))
}

func scalar(t tensor.Type, value float64) part {
	one := tensor.New(t)
	t.SetFloat(one.Data, 0, value)
	return constant(one, fmt.Sprint(value))
}

func omitted(r *row) string {
	r.inputs = append(r.inputs, "")
	return ""
}

func outputs(count int) part {
	return func(r *row) string {
		r.outputs = count
		return ""
	}
}

// within lets outputs differ by a share of their range.
func within(tolerance float64) part {
	return func(r *row) string {
		r.Tolerance = tolerance
		return ""
	}
}

// writeSweep writes every row's model, and the list of them.
func writeSweep(folder string) {
	s := &sweep{}
	for _, family := range families {
		s.family = family.name
		family.fill(s)
	}
	for _, r := range s.rows {
		write(filepath.Join(folder, r.Model+".onnx"), r.graph.Model(sweepOpset))
	}
	text, err := json.Marshal(s.rows)
	check(err)
	write(filepath.Join(folder, "families", "index.json"), text)
}
