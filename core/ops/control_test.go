package ops_test

import (
	"testing"

	"ortolan/core/fault"
	"ortolan/core/tensor"
	"ortolan/internal/modelfile"
)

func truth(value bool) tensor.Tensor { return tensor.Of([]bool{value}) }

// loopBody passes its state through an operator that takes it twice, emits it, and stops after iteration 2.
func loopBody(operator string, written attributes) attributes {
	g := &modelfile.Graph{Prefix: "body"}
	iteration, _, state := g.Input("i", tensor.Int64), g.Input("on", tensor.Bool), g.Input("state", tensor.Float32)
	g.Output(tensor.Bool, g.Op("Less", nil, iteration, g.Constant(shaped(ints(2)))))
	return attributes{"body": g.Output(tensor.Float32, g.Op(operator, written, state, state), state)}
}

func TestLoop(t *testing.T) {
	double, one := loopBody("Add", nil), shaped(floats(1))
	checkAll(t, []example{
		{"trip count", "Loop", 11, double, tensors{shaped(ints(2)), truth(true), one}, tensors{shaped(floats(4)), floats(1, 2)}, ""},
		{"condition", "Loop", 21, double, tensors{omitted, truth(true), one}, tensors{shaped(floats(8)), floats(1, 2, 4)}, ""},
		{"never entered", "Loop", 1, double, tensors{shaped(ints(2)), truth(false), one}, tensors{one, floats()}, ""},
		{"negative trip count", "Loop", 13, double, tensors{shaped(ints(-1)), omitted, one}, tensors{one, floats()}, ""},
		{"scan output that grows", "Loop", 13, loopBody("Concat", attributes{"axis": 0}), tensors{omitted, truth(true), floats(1)}, nil, fault.Shape},
	})
}

func TestScan(t *testing.T) {
	g := &modelfile.Graph{Prefix: "body"}
	sum := g.Op("Add", nil, g.Input("sum", tensor.Float32), g.Input("row", tensor.Float32))
	sums := attributes{"body": g.Output(tensor.Float32, sum, g.Op("Identity", nil, sum)), "num_scan_inputs": 1}
	start, x := floats(0, 10), shaped(floats(1, 2, 3, 4, 5, 6), 2, 3)
	checkAll(t, []example{
		{"axes", "Scan", 11, with(sums, attributes{"scan_input_axes": []int{-1}, "scan_output_axes": []int{1}}),
			tensors{start, x}, tensors{floats(6, 25), shaped(floats(1, 3, 6, 14, 19, 25), 2, 3)}, ""},
		{"directions", "Scan", 9, with(sums, attributes{"scan_input_directions": []int{1}, "scan_output_directions": []int{1}}),
			tensors{floats(0, 0, 0), x}, tensors{floats(5, 7, 9), shaped(floats(5, 7, 9, 4, 5, 6), 2, 3)}, ""},
		{"empty", "Scan", 16, sums, tensors{shaped(floats(7)), floats()}, tensors{shaped(floats(7)), floats()}, ""},
		{"batch with lengths", "Scan", 8, with(sums, attributes{"directions": []int{1}}),
			tensors{ints(3, 2), start, x}, tensors{floats(6, 19), shaped(floats(3, 5, 6, 15, 19, 0), 2, 3)}, ""},
	})
}
