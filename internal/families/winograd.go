package families

import (
	"math"

	"ortolan/core/tensor"
	"ortolan/internal/random"
)

// conv3x3 has the channels and pixels that Winograd's method needs. Now and then one input is not finite.
func conv3x3(m *random.Model) string {
	channels, filters, images, size := m.Between(12, 26), m.Between(9, 42), m.Extent(2), m.List(2, 3, 15)
	if m.OneIn(8) {
		channels, filters, size = m.Between(80, 83), m.Between(9, 12), random.Pick(m, []int{3, 171}, []int{23, 29})
	}
	x, pads := m.Floats(images, channels, size[0], size[1]), m.List(4, 0, random.Pick(m, 1, 1, 3))
	if m.OneIn(4) {
		tensor.As[float32](x.Data)[m.IntN(x.Count())] = float32(random.Pick(m, math.Inf(1), math.Inf(-1), math.NaN()))
	}
	input := m.Feed(x)
	convolve := func() string {
		return m.Op("Conv", attributes{"pads": pads}, input, m.Either(m.Floats(filters, channels, 3, 3)), m.Constant(m.Floats(filters)))
	}
	y := convolve()
	if m.OneIn(3) {
		y = m.Op("Add", nil, y, convolve())
	}
	return m.Op(random.Pick(m, "Identity", "Relu", "HardSwish"), nil, y)
}
