package main

import "ortolan/core/tensor"

// addLimitFixtures adds models whose inputs decide how long they run.
func addLimitFixtures(all map[string]*graph) {
	body := &graph{Prefix: "body"}
	body.Input("i", tensor.Int64)
	body.Output(tensor.Bool, body.Input("more", tensor.Bool))
	body.Output(tensor.Float32, body.Op("Add", nil, body.Input("count", tensor.Float32), body.Scalar(1)))
	count := &graph{}
	all["count"] = count.Finish("y", count.Op("Loop", attributes{"body": body}, count.Input("trips", tensor.Int64), "", count.Scalar(0)))

	square, blur := &graph{}, &graph{}
	all["square"] = square.Finish("y", square.Op("MatMul", nil, square.Input("x", tensor.Float32), "x"))
	all["blur"] = blur.Finish("y", blur.Op("Conv", attributes{"auto_pad": "SAME_UPPER"}, blur.Input("x", tensor.Float32), "x"))
}
