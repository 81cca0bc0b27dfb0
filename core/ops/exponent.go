package ops

import (
	"math"

	"ortolan/core/ir"
	"ortolan/core/tensor"
)

// A float8e8m0 is an exponent alone: the code c stands for 2^(c-127), and the last one for NaN.
const (
	exponentBias = 127
	exponentNaN  = 255
)

// fromExponents turns float8e8m0 into float32, and leaves other types as they are.
func fromExponents(x *ir.Value) *ir.Value {
	if x.Type != tensor.Float8E8M0 {
		return x
	}
	return x.Builder().Host(func(in, out []tensor.Tensor) {
		bits := tensor.As[uint32](out[0].Data)
		for i, code := range in[0].Data {
			// The top bit of the mantissa makes the first code 2^-127 and not 0, and the last NaN and not infinity.
			if bits[i] = uint32(code) << 23; code == 0 || code == exponentNaN {
				bits[i] |= 1 << 22
			}
		}
	}, []*ir.Value{x}, ir.Result{Type: tensor.Float32, Shape: x.Shape})[0]
}

// toExponents casts the magnitudes of x to float8e8m0.
func toExponents(c *Call, x *ir.Value) *ir.Value {
	mode, saturates := c.choice("round_mode", "up", "down", "nearest"), c.int("saturate", 1) != 0
	return c.Host(func(in, out []tensor.Tensor) {
		for i, value := range tensor.As[float64](in[0].Data) {
			size := math.Abs(value)
			fraction, exponent := math.Frexp(min(max(size, 0x1p-127), 0x1p127))
			if fraction == 0.5 || mode == "down" || mode == "nearest" && fraction < 0.75 {
				exponent--
			}
			if out[0].Data[i] = byte(exponent + exponentBias); math.IsNaN(size) || !saturates && (size < 0x1p-127 || size > 0x1p127) {
				out[0].Data[i] = exponentNaN
			}
		}
	}, []*ir.Value{x.Cast(tensor.Float64)}, ir.Result{Type: tensor.Float8E8M0, Shape: x.Shape})[0]
}
