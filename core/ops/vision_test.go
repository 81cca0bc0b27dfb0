package ops_test

import (
	"testing"

	"ortolan/core/fault"
	"ortolan/core/tensor"
)

func TestGrids(t *testing.T) {
	line := shaped(floats(infinity, 2, 4), 1, 1, 3)
	grid := func(values ...float32) tensor.Tensor { return shaped(floats(values...), 1, len(values), 1) }
	samples := func(values ...float32) tensor.Tensor { return shaped(floats(values...), 1, 1, len(values)) }
	checkAll(t, []example{
		{"far outside", "GridSample", 20, nil, tensors{line, grid(-9, -infinity, 1e30, 1)}, tensors{samples(0, 0, 0, 2)}, ""},
		{"NaN", "GridSample", 20, attributes{"padding_mode": "reflection"}, tensors{line, grid(notANumber, infinity)}, tensors{samples(notANumber, notANumber)}, ""},
		{"one cell", "GridSample", 20, attributes{"padding_mode": "reflection", "align_corners": 1, "mode": "cubic"}, tensors{samples(5), grid(0.3, 7)}, tensors{samples(5, 5)}, ""},
		{"many channels", "GridSample", 20, nil, tensors{shaped(floats(2, 4, 6, 8, 10, 12, 14, 16), 1, 8, 1), grid(1)}, tensors{shaped(floats(1, 2, 3, 4, 5, 6, 7, 8), 1, 8, 1)}, ""},
		{"integers", "GridSample", 20, attributes{"align_corners": 1}, tensors{shaped(ints(0, 5), 1, 1, 2), grid(0)}, tensors{shaped(ints(2), 1, 1, 1)}, ""},
		{"no border", "GridSample", 20, attributes{"padding_mode": "border"}, tensors{samples(), grid(0)}, nil, fault.Value},
		{"too few coordinates", "GridSample", 20, nil, tensors{shaped(line, 1, 1, 1, 3), shaped(floats(0), 1, 1, 1, 1)}, nil, fault.Shape},
		{"one row", "AffineGrid", 20, attributes{"align_corners": 1}, tensors{shaped(floats(1, 0, 0, 0, 1, 0), 1, 2, 3), ints(1, 1, 1, 2)}, tensors{shaped(floats(-1, 0, 1, 0), 1, 1, 2, 2)}, ""},
		{"overlap", "Col2Im", 18, nil, tensors{shaped(floats(1, 2, 10, 20), 1, 2, 2), ints(1, 3), ints(1, 2)}, tensors{shaped(floats(1, 12, 20), 1, 1, 1, 3)}, ""},
		{"too few blocks", "Col2Im", 18, nil, tensors{shaped(floats(1, 2), 1, 2, 1), ints(1, 3), ints(1, 2)}, nil, fault.Shape},
	})
}

func TestRegions(t *testing.T) {
	image := shaped(floats(-1, -2, -3, -4), 1, 1, 2, 2)
	region := func(values ...float32) tensor.Tensor { return shaped(floats(values...), 1, len(values)) }
	bin := func(value float32) tensors { return tensors{shaped(floats(value), 1, 1, 1, 1)} }
	boxes, scores := shaped(floats(0, 0, 1, 1, 1, 1, 0, 0, 5, 5, 5, 5), 1, 3, 4), shaped(floats(-infinity, 0, notANumber), 1, 1, 3)
	checkAll(t, []example{
		{"no shift", "RoiAlign", 10, nil, tensors{image, region(0, 0, 1, 1), ints(0)}, bin(-2.5), ""},
		{"half a pixel", "RoiAlign", 16, nil, tensors{image, region(0, 0, 1, 1), ints(0)}, bin(-1), ""},
		{"another image", "RoiAlign", 16, nil, tensors{image, region(0, 0, 1, 1), ints(-1)}, nil, fault.Value},
		{"endless", "RoiAlign", 16, nil, tensors{image, region(0, 0, infinity, 1), ints(0)}, nil, fault.Limit},
		{"negative cells", "MaxRoiPool", 1, attributes{"pooled_shape": []int{1, 1}}, tensors{image, region(0, 1, 0, 1e30, 1)}, bin(-2), ""},
		{"outside", "MaxRoiPool", 1, attributes{"pooled_shape": []int{1, 1}}, tensors{image, region(0, 5, 5, 6, 6)}, bin(0), ""},
		{"flipped corners", "NonMaxSuppression", 11, nil, tensors{boxes, scores, ints(9), floats(0.5)}, tensors{shaped(ints(0, 0, 1), 1, 3)}, ""},
		{"no threshold", "NonMaxSuppression", 11, nil, tensors{boxes, scores, ints(9), floats(1)}, tensors{shaped(ints(0, 0, 1, 0, 0, 0), 2, 3)}, ""},
		{"no limit", "NonMaxSuppression", 11, nil, tensors{boxes, scores}, tensors{shaped(ints(), 0, 3)}, ""},
		{"too few scores", "NonMaxSuppression", 11, nil, tensors{boxes, shaped(floats(1), 1, 1, 1)}, nil, fault.Shape},
	})
}
