package main

import (
	"ortolan/core/tensor"
	"ortolan/internal/modelfile"
)

// workload is a model of one input, x, and one output, y.
func workload(shape []any, body func(g *graph, x string) string) *graph {
	g := &graph{}
	return g.Finish("y", body(g, g.Input("x", tensor.Float32, shape...)))
}

func weights(g *graph, shape ...int) string {
	return g.Constant(modelfile.Random(uint64(len(g.Initializers)), 0.1, shape...))
}

// operators are the benchmark's small workloads. Their input shapes are fixed, so the benchmark reads them from the models.
func operators() map[string]*graph {
	window := func(stride int) attributes {
		return attributes{"kernel_shape": []int{3, 3}, "strides": []int{stride, stride}, "pads": []int{1, 1, 1, 1}}
	}
	image := []any{1, 64, 112, 112}
	return map[string]*graph{
		"matmul": workload([]any{512, 512}, func(g *graph, x string) string {
			return g.Op("MatMul", nil, x, weights(g, 512, 512))
		}),
		"matmul-inputs": workload([]any{512, 512}, func(g *graph, x string) string {
			return g.Op("MatMul", nil, x, g.Input("b", tensor.Float32, 512, 512))
		}),
		"conv": workload([]any{1, 64, 56, 56}, func(g *graph, x string) string {
			return g.Op("Conv", window(1), x, weights(g, 64, 64, 3, 3), weights(g, 64))
		}),
		"depthwise": workload([]any{1, 144, 56, 56}, func(g *graph, x string) string {
			grouped := window(1)
			grouped["group"] = 144
			return g.Op("Conv", grouped, x, weights(g, 144, 1, 3, 3), weights(g, 144))
		}),
		"maxpool":     workload(image, func(g *graph, x string) string { return g.Op("MaxPool", window(2), x) }),
		"averagepool": workload(image, func(g *graph, x string) string { return g.Op("AveragePool", window(1), x) }),
		"pad": workload(image, func(g *graph, x string) string {
			return g.Op("Pad", attributes{"mode": "reflect"}, x, g.Ints(0, 0, 2, 2, 0, 0, 2, 2))
		}),
		"mlp": workload([]any{1, 32}, func(g *graph, x string) string {
			hidden := g.Op("Relu", nil, g.Op("Gemm", nil, x, weights(g, 32, 64), weights(g, 64)))
			return g.Op("Gemm", nil, hidden, weights(g, 64, 4), weights(g, 4))
		}),
	}
}
