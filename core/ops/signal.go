package ops

import (
	"math"

	"ortolan/core/dim"
	"ortolan/core/expr"
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

func init() {
	defineWindow("HannWindow", "", func(*Call) []float64 { return []float64{0.5, -0.5} })
	defineWindow("BlackmanWindow", "", func(*Call) []float64 { return []float64{0.42, -0.5, 0.08} })
	defineWindow("HammingWindow", "alpha beta", func(c *Call) []float64 {
		if c.Node.Opset < 29 {
			return []float64{25.0 / 46, -21.0 / 46}
		}
		return []float64{c.float("alpha", 0.54), -c.float("beta", 0.46)}
	})
	define("MelWeightMatrix", spec{since: 17, inputs: 5, attributes: "output_datatype", types: tensor.Integers}, melWeightMatrix)
}

// defineWindow defines a sum of cosines. Coefficient i belongs to the cosine with i periods.
func defineWindow(name, attributes string, coefficients func(*Call) []float64) {
	define(name, spec{since: 17, attributes: attributes + " output_datatype periodic", types: tensor.Integers}, func(c *Call) *ir.Value {
		length := extents(scalar("size", c.In[0]).Ints())[0]
		period := length
		if c.int("periodic", 1) == 0 {
			period = length.Sub(dim.One).Max(dim.One)
		}
		phase := c.Iota(tensor.Float64, length).Times(2 * math.Pi).Div(size(c.Builder, period).Cast(tensor.Float64))
		var terms []*ir.Value
		for i, coefficient := range coefficients(c) {
			terms = append(terms, phase.Times(float64(i)).Apply(expr.Cos).Times(coefficient))
		}
		return combine(expr.Add, terms).Cast(c.resultType("output_datatype", tensor.Float32, tensor.Numbers))
	})
}

// melWeightMatrix has triangles whose corners lie on whole bins, as in ONNX's reference implementation.
func melWeightMatrix(c *Call) *ir.Value {
	bands, length, rate := extents(scalar("num_mel_bins", c.In[0]).Ints())[0].Pin(), positiveInput("dft_length", c.In[1]).Pin(), positiveInput("sample_rate", c.In[2]).Pin()
	low, high := scalar("lower_edge_hertz", c.In[3]).Floats()[0], scalar("upper_edge_hertz", c.In[4]).Floats()[0]
	if !(0 <= low && low <= high && high <= float64(rate)) {
		fault.Raise(fault.Value, "the edges are %v and %v Hz; expected them in order, from 0 to the sample rate, %d", low, high, rate)
	}
	bins := length/2 + 1
	matrix := tensor.New(c.resultType("output_datatype", tensor.Float32, tensor.Numbers), bins, bands)
	// The mel scale is a multiple of this logarithm.
	first, last := math.Log1p(low/700), math.Log1p(high/700)
	corner := func(i int) int {
		hertz := 700 * (math.Exp(first+(last-first)*float64(i)/float64(bands+2)) - 1)
		return int(float64(length+1) * hertz / float64(rate))
	}
	for band := range bands {
		left, peak, right := corner(band), corner(band+1), corner(band+2)
		for bin := left; bin <= min(right, bins-1); bin++ {
			weight := 1.0
			if bin < peak {
				weight = float64(bin-left) / float64(peak-left)
			} else if bin > peak {
				weight = float64(right-bin) / float64(right-peak)
			}
			matrix.Type.SetFloat(matrix.Data, bin*bands+band, weight)
		}
	}
	return c.Constant(matrix)
}
