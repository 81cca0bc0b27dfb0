package main

import "ortolan/core/tensor"

// edgeDetector takes a canvas's RGBA bytes, and gives the strength of the edge at each pixel, from 0 to 1.
func edgeDetector() *graph {
	g := &graph{}
	x := g.Op("Cast", attributes{"to": int(tensor.Float32)}, g.Input("image", tensor.Uint8, 1, "height", "width", 4))
	x = g.Op("Transpose", attributes{"perm": []int{0, 3, 1, 2}}, x)
	brightness := g.Op("Conv", nil, x, g.Constant(tensor.Of([]float32{0.299 / 255, 0.587 / 255, 0.114 / 255, 0}, 1, 4, 1, 1)))
	padded := g.Op("Pad", attributes{"mode": "edge"}, brightness, g.Ints(0, 0, 2, 2, 0, 0, 2, 2))
	smooth := g.Op("AveragePool", attributes{"kernel_shape": []int{3, 3}}, padded)
	sobel := tensor.Of([]float32{-1, 0, 1, -2, 0, 2, -1, 0, 1, -1, -2, -1, 0, 0, 0, 1, 2, 1}, 2, 1, 3, 3)
	slope := g.Op("ReduceL2", attributes{"axes": []int{1}}, g.Op("Conv", nil, smooth, g.Constant(sobel)))
	return g.Finish("edges", g.Op("Tanh", nil, g.Op("Mul", nil, slope, g.Scalar(2))))
}
