package main

import (
	"path/filepath"

	"ortolan/core/tensor"
	"ortolan/internal/modelfile"
)

const (
	// demoOpset is the first with Pad's wrap mode.
	demoOpset = 19
	// The demo's pictures are whole tiles, and wider and higher than the border.
	tile, border = 10, 60
)

func writeDemo(folder string) {
	write(filepath.Join(folder, "model.onnx"), adder().Model(opset))
	for _, padding := range []string{"reflect", "edge", "wrap", "constant"} {
		for _, pooling := range []string{"average", "max", "min", "none"} {
			write(filepath.Join(folder, "ink-"+padding+"-"+pooling+".onnx"), inkAndTiles(padding, pooling).Model(demoOpset))
		}
	}
	for name, g := range brokenModels() {
		write(filepath.Join(folder, "broken-"+name+".onnx"), g.Model(demoOpset))
	}
}

// inkAndTiles takes and gives a canvas's RGBA bytes. It pads a picture, pools its colours into tiles, and inks its edges.
func inkAndTiles(padding, pooling string) *graph {
	g := &graph{}
	op := func(name, operator string, attributes attributes, inputs ...string) string {
		addNamed(g, name, operator, attributes, inputs...)
		return name
	}
	x := op("to_float", "Cast", attributes{"to": int(tensor.Float32)}, g.Input("image", tensor.Uint8, 1, "height", "width", 4))
	x = op("to_planes", "Transpose", attributes{"perm": []int{0, 3, 1, 2}}, x)
	x = op("border", "Pad", attributes{"mode": padding}, x, g.Ints(0, 0, border, border, 0, 0, border, border))

	colours, window := x, attributes{"kernel_shape": []int{tile, tile}, "strides": []int{tile, tile}}
	switch pooling {
	case "average":
		colours = op("pool", "AveragePool", window, x)
	case "max":
		colours = op("pool", "MaxPool", window, x)
	case "min":
		colours = op("negate_back", "Neg", nil, op("pool", "MaxPool", window, op("negate", "Neg", nil, x)))
	}
	if colours != x {
		tiles := op("tiles", "Mul", nil, op("spread", "Unsqueeze", nil, colours, g.Ints(3, 5)), g.Constant(tileFace()))
		colours = op("mosaic", "Reshape", nil, tiles, op("size", "Shape", nil, x))
	}

	grey := op("grey", "Conv", nil, x, g.Constant(tensor.Of([]float32{0.299 / 255, 0.587 / 255, 0.114 / 255, 0}, 1, 4, 1, 1)))
	grey = op("rim", "Pad", attributes{"mode": "edge"}, grey, g.Ints(0, 0, 1, 1, 0, 0, 1, 1))
	sobel := tensor.Of([]float32{-1, 0, 1, -2, 0, 2, -1, 0, 1, -1, -2, -1, 0, 0, 0, 1, 2, 1}, 2, 1, 3, 3)
	slope := op("slope", "ReduceSumSquare", nil, op("sobel", "Conv", nil, grey, g.Constant(sobel)), g.Ints(1))
	shade := op("shade", "Reciprocal", nil, op("ink", "Add", nil, op("gain", "Mul", nil, slope, g.Scalar(7)), g.Scalar(1)))

	x = op("opaque", "Max", nil, op("paint", "Mul", nil, colours, shade), g.Constant(tensor.Of([]float32{0, 0, 0, 255}, 4, 1, 1)))
	x = op("to_pixels", "Transpose", attributes{"perm": []int{0, 2, 3, 1}}, x)
	return g.Output(tensor.Uint8, op("picture", "Cast", attributes{"to": int(tensor.Uint8)}, x))
}

// tileFace is the brightness of each pixel of a tile, which has a dark joint on two sides.
func tileFace() tensor.Tensor {
	face := make([]float32, tile*tile)
	for i := range face {
		face[i] = 1
		if i < tile || i%tile == 0 {
			face[i] = 0.88
		}
	}
	return tensor.Of(face, tile, 1, tile)
}

// addNamed adds a node that has the name of its one output.
func addNamed(g *graph, name, operator string, attributes attributes, inputs ...string) {
	g.Add(modelfile.Node(operator, attributes, inputs, name).Text(3, name))
}

// brokenModels has one model for each thing that validation guarantees.
func brokenModels() map[string]*graph {
	finish := func(g *graph, name, operator string, attributes attributes, inputs ...string) *graph {
		addNamed(g, name, operator, attributes, inputs...)
		return g.Output(tensor.Float32, name)
	}
	weights := func(t tensor.Type, bytes int, shape ...int) *graph {
		return &graph{Initializers: []modelfile.Message{modelfile.Header("weights", t, shape...).Bytes(9, make([]byte, bytes))}}
	}
	withInput := func(g *graph, dimensions ...any) *graph {
		g.Input("x", tensor.Float32, dimensions...)
		return g
	}
	hidden := &graph{Prefix: "hidden_"}
	hidden.Finish("hidden", hidden.Scalar(1))
	reflect := withInput(&graph{}, 1, 4)
	unknown := withInput(&graph{}, 4)
	addNamed(unknown, "first", "Levitate", nil, "x")
	shortPads := attributes{"kernel_shape": []int{3, 3}, "pads": []int{1, 1}}

	return map[string]*graph{
		"packed":    finish(weights(tensor.Uint4, 511, 1023), "unpack", "Cast", attributes{"to": int(tensor.Float32)}, "weights"),
		"payload":   finish(withInput(weights(tensor.Float32, 16, 1000, 1000), 1, 1000), "dense", "MatMul", nil, "x", "weights"),
		"subgraph":  finish(withInput(&graph{}, 4), "activation", "Relu", attributes{"body": hidden}, "x"),
		"reflect":   finish(reflect, "mirror", "Pad", attributes{"mode": "reflect"}, "x", reflect.Ints(0, 9, 0, 0)),
		"pooling":   finish(withInput(&graph{}, 1, 1, 8, 8), "pool", "MaxPool", shortPads, "x"),
		"operators": finish(unknown, "second", "Teleport", nil, "first"),
	}
}
