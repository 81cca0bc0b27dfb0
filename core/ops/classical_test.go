package ops_test

import (
	"testing"

	"ortolan/core/fault"
	"ortolan/core/tensor"
)

const ml = "ai.onnx.ml."

func row(values ...float32) tensor.Tensor { return shaped(floats(values...), 1, len(values)) }

func TestPreprocessing(t *testing.T) {
	checkValues(t, []example{
		{"integers", ml + "Scaler", 1, attributes{"offset": floatList(1), "scale": floatList(2, 0.5)}, tensors{ints(3, 4)}, tensors{floats(4, 1.5)}, ""},
		{"wrong width", ml + "Scaler", 1, attributes{"offset": floatList(1, 2)}, tensors{floats(1)}, nil, fault.Shape},
		{"magnitude", ml + "Normalizer", 1, nil, tensors{shaped(floats(-4, 2, 0, 0), 2, 2)}, tensors{shaped(floats(-1, 0.5, 0, 0), 2, 2)}, ""},
		{"vector", ml + "Normalizer", 1, attributes{"norm": "L2"}, tensors{ints(3, -4)}, tensors{floats(0.6, -0.8)}, ""},
		{"fraction", ml + "Binarizer", 1, attributes{"threshold": -0.5}, tensors{ints(-1, 0)}, tensors{ints(0, 1)}, ""},
		{"NaN", ml + "Imputer", 1, attributes{"imputed_value_floats": floatList(7, 8), "replaced_value_float": float64(nan)}, tensors{row(0, nan)}, tensors{row(0, 8)}, ""},
		{"integers", ml + "Imputer", 1, attributes{"imputed_value_int64s": []int{5}, "replaced_value_int64": -1}, tensors{ints(-1, 0)}, tensors{ints(5, 0)}, ""},
		{"vector", ml + "ArrayFeatureExtractor", 1, nil, tensors{texts("a", "b"), shaped(ints(1, 1, 0), 3, 1)}, tensors{shaped(texts("b", "b", "a"), 1, 3)}, ""},
		{"crop and fill", ml + "FeatureVectorizer", 1, attributes{"inputdimensions": []int{1, 2}}, tensors{row(1, 2), ints(3)}, tensors{row(1, 3, 0)}, ""},
	})
}

func TestEncoders(t *testing.T) {
	classes, categories := attributes{"classes_strings": []string{"a", "b"}}, attributes{"cats_int64s": []int{5, -1}}
	checkValues(t, []example{
		{"encode", ml + "LabelEncoder", 1, classes, tensors{texts("b", "c")}, tensors{ints(1, -1)}, ""},
		{"decode", ml + "LabelEncoder", 1, classes, tensors{ints(2, 0)}, tensors{texts("_Unused", "a")}, ""},
		{"NaN and a repeated key", ml + "LabelEncoder", 4, attributes{"keys_floats": floatList(nan, 1, 1), "values_int64s": []int{1, 2, 3}, "default_int64": 0},
			tensors{floats(1, nan, 2)}, tensors{ints(3, 1, 0)}, ""},
		{"wrong keys", ml + "LabelEncoder", 2, attributes{"keys_int64s": []int{1}, "values_int64s": []int{1}}, tensors{texts("1")}, nil, fault.Type},
		{"decode", ml + "CategoryMapper", 1, with(categories, attributes{"cats_strings": []string{"x", "y"}, "default_string": ""}), tensors{ints(-1, 0)}, tensors{texts("y", "")}, ""},
		{"floats", ml + "OneHotEncoder", 1, categories, tensors{floats(-1, 4)}, tensors{shaped(floats(0, 1, 0, 0), 2, 2)}, ""},
		{"unknown", ml + "OneHotEncoder", 1, with(categories, attributes{"zeros": 0}), tensors{ints(4)}, nil, fault.Value},
	})
}

func TestMaps(t *testing.T) {
	names, numbered := attributes{"classlabels_strings": []string{"a", "b"}}, tensor.MapOf(ints(3, 1), texts("2.5", "7"))
	checkValues(t, []example{
		{"rows", ml + "ZipMap", 1, names, tensors{shaped(floats(1, 2, 3, 4), 2, 2)},
			tensors{sequence(tensor.MapOf(texts("a", "b"), floats(1, 2)), tensor.MapOf(texts("a", "b"), floats(3, 4)))}, ""},
		{"float64", ml + "ZipMap", 1, names, tensors{as(tensor.Float64, row(1, 2))}, tensors{sequence(tensor.MapOf(texts("a", "b"), as(tensor.Float64, floats(1, 2))))}, ""},
		{"no rows", ml + "ZipMap", 1, names, tensors{shaped(floats(), 0, 2)}, tensors{sequence()}, ""},
		{"wrong width", ml + "ZipMap", 1, names, tensors{row(1)}, nil, fault.Shape},
		{"unknown key", ml + "DictVectorizer", 1, attributes{"string_vocabulary": []string{"a", "b"}}, tensors{tensor.MapOf(texts("c", "b"), floats(1, 2))}, tensors{row(0, 2)}, ""},
		{"strings", ml + "DictVectorizer", 1, attributes{"int64_vocabulary": []int{1, 2}}, tensors{numbered}, tensors{shaped(texts("7", ""), 1, 2)}, ""},
		{"dense", ml + "CastMap", 1, nil, tensors{numbered}, tensors{row(7, 2.5)}, ""},
		{"sparse", ml + "CastMap", 1, attributes{"map_form": "SPARSE", "max_map": 4, "cast_to": "TO_INT64"}, tensors{numbered}, tensors{shaped(ints(0, 7, 0, 2), 1, 4)}, ""},
		{"key too large", ml + "CastMap", 1, attributes{"map_form": "SPARSE", "max_map": 3}, tensors{numbered}, nil, fault.Value},
	})
}

func TestLinearModels(t *testing.T) {
	identity := attributes{"coefficients": floatList(1, 0, 0, 0, 1, 0, 0, 0, 1), "targets": 3}
	checkValues(t, []example{
		{"softmax without zeros", ml + "LinearRegressor", 1, with(identity, attributes{"post_transform": "SOFTMAX_ZERO"}), tensors{row(-1, 0, -1)}, tensors{row(0.5, 0, 0.5)}, ""},
		{"probit", ml + "LinearRegressor", 1, with(identity, attributes{"post_transform": "PROBIT"}), tensors{row(0.5, 0.975, 0.025)}, tensors{row(0, 1.959964, -1.959964)}, ""},
		{"wrong width", ml + "LinearRegressor", 1, identity, tensors{row(1, 2)}, nil, fault.Shape},
		{"one margin", ml + "LinearClassifier", 1, attributes{"coefficients": floatList(1, 2), "intercepts": floatList(-1), "classlabels_ints": []int{3, 4}},
			tensors{ints(1, 1)}, tensors{ints(4), row(-2, 2)}, ""},
	})
}

func TestSupportVectors(t *testing.T) {
	pair := attributes{
		"support_vectors": floatList(1, -1), "vectors_per_class": []int{1, 1}, "coefficients": floatList(1, -1), "rho": floatList(0.5), "classlabels_strings": []string{"a", "b"},
	}
	distant := attributes{"kernel_type": "RBF", "kernel_params": floatList(1, 0, 0), "n_supports": 2, "support_vectors": floatList(0, 20001), "coefficients": floatList(1, 1)}
	checkValues(t, []example{
		{"margin", ml + "SVMClassifier", 1, pair, tensors{row(2)}, tensors{texts("a"), row(-4.5, 4.5)}, ""},
		{"probabilities", ml + "SVMClassifier", 1, with(pair, attributes{"prob_a": floatList(-1), "prob_b": floatList(0)}), tensors{row(-0.25)}, tensors{texts("b"), row(0.5, 0.5)}, ""},
		{"three classes", ml + "SVMClassifier", 1, attributes{
			"support_vectors": floatList(1, 10, 100), "vectors_per_class": []int{1, 1, 1}, "coefficients": floatList(1, -2, -3, 4, 50, -1),
			"rho": floatList(0, 0, 0), "classlabels_ints": []int{0, 1, 2},
		}, tensors{row(1)}, tensors{ints(1), row(-19, -296, 400)}, ""},
		{"too many vectors", ml + "SVMClassifier", 1, with(pair, attributes{"vectors_per_class": []int{2, 1}}), tensors{row(2)}, nil, fault.Attribute},
		{"unscaled features", ml + "SVMRegressor", 1, distant, tensors{row(20002)}, tensors{row(0.36787944)}, ""},
		{"one class", ml + "SVMRegressor", 1, with(distant, attributes{"one_class": 1, "rho": floatList(-0.5)}), tensors{row(20002)}, tensors{row(-1)}, ""},
	})
}
