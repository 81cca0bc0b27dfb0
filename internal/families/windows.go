package families

import (
	"slices"

	"ortolan/internal/modelfile"
	"ortolan/internal/random"
)

// windowOver returns attributes that give no negative output size. It may enlarge spatial for that.
func windowOver(m *random.Model, spatial []int) attributes {
	rank := len(spatial)
	kernel, strides, dilations, pads := make([]int, rank), make([]int, rank), make([]int, rank), m.List(2*rank, 0, random.Pick(m, 0, 1, 2, 5))
	for i := range spatial {
		kernel[i], strides[i], dilations[i] = random.Pick(m, []int{1, 2, 3, 3, 5, 7}[:8-max(2, rank+1)]...), random.Pick(m, 1, 1, 2, 2, 3), random.Pick(m, 1, 1, 1, 2)
		spatial[i] = max(spatial[i], (kernel[i]-1)*dilations[i]-pads[i]-pads[rank+i])
	}
	return attributes{
		"kernel_shape": kernel, "strides": strides, "dilations": dilations, "pads": pads,
		"auto_pad": random.Pick(m, "NOTSET", "NOTSET", "NOTSET", "SAME_UPPER", "SAME_LOWER"),
	}
}

// spatialShape is sometimes large enough to be cut into tiles along each axis.
func spatialShape(m *random.Model, channels int) []int {
	return m.Shape(random.Pick(m, 1, 2, 2, 3), random.Pick(m, 2000, 2000, 2000, 2000, 2000, 200000)/max(channels, 4))
}

func pool(m *random.Model) string {
	channels := m.Extent(19)
	spatial := spatialShape(m, channels)
	a := windowOver(m, spatial)
	if m.OneIn(12) {
		spatial = m.List(len(spatial), 1, 9)
		a = attributes{"kernel_shape": spatial}
	}
	a["ceil_mode"] = m.IntN(2)
	operator, fill := random.Pick(m, "MaxPool", "AveragePool", "LpPool"), m.Floats
	switch operator {
	case "MaxPool":
		fill = m.Extremes
	case "AveragePool":
		a["count_include_pad"] = m.IntN(2)
	}
	if operator == "MaxPool" && m.OneIn(2) {
		m.Add(modelfile.Node(operator, a, []string{m.Feed(fill(slices.Concat([]int{m.Extent(2), channels}, spatial)...))}, "maxima", "indices"))
		return "indices"
	}
	if m.OneIn(2) {
		return m.Op(operator, a, m.Feed(fill(slices.Concat([]int{m.Extent(2), channels}, spatial)...)))
	}
	x, perm := m.Feed(fill(slices.Concat([]int{m.Extent(2)}, spatial, []int{channels})...)), []int{0, len(spatial) + 1, 1, 2, 3}
	return m.Op(operator, a, m.Op("Transpose", attributes{"perm": perm[:len(spatial)+2]}, x))
}

// convolution gives a Conv's attributes, and the shapes of its input and weights.
func convolution(m *random.Model) (a attributes, x, weights []int) {
	groups, channels, filters := random.Pick(m, 1, 1, 2, 3), m.Extent(9), m.Extent(21)
	if m.OneIn(2) {
		groups, channels, filters = m.Between(2, 21), 1, random.Pick(m, 1, 1, 1, 2)
	}
	if m.OneIn(4) {
		groups, channels, filters = m.Between(1, 3), random.Pick(m, 1, m.Between(2, 19)), random.Pick(m, 1, 1, 2, 3)
	}
	spatial := spatialShape(m, groups*max(channels, filters/3))
	a = windowOver(m, spatial)
	a["group"] = groups
	return a, slices.Concat([]int{m.Extent(2), groups * channels}, spatial), slices.Concat([]int{groups * filters, channels}, a["kernel_shape"].([]int))
}

func conv(m *random.Model) string {
	a, x, weights := convolution(m)
	return m.Op("Conv", a, m.Feed(m.Floats(x...)), m.Either(m.Floats(weights...)), m.Either(m.Floats(weights[0])))
}

// wideConv has more weights than one block holds, and rows too long for one tile.
func wideConv(m *random.Model) string {
	channels, filters, width := 301, m.Between(40, 60), random.Pick(m, 3, 170)
	x := m.Feed(m.Floats(1, channels, 2, width))
	return m.Op("Conv", attributes{"pads": []int{1, 1, 1, 1}}, x, m.Either(m.Floats(filters, channels, 3, 3)), m.Constant(m.Floats(filters)))
}
