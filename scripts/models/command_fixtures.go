package main

import (
	"ortolan/core/tensor"
	"ortolan/internal/modelfile"
)

// addCommandFixtures adds the models behind the tests of the ortolan command.
func addCommandFixtures(all map[string]*graph) {
	padded := func() *graph {
		g := &graph{}
		window := attributes{"kernel_shape": []int{2}, "auto_pad": "VALID", "pads": []int{1, 1}}
		return g.Finish("y", g.Op("MaxPool", window, g.Input("x", tensor.Float32, 1, 1, 4)))
	}
	faulty := padded()
	faulty.Op("Clear\x1b[2J\u009b\u202e", nil, "x")
	faulty.Op("Reshape", nil, "x", faulty.Ints(5))

	climbing := &graph{}
	climbing.Add(modelfile.Node("Identity", nil, []string{climbing.Input("x", tensor.Undefined)}, "../y"))
	all["padded"], all["faulty"], all["climbing"] = padded(), faulty, climbing.Output(tensor.Undefined, "../y")
}
