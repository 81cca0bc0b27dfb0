package random

import (
	"math"
	"slices"

	"ortolan/core/tensor"
)

// commuted applies a commutative operator with its operands in either order.
func (m *Model) commuted(operator, a, b string) string {
	if m.OneIn(2) {
		a, b = b, a
	}
	return m.Op(operator, nil, a, b)
}

// scaled multiplies by a number, or divides by its inverse.
func (m *Model) scaled(x string, factor float64) string {
	if m.OneIn(2) {
		return m.Op("Div", nil, x, m.Scalar(float32(1/factor)))
	}
	return m.commuted("Mul", x, m.Scalar(float32(factor)))
}

// SpelledGelu writes GELU in one of the ways that exporters do. approximate is that attribute of the Gelu operator.
func (m *Model) SpelledGelu(x, approximate string) string {
	var curve string
	switch slope := math.Sqrt(2 / math.Pi); {
	case approximate == "none":
		curve = m.Op("Erf", nil, m.scaled(x, 1/math.Sqrt2))
	case m.OneIn(2):
		curve = m.Op("Tanh", nil, m.scaled(m.commuted("Add", x, m.scaled(m.Op("Pow", nil, x, m.Scalar(3)), 0.044715)), slope))
	default:
		bend := m.commuted("Add", m.Scalar(1), m.commuted("Mul", m.scaled(x, 0.044715), x))
		curve = m.Op("Tanh", nil, m.commuted("Mul", m.scaled(x, slope), bend))
	}
	sum := m.commuted("Add", curve, m.Scalar(1))
	switch m.IntN(3) {
	case 0:
		return m.scaled(m.commuted("Mul", x, sum), 0.5)
	case 1:
		return m.commuted("Mul", m.scaled(x, 0.5), sum)
	}
	return m.commuted("Mul", x, m.scaled(sum, 0.5))
}

// SpelledNorm writes layer normalisation or, without center, RMS normalisation in one of the ways that exporters do. Its epsilon is 1e-5.
func (m *Model) SpelledNorm(x, scale, bias string, axes []int, center bool) string {
	mean := func(x string) string { return m.Op("ReduceMean", nil, x, m.Ints(axes...)) }
	average := mean(x)
	deviation := func() string {
		if center {
			return m.Op("Sub", nil, x, average)
		}
		return x
	}
	d := deviation()
	variance := m.commuted("Add", mean(Pick(m, m.Op("Mul", nil, d, d), m.Op("Pow", nil, d, m.Scalar(2)))), m.Scalar(1e-5))
	root := m.Op("Sqrt", nil, variance)
	inverse := Pick(m, m.Op("Reciprocal", nil, root), m.Op("Div", nil, m.Scalar(1), root), m.Op("Pow", nil, variance, m.Scalar(-0.5)))
	if center && m.OneIn(4) {
		gain := m.commuted("Mul", inverse, scale)
		return m.commuted("Add", m.commuted("Mul", x, gain), m.Op("Sub", nil, bias, m.commuted("Mul", average, gain)))
	}
	d = Pick(m, d, deviation())
	return m.commuted("Add", m.commuted("Mul", Pick(m, m.Op("Div", nil, d, root), m.commuted("Mul", d, inverse)), scale), bias)
}

// heads feeds a tensor in one of the layouts that models keep heads in, and gives it as [batch, heads*group, length, size].
func (m *Model) heads(batch, heads, group, length, size int) string {
	x := ""
	switch width := heads * size; m.IntN(3) {
	case 0:
		x = m.Feed(m.Floats(batch, heads, length, size))
	case 1:
		x = m.Op("Slice", nil, m.Feed(m.Floats(batch, length, 3*width)), m.Ints(width), m.Ints(2*width), m.Ints(2))
		x = m.Op("Transpose", attributes{"perm": []int{0, 2, 1, 3}}, m.Op("Reshape", nil, x, m.Ints(0, 0, heads, size)))
	default:
		x = m.Op("Transpose", attributes{"perm": []int{2, 0, 3, 1, 4}}, m.Feed(m.Floats(batch, length, 3, heads, size)))
		x = m.Op("Gather", nil, x, m.Constant(tensor.Of([]int64{2})))
	}
	if group == 1 {
		return x
	}
	x = m.Op("Expand", nil, m.Op("Unsqueeze", nil, x, m.Ints(2)), m.Ints(group, 1, 1))
	return m.Op("Reshape", nil, x, m.Ints(0, heads*group, -1, size))
}

// maskShape broadcasts to that of the scores.
func (m *Model) maskShape(scores ...int) []int {
	for axis := range scores {
		scores[axis] = Pick(m, scores[axis], scores[axis], 1)
	}
	return scores[m.IntN(len(scores)):]
}

func (m *Model) bools(shape []int) string {
	return m.Op("Greater", nil, m.Feed(m.Floats(shape...)), m.Scalar(-0.6))
}

// SpelledAttention writes attention in one of the ways that exporters do. It returns the softmax and the result.
func (m *Model) SpelledAttention() (weights, result string) {
	batch, heads, group := m.Between(1, 2), m.Between(1, 3), Pick(m, 1, 1, 3)
	queries, keys, depth, width := Pick(m, 1, m.Between(2, 30)), m.Between(1, 40), m.Between(1, 20), m.Between(1, 40)
	q, k, v := m.heads(batch, heads*group, 1, queries, depth), m.heads(batch, heads, group, keys, depth), m.heads(batch, heads, group, keys, width)
	// Some exporters multiply with the batch and the heads merged.
	merges := m.OneIn(3)
	reshape := func(x string, shape ...int) string {
		if merges {
			return m.Op("Reshape", nil, x, m.Ints(shape...))
		}
		return x
	}
	k = reshape(m.Op("Transpose", attributes{"perm": []int{0, 1, 3, 2}}, k), -1, depth, keys)
	if m.OneIn(2) {
		q, k = m.scaled(q, 0.7), m.scaled(k, 0.7)
	}
	scores := reshape(m.Op("MatMul", nil, reshape(q, -1, queries, depth), k), batch, -1, queries, keys)
	for _, change := range m.Perm(4)[:m.IntN(4)] {
		switch shape := m.maskShape(batch, heads*group, queries, keys); change {
		case 0:
			scores = m.scaled(scores, 0.6)
		case 1:
			scores = m.commuted("Add", scores, m.Either(m.Floats(shape...)))
		case 2:
			scores = m.Op("Sub", nil, scores, m.Either(m.Floats(shape...)))
		default:
			scores = m.Op("Where", nil, m.bools(shape), scores, m.Scalar(Pick(m, -1e38, float32(math.Inf(-1)))))
		}
	}
	weights = m.Op("Softmax", nil, reshape(scores, -1, queries, keys))
	guarded := m.Op("Where", nil, m.Op("IsNaN", nil, weights), m.Scalar(0), weights)
	result = reshape(m.Op("MatMul", nil, guarded, reshape(v, -1, keys, width)), batch, -1, queries, width)
	return weights, m.Op("Transpose", attributes{"perm": []int{0, 2, 1, 3}}, result)
}

// Attention adds one Attention operator, which needs opset 23, with any mix of a past, a mask, grouped heads and causality.
func (m *Model) Attention() string {
	batch, heads, group, depth, width := m.Between(1, 2), m.Between(1, 3), m.Between(1, 3), m.Between(1, 70), m.Between(1, 70)
	queries, past := Pick(m, 1, 2, 3, m.Between(4, 60), m.Between(4, 60)), Pick(m, 0, m.Between(1, 30))
	keys := Pick(m, queries, queries, m.Between(1, 60))
	if m.OneIn(30) {
		keys, depth, width = 2500, 3, 9
	}
	in := []string{m.heads(batch, heads*group, 1, queries, depth), m.heads(batch, heads, 1, keys, depth), m.heads(batch, heads, 1, keys, width), ""}
	if shape := append(m.maskShape(batch, heads*group, queries), past+keys); m.OneIn(2) {
		in[3] = Pick(m, m.Either(m.Floats(shape...)), m.bools(shape))
	}
	if past > 0 {
		in = slices.Concat(in, []string{m.Feed(m.Floats(batch, heads, past, depth)), m.Feed(m.Floats(batch, heads, past, width))})
	}
	return m.Op("Attention", attributes{"is_causal": m.IntN(2)}, in...)
}

// PaddedAttention is spelled-out attention whose padding keys hold NaN, infinities and large values. Its mask replaces their scores.
func (m *Model) PaddedAttention() string {
	queries, keys, depth := Pick(m, 1, m.Between(2, 30)), m.Between(2, 40), m.Between(1, 9)
	k, seen := m.Floats(keys, depth), make([]bool, keys)
	for key := range seen {
		if seen[key] = key == 0 || m.OneIn(2); !seen[key] {
			tensor.As[float32](k.Data)[key*depth] = float32(Pick(m, math.NaN(), math.Inf(1), math.Inf(-1), 3e38))
		}
	}
	scores := m.Op("MatMul", nil, m.Feed(m.Floats(queries, depth)), m.Op("Transpose", nil, m.Feed(k)))
	scores = m.Op("Where", nil, m.Feed(tensor.Of(seen, keys)), scores, m.Scalar(Pick(m, -1e32, float32(math.Inf(-1)))))
	if m.OneIn(2) {
		scores = m.commuted("Add", m.scaled(scores, 0.6), m.Feed(m.Floats(queries, keys)))
	}
	return m.Op("MatMul", nil, m.Op("Softmax", nil, scores), m.Feed(m.Floats(keys, m.Between(1, 20))))
}
