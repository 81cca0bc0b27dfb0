package ops_test

import (
	"math"
	"math/cmplx"
	"testing"

	"ortolan/core/fault"
	"ortolan/core/tensor"
)

// TestDFT compares with the definition. Lengths that are fixed and short use a matrix, and the others the FFT.
func TestDFT(t *testing.T) {
	generate(t, 40, func(d dice) example {
		length, inverse, onesided := pick(d, 1+d.IntN(20), 1+d.IntN(20), 128, 512, 101), d.IntN(2), d.IntN(2)
		given, parts, bins, results := max(length+d.IntN(5)-2, 1), 1+d.IntN(2), length, 2
		switch {
		case onesided == 1 && inverse == 1:
			parts, results = 2, 1
		case onesided == 1:
			parts, bins = 1, length/2+1
		}
		x, want := d.tensor(given, 2, parts), tensor.New(tensor.Float32, bins, 2, results)
		for _, out := range positions([]int{bins, 2}) {
			var sum complex128
			for k := range length {
				term := complex(at(x, k, out[1], 0), at(x, k, out[1], 1))
				if results == 1 && 2*k > length {
					term = complex(at(x, length-k, out[1], 0), -at(x, length-k, out[1], 1))
				}
				sum += term * cmplx.Rect(math.Pow(float64(length), -float64(inverse)), float64(2*inverse-1)*2*math.Pi*float64(k*out[0])/float64(length))
			}
			add(want, real(sum), out[0], out[1], 0)
			add(want, imag(sum), out[0], out[1], 1)
		}
		return example{"", "DFT", 20, attributes{"inverse": inverse, "onesided": onesided}, tensors{x, ints(length), ints(0)}, tensors{want}, ""}
	})
}

func TestSignals(t *testing.T) {
	signal := shaped(floats(1, 2, 3, 4, 5), 1, 5, 1)
	checkAll(t, []example{
		{"no axis of parts", "STFT", 17, nil, tensors{shaped(signal, 1, 5), ints(2), floats(1, 2)}, tensors{shaped(floats(5, 0, -3, 0, 11, 0, -5, 0), 1, 2, 2, 2)}, ""},
		{"a short signal", "STFT", 17, nil, tensors{signal, ints(1), omitted, ints(6)}, nil, fault.Shape},
		{"no step", "STFT", 17, nil, tensors{signal, ints(0)}, nil, fault.Value},
		{"an unequal window", "STFT", 17, nil, tensors{signal, ints(1), floats(1, 1), ints(3)}, nil, fault.Shape},
		{"the axis of parts", "DFT", 17, attributes{"axis": -1}, tensors{signal}, nil, fault.Attribute},
		{"half of a complex spectrum", "DFT", 17, attributes{"onesided": 1}, tensors{shaped(floats(1, 2), 1, 1, 2)}, nil, fault.Shape},
		{"coefficients", "HammingWindow", 29, attributes{"alpha": 1.0, "beta": 0.5}, tensors{ints(2)}, tensors{floats(0.5, 1.5)}, ""},
		{"negative", "HannWindow", 17, nil, tensors{ints(-1)}, nil, fault.Shape},
		{"reversed edges", "MelWeightMatrix", 17, nil, tensors{ints(2), ints(16), ints(8000), floats(400), floats(0)}, nil, fault.Value},
	})
}
