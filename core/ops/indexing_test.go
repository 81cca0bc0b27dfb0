package ops_test

import (
	"math"
	"testing"

	"ortolan/core/fault"
	"ortolan/core/tensor"
)

var notANumber = float32(math.NaN())

func bools(values ...bool) tensor.Tensor { return tensor.Of(values, len(values)) }

func TestGatherAndScatter(t *testing.T) {
	matrix, empty := shaped(floats(1, 2, 3, 4, 5, 6), 2, 3), shaped(floats(), 0, 3)
	checkAll(t, []example{
		{"fewer rows than the data", "GatherElements", 13, attributes{"axis": 1}, tensors{matrix, shaped(ints(-1, 0), 1, 2)}, tensors{shaped(floats(3, 1), 1, 2)}, ""},
		{"more rows than the data", "GatherElements", 13, attributes{"axis": 1}, tensors{matrix, shaped(ints(0, 0, 0), 3, 1)}, nil, fault.Shape},
		{"an index into the next row", "GatherElements", 13, attributes{"axis": 1}, tensors{matrix, shaped(ints(3), 1, 1)}, nil, fault.Value},
		{"an index into nothing", "GatherElements", 13, nil, tensors{empty, shaped(ints(0), 1, 1)}, nil, fault.Value},
		{"strings", "GatherElements", 13, nil, tensors{texts("a", "b"), ints(1, 1, 0)}, tensors{texts("b", "b", "a")}, ""},
		{"batches", "GatherND", 13, attributes{"batch_dims": 1}, tensors{matrix, shaped(ints(2, -3), 2, 1)}, tensors{floats(3, 4)}, ""},
		{"no tuples", "GatherND", 13, nil, tensors{matrix, shaped(ints(), 0, 1)}, tensors{empty}, ""},
		{"long tuples", "GatherND", 13, nil, tensors{matrix, ints(0, 0, 0)}, nil, fault.Shape},
		{"float indices", "GatherND", 13, nil, tensors{matrix, floats(0)}, nil, fault.Type},
		{"narrower than the data", "ScatterElements", 18, nil, tensors{matrix, shaped(ints(1, 0), 1, 2), shaped(floats(8, 9), 1, 2)}, tensors{shaped(floats(1, 9, 3, 8, 5, 6), 2, 3)}, ""},
		{"integer mean", "ScatterElements", 29, attributes{"reduction": "mean"}, tensors{ints(-1, 7), ints(0, 0), ints(-1, 1)}, tensors{ints(-1, 7)}, ""},
		{"bools", "ScatterElements", 18, attributes{"reduction": "add"}, tensors{bools(true, false), ints(0, 0), bools(true, false)}, tensors{bools(true, false)}, ""},
		{"empty tuples", "ScatterND", 18, attributes{"reduction": "add"}, tensors{floats(1, 2), shaped(ints(), 2, 0), shaped(floats(1, 2, 3, 4), 2, 2)}, tensors{floats(5, 8)}, ""},
		{"no updates", "ScatterND", 18, nil, tensors{matrix, shaped(ints(), 0, 1), empty}, tensors{matrix}, ""},
		{"short updates", "ScatterND", 18, nil, tensors{matrix, shaped(ints(0), 1, 1), shaped(floats(1, 2), 1, 2)}, nil, fault.Shape},
		{"around the end", "TensorScatter", 24, attributes{"axis": 1, "mode": "circular"}, tensors{matrix, shaped(floats(7, 8, 9, 10), 2, 2), ints(2, 4)}, tensors{shaped(floats(8, 2, 7, 4, 9, 10), 2, 3)}, ""},
		{"past the end", "TensorScatter", 24, attributes{"axis": 1}, tensors{matrix, shaped(floats(7, 8, 9, 10), 2, 2), ints(2, 0)}, nil, fault.Value},
		{"before the start", "TensorScatter", 24, attributes{"axis": 1}, tensors{matrix, shaped(floats(7, 8), 2, 1), ints(-1, 0)}, nil, fault.Value},
		{"too long", "ReverseSequence", 10, nil, tensors{matrix, ints(3, 1, 1)}, nil, fault.Value},
		{"negative", "ReverseSequence", 10, nil, tensors{matrix, ints(-1, 1, 1)}, nil, fault.Value},
		{"a negative label", "NegativeLogLikelihoodLoss", 13, nil, tensors{matrix, ints(-1, 0)}, nil, fault.Value},
		{"an ignored infinity", "NegativeLogLikelihoodLoss", 13, attributes{"ignore_index": -100}, tensors{shaped(floats(-infinity, -2), 2, 1), ints(-100, 0)}, tensors{shaped(floats(2))}, ""},
		{"few selections", "GroupedMatMul", 29, nil, tensors{shaped(floats(2), 1, 1), shaped(floats(3, 4), 2, 1, 1), shaped(ints(1), 1, 1)}, tensors{shaped(floats(8), 1, 1, 1)}, ""},
		{"many selections", "GroupedMatMul", 29, nil, tensors{shaped(floats(2, 5), 2, 1), shaped(floats(3, 4), 2, 1, 1), shaped(ints(1, 0), 2, 1), shaped(floats(10, 20), 2, 1)}, tensors{shaped(floats(28, 25), 2, 1, 1)}, ""},
	})
}

func TestOrder(t *testing.T) {
	negativeZero := float32(math.Copysign(0, -1))
	checkAll(t, []example{
		{"NaN and zeros", "TopK", 11, nil, tensors{floats(negativeZero, infinity, 0, notANumber), ints(4)}, tensors{floats(notANumber, infinity, 0, 0), ints(3, 1, 0, 2)}, ""},
		{"large integers", "TopK", 11, attributes{"largest": 0}, tensors{ints(1<<60+1, 1<<60, -1), ints(2)}, tensors{ints(-1, 1<<60), ints(2, 1)}, ""},
		{"attribute", "TopK", 1, attributes{"k": 1}, tensors{floats(1, 3, 3)}, tensors{floats(3), ints(1)}, ""},
		{"none", "TopK", 11, nil, tensors{floats(1), ints(0)}, tensors{floats(), ints()}, ""},
		{"too many", "TopK", 11, nil, tensors{floats(1), ints(2)}, nil, fault.Value},
		{"empty", "CumSum", 14, attributes{"exclusive": 1, "reverse": 1}, tensors{floats(), ints(0)}, tensors{floats()}, ""},
		{"large and infinite", "LogCumSumExp", 29, nil, tensors{floats(-infinity, -infinity, 1000, 1000, infinity, notANumber)}, tensors{floats(-infinity, -infinity, 1000, 1000+math.Ln2, infinity, notANumber)}, ""},
		{"merged axes", "Hardmax", 11, attributes{"axis": 0}, tensors{shaped(floats(1, 2, 2, 0), 2, 2)}, tensors{shaped(floats(0, 1, 0, 0), 2, 2)}, ""},
		{"NaN", "Unique", 11, nil, tensors{floats(notANumber, 1, notANumber)}, tensors{floats(1, notANumber), ints(1, 0), ints(1, 0, 1), ints(1, 2)}, ""},
		{"strings", "Unique", 11, nil, tensors{texts("b", "a", "b")}, tensors{texts("a", "b"), ints(1, 0)}, ""},
		{"empty", "Unique", 11, nil, tensors{floats()}, tensors{floats(), ints(), ints(), ints()}, ""},
		{"scalar", "NonZero", 13, nil, tensors{shaped(floats(3))}, tensors{shaped(ints(), 0, 1)}, ""},
		{"strings", "NonZero", 13, nil, tensors{texts("", "a")}, tensors{shaped(ints(1), 1, 1)}, ""},
		{"a long condition", "Compress", 11, nil, tensors{floats(1, 2), bools(false, true, true)}, tensors{floats(2)}, ""},
	})
}

func TestMasks(t *testing.T) {
	square := shaped(floats(1, notANumber, 3, 4), 2, 2)
	checkAll(t, []example{
		{"a hidden NaN", "Trilu", 14, attributes{"upper": 0}, tensors{square}, tensors{shaped(floats(1, 0, 3, 4), 2, 2)}, ""},
		{"a far diagonal", "Trilu", 14, nil, tensors{square, ints(math.MinInt64)}, tensors{square}, ""},
		{"a vector", "Trilu", 14, nil, tensors{floats(1)}, nil, fault.Shape},
		{"a far diagonal", "EyeLike", 9, attributes{"k": 1 << 32}, tensors{square}, tensors{shaped(floats(0, 0, 0, 0), 2, 2)}, ""},
		{"out of range", "OneHot", 11, nil, tensors{ints(-1, 2, -3), floats(2.5), texts("off", "on")}, tensors{shaped(texts("off", "on", "off", "off", "off", "off"), 3, 2)}, ""},
		{"negative depth", "OneHot", 11, nil, tensors{ints(0), ints(-1), floats(0, 1)}, nil, fault.Value},
	})
}

func TestEinsum(t *testing.T) {
	square := shaped(floats(1, 2, 3, 4), 2, 2)
	with := func(equation string) attributes { return attributes{"equation": equation} }
	checkAll(t, []example{
		{"trace", "Einsum", 12, with("ii"), tensors{square}, tensors{shaped(floats(5))}, ""},
		{"capitals first", "Einsum", 12, with("aB"), tensors{square}, tensors{shaped(floats(1, 3, 2, 4), 2, 2)}, ""},
		{"three factors", "Einsum", 12, with("ij, jk, k -> i"), tensors{square, square, floats(1, -1)}, tensors{floats(-3, -7)}, ""},
		{"transposed result", "Einsum", 12, with("ij,kj->ki"), tensors{square, shaped(floats(1, 0, 1, 1), 2, 2)}, tensors{shaped(floats(1, 3, 3, 7), 2, 2)}, ""},
		{"uneven ellipses", "Einsum", 12, with("...i,...i"), tensors{shaped(ints(1, 2, 3, 4), 2, 1, 2), shaped(ints(1, 0, 1, 1), 2, 2)}, tensors{shaped(ints(1, 3, 3, 7), 2, 2)}, ""},
		{"an empty sum", "Einsum", 12, with("ij,j->i"), tensors{shaped(floats(), 2, 0), floats()}, tensors{floats(0, 0)}, ""},
		{"unequal extents", "Einsum", 12, with("ij,j"), tensors{square, floats(1, 2, 3)}, nil, fault.Shape},
		{"too many letters", "Einsum", 12, with("i...jk"), tensors{square}, nil, fault.Shape},
		{"an unknown result", "Einsum", 12, with("ij->k"), tensors{square}, nil, fault.Attribute},
		{"a repeated result", "Einsum", 12, with("ij->ii"), tensors{square}, nil, fault.Attribute},
		{"other characters", "Einsum", 12, with("ié"), tensors{square}, nil, fault.Attribute},
	})
}

func TestBitsAndSmallFunctions(t *testing.T) {
	bytes := func(values ...uint8) tensor.Tensor { return tensor.Of(values, len(values)) }
	checkAll(t, []example{
		{"signed", "BitShift", 28, attributes{"direction": "RIGHT"}, tensors{ints(-5, -5, 5, -5, 5), ints(1, 63, 63, 64, -1)}, tensors{ints(-3, -1, 0, -1, 0)}, ""},
		{"past the top", "BitShift", 11, attributes{"direction": "LEFT"}, tensors{bytes(3, 3), bytes(7, 8)}, tensors{bytes(128, 0)}, ""},
		{"unequal widths", "BitCast", 26, attributes{"to": int(tensor.Int64)}, tensors{floats(1)}, nil, fault.Type},
		{"across bytes", "Pack", 29, attributes{"bits": 3}, tensors{bytes(0, 1, 2, 3, 4, 5, 6, 7)}, tensors{bytes(136, 198, 250)}, ""},
		{"a large code", "Pack", 29, attributes{"bits": 1}, tensors{bytes(2)}, nil, fault.Value},
		{"ternary", "Unpack", 29, attributes{"radix": 3, "group_size": 5}, tensors{bytes(102, 7), ints(7)}, tensors{bytes(0, 1, 2, 0, 1, 1, 2)}, ""},
		{"a long count", "Unpack", 29, attributes{"bits": 4}, tensors{bytes(1), ints(3)}, nil, fault.Shape},
		{"limits", "Expm1", 29, nil, tensors{floats(-infinity, infinity, 0.5)}, tensors{floats(-1, infinity, 0.648721)}, ""},
		{"limits", "Log1p", 29, nil, tensors{floats(-1, -2, infinity, 0.5)}, tensors{floats(-infinity, notANumber, infinity, 0.405465)}, ""},
		{"gate", "SwiGLU", 28, nil, tensors{floats(1), floats(2)}, tensors{floats(1.462117)}, ""},
		{"broadcast", "GeGLU", 29, nil, tensors{floats(1, 2), floats(2)}, nil, fault.Shape},
		{"exchanged rows", "Det", 11, nil, tensors{shaped(floats(0, 1, 2, 0, 1, 2, 2, 4), 2, 2, 2)}, tensors{floats(-2, 0)}, ""},
		{"no rows", "Det", 11, nil, tensors{shaped(floats(), 0, 0)}, tensors{shaped(floats(1))}, ""},
		{"an even size", "LRN", 13, attributes{"size": 2, "alpha": 2.0, "beta": 1.0, "bias": 0.0}, tensors{shaped(floats(1, 2), 1, 2, 1)}, tensors{shaped(floats(0.2, 0.5), 1, 2, 1)}, ""},
		{"a huge size", "LRN", 13, attributes{"size": 1 << 50}, tensors{shaped(floats(1, 2), 1, 2, 1)}, tensors{shaped(floats(1, 2), 1, 2, 1)}, ""},
	})
}

func TestSmallArgumentsSurvive(t *testing.T) {
	for _, operator := range []string{"Expm1", "Log1p"} {
		got, err := example{operator: operator, opset: 29, in: tensors{floats(1e-8, 3e-7)}}.run("fixed shapes")
		if err != nil || math.Abs(at(got["out0"], 0)/1e-8-1) > 1e-6 || math.Abs(at(got["out0"], 1)/3e-7-1) > 1e-6 {
			t.Errorf("%s gave %v, %v", operator, got["out0"].Floats(), err)
		}
	}
}
