// Package families draws the random models on which the SIMD and WebGPU providers are compared with the portable kernels.
package families

import (
	"ortolan/internal/modelfile"
	"ortolan/internal/random"
)

type attributes = modelfile.Attributes

// Family is a kind of model. Build adds its nodes, and returns the value to compare. Count seeds cover it well.
type Family struct {
	Name  string
	Count int
	Build func(*random.Model) string
}

// All lists the families.
var All = []Family{
	{"SpelledAttention", 150, spelledAttention},
	{"SpelledNormAndGelu", 100, spelledNormAndGelu},
	{"Attention", 200, (*random.Model).Attention},
	{"ProductsOfFewRows", 100, productsOfFewRows},
	{"Indexing", 300, indexing},
	{"Ordering", 200, ordering},
	{"IntegersAndMasks", 400, integersAndMasks},
	{"Pool", 400, pool},
	{"Conv", 400, conv},
	{"WideConv", 6, wideConv},
	{"Conv3x3", 60, conv3x3},
	{"MatMul", 300, matMul},
	{"Pad", 400, pad},
	{"Copies", 400, copies},
	{"Elementwise", 500, elementwise},
	{"Lines", 400, lines},
	{"Resize", 150, resize},
	{"Networks", 300, networks},
	{"FlatRowsNormalizeToZero", 1, flatRowsNormalizeToZero},
	{"IntegerMatMul", 300, integerMatMul},
	{"IntegerConv", 400, integerConv},
	{"MatMulNBits", 300, matMulNBits},
	{"QuantizedWeights", 300, quantizedWeights},
	{"QuantizeAndDequantize", 200, quantizeAndDequantize},
}
