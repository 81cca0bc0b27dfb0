package ops_test

import (
	"math"
	"testing"

	"ortolan/core/fault"
	"ortolan/core/tensor"
)

func TestGroupNorm(t *testing.T) {
	generate(t, 40, func(d dice) example {
		groups, members, last, silu := 1+d.IntN(3), 1+d.IntN(3), d.IntN(2), d.IntN(2)
		shape, axis, epsilon := d.list(4, 2, 4), 1+2*last, pick(d, 1e-5, 0.5)
		shape[axis] = groups * members
		x, gamma, beta := d.tensor(shape...), d.tensor(shape[axis]), d.tensor(shape[axis])
		mean, square, want := tensor.New(tensor.Float32, shape[0], groups), tensor.New(tensor.Float32, shape[0], groups), tensor.New(tensor.Float32, shape...)
		share := float64(mean.Count()) / float64(x.Count())
		for _, i := range positions(shape) {
			add(mean, at(x, i...)*share, i[0], i[axis]/members)
			add(square, at(x, i...)*at(x, i...)*share, i[0], i[axis]/members)
		}
		for _, i := range positions(shape) {
			center := at(mean, i[0], i[axis]/members)
			y := at(gamma, i[axis])*(at(x, i...)-center)/math.Sqrt(at(square, i[0], i[axis]/members)-center*center+epsilon) + at(beta, i[axis])
			if silu == 1 {
				y /= 1 + math.Exp(-y)
			}
			add(want, y, i...)
		}
		a := attributes{"groups": groups, "activation": silu}
		if last == 0 {
			a["channels_last"] = 0
		}
		if epsilon != 1e-5 {
			a["epsilon"] = epsilon
		}
		return example{operator: "com.microsoft.GroupNorm", opset: 21, attributes: a, in: tensors{x, gamma, beta}, want: tensors{want}}
	})
}

func TestGemmFastGelu(t *testing.T) {
	generate(t, 20, func(d dice) example {
		n := d.list(4, 1, 9)
		x, w, bias, want := d.tensor(n[:3]...), d.tensor(n[2:]...), pick(d, d.tensor(n[3]), omitted), tensor.New(tensor.Float32, n[0], n[1], n[3])
		for _, i := range positions(want.Shape) {
			sum := 0.0
			if bias.Type.Valid() {
				sum = at(bias, i[2])
			}
			for k := range n[2] {
				sum += at(x, i[0], i[1], k) * at(w, k, i[2])
			}
			add(want, sum/2*(1+math.Tanh(math.Sqrt(2/math.Pi)*(sum+0.044715*sum*sum*sum))), i...)
		}
		return example{operator: "com.microsoft.GemmFastGelu", opset: 21, in: tensors{x, w, bias}, want: tensors{want}}
	})
}

func TestTransposeMatMul(t *testing.T) {
	generate(t, 40, func(d dice) example {
		n, flipA, flipB, alpha := d.list(4, 1, 5), d.IntN(2), d.IntN(2), pick(d, 1, -0.25)
		order := func(flip, batch, row, column int) []int {
			return [][]int{{batch, row, column}, {batch, column, row}}[flip]
		}
		a, b, want := d.tensor(order(flipA, n[0], n[1], n[3])...), d.tensor(order(flipB, 1, n[3], n[2])...), tensor.New(tensor.Float32, n[:3]...)
		for _, i := range positions(n) {
			add(want, alpha*at(a, order(flipA, i[0], i[1], i[3])...)*at(b, order(flipB, 0, i[3], i[2])...), i[:3]...)
		}
		return example{
			operator: "com.microsoft.TransposeMatMul", opset: 21, attributes: attributes{"transA": flipA, "transB": flipB, "alpha": alpha},
			in: tensors{a, b}, want: tensors{want},
		}
	})
}

func TestBiasAdd(t *testing.T) {
	x, skip := shaped(floats(1, 2, 3, 4), 1, 2, 2), shaped(floats(100, 200, 300, 400), 1, 2, 2)
	checkAll(t, []example{
		{"bias by channel", "com.microsoft.BiasAdd", 21, nil, tensors{x, floats(10, 20), skip}, tensors{shaped(floats(111, 222, 313, 424), 1, 2, 2)}, ""},
		{"short bias", "com.microsoft.BiasAdd", 21, nil, tensors{x, floats(10), skip}, nil, fault.Shape},
		{"skip of another shape", "com.microsoft.BiasAdd", 21, nil, tensors{x, floats(10, 20), shaped(skip, 2, 1, 2)}, nil, fault.Shape},
	})
}
