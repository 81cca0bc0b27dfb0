package ops_test

import (
	"testing"

	"ortolan/core/fault"
	"ortolan/core/tensor"
)

// padSource is the position that a padded one copies, on an axis that is cropped to the range from first to last.
func padSource(mode string, position, first, last int) int {
	switch extent := last - first + 1; {
	case position >= first && position <= last:
		return position
	case mode == "constant":
		return -1
	case mode == "edge":
		return min(max(position, first), last)
	case mode == "wrap":
		return first + ((position-first)%extent+extent)%extent
	case position < first:
		return 2*first - position
	default:
		return 2*last - position
	}
}

func TestPadMatchesItsDefinition(t *testing.T) {
	generate(t, 200, func(d dice) example {
		rank, mode := 1+d.IntN(3), pick(d, "constant", "reflect", "edge", "wrap")
		typ, widest := pick(d, tensor.Float32, tensor.Float16, tensor.Float64, tensor.Int8, tensor.Int64, tensor.Uint4), 9
		if mode == "reflect" {
			widest = 2
		}
		x, pads, shape := tensor.New(typ, d.list(rank, 5, 6)...), d.list(2*rank, -2, widest), make([]int, rank)
		for i := range x.Count() {
			typ.SetFloat(x.Data, i, float64(d.IntN(15)))
		}
		for axis := range shape {
			shape[axis] = x.Shape[axis] + pads[axis] + pads[rank+axis]
		}
		y := tensor.New(typ, shape...)
		for flat, index := range positions(shape) {
			for axis, before := range pads[:rank] {
				index[axis] = padSource(mode, index[axis]-before, max(-before, 0), x.Shape[axis]-1+min(pads[rank+axis], 0))
			}
			typ.SetFloat(y.Data, flat, 15)
			if source := offset(x.Shape, index...); source >= 0 {
				typ.SetFloat(y.Data, flat, typ.Float(x.Data, source))
			}
		}
		return example{operator: "Pad", opset: 21, attributes: attributes{"mode": mode}, in: tensors{x, ints(pads...), as(typ, shaped(floats(15)))}, want: tensors{y}}
	})
}

func TestPadForms(t *testing.T) {
	x := floats(1, 2, 3)
	checkAll(t, []example{
		{"paddings", "Pad", 1, attributes{"paddings": []int{1, 0}, "value": 9.0}, tensors{x}, tensors{floats(9, 1, 2, 3)}, ""},
		{"attribute", "Pad", 2, attributes{"pads": []int{-1, 1}, "mode": "reflect"}, tensors{x}, tensors{floats(2, 3, 2)}, ""},
		{"axes", "Pad", 18, nil, tensors{shaped(x, 3, 1), ints(1, 0), omitted, ints(-1)}, tensors{shaped(floats(0, 1, 0, 2, 0, 3), 3, 2)}, ""},
		{"strings", "Pad", 13, nil, tensors{texts("a"), ints(1, 1)}, tensors{texts("", "a", "")}, ""},
		{"empty input", "Pad", 11, nil, tensors{floats(), ints(1, 1)}, tensors{floats(0, 0)}, ""},
		{"crop into the border", "Pad", 11, nil, tensors{x, ints(-4, 3)}, tensors{floats(0, 0)}, ""},
		{"edge of nothing", "Pad", 11, attributes{"mode": "edge"}, tensors{x, ints(-3, 1)}, nil, fault.Value},
	})
}
