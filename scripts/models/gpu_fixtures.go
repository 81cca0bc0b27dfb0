package main

import (
	"fmt"
	"maps"

	"ortolan/core/tensor"
	"ortolan/internal/modelfile"
)

// addGPUFixtures adds the models behind the browser's WebGPU tests.
func addGPUFixtures(to map[string]*graph) {
	type attributes = modelfile.Attributes
	network := &graph{}
	x := network.Input("x", tensor.Float32, 1, 3, "height", "width")
	x = network.Op("Conv", attributes{"pads": []int{1, 1, 1, 1}}, x, network.Constant(modelfile.Random(1, 0.3, 8, 3, 3, 3)), network.Constant(modelfile.Random(2, 1, 8)))
	network.Finish("y", network.Op("AveragePool", attributes{"kernel_shape": []int{2, 2}}, network.Op("Relu", nil, x)))

	// Shaders have no float64, so the CPU has to wait for the first product.
	mixed := &graph{}
	weights := mixed.Constant(modelfile.Random(3, 0.1, 256, 256))
	x = mixed.Op("Cast", attributes{"to": int(tensor.Float64)}, mixed.Op("MatMul", nil, mixed.Input("x", tensor.Float32, "rows", 256), weights))
	mixed.Finish("y", mixed.Op("MatMul", nil, mixed.Op("Cast", attributes{"to": int(tensor.Float32)}, mixed.Op("Tanh", nil, x)), weights))

	many := &graph{}
	var inputs []string
	for i := range 20 {
		inputs = append(inputs, many.Input(fmt.Sprint("x", i), tensor.Float32, 2, "width"))
	}
	many.Finish("sum", many.Op("Sum", nil, inputs...)).Finish("joined", many.Op("Concat", attributes{"axis": 1}, inputs...))

	// It takes any type.
	border := &graph{}
	border.Add(modelfile.Node("Pad", attributes{"mode": "edge"}, []string{border.Input("x", tensor.Undefined), border.Ints(1, 1)}, "y"))
	border.Output(tensor.Undefined, "y")

	maps.Copy(to, map[string]*graph{"network": network, "mixed": mixed, "many": many, "border": border})
}
