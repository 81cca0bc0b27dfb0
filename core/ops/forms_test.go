package ops_test

import (
	"math"
	"testing"

	"ortolan/core/fault"
	"ortolan/core/tensor"
)

var infinity = float32(math.Inf(1))

func TestOldOpsets(t *testing.T) {
	square := shaped(floats(1, 2, 3, 4), 2, 2)
	statistics := tensors{shaped(floats(1, 3), 2, 1), floats(1), floats(0), floats(0), floats(3)}
	checkAll(t, []example{
		{"broadcast at an axis", "Add", 6, attributes{"broadcast": 1, "axis": 0}, tensors{square, floats(10, 20)}, tensors{shaped(floats(11, 12, 23, 24), 2, 2)}, ""},
		{"slope for each channel", "PRelu", 6, nil, tensors{shaped(floats(-1, -1, -1, -1), 1, 2, 2), floats(2, 3)}, tensors{shaped(floats(-2, -2, -3, -3), 1, 2, 2)}, ""},
		{"slope for the last axis", "PRelu", 6, nil, tensors{shaped(floats(-1, -1), 1, 1, 2), floats(2, 3)}, tensors{shaped(floats(-2, -3), 1, 1, 2)}, ""},
		{"float sizes", "Split", 1, nil, tensors{floats(1, 2, 3), floats(1, 2)}, tensors{floats(1), floats(2, 3)}, ""},
		{"fractional sizes", "Split", 1, nil, tensors{floats(1, 2, 3), floats(3.5)}, nil, fault.Value},
		{"float counts", "Tile", 1, nil, tensors{floats(1, 2), floats(2), floats(0)}, tensors{floats(1, 2, 1, 2)}, ""},
		{"integer counts", "Tile", 1, nil, tensors{floats(1, 2), ints(2), ints(0)}, tensors{floats(1, 2, 1, 2)}, ""},
		{"type by name", "Cast", 1, attributes{"to": "INT64"}, tensors{floats(-1.5)}, tensors{ints(-1)}, ""},
		{"default axis", "Concat", 1, nil, tensors{shaped(floats(1), 1, 1), shaped(floats(2), 1, 1)}, tensors{shaped(floats(1, 2), 1, 2)}, ""},
		{"attribute", "Reshape", 1, attributes{"shape": []int{-1}}, tensors{square}, tensors{floats(1, 2, 3, 4)}, ""},
		{"attributes", "Slice", 1, attributes{"starts": []int{-1}, "ends": []int{99}, "axes": []int{1}}, tensors{square}, tensors{shaped(floats(2, 4), 2, 1)}, ""},
		{"merged axes", "Softmax", 11, attributes{"axis": 0}, tensors{shaped(floats(1, 1, 1, 1), 2, 2)}, tensors{shaped(floats(0.25, 0.25, 0.25, 0.25), 2, 2)}, ""},
		{"integers", "Erf", 9, nil, tensors{ints(-9, 0, 9)}, tensors{ints(-1, 0, 1)}, ""},
		{"two scales", "Upsample", 1, attributes{"height_scale": 1.0, "width_scale": 2.0, "mode": "bilinear"},
			tensors{shaped(floats(0, 2), 1, 1, 1, 2)}, tensors{shaped(floats(0, 1, 2, 2), 1, 1, 1, 4)}, ""},
		{"training by its outputs", "BatchNormalization", 9, attributes{"epsilon": 0.0, "momentum": 0.5}, statistics,
			tensors{shaped(floats(-1, 1), 2, 1), floats(1), floats(2), floats(2), floats(1)}, ""},
	})
}

func TestNewOpsets(t *testing.T) {
	checkAll(t, []example{
		{"CRD", "SpaceToDepth", 28, attributes{"blocksize": 2, "mode": "CRD"},
			tensors{shaped(floats(1, 2, 3, 4, 5, 6, 7, 8), 1, 2, 2, 2)}, tensors{shaped(floats(1, 2, 3, 4, 5, 6, 7, 8), 1, 8, 1, 1)}, ""},
		{"floored floats", "Mod", 28, nil, tensors{floats(-1, 1, -1, 1), floats(3, -3, infinity, infinity)}, tensors{floats(2, -2, infinity, 1)}, ""},
		{"vector", "Gemm", 29, attributes{"transA": 1}, tensors{floats(1, 2), shaped(floats(3, 4), 2, 1), floats(1)}, tensors{floats(12)}, ""},
		{"batch", "Gemm", 29, attributes{"transA": 1}, tensors{shaped(floats(1, 2, 3, 4), 2, 2, 1), shaped(floats(1, 10), 2, 1)}, tensors{shaped(floats(21, 43), 2, 1, 1)}, ""},
		{"batch too early", "Gemm", 13, nil, tensors{shaped(floats(1), 1, 1, 1), shaped(floats(1), 1, 1)}, nil, fault.Shape},
	})
}

func TestFlooredZeroHasTheSignOfTheDivisor(t *testing.T) {
	got, err := example{operator: "Mod", opset: 28, in: tensors{floats(3, -3), floats(-3, 3)}}.run("fixed shapes")
	if zeros := got["out0"]; err != nil || !math.Signbit(at(zeros, 0)) || math.Signbit(at(zeros, 1)) {
		t.Fatalf("got %v, %v; want -0 and 0", zeros, err)
	}
}

func TestTypes(t *testing.T) {
	to := func(t tensor.Type) attributes { return attributes{"to": int(t)} }
	half := as(tensor.Float16, shaped(floats(1, 3), 2, 1))
	checkAll(t, []example{
		{"fractional factors of integers", "Gemm", 13, attributes{"alpha": 0.5, "beta": 0.5}, tensors{shaped(ints(3), 1, 1), shaped(ints(3), 1, 1), ints(1)}, tensors{shaped(ints(5), 1, 1)}, ""},
		{"statistics keep their type", "BatchNormalization", 15, attributes{"epsilon": 0.0, "training_mode": 1}, tensors{half, floats(2), floats(1), floats(0), floats(3)},
			tensors{as(tensor.Float16, shaped(floats(-1, 3), 2, 1)), floats(0.2), floats(2.8)}, ""},
		{"integers", "LeakyRelu", 16, nil, tensors{ints(-1)}, nil, fault.Type},
		{"strings to floats", "Cast", 13, to(tensor.Float32), tensors{texts("1e-2", "+inf", "-INF", "1e999")}, tensors{floats(0.01, infinity, -infinity, infinity)}, ""},
		{"strings to integers", "Cast", 13, to(tensor.Int64), tensors{texts("9007199254740993", "-100.5")}, tensors{ints(1<<53+1, -100)}, ""},
		{"words", "Cast", 13, to(tensor.Float32), tensors{texts("one")}, nil, fault.Value},
		{"floats to strings", "Cast", 13, to(tensor.String), tensors{floats(0.1, 1e9, -infinity, infinity-infinity)}, tensors{texts("0.1", "1000000000", "-INF", "NaN")}, ""},
		{"integers to strings", "Cast", 13, to(tensor.String), tensors{ints(-1<<53 - 1)}, tensors{texts("-9007199254740993")}, ""},
	})
}

// A scale that leaves a fraction of a cell must not move the last corner.
func TestResizeUsesTheWholeOutputLength(t *testing.T) {
	x, corners := floats(0, 1, 2, 3, 4), attributes{"mode": "linear", "coordinate_transformation_mode": "align_corners"}
	checkAll(t, []example{
		{"shrinking", "Resize", 13, corners, tensors{x, omitted, floats(0.5)}, tensors{floats(0, 4)}, ""},
		{"growing", "Resize", 19, corners, tensors{floats(0, 3, 6), omitted, floats(1.5)}, tensors{floats(0, 2, 4, 6)}, ""},
		{"cropping", "Resize", 19, with(corners, attributes{"coordinate_transformation_mode": "tf_crop_and_resize"}), tensors{x, floats(0, 1), floats(0.5)}, tensors{floats(0, 4)}, ""},
	})
}
