package main

import (
	"ortolan/core/tensor"
	"ortolan/internal/modelfile"
)

// fixtures are the models behind the tests of the JavaScript API.
func fixtures() map[string]*graph {
	// Its input has no declared type, and its names would do harm as code or as keys of an object.
	echo := &graph{}
	echo.Add(modelfile.Node("Identity", nil, []string{echo.Input("<b>\"\n\\", tensor.Undefined)}, "__proto__"))
	echo.Output(tensor.Undefined, "__proto__")

	pick := &graph{}
	pick.Finish("y", pick.Op("Gather", nil, pick.Constant(tensor.Of([]float32{10, 20, 30}, 3)), pick.Input("index", tensor.Int64)))

	zeros := &graph{}
	zeros.Finish("y", zeros.Op("ReduceSum", nil, zeros.Op("ConstantOfShape", nil, zeros.Input("shape", tensor.Int64))))

	containers := &graph{}
	passOn := func(name string, typeProto modelfile.Message) {
		containers.Add(modelfile.Node("Identity", nil, []string{containers.TypedInput(name, typeProto)}, name+"Out"))
		containers.Output(tensor.Undefined, name+"Out")
	}
	passOn("list", modelfile.SequenceType(modelfile.TensorType(tensor.String)))
	passOn("maps", modelfile.SequenceType(modelfile.MapType(tensor.Int64, tensor.Float32)))
	passOn("names", modelfile.MapType(tensor.String, tensor.String))
	passOn("maybe", modelfile.OptionalType(modelfile.TensorType(tensor.Float32)))

	// It grows a cache as a decoder does. "turned" has the same shape, and does not start with the past.
	growing := &graph{}
	past, fresh := growing.Input("past", tensor.Float32, "heads", "length", "width"), growing.Input("fresh", tensor.Float32, "heads", "new", "width")
	growing.Finish("present", growing.Op("Concat", modelfile.Attributes{"axis": 1}, past, fresh))
	growing.Finish("turned", growing.Op("Concat", modelfile.Attributes{"axis": 1}, fresh, past))

	external := func(location string) *graph {
		g := &graph{Initializers: []modelfile.Message{modelfile.External(modelfile.Header("w", tensor.Float32, 2), "location", location)}}
		return g.Finish("y", g.Op("Add", nil, g.Input("x", tensor.Float32, 2), "w"))
	}
	all := map[string]*graph{
		"arithmetic": adder(), "echo": echo, "pick": pick, "zeros": zeros, "containers": containers, "growing": growing,
		"external": external("./weights.bin"), "external-encoded": external("%2e%2e/weights.bin"),
	}
	addGPUFixtures(all)
	addCommandFixtures(all)
	addLimitFixtures(all)
	addManualFixtures(all)
	return all
}
