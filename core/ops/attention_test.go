package ops_test

import (
	"math"
	"testing"

	"ortolan/core/fault"
	"ortolan/core/tensor"
)

func int32s(values ...int32) tensor.Tensor { return tensor.Of(values, len(values)) }

// With queries of zero all scores are equal, so each result is the mean of the values that its query sees.
func TestAttentionSeesTheRightKeys(t *testing.T) {
	column := func(values ...float32) tensor.Tensor { return shaped(floats(values...), 1, len(values), 1) }
	cache := func(values ...float32) tensor.Tensor { return shaped(floats(values...), 1, 1, len(values), 1) }
	zeros, values := column(0, 0, 0), column(3, 9, 6)
	one, grouped, standard := attributes{"num_heads": 1}, attributes{"num_heads": 1, "kv_num_heads": 1}, attributes{"q_num_heads": 1, "kv_num_heads": 1}
	const multiHead, groupQuery = "com.microsoft.MultiHeadAttention", "com.microsoft.GroupQueryAttention"
	pair := func(values ...float32) tensor.Tensor { return shaped(floats(values...), 2, 1, len(values)/2, 1) }
	fresh := shaped(floats(7, 8), 2, 1, 1)
	project := shaped(floats(0, 0, 1), 1, 3)
	checkValues(t, []example{
		{"window", "Attention", 25, with(standard, attributes{"left_window_size": 1, "right_window_size": 0}), tensors{zeros, zeros, values}, tensors{column(3, 6, 7.5)}, ""},
		{"more queries than real keys", "Attention", 24, with(standard, attributes{"is_causal": 1}),
			tensors{zeros, zeros, values, omitted, omitted, omitted, ints(2)}, tensors{column(0, 3, 6)}, ""},
		{"short mask", "Attention", 23, standard, tensors{zeros, zeros, values, floats(0, 0)}, tensors{column(6, 6, 6)}, ""},
		{"no keys", "Attention", 23, standard, tensors{zeros, column(), column()}, tensors{zeros}, ""},
		{"long mask", "Attention", 23, standard, tensors{zeros, zeros, values, floats(0, 0, 0, 0)}, nil, fault.Shape},
		{"half a past", "Attention", 23, standard, tensors{zeros, zeros, values, omitted, cache(1)}, nil, fault.Graph},
		{"past of the wrong rank", "Attention", 23, standard, tensors{zeros, zeros, values, omitted, cache(1), floats(1)}, nil, fault.Shape},
		{"fewer values than keys", "Attention", 23, standard, tensors{zeros, zeros, column(1)}, nil, fault.Shape},

		{"start and end", "com.microsoft.Attention", 1, one, tensors{values, project, floats(0, 0, 1), int32s(3, 1)}, tensors{column(8.5, 8.5, 8.5)}, ""},
		{"past", "com.microsoft.Attention", 1, with(one, attributes{"unidirectional": 1}), tensors{column(3, 9), project, omitted, omitted, shaped(floats(0, 6), 2, 1, 1, 1, 1)},
			tensors{column(4.5, 6), shaped(floats(0, 0, 0, 6, 3, 9), 2, 1, 1, 3, 1)}, ""},
		{"sizes beyond the weights", "com.microsoft.Attention", 1, with(one, attributes{"qkv_hidden_sizes": []int{2, 2, 1}}), tensors{values, project}, nil, fault.Shape},

		{"padding", multiHead, 1, one, tensors{zeros, zeros, values, floats(0, 0, 1), shaped(int32s(1, 0, 1), 1, 3)}, tensors{column(5.5, 5.5, 5.5)}, ""},
		{"packed", multiHead, 1, one, tensors{shaped(floats(0, 1, 2, 0, 3, 4), 1, 2, 1, 3, 1)}, tensors{column(3, 3)}, ""},
		{"packed keys and values", multiHead, 1, one, tensors{column(0), shaped(floats(1, 2, 3, 4), 1, 2, 1, 2, 1)}, tensors{column(3)}, ""},
		{"past of fixed length", multiHead, 1, one, tensors{column(0), column(5), column(4), omitted, omitted, omitted, cache(1, 1, 1), cache(2, 9, 9), int32s(1)},
			tensors{column(3), cache(1, 5, 0), cache(2, 4, 0)}, ""},

		{"prompt", groupQuery, 1, with(grouped, attributes{"local_window_size": 2}), tensors{zeros, zeros, values, omitted, omitted, int32s(2), int32s(3)}, tensors{column(3, 6, 7.5)}, ""},
		{"sink", groupQuery, 1, with(grouped, attributes{"smooth_softmax": 1}), tensors{zeros, zeros, values, omitted, omitted, int32s(2), int32s(3)}, tensors{column(1.5, 4, 4.5)}, ""},
		{"pasts of two lengths", groupQuery, 1, grouped, tensors{shaped(floats(0, 0), 2, 1, 1), fresh, fresh, pair(1, 1, 1, 1), pair(2, 3, 4, 99), int32s(2, 1), int32s(3)},
			tensors{shaped(floats(4, 6), 2, 1, 1), pair(1, 1, 7, 1, 8, 0), pair(2, 3, 7, 4, 8, 0)}, ""},
		{"length beyond the past", groupQuery, 1, grouped, tensors{column(0), column(0), column(0), cache(1), cache(1), int32s(4), int32s(5)}, nil, fault.Value},
		{"length without a past", groupQuery, 1, grouped, tensors{column(0), column(0), column(0), omitted, omitted, int32s(4), int32s(5)}, nil, fault.Value},
		{"negative length", groupQuery, 1, grouped, tensors{column(0), column(0), column(0), cache(1), cache(1), int32s(-1), int32s(2)}, nil, fault.Value},
	})
}

func TestRotaryEmbedding(t *testing.T) {
	// Position 0 leaves a pair alone, and position 1 is a quarter turn.
	x, cos, sin := shaped(floats(1, 2, 3, 4), 1, 1, 4), shaped(floats(1, 1, 0, 0), 2, 2), shaped(floats(0, 0, 1, 1), 2, 2)
	const rotary = "com.microsoft.RotaryEmbedding"
	checkValues(t, []example{
		{"halves", rotary, 1, nil, tensors{x, ints(1), cos, sin}, tensors{shaped(floats(-3, -4, 1, 2), 1, 1, 4)}, ""},
		{"neighbours", rotary, 1, attributes{"interleaved": 1}, tensors{x, shaped(ints(1), 1, 1), cos, sin}, tensors{shaped(floats(-2, 1, -4, 3), 1, 1, 4)}, ""},
		{"part of a head", rotary, 1, attributes{"num_heads": 1, "rotary_embedding_dim": 2}, tensors{x, ints(1), cos, sin}, tensors{shaped(floats(-2, 1, 3, 4), 1, 1, 4)}, ""},
		{"beyond the cache", rotary, 1, nil, tensors{x, ints(2), cos, sin}, nil, fault.Value},
	})
}

func TestFusedOperators(t *testing.T) {
	row := func(values ...float32) tensor.Tensor { return shaped(floats(values...), 1, 1, len(values)) }
	ids := func(values ...int32) tensor.Tensor { return shaped(int32s(values...), 1, len(values)) }
	exact, square, root := attributes{"epsilon": 0.0}, shaped(floats(1, 2, 3, 4), 2, 2), float32(math.Sqrt2)
	checkValues(t, []example{
		{"every output", "com.microsoft.SkipLayerNormalization", 1, exact, tensors{row(1, 2), row(0, 2), floats(2, 3), floats(1, 1), floats(0, 1)},
			tensors{row(-1, 4), row(3), row(0.5), row(1, 5)}, ""},
		{"default domain", "SkipSimplifiedLayerNormalization", 17, exact, tensors{row(1, 1), row(-1, 2), floats(1, 2)}, tensors{row(0, 2*root)}, ""},
		{"default domain", "SimplifiedLayerNormalization", 14, exact, tensors{row(-2, 2), floats(1, 3)}, tensors{row(-1, 3), row(0.5)}, ""},
		{"mask", "com.microsoft.EmbedLayerNormalization", 1, exact,
			tensors{ids(1, 0), omitted, square, shaped(floats(0, 0, 5, 0), 2, 2), omitted, floats(1, 2), floats(0, 0), ids(1, 0)},
			tensors{shaped(floats(-1, 2, 1, -2), 1, 2, 2), int32s(1), shaped(floats(3, 4, 6, 2), 1, 2, 2)}, ""},
		{"channels last", "com.microsoft.SkipGroupNorm", 1, with(exact, attributes{"groups": 2, "activation": 0}),
			tensors{shaped(floats(0, 4, 2, 0), 1, 1, 2, 2), floats(1, 2), floats(0, 1), shaped(floats(1, 2), 1, 2)},
			tensors{shaped(floats(-1, 3, 1, -1), 1, 1, 2, 2), shaped(floats(1, 6, 3, 2), 1, 1, 2, 2)}, ""},
		{"bias", "com.microsoft.BiasGelu", 1, nil, tensors{floats(0, 0), floats(1, -1)}, tensors{floats(0.8413447, -0.1586553)}, ""},
		{"no bias", "com.microsoft.FastGelu", 1, nil, tensors{floats(1)}, tensors{floats(0.841192)}, ""},
		{"halves", "com.microsoft.BiasSplitGelu", 1, nil, tensors{row(1, 0), floats(1, 1)}, tensors{row(1.6826895)}, ""},
		{"transposed", "com.microsoft.FusedMatMul", 1, attributes{"transA": 1, "alpha": 2.0}, tensors{square, floats(1, 1)}, tensors{floats(8, 12)}, ""},
		{"slope", "com.microsoft.FusedGemm", 1, attributes{"activation": "LeakyRelu", "activation_alpha": 0.5},
			tensors{square, shaped(floats(-5, 3), 2, 1)}, tensors{shaped(floats(1, -1.5), 2, 1)}, ""},
		{"residual", "com.microsoft.FusedConv", 1, attributes{"activation": "Clip", "activation_params": floatList(0, 6)},
			tensors{row(-2, 1, 3), row(2), floats(1), row(1, 1, 1)}, tensors{row(0, 4, 6)}, ""},
		{"channels last", "com.microsoft.NhwcConv", 1, nil, tensors{shaped(square, 1, 2, 2), row(1, 10), floats(1)}, tensors{shaped(floats(22, 44), 1, 2, 1)}, ""},
	})
}
