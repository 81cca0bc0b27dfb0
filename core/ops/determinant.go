package ops

import (
	"math"

	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/limit"
	"ortolan/core/tensor"
)

func init() {
	define("Det", spec{since: 11, types: tensor.Floats}, func(c *Call) *ir.Value {
		x, batch := c.In[0], c.In[0].Rank()-2
		if batch < 0 || !x.Shape[batch].Equal(x.Shape[batch+1]) {
			fault.Raise(fault.Shape, "the input has shape %v; expected square matrices in its last two dimensions", x.Shape)
		}
		var work tensor.Tensor
		deadline := c.Node.Deadline
		return c.Host(func(in, out []tensor.Tensor) {
			work.Assign(in[0])
			results, side := tensor.As[float64](out[0].Data), work.Shape[batch]
			for i := range results {
				results[i] = determinant(tensor.As[float64](work.Data)[i*side*side:], side, deadline)
			}
		}, []*ir.Value{x.Cast(tensor.Float64)}, ir.Result{Type: tensor.Float64, Shape: x.Shape[:batch]})[0].Cast(x.Type)
	})
}

// determinant eliminates in place, with the largest entry of each column as its pivot.
func determinant(matrix []float64, side int, deadline *limit.Deadline) float64 {
	product := 1.0
	for k := range side {
		deadline.Spend((side - k) * (side - k))
		row := func(i int) []float64 { return matrix[i*side+k : (i+1)*side] }
		pivot, best := row(k), k
		for i := k + 1; i < side; i++ {
			if entry := row(i)[0]; math.Abs(entry) > math.Abs(row(best)[0]) || math.IsNaN(entry) {
				best = i
			}
		}
		if other := row(best); best != k {
			for j := range pivot {
				pivot[j], other[j] = other[j], -pivot[j] // The sign makes up for the exchange.
			}
		}
		if product *= pivot[0]; pivot[0] == 0 {
			continue
		}
		for i := k + 1; i < side; i++ {
			target := row(i)
			factor := target[0] / pivot[0]
			for j, entry := range pivot {
				target[j] -= factor * entry
			}
		}
	}
	return product
}
