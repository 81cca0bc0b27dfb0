package ops_test

import (
	"math"
	"slices"
	"testing"

	"ortolan/core/fault"
	"ortolan/core/tensor"
)

// geometry is a drawn window. pads holds what autoPad comes to, once the output's size is known.
type geometry struct {
	kernel, strides, dilations, pads []int
	autoPad                          string
}

func drawGeometry(d dice, rank int) (geometry, attributes) {
	g := geometry{d.list(rank, 1, 3), d.list(rank, 1, 3), d.list(rank, 1, 2), make([]int, 2*rank), pick(d, "NOTSET", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")}
	written := attributes{"kernel_shape": g.kernel, "strides": g.strides, "dilations": g.dilations, "auto_pad": g.autoPad}
	if g.autoPad == "NOTSET" {
		for i := range g.pads {
			g.pads[i] = d.IntN(g.kernel[i%rank])
		}
		written["pads"] = slices.Clone(g.pads)
	}
	return g, written
}

func (g geometry) same() bool { return g.autoPad == "SAME_UPPER" || g.autoPad == "SAME_LOWER" }

func (g geometry) span(axis int) int { return (g.kernel[axis]-1)*g.dilations[axis] + 1 }

func (g geometry) share(axis, total int) {
	total = max(total, 0)
	if g.pads[axis] = total / 2; g.autoPad != "SAME_UPPER" {
		g.pads[axis] = total - total/2
	}
	g.pads[len(g.kernel)+axis] = total - g.pads[axis]
}

// slide counts the windows along each axis.
func (g geometry) slide(in []int, ceil bool) []int {
	out := make([]int, len(in))
	for axis, extent := range in {
		stride := g.strides[axis]
		if g.same() {
			g.share(axis, (extent-1)/stride*stride+g.span(axis)-extent)
		}
		end := extent + g.pads[len(in)+axis]
		for start := -g.pads[axis]; ; start += stride {
			overhang := start + g.span(axis) - end
			if overhang > 0 && (!ceil || g.autoPad != "NOTSET" || overhang >= stride || start >= extent) {
				break
			}
			out[axis]++
		}
	}
	return out
}

// cell is the spatial position of a tap of a window.
func (g geometry) cell(window, tap []int) []int {
	position := make([]int, len(tap))
	for axis := range tap {
		position[axis] = window[axis]*g.strides[axis] + tap[axis]*g.dilations[axis] - g.pads[axis]
	}
	return position
}

// covered lists the cells of a window that lie in the input, and counts those that lie in it or its declared padding.
func (g geometry) covered(shape, window []int) (cells [][]int, padded int) {
	for _, tap := range positions(g.kernel) {
		cell, counts := g.cell(window[2:], tap), true
		for axis, position := range cell {
			counts = counts && position < shape[2+axis]+g.pads[len(cell)+axis]
		}
		if counts {
			padded++
		}
		if offset(shape[2:], cell...) >= 0 {
			cells = append(cells, slices.Concat(window[:2], cell))
		}
	}
	return cells, padded
}

func reverseSpatial(list []int) []int {
	list = slices.Clone(list)
	slices.Reverse(list[2:])
	return list
}

func TestPoolsMatchTheirDefinitions(t *testing.T) {
	generate(t, 300, func(d dice) example {
		rank, ceil, option := 1+d.IntN(3), d.IntN(2), d.IntN(2)
		g, written := drawGeometry(d, rank)
		x := d.tensor(append(d.list(2, 1, 2), d.list(rank, 5, 7)...)...)
		shape := slices.Concat(x.Shape[:2], g.slide(x.Shape[2:], ceil == 1))
		maxima, indices := tensor.New(tensor.Float32, shape...), tensor.New(tensor.Int64, shape...)
		means, norms := maxima.Clone(), maxima.Clone()
		for flat, window := range positions(shape) {
			cells, padded := g.covered(x.Shape, window)
			greatest, sum, cubes := math.Inf(-1), 0.0, 0.0
			for _, cell := range cells {
				value := at(x, cell...)
				if sum, cubes = sum+value, cubes+math.Abs(value*value*value); value > greatest {
					orders := []int{offset(x.Shape, cell...), offset(reverseSpatial(x.Shape), reverseSpatial(cell)...)}
					greatest, tensor.As[int64](indices.Data)[flat] = value, int64(orders[option])
				}
			}
			add(maxima, greatest, window...)
			add(means, sum/float64([]int{len(cells), padded}[option]), window...)
			add(norms, math.Cbrt(cubes), window...)
		}
		written["ceil_mode"] = ceil
		return pick(d,
			example{"", "MaxPool", 22, with(written, attributes{"storage_order": option}), tensors{x}, tensors{maxima, indices}, ""},
			example{"", "AveragePool", 22, with(written, attributes{"count_include_pad": option}), tensors{x}, tensors{means}, ""},
			example{"", "LpPool", 22, with(written, attributes{"p": 3}), tensors{x}, tensors{norms}, ""})
	})
}

func TestConvMatchesItsDefinition(t *testing.T) {
	generate(t, 100, func(d dice) example {
		rank, groups, channels, filters := 1+d.IntN(3), 1+d.IntN(2), 1+d.IntN(2), 1+d.IntN(2)
		g, written := drawGeometry(d, rank)
		x := d.tensor(append([]int{2, groups * channels}, d.list(rank, 5, 6)...)...)
		w, bias := d.tensor(append([]int{groups * filters, channels}, g.kernel...)...), d.tensor(groups*filters)
		y := tensor.New(tensor.Float32, append([]int{2, groups * filters}, g.slide(x.Shape[2:], false)...)...)
		for _, out := range positions(y.Shape) {
			add(y, at(bias, out[1]), out...)
			for _, tap := range positions(w.Shape[1:]) {
				in := append([]int{out[0], out[1]/filters*channels + tap[0]}, g.cell(out[2:], tap[1:])...)
				add(y, at(x, in...)*at(w, append([]int{out[1]}, tap...)...), out...)
			}
		}
		return example{"", "Conv", 22, with(written, attributes{"group": groups}), tensors{x, w, bias}, tensors{y}, ""}
	})
}

func TestConvTransposeMatchesItsDefinition(t *testing.T) {
	generate(t, 200, func(d dice) example {
		rank, groups, channels, filters := 1+d.IntN(3), 1+d.IntN(2), 1+d.IntN(2), 1+d.IntN(2)
		if rank < 3 && d.IntN(4) == 0 {
			channels, filters = 8, 8
		}
		g, written := drawGeometry(d, rank)
		x := d.tensor(append([]int{2, groups * channels}, d.list(rank, 1, 4)...)...)
		w, extra, shape := d.tensor(append([]int{groups * channels, filters}, g.kernel...)...), make([]int, rank), make([]int, rank)
		stated := d.IntN(3) == 0
		for axis, extent := range x.Shape[2:] {
			extra[axis] = d.IntN(g.strides[axis])
			full := (extent-1)*g.strides[axis] + g.span(axis) + extra[axis]
			switch shape[axis] = full - g.pads[axis] - g.pads[rank+axis]; {
			case stated:
				shape[axis], written["output_shape"] = 1+d.IntN(full+1), shape
				g.share(axis, full-shape[axis])
			case g.same():
				shape[axis] = extent * g.strides[axis]
				g.share(axis, full-shape[axis])
			}
		}
		e := example{"", "ConvTranspose", 22, with(written, attributes{"group": groups, "output_padding": extra}), tensors{x, w}, nil, ""}
		if slices.Min(shape) < 0 {
			e.refusal = fault.Shape
			return e
		}
		e.want = tensors{tensor.New(tensor.Float32, append([]int{2, groups * filters}, shape...)...)}
		for _, in := range positions(x.Shape) {
			for _, tap := range positions(w.Shape[1:]) {
				out := append([]int{in[0], in[1]/channels*filters + tap[0]}, g.cell(in[2:], tap[1:])...)
				add(e.want[0], at(x, in...)*at(w, append([]int{in[1]}, tap...)...), out...)
			}
		}
		return e
	})
}

func TestWindowedForms(t *testing.T) {
	line := func(values ...float32) tensor.Tensor { return shaped(floats(values...), 1, 1, len(values)) }
	pairs := attributes{"kernel_shape": []int{2}, "strides": []int{2}}
	planes, indices := shaped(floats(1, 2, 3, 4), 1, 2, 2), func(values ...int) tensor.Tensor { return shaped(ints(values...), 1, 2, 2) }
	checkAll(t, []example{
		{"int8 ignores padding", "MaxPool", 12, with(pairs, attributes{"pads": []int{1, 1}}), tensors{as(tensor.Int8, line(-128, -5))}, tensors{as(tensor.Int8, line(-128, -5))}, ""},
		{"float p", "LpPool", 1, with(pairs, attributes{"p": 0.5}), tensors{line(4, -9)}, tensors{line(25)}, ""},
		{"empty batch", "AveragePool", 19, pairs, tensors{shaped(floats(), 0, 1, 4)}, tensors{shaped(floats(), 0, 1, 2)}, ""},
		{"unused stride", "ConvTranspose", 11, attributes{"strides": []int{1 << 40}}, tensors{line(2), line(3, 4)}, tensors{line(6, 8)}, ""},
		{"dilation", "CausalConvWithState", 29, attributes{"dilation": 2}, tensors{line(1, 2, 3), line(10, 1), omitted, line(5, 6)}, tensors{line(51, 62, 13), line(2, 3)}, ""},
		{"zero point for each filter", "ConvInteger", 10, attributes{"pads": []int{1, 0}},
			tensors{as(tensor.Uint8, line(5)), as(tensor.Int8, shaped(floats(3, 4), 2, 1, 1)), as(tensor.Uint8, shaped(floats(1))), as(tensor.Int8, floats(1, -1))},
			tensors{as(tensor.Int32, shaped(floats(0, 8, 0, 20), 1, 2, 2))}, ""},

		{"of an odd extent", "MaxUnpool", 22, pairs, tensors{planes, indices(1, 2, 5, 8), ints(1, 2, 5)}, tensors{shaped(floats(0, 1, 2, 0, 0, 3, 0, 0, 4, 0), 1, 2, 5)}, ""},
		{"after ceil_mode", "MaxUnpool", 22, pairs, tensors{planes, indices(1, 2, 3, 5), ints(1, 2, 3)}, tensors{shaped(floats(0, 1, 2, 3, 0, 4), 1, 2, 3)}, ""},
		{"indices of the smaller shape", "MaxUnpool", 22, pairs, tensors{planes, indices(1, 2, 4, 6), ints(1, 2, 5)}, tensors{shaped(floats(0, 1, 2, 0, 0, 3, 0, 4, 0, 0), 1, 2, 5)}, ""},
		{"after a dilated pool", "MaxUnpool", 22, attributes{"kernel_shape": []int{2, 2}, "strides": []int{2, 2}},
			tensors{shaped(planes, 1, 1, 2, 2), shaped(ints(0, 2, 12, 14), 1, 1, 2, 2), ints(1, 1, 5, 5)},
			tensors{shaped(floats(1, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 3, 0, 4, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0), 1, 1, 5, 5)}, ""},
		{"output_shape overrides pads", "MaxUnpool", 22, with(pairs, attributes{"pads": []int{3, 3}}),
			tensors{planes, indices(1, 2, 5, 8), ints(1, 2, 5)}, tensors{shaped(floats(0, 1, 2, 0, 0, 3, 0, 0, 4, 0), 1, 2, 5)}, ""},
		{"index outside", "MaxUnpool", 22, pairs, tensors{planes, indices(1, 2, 4, 8)}, nil, fault.Value},
	})
}
