package ops_test

import (
	"math"
	"slices"
	"testing"

	"ortolan/core/fault"
	"ortolan/core/tensor"
)

const hidden = 2

// network is a recurrent node in the time-first layout. variant is linear_before_reset or input_forget.
type network struct {
	operator              string
	gates                 int
	x, w, r, b, peepholes tensor.Tensor
	clip                  float64
	variant               bool
}

// step is the specification's formula for one row of the batch.
func (n network) step(direction, time, row int, h, c []float64) (nextH, nextC []float64) {
	input := func(gate, j int) float64 {
		sum := at(n.b, direction, gate*hidden+j)
		for k := range n.x.Shape[2] {
			sum += at(n.x, time, row, k) * at(n.w, direction, gate*hidden+j, k)
		}
		return sum
	}
	recall := func(gate, j int, state []float64) float64 {
		sum := at(n.b, direction, (n.gates+gate)*hidden+j)
		for k, value := range state {
			sum += value * at(n.r, direction, gate*hidden+j, k)
		}
		return sum
	}
	tanh := func(x float64) float64 { return math.Tanh(min(max(x, -n.clip), n.clip)) }
	gate := func(gate, j int, memory float64) float64 {
		x := input(gate, j) + recall(gate, j, h) + memory*at(n.peepholes, direction, gate*hidden+j)
		return 1 / (1 + math.Exp(-min(max(x, -n.clip), n.clip)))
	}
	nextH, nextC = make([]float64, hidden), make([]float64, hidden)
	for j := range hidden {
		switch n.operator {
		case "RNN":
			nextH[j] = tanh(input(0, j) + recall(0, j, h))
		case "GRU":
			recalled := recall(2, j, []float64{gate(1, 0, 0) * h[0], gate(1, 1, 0) * h[1]})
			if n.variant {
				recalled = gate(1, j, 0) * recall(2, j, h)
			}
			nextH[j] = (1-gate(0, j, 0))*tanh(input(2, j)+recalled) + gate(0, j, 0)*h[j]
		case "LSTM":
			forget := gate(2, j, c[j])
			if n.variant {
				forget = 1 - gate(0, j, c[j])
			}
			nextC[j] = forget*c[j] + gate(0, j, c[j])*tanh(input(3, j)+recall(3, j, h))
			nextH[j] = gate(1, j, nextC[j]) * math.Tanh(nextC[j])
		}
	}
	return nextH, nextC
}

// run gives Y, Y_h and Y_c.
func (n network) run(reversed []bool, lengths []int, initialH, initialC tensor.Tensor) tensors {
	y := tensor.New(tensor.Float32, n.x.Shape[0], len(reversed), len(lengths), hidden)
	finalH, finalC := tensor.New(tensor.Float32, y.Shape[1:]...), tensor.New(tensor.Float32, y.Shape[1:]...)
	for _, index := range positions(y.Shape[1:3]) {
		direction, row := index[0], index[1]
		load := func(t tensor.Tensor) []float64 { return t.Floats()[offset(t.Shape, direction, row, 0):][:hidden] }
		store := func(t tensor.Tensor, state []float64, leading ...int) {
			for j, value := range state {
				add(t, value, append(leading, direction, row, j)...)
			}
		}
		h, c := load(initialH), load(initialC)
		for time := range lengths[row] {
			if reversed[direction] {
				time = lengths[row] - 1 - time
			}
			h, c = n.step(direction, time, row, h, c)
			store(y, h, time)
		}
		store(finalH, h)
		store(finalC, c)
	}
	return tensors{y, finalH, finalC}
}

// batchFirst moves the last axis but one to the front.
func batchFirst(t tensor.Tensor) tensor.Tensor {
	move := func(list []int) []int {
		batch := len(list) - 2
		return slices.Concat(list[batch:batch+1], list[:batch], list[batch+1:])
	}
	moved := tensor.New(t.Type, move(t.Shape)...)
	for _, index := range positions(t.Shape) {
		add(moved, at(t, index...), move(index)...)
	}
	return moved
}

func TestRecurrentOperatorsMatchTheirDefinitions(t *testing.T) {
	generate(t, 150, func(d dice) example {
		n := pick(d, network{operator: "RNN", gates: 1}, network{operator: "GRU", gates: 3}, network{operator: "LSTM", gates: 4})
		direction, steps, batch, variant := pick(d, "forward", "reverse", "bidirectional"), d.IntN(5), 1+d.IntN(3), d.IntN(2)
		reversed := map[string][]bool{"forward": {false}, "reverse": {true}, "bidirectional": {false, true}}[direction]
		count, width := len(reversed), n.gates*hidden
		n.x, n.w, n.r, n.b = d.tensor(steps, batch, 3), d.tensor(count, width, 3), d.tensor(count, width, hidden), d.tensor(count, 2*width)
		n.peepholes, n.clip, n.variant = d.tensor(count, 3*hidden), pick(d, 0.5, 100), variant == 1
		h, c, lengths := d.tensor(count, batch, hidden), d.tensor(count, batch, hidden), d.list(batch, 0, steps)
		e := example{operator: n.operator, opset: 22, attributes: attributes{"direction": direction, "hidden_size": hidden, "clip": n.clip}}
		e.in = tensors{n.x, n.w, n.r, n.b, as(tensor.Int32, ints(lengths...)), h, c, n.peepholes}
		if d.IntN(2) == 0 {
			e.in[4], lengths = omitted, d.list(batch, steps, steps)
		}
		e.want = n.run(reversed, lengths, h, c)
		if d.IntN(2) == 0 {
			for _, t := range []*tensor.Tensor{&e.in[0], &e.in[5], &e.in[6], &e.want[0], &e.want[1], &e.want[2]} {
				*t = batchFirst(*t)
			}
			e.attributes["layout"] = 1
		}
		if name := map[string]string{"GRU": "linear_before_reset", "LSTM": "input_forget"}[n.operator]; name != "" {
			e.attributes[name] = variant
		}
		if n.operator != "LSTM" {
			e.in, e.want = e.in[:6], e.want[:2]
		}
		return e
	})
}

func TestRecurrentForms(t *testing.T) {
	x, one := shaped(floats(1, -3), 2, 1, 1), shaped(floats(1), 1, 1, 1)
	half := func(t tensor.Tensor) tensor.Tensor { return as(tensor.Float16, t) }
	checkAll(t, []example{
		{"float16", "RNN", 7, attributes{"activations": []string{"Relu"}}, tensors{half(x), half(one), half(one)},
			tensors{half(shaped(floats(1, 0), 2, 1, 1, 1)), half(shaped(floats(0), 1, 1, 1))}, ""},
		{"alpha goes to the function that takes one", "RNN", 14,
			attributes{"direction": "bidirectional", "activations": []string{"Relu", "LeakyRelu"}, "activation_alpha": floatList(0.5)},
			tensors{x, shaped(floats(1, 1), 2, 1, 1), shaped(floats(1, 1), 2, 1, 1)}, tensors{shaped(floats(1, -0.25, 0, -1.5), 2, 2, 1, 1)}, ""},
		{"length beyond the input", "RNN", 14, nil, tensors{x, one, one, omitted, as(tensor.Int32, ints(3))}, nil, fault.Value},
		{"negative clip", "RNN", 14, attributes{"clip": -1.0}, tensors{x, one, one}, nil, fault.Attribute},
	})
}
