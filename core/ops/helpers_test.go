package ops_test

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"ortolan/core"
	"ortolan/core/fault"
	"ortolan/core/tensor"
	"ortolan/internal/cases"
	"ortolan/internal/modelfile"
)

type (
	attributes = modelfile.Attributes
	tensors    = []tensor.Tensor
)

var (
	ints    = modelfile.Ints
	omitted tensor.Tensor
)

// floats is a float32 vector.
func floats(values ...float32) tensor.Tensor { return tensor.Of(values, len(values)) }

func texts(values ...string) tensor.Tensor {
	return tensor.Tensor{Type: tensor.String, Shape: []int{len(values)}, Strings: values}
}

func shaped(t tensor.Tensor, shape ...int) tensor.Tensor {
	t.Shape = shape
	return t
}

func as(to tensor.Type, t tensor.Tensor) tensor.Tensor {
	converted := tensor.New(to, t.Shape...)
	for i, value := range t.Floats() {
		to.SetFloat(converted.Data, i, value)
	}
	return converted
}

// example is one node, with either its results or the code that it is refused with.
type example struct {
	name, operator string
	opset          int
	attributes     attributes
	in, want       tensors
	refusal        fault.Code
}

func checkAll(t *testing.T, examples []example) {
	for _, e := range examples {
		t.Run(e.operator+" "+e.name, e.check)
	}
}

// check runs the node in the three ways that lower differently.
func (e example) check(t *testing.T) {
	t.Helper()
	for _, form := range []string{"fixed shapes", "open shapes", "constants"} {
		got, err := e.run(form)
		var refusal *fault.Error
		if e.refusal != "" && errors.As(err, &refusal) && refusal.Code == e.refusal {
			continue
		}
		if err == nil && e.refusal != "" {
			err = fmt.Errorf("it ran; want %s", e.refusal)
		}
		for i := 0; err == nil && i < len(e.want); i++ {
			if err = cases.Compare(got[fmt.Sprint("out", i)], e.want[i], 1e-4, 1e-5); err != nil {
				err = fmt.Errorf("output %d: %w", i, err)
			}
		}
		if err != nil {
			t.Fatalf("%s %v with %s: %v", e.operator, e.attributes, form, err)
		}
	}
}

func (e example) run(form string) (map[string]core.Tensor, error) {
	g, feeds := &modelfile.Graph{}, map[string]core.Tensor{}
	inputs, outputs := make([]string, len(e.in)), make([]string, max(len(e.want), 1))
	for i, in := range e.in {
		var dimensions []any
		for _, extent := range in.Shape {
			dimensions = append(dimensions, extent)
		}
		switch {
		case !in.Type.Valid():
		case form == "constants":
			inputs[i] = g.Constant(in)
		case form == "open shapes":
			dimensions = nil
			fallthrough
		default:
			inputs[i] = g.Input(fmt.Sprint("in", i), in.Type, dimensions...)
			feeds[inputs[i]] = in
		}
	}
	for i := range outputs {
		outputs[i] = fmt.Sprint("out", i)
	}
	g.Add(modelfile.Node(e.operator, e.attributes, inputs, outputs...))
	session, err := core.Load(bytes.NewReader(g.Output(tensor.Undefined, outputs...).Model(e.opset)), core.Options{})
	if err != nil {
		return nil, err
	}
	return session.Run(feeds)
}

// dice draws the parameters of a generated example.
type dice struct{ *rand.Rand }

// generate checks one example for each seed.
func generate(t *testing.T, seeds int, draw func(d dice) example) {
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), draw(dice{rand.New(rand.NewPCG(uint64(seed), 1))}).check)
	}
}

// list has count numbers from least to greatest.
func (d dice) list(count, least, greatest int) []int {
	values := make([]int, count)
	for i := range values {
		values[i] = least + d.IntN(greatest-least+1)
	}
	return values
}

func (d dice) tensor(shape ...int) tensor.Tensor { return modelfile.Random(d.Uint64(), 1, shape...) }

func pick[T any](d dice, options ...T) T { return options[d.IntN(len(options))] }

func with(base, more attributes) attributes {
	merged := maps.Clone(base)
	maps.Copy(merged, more)
	return merged
}

// positions yields the flat and the full index of each element of a shape.
func positions(shape []int) iter.Seq2[int, []int] {
	return func(yield func(int, []int) bool) {
		for flat := range tensor.Count(shape) {
			index, rest := make([]int, len(shape)), flat
			for axis, extent := range slices.Backward(shape) {
				index[axis], rest = rest%extent, rest/extent
			}
			if !yield(flat, index) {
				return
			}
		}
	}
}

// offset is the flat form of an index, or -1 outside the shape.
func offset(shape []int, index ...int) int {
	flat := 0
	for axis, extent := range shape {
		if index[axis] < 0 || index[axis] >= extent {
			return -1
		}
		flat = flat*extent + index[axis]
	}
	return flat
}

// at reads a float32 element, which is 0 outside the tensor.
func at(t tensor.Tensor, index ...int) float64 {
	if flat := offset(t.Shape, index...); flat >= 0 {
		return float64(tensor.As[float32](t.Data)[flat])
	}
	return 0
}

func add(t tensor.Tensor, value float64, index ...int) {
	if flat := offset(t.Shape, index...); flat >= 0 {
		tensor.As[float32](t.Data)[flat] += float32(value)
	}
}

// floatList is an attribute of the kind FLOATS.
func floatList(values ...float32) modelfile.Message {
	return modelfile.Message{}.Float(7, values...).Int(20, 6)
}
