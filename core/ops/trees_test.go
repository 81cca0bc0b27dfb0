package ops_test

import (
	"math"
	"testing"

	"ortolan/core"
	"ortolan/core/fault"
	"ortolan/core/tensor"
	"ortolan/internal/cases"
)

func TestRandomTrees(t *testing.T) {
	for seed := range uint64(300) {
		cases.RandomTrees(t, seed, core.Options{})
	}
}

// stump has one tree, whose ids are not its positions. It sends feature 1 to leaf 3 if that is at most 0.5, and otherwise to leaf 9.
func stump(prefix string, targets []int, weights ...float32) attributes {
	return attributes{
		"nodes_treeids": []int{4, 4, 4}, "nodes_nodeids": []int{5, 9, 3}, "nodes_modes": []string{"BRANCH_LEQ", "LEAF", "LEAF"},
		"nodes_featureids": []int{1, 0, 0}, "nodes_values": floatList(0.5, 0, 0), "nodes_truenodeids": []int{3, 0, 0}, "nodes_falsenodeids": []int{9, 0, 0},
		prefix + "_treeids": []int{4, 4}, prefix + "_nodeids": []int{3, 9}, prefix + "_ids": targets, prefix + "_weights": floatList(weights...),
	}
}

var nan = float32(math.NaN())

func TestListedTrees(t *testing.T) {
	const regressor, classifier = "ai.onnx.ml.TreeEnsembleRegressor", "ai.onnx.ml.TreeEnsembleClassifier"
	x, values := tensors{shaped(floats(9, 0.5, 9, 0.6, 9, nan), 3, 2)}, stump("target", []int{0, 0}, 1, 2)
	column := func(values ...float32) tensors { return tensors{shaped(floats(values...), len(values), 1)} }
	labels := attributes{"classlabels_strings": []string{"no", "yes"}}
	checkValues(t, []example{
		{"missing goes to false", regressor, 1, values, x, column(1, 2, 2), ""},
		{"missing goes to true", regressor, 3, with(values, attributes{"nodes_missing_value_tracks_true": []int{1, 0, 0}}), x, column(1, 2, 1), ""},
		{"one sample", regressor, 1, values, tensors{ints(0, 1)}, column(2), ""},
		{"float64 features", regressor, 3, values, tensors{tensor.Of([]float64{0, 0.5 + 1e-12}, 1, 2)}, column(2), ""},
		{"targets", regressor, 1, with(stump("target", []int{0, 1}, 1, -2), attributes{"n_targets": 2, "aggregate_function": "MAX", "base_values": floatList(10, 20)}),
			x, tensors{shaped(floats(11, 20, 10, 18, 10, 18), 3, 2)}, ""},
		{"one probability", classifier, 1, with(stump("class", []int{0, 0}, 0.5, 0.75), labels),
			x, tensors{texts("no", "yes", "yes"), shaped(floats(0.5, 0.5, 0.25, 0.75, 0.25, 0.75), 3, 2)}, ""},
		{"one margin, never negative", classifier, 1, with(with(stump("class", []int{0, 0}, 0, 2), labels), attributes{"post_transform": "LOGISTIC", "base_values": floatList(-1)}),
			tensors{floats(0, 0)}, tensors{texts("no"), shaped(floats(0.7310586, 0.2689414), 1, 2)}, ""},
		{"two classes", classifier, 1, with(stump("class", []int{0, 1}, 1, 1), attributes{"classlabels_int64s": []int{7, 8}}),
			x, tensors{ints(7, 8, 8), shaped(floats(1, 0, 0, 1, 0, 1), 3, 2)}, ""},
		{"too few features", regressor, 1, values, tensors{floats(1)}, nil, fault.Shape},
	})
	for name, wrong := range map[string]attributes{
		"cycle":            {"nodes_modes": []string{"BRANCH_LEQ", "BRANCH_GT", "LEAF"}, "nodes_truenodeids": []int{3, 5, 0}, "nodes_falsenodeids": []int{9, 3, 0}},
		"own child":        {"nodes_truenodeids": []int{5, 0, 0}},
		"absent child":     {"nodes_falsenodeids": []int{1, 0, 0}},
		"another's child":  {"nodes_treeids": []int{4, 4, 6}},
		"duplicate":        {"nodes_nodeids": []int{5, 3, 3}},
		"negative feature": {"nodes_featureids": []int{-1, 0, 0}},
		"wrapping feature": {"nodes_featureids": []int{1 << 32, 0, 0}},
		"unknown target":   {"target_ids": []int{0, 1}},
		"unknown mode":     {"nodes_modes": []string{"BRANCH", "LEAF", "LEAF"}},
	} {
		checkValues(t, []example{{name, regressor, 3, with(values, wrong), x, nil, fault.Attribute}})
	}
}
