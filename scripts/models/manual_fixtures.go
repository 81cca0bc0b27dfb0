package main

import "ortolan/core/tensor"

// adder is the model.onnx of the manual's examples.
func adder() *graph {
	g := &graph{}
	a, b := g.Input("a", tensor.Float32, "rows", 2), g.Input("b", tensor.Float32, 2)
	return g.Finish("sum", g.Op("Add", nil, a, b)).Finish("product", g.Op("Mul", nil, a, b))
}

// addManualFixtures adds the models that the manual's examples name.
func addManualFixtures(all map[string]*graph) {
	// Its scores are the means of a picture's channels.
	classifier := &graph{}
	means := classifier.Op("GlobalAveragePool", nil, classifier.Input("x", tensor.Float32, "batch", 3, 224, 224))
	all["classifier"] = classifier.Finish("y", classifier.Op("Flatten", nil, means))

	// Its logit is the sum of the tokens so far.
	decoder := &graph{}
	token := decoder.Op("Cast", attributes{"to": int(tensor.Float32)}, decoder.Input("token", tensor.Int64, 1))
	present := decoder.Op("Concat", attributes{"axis": 0}, decoder.Input("past", tensor.Float32, "length"), token)
	all["decoder"] = decoder.Finish("logits", decoder.Op("ReduceSum", nil, present)).Finish("present", present)
}
