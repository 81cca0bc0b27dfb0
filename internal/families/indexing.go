package families

import (
	"math"
	"slices"

	"ortolan/core"
	"ortolan/core/tensor"
	"ortolan/internal/modelfile"
	"ortolan/internal/random"
)

// indicesInto has valid indices, some negative. Consecutive ones take turns among the extents.
func indicesInto(m *random.Model, shape []int, extents ...int) string {
	t := tensor.New(random.Pick(m, tensor.Int32, tensor.Int64), shape...)
	for i := range t.Count() {
		extent := extents[i%len(extents)]
		t.Type.SetCode(t.Data, i, uint64(m.Between(-extent, extent-1)))
	}
	return m.Feed(t)
}

func filledShape(m *random.Model) []int {
	shape := m.Shape(m.Between(1, 3), random.Pick(m, 300, 300, 20000))
	for i := range shape {
		shape[i] = max(shape[i], 1)
	}
	return shape
}

func indexing(m *random.Model) string {
	shape := filledShape(m)
	axis, count := m.IntN(len(shape)), m.Between(1, 2*slices.Min(shape)+4)
	switch m.IntN(4) {
	case 0:
		return m.Op("Gather", attributes{"axis": axis}, anyBytes(m, shape), indicesInto(m, []int{random.Pick(m, count, shape[axis])}, shape[axis]))
	case 1:
		picked := slices.Clone(shape)
		picked[m.IntN(len(shape))] = 1
		picked[axis] = count
		return m.Op("GatherElements", attributes{"axis": axis}, anyBytes(m, shape), indicesInto(m, picked, shape[axis]))
	case 2:
		return m.Op("GatherND", nil, anyBytes(m, shape), indicesInto(m, []int{count, axis + 1}, shape[:axis+1]...))
	}
	return m.Op("ScatterND", attributes{"reduction": random.Pick(m, "none", "none", "add", "mul", "max", "min")}, m.Feed(m.Floats(shape...)),
		indicesInto(m, []int{count, axis + 1}, shape[:axis+1]...), m.Feed(m.Floats(slices.Concat([]int{count}, shape[axis+1:])...)))
}

func ordering(m *random.Model) string {
	shape := filledShape(m)
	axis := m.IntN(len(shape))
	switch m.IntN(4) {
	case 0:
		x := random.Pick(m, m.Floats(shape...), integers(m, tensor.Int64, shape))
		return m.Op("CumSum", attributes{"reverse": m.IntN(2)}, m.Feed(x), m.Ints(axis))
	case 1:
		return m.Op("ArgMax", attributes{"axis": -1}, m.Feed(m.Extremes(shape...)))
	}
	k := random.Pick(m, 1, m.Between(1, shape[axis]), shape[axis])
	x := m.Op("Mul", nil, m.Feed(m.Extremes(shape...)), m.Feed(m.Floats(shape...))) // It has zeros of both signs.
	m.Add(modelfile.Node("TopK", attributes{"axis": axis, "largest": m.IntN(2)}, []string{x, m.Ints(k)}, "values", "indices"))
	return "indices"
}

// integers has small values, so that some are equal, and others of every size.
func integers(m *random.Model, t tensor.Type, shape []int) core.Tensor {
	values := tensor.New(t, shape...)
	for i := range values.Count() {
		t.SetCode(values.Data, i, uint64(t.Wrap(random.Pick(m, 0, int64(m.Between(-2, 2)), int64(m.Uint64())>>m.IntN(64), math.MinInt64))))
	}
	return values
}

func integersAndMasks(m *random.Model) string {
	shape, element := m.Shape(m.Between(0, 3), random.Pick(m, 100, 3000)), random.Pick(m, tensor.Int32, tensor.Int64)
	operand := func(t tensor.Type) string {
		repeated := slices.Clone(shape[m.IntN(len(shape)+1)*m.IntN(2):])
		if len(repeated) > 0 && m.OneIn(3) {
			repeated[m.IntN(len(repeated))] = 1
		}
		return m.Either(integers(m, t, repeated))
	}
	cast := func(x string, to tensor.Type) string { return m.Op("Cast", attributes{"to": int(to)}, x) }
	x := m.Feed(integers(m, element, shape))
	mask := func() string {
		return m.Op(random.Pick(m, "Equal", "Less", "LessOrEqual", "Greater"), nil, x, operand(element))
	}
	for range m.Between(0, 4) {
		switch m.IntN(6) {
		case 3:
			divisor := tensor.New(element)
			element.SetCode(divisor.Data, 0, uint64(m.Between(1, random.Pick(m, 3, math.MaxInt32))))
			x = m.Op(random.Pick(m, "Div", "Mod"), nil, x, m.Constant(divisor))
		case 0:
			x = m.Op(random.Pick(m, "Neg", "Abs", "BitwiseNot"), nil, x)
		case 1:
			x = m.Op("Where", nil, mask(), operand(element), x)
		case 2:
			x, element = random.Pick(m, x, mask()), random.Pick(m, tensor.Int32, tensor.Int64)
			x = cast(x, element)
		default:
			x = m.Op(random.Pick(m, "Add", "Sub", "Mul", "Min", "Max", "BitwiseAnd", "BitwiseOr", "BitwiseXor"), nil, x, operand(element))
		}
	}
	switch chosen := random.Pick(m, tensor.Uint8, tensor.Int16); m.IntN(5) {
	case 0:
		return m.Op(random.Pick(m, "And", "Or", "Xor", "Equal"), nil, m.Op("Not", nil, mask()), operand(tensor.Bool))
	case 1:
		return m.Op("Where", nil, mask(), operand(chosen), operand(chosen))
	case 2:
		return cast(m.Op("Mul", nil, cast(x, tensor.Float32), m.Feed(m.Extremes(shape...))), tensor.Int64)
	}
	return cast(x, random.Pick(m, tensor.Bool, tensor.Uint8, tensor.Float32, element))
}
