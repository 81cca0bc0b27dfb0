package ops_test

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"ortolan/core/fault"
	"ortolan/core/tensor"
	"ortolan/internal/cases"
)

func u8(values ...uint8) tensor.Tensor  { return tensor.Of(values, len(values)) }
func i8(values ...int8) tensor.Tensor   { return tensor.Of(values, len(values)) }
func i32(values ...int32) tensor.Tensor { return tensor.Of(values, len(values)) }

func float8(t tensor.Tensor) tensor.Tensor { return as(tensor.Float8E4M3FN, t) }

func exponents(codes ...uint8) tensor.Tensor {
	t := u8(codes...)
	t.Type = tensor.Float8E8M0
	return t
}

// checkAllAndDamaged also runs each example with other shapes, types and attributes. Those may be refused, but must not meet a bug.
func checkAllAndDamaged(t *testing.T, examples []example) {
	checkAll(t, examples)
	for _, e := range examples {
		for seed := range 60 {
			d, damaged := dice{rand.New(rand.NewPCG(uint64(seed), 1))}, e
			damaged.in, damaged.attributes = slices.Clone(e.in), with(attributes{}, e.attributes)
			for range 1 + d.IntN(2) {
				in, names := &damaged.in[d.IntN(len(e.in))], slices.Sorted(maps.Keys(e.attributes))
				switch kind := d.IntN(5); {
				case kind == 0 && len(names) > 0:
					damaged.attributes[pick(d, names...)] = pick(d, math.MinInt, -2, -1, 0, 1, 2, 16, 1<<62, math.MaxInt)
				case kind == 1 || !in.Type.Valid():
					*in = pick(d, omitted, tensor.New(pick(d, tensor.Float16, tensor.Int8, tensor.Uint4, tensor.Int64, tensor.Bool, tensor.Float8E8M0, tensor.Complex64), in.Shape...))
				default:
					*in = tensor.New(in.Type, d.list(d.IntN(4), 0, 3)...)
				}
			}
			_, err := damaged.run(pick(d, "fixed shapes", "open shapes", "constants"))
			if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.Code == fault.Internal {
				t.Errorf("%s %s, seed %d: %v", e.operator, e.name, seed, err)
			}
		}
	}
}

func TestQuantizeAndDequantize(t *testing.T) {
	five := shaped(i8(1, 2, 3, 4, 5), 1, 5)
	checkAllAndDamaged(t, []example{
		{"ties and saturation", "QuantizeLinear", 10, nil, tensors{floats(1, 3, -999, infinity), floats(2), i8(1)}, tensors{i8(1, 3, -128, 127)}, ""},
		{"integer input", "QuantizeLinear", 10, nil, tensors{i32(7, -7), floats(2)}, tensors{u8(4, 0)}, ""},
		{"type by attribute", "QuantizeLinear", 21, attributes{"output_dtype": int(tensor.Int4)}, tensors{floats(-9, 2, 9), floats(1)}, tensors{as(tensor.Int4, floats(-8, 2, 7))}, ""},
		{"two types", "QuantizeLinear", 21, attributes{"output_dtype": int(tensor.Int4)}, tensors{floats(1), floats(1), u8(0)}, nil, fault.Type},
		{"precision", "QuantizeLinear", 23, attributes{"precision": int(tensor.Float16)}, tensors{floats(2049), floats(1), as(tensor.Int16, floats(0))}, tensors{as(tensor.Int16, floats(2048))}, ""},
		{"32 bits", "com.microsoft.QuantizeLinear", 21, nil, tensors{floats(3e9, -3), floats(1), i32(0)}, tensors{i32(math.MaxInt32, -3)}, ""},
		{"short last block", "DequantizeLinear", 21, attributes{"block_size": 2}, tensors{five, shaped(floats(1, 10, 100), 1, 3), shaped(i8(0, 1, 2), 1, 3)},
			tensors{shaped(floats(1, 2, 20, 30, 300), 1, 5)}, ""},
		{"huge block", "DequantizeLinear", 21, attributes{"block_size": 1 << 60}, tensors{shaped(i8(1, 2), 2, 1), shaped(floats(2, 3), 2, 1)}, tensors{shaped(floats(2, 6), 2, 1)}, ""},
		{"too few blocks", "DequantizeLinear", 21, attributes{"block_size": 2}, tensors{five, shaped(floats(1, 10), 1, 2)}, nil, fault.Shape},
		{"too few scales", "DequantizeLinear", 13, nil, tensors{five, floats(1, 10)}, nil, fault.Shape},
		{"scales that are exponents", "DequantizeLinear", 24, attributes{"axis": 0, "output_dtype": int(tensor.Float16)}, tensors{i8(3, 3), exponents(126, 129)},
			tensors{as(tensor.Float16, floats(1.5, 12))}, ""},
		{"only zeros", "DynamicQuantizeLinear", 11, nil, tensors{floats(0, 0)}, tensors{u8(0, 0), shaped(floats(1)), shaped(u8(0))}, ""},
		{"nothing", "DynamicQuantizeLinear", 11, nil, tensors{floats()}, tensors{u8(), shaped(floats(1)), shaped(u8(0))}, ""},
	})
}

func TestCastToExponents(t *testing.T) {
	x, to := floats(0, 1, 1.25, 1.5, infinity, infinity-infinity), attributes{"to": int(tensor.Float8E8M0)}
	checkAllAndDamaged(t, []example{
		{"up", "Cast", 24, to, tensors{x}, tensors{exponents(0, 127, 128, 128, 254, 255)}, ""},
		{"down", "Cast", 24, with(to, attributes{"round_mode": "down"}), tensors{x}, tensors{exponents(0, 127, 127, 127, 254, 255)}, ""},
		{"nearest", "CastLike", 24, attributes{"round_mode": "nearest", "saturate": 0}, tensors{x, exponents()}, tensors{exponents(255, 127, 127, 128, 255, 255)}, ""},
		{"back", "Cast", 24, attributes{"to": int(tensor.Float32)}, tensors{exponents(0, 254, 255)}, tensors{floats(0x1p-127, 0x1p127, infinity-infinity)}, ""},
	})
}

func TestFloat6(t *testing.T) {
	x := floats(0.19, 1.0625, -7.4, 30, -infinity)
	packed := func(t tensor.Type, bytes ...byte) tensor.Tensor {
		return tensor.Tensor{Type: t, Shape: x.Shape, Data: bytes}
	}
	// The codes are 2, 8, 63, 31 and 63.
	e2m3 := packed(tensor.Float6E2M3, 0x02, 0xf2, 0x7f, 0x3f)
	checkAllAndDamaged(t, []example{
		{"to", "Cast", 28, attributes{"to": int(tensor.Float6E2M3)}, tensors{x}, tensors{e2m3}, ""},
		{"from", "DequantizeLinear", 28, nil, tensors{e2m3, floats(2)}, tensors{floats(0.5, 2, -15, 15, -15)}, ""},
		{"to", "QuantizeLinear", 28, attributes{"output_dtype": int(tensor.Float6E3M2)}, tensors{x, floats(1)}, tensors{as(tensor.Float6E3M2, floats(0.1875, 1, -7, 28, -28))}, ""},
		{"moved", "Concat", 28, attributes{"axis": 0}, tensors{e2m3, e2m3}, tensors{as(tensor.Float6E2M3, floats(0.25, 1, -7.5, 7.5, -7.5, 0.25, 1, -7.5, 7.5, -7.5))}, ""},
	})
}

func TestIntegerProducts(t *testing.T) {
	a, b := shaped(u8(1, 2, 3, 4), 2, 2), shaped(i8(1, 0, -1, 2), 2, 2)
	square := func(t tensor.Tensor) tensors { return tensors{shaped(t, 2, 2)} }
	checkAllAndDamaged(t, []example{
		{"a zero point for each row and column", "MatMulInteger", 10, nil, tensors{a, b, u8(1, 2), i8(1, -1)}, square(i32(-2, 3, -4, 7)), ""},
		{"zero points for each matrix", "MatMulInteger", 10, nil, tensors{shaped(u8(1, 2), 1, 2), shaped(i8(1, 2, 3, 4), 2, 2, 1), omitted, shaped(i8(1, 2), 2, 1, 1)},
			tensors{shaped(i32(2, 5), 2, 1, 1)}, ""},
		{"vectors", "MatMulInteger", 10, nil, tensors{u8(1, 2), i8(3, 4), u8(1)}, tensors{shaped(i32(4))}, ""},
		{"too many zero points", "MatMulInteger", 10, nil, tensors{a, b, omitted, i8(1, 2, 3)}, nil, fault.Shape},
		{"wide operands", "MatMulInteger", 10, nil, tensors{as(tensor.Int32, a), b}, nil, fault.Type},
		{"float8 operands", "QLinearMatMul", 21, nil, tensors{
			float8(shaped(floats(1, 0.5, 3, 4), 2, 2)), floats(1, 2), float8(floats(0, 1)), shaped(i8(1, 2, 3, 100), 2, 2), floats(1), i8(0), floats(1), float8(floats(0)),
		}, square(float8(floats(2.5, 52, 22, 448))), ""},
		{"float8 result", "QLinearMatMul", 21, nil, tensors{shaped(u8(1, 2), 1, 2), floats(1), u8(0), shaped(i8(1, 1), 2, 1), floats(1), i8(0), floats(4), float8(floats(0))},
			tensors{float8(shaped(floats(0.75), 1, 1))}, ""},
		{"a scale for each row", "QLinearMatMul", 10, nil, tensors{a, floats(1, 2), u8(0, 0), b, floats(1), i8(0), floats(2), u8(10)}, square(u8(10, 12, 9, 18)), ""},
		{"bias", "com.microsoft.MatMulIntegerToFloat", 21, nil, tensors{a, b, floats(0.5), floats(1, 2), omitted, omitted, floats(10, 20)}, square(floats(9.5, 24, 9.5, 28)), ""},
		{"exact range", "com.microsoft.DynamicQuantizeMatMul", 21, nil, tensors{shaped(floats(-55, 200), 1, 2), b, floats(2)}, tensors{shaped(floats(-510, 800), 1, 2)}, ""},
		{"float result", "com.microsoft.QGemm", 21, attributes{"transA": 1, "transB": 1, "alpha": 0.5}, tensors{a, floats(1), u8(0), b, floats(1, 2), i8(0, 0), i32(1, 2)},
			square(floats(1, 7, 1.5, 8)), ""},
		{"quantised result", "com.microsoft.QGemm", 21, nil, tensors{a, floats(1), u8(0), b, floats(1), i8(0), omitted, floats(0.5), u8(1)}, square(u8(0, 9, 0, 17)), ""},
		{"channels last", "com.microsoft.QLinearConv", 21, attributes{"channels_last": 1},
			tensors{shaped(a, 1, 2, 2), floats(1), u8(0), shaped(b, 2, 2, 1), floats(1), i8(0), floats(1), u8(0), i32(10, 20)}, tensors{shaped(u8(11, 23, 13, 25), 1, 2, 2)}, ""},
	})
}

func TestQLinearFamily(t *testing.T) {
	// x stands for -1, 0, 1 and 4.
	x, result := tensors{shaped(u8(0, 2, 4, 10), 1, 2, 2), floats(0.5), u8(2)}, tensors{floats(0.25), u8(100)}
	unary, two := slices.Concat(x, result), tensors{u8(2), floats(1), omitted}
	want := func(codes tensor.Tensor, shape ...int) tensors { return tensors{shaped(codes, shape...)} }
	checkAllAndDamaged(t, []example{
		{"", "com.microsoft.QLinearAdd", 21, nil, slices.Concat(x, two, result), want(u8(104, 108, 112, 124), 1, 2, 2), ""},
		{"", "com.microsoft.QLinearMul", 21, nil, slices.Concat(x, two, result[:1]), want(u8(0, 0, 8, 32), 1, 2, 2), ""},
		{"no second operand", "com.microsoft.QLinearMul", 21, nil, x, nil, fault.Graph},
		{"", "com.microsoft.QLinearSigmoid", 21, nil, unary, want(u8(101, 102, 103, 104), 1, 2, 2), ""},
		{"", "com.microsoft.QLinearLeakyRelu", 21, attributes{"alpha": 0.5}, unary, want(u8(98, 100, 104, 116), 1, 2, 2), ""},
		{"", "com.microsoft.QLinearSoftmax", 21, attributes{"opset": 13}, unary, want(u8(101, 103, 100, 104), 1, 2, 2), ""},
		{"merged axes", "com.microsoft.QLinearSoftmax", 21, attributes{"opset": 11, "axis": 1}, unary, want(u8(100, 100, 100, 104), 1, 2, 2), ""},
		{"", "com.microsoft.QLinearAveragePool", 21, attributes{"kernel_shape": []int{2}}, unary, want(u8(98, 110), 1, 2, 1), ""},
		{"channels last", "com.microsoft.QLinearGlobalAveragePool", 21, attributes{"channels_last": 1}, unary, want(u8(100, 108), 1, 1, 2), ""},
		{"", "com.microsoft.QLinearReduceMean", 21, attributes{"axes": []int{1}, "keepdims": 0}, unary, want(u8(100, 108), 1, 2), ""},
		{"", "com.microsoft.QLinearConcat", 21, attributes{"axis": 1}, slices.Concat(result, x, tensors{shaped(u8(1, 2), 1, 1, 2), floats(1), u8(0)}),
			want(u8(96, 100, 104, 116, 104, 108), 1, 3, 2), ""},
		{"", "com.microsoft.QLinearWhere", 21, nil, slices.Concat(tensors{tensor.Of([]bool{true, false}, 2)}, x, two[:2], tensors{u8(0)}, result),
			want(u8(96, 108, 104, 108), 1, 2, 2), ""},
	})
}

func TestQuantizedLayers(t *testing.T) {
	draw := func(d dice) example {
		codes := func(shape ...int) tensor.Tensor {
			return as(tensor.Int8, shaped(ints(d.list(tensor.Count(shape), -128, 127)...), shape...))
		}
		results := func(operator string, a attributes, outputs int, in ...tensor.Tensor) (list tensors) {
			got, err := example{operator: operator, opset: 21, attributes: a, in: in, want: make(tensors, outputs)}.run("fixed shapes")
			if err != nil {
				t.Fatal(err)
			}
			for i := range outputs {
				list = append(list, got[fmt.Sprint("out", i)])
			}
			return list
		}
		dequantized := func(axis int, in ...tensor.Tensor) tensor.Tensor {
			return results("DequantizeLinear", attributes{"axis": axis}, 1, in...)[0]
		}
		scale, zero := floats(0.01, 0.002), i8(3, -5)
		if d.IntN(2) == 0 {
			x, w, bias, a := codes(2, 3, 5), codes(5, 12), d.tensor(12), attributes{"num_heads": 2, "unidirectional": 1}
			want := results("com.microsoft.Attention", a, 2, dequantized(0, x, floats(0.01), i8(3)), dequantized(0, w, floats(0.002), i8(-5)), bias, i32(2, 3))
			return example{"", "com.microsoft.QAttention", 21, a, tensors{x, w, bias, floats(0.01), floats(0.002), i32(2, 3), i8(3), i8(-5)}, want, ""}
		}
		x, w, r, bias, a := d.tensor(1+d.IntN(3), 2, 5), codes(2, 5, 12), codes(2, 3, 12), d.tensor(2, 24), attributes{"hidden_size": 3, "direction": "bidirectional"}
		transposed := func(codes tensor.Tensor) tensor.Tensor {
			return results("Transpose", attributes{"perm": []int{0, 2, 1}}, 1, dequantized(0, codes, scale, zero))[0]
		}
		in := tensors{x, w, r, bias, omitted, omitted, omitted, omitted, scale, zero, scale, zero}
		return example{"", "com.microsoft.DynamicQuantizeLSTM", 21, a, in, results("LSTM", a, 3, x, transposed(w), transposed(r), bias), ""}
	}
	var examples []example
	for seed := range 8 {
		examples = append(examples, draw(dice{rand.New(rand.NewPCG(uint64(seed), 1))}))
	}
	checkAllAndDamaged(t, examples)
}

// packRows puts each row of codes into bytes of its own.
func packRows(codes []int, columns, bits int) tensor.Tensor {
	packed := tensor.New(tensor.Uint8, len(codes)/columns, (columns*bits+7)/8)
	for i, code := range codes {
		packed.Data[i/columns*packed.Shape[1]+i%columns*bits/8] |= byte(code << (i % columns * bits % 8))
	}
	return packed
}

func TestMatMulNBits(t *testing.T) {
	generate(t, 60, func(d dice) example {
		k, n, bits, block := 1+d.IntN(70), 1+d.IntN(5), pick(d, 2, 4, 8), pick(d, 16, 32)
		blocks := (k + block - 1) / block
		codes, zeros := d.list(n*blocks*block, 0, 1<<bits-1), d.list(n*blocks, 0, 1<<bits-1)
		a, scales, bias, groups := d.tensor(2, k), d.tensor(n, blocks), d.tensor(n), d.list(k, 0, blocks-1)
		in := tensors{a, shaped(packRows(codes, block, bits), n, blocks, block*bits/8), scales, pick(d, packRows(zeros, blocks, bits), as(tensor.Float32, ints(zeros...))), as(tensor.Int32, ints(groups...)), bias}
		if d.IntN(3) == 0 {
			in[3], zeros = omitted, slices.Repeat([]int{1 << (bits - 1)}, len(zeros))
		}
		if d.IntN(4) > 0 {
			for i := range groups {
				groups[i] = i / block
			}
			in[4] = pick(d, omitted, as(tensor.Int32, ints(groups...)))
		}
		want := tensor.New(tensor.Float32, 2, n)
		for flat, index := range positions(want.Shape) {
			row, column := index[0], index[1]
			sum := at(bias, column)
			for i, group := range groups {
				sum += at(a, row, i) * float64(codes[column*blocks*block+i]-zeros[column*blocks+group]) * at(scales, column, group)
			}
			want.Type.SetFloat(want.Data, flat, sum)
		}
		return example{operator: "com.microsoft.MatMulNBits", opset: 21, attributes: attributes{"K": k, "N": n, "bits": bits, "block_size": block}, in: in, want: tensors{want}}
	})
}

func TestMatMulNBitsForms(t *testing.T) {
	const operator = "com.microsoft.MatMulNBits"
	sizes, a, b := attributes{"K": 2, "N": 1, "block_size": 16}, floats(127, 0.25), shaped(u8(0xa9, 0, 0, 0, 0, 0, 0, 0), 1, 1, 8)
	half := func(t tensor.Tensor) tensor.Tensor { return as(tensor.Float16, t) }
	checkAllAndDamaged(t, []example{
		{"unrounded", operator, 21, with(sizes, attributes{"accuracy_level": 3}), tensors{a, b, floats(2)}, tensors{floats(255)}, ""},
		{"rounded to 8 bits", operator, 21, with(sizes, attributes{"accuracy_level": 4}), tensors{a, b, floats(2)}, tensors{floats(254)}, ""},
		{"float16", operator, 21, sizes, tensors{half(a), b, half(floats(2)), half(floats(9))}, tensors{half(floats(0.5))}, ""},
		{"no weights", operator, 21, sizes, tensors{a, shaped(u8(), 0, 1, 8), floats(), omitted, omitted, floats(7)}, tensors{floats(7)}, ""},
		{"short weights", operator, 21, sizes, tensors{a, u8(1), floats(2)}, nil, fault.Shape},
		{"too many scales", operator, 21, sizes, tensors{a, b, floats(2, 2)}, nil, fault.Shape},
		{"wrong K", operator, 21, sizes, tensors{floats(1), b, floats(2)}, nil, fault.Shape},
		{"group out of range", operator, 21, sizes, tensors{a, b, floats(2), omitted, i32(0, 1)}, nil, fault.Value},
		{"3 bits", operator, 21, with(sizes, attributes{"bits": 3}), tensors{a, b, floats(2)}, nil, fault.Attribute},
		{"odd block", operator, 21, with(sizes, attributes{"block_size": 24}), tensors{a, b, floats(2)}, nil, fault.Attribute},
	})
}

func TestGatherBlockQuantized(t *testing.T) {
	const operator = "com.microsoft.GatherBlockQuantized"
	block, bytes, scales := attributes{"block_size": 16}, shaped(u8(0x98, 0xba), 2, 1), shaped(floats(1, 10), 2, 1)
	column := as(tensor.Int4, shaped(floats(slices.Repeat([]float32{-3}, 17)...), 17, 1))
	checkAllAndDamaged(t, []example{
		{"bytes", operator, 21, block, tensors{bytes, ints(-1, 0, 2), scales}, tensors{shaped(floats(20, 30, 0, 1, 0, 0), 3, 2)}, ""},
		{"packed zero points", operator, 21, block, tensors{bytes, i32(1), scales, shaped(u8(0, 0xf1), 2, 1)}, tensors{shaped(floats(90, 100), 1, 2)}, ""},
		{"blocks on the gathered axis", operator, 21, with(block, attributes{"quantize_axis": 0}), tensors{column, ints(15, -1), scales}, tensors{shaped(floats(-3, -30), 2, 1)}, ""},
		{"float8", operator, 21, attributes{"block_size": 0}, tensors{as(tensor.Float8E4M3FN, shaped(floats(1, 2, 3, 4), 2, 2)), ints(1), shaped(floats(2), 1, 1)}, tensors{shaped(floats(6, 8), 1, 2)}, ""},
		{"too many scales", operator, 21, block, tensors{bytes, ints(0), shaped(floats(1, 2, 3), 3, 1)}, nil, fault.Shape},
	})
}

func TestEveryFloat16Widens(t *testing.T) {
	halves := tensor.New(tensor.Float16, 1<<16)
	for code := range 1 << 16 {
		halves.Type.SetCode(halves.Data, code, uint64(code))
	}
	got, err := example{operator: "Cast", opset: 21, attributes: attributes{"to": int(tensor.Float32)}, in: tensors{halves}}.run("fixed shapes")
	if err = errors.Join(err, cases.Compare(got["out0"], as(tensor.Float32, halves), 0, 0)); err != nil {
		t.Error(err)
	}
}
