package passes

import (
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/shaders"
)

// matrix is the right operand of a product. It is [group][column][channel][tap] or, without columnMajor, [group][channel][column].
type matrix struct {
	provider.Operand
	groups, columns, channels, taps int
	columnMajor                     bool
}

// inRows reports whether shaders can read four columns at once from the operand as it is.
func (m matrix) inRows() bool { return !m.columnMajor && inQuads(m.Operand) }

// packed reports whether the operand is rearranged as [group][tap][channel][column], with the columns rounded up to whole vec4s.
func (m matrix) packed() bool { return m.Constant != nil && !m.inRows() }

func (m matrix) width() int {
	if m.packed() {
		return 4 * tensor.DivideUp(m.columns, 4)
	}
	return m.columns
}

// groupSize is the distance between groups in what shaders read.
func (m matrix) groupSize() int { return m.taps * m.channels * m.width() }

// strides are those of a column, a channel and a tap in the operand.
func (m matrix) strides() [4]int {
	if m.columnMajor {
		return [4]int{m.channels * m.taps, m.taps, 1}
	}
	return [4]int{1, m.columns}
}

func (m matrix) input(plan *Plan) Input {
	if !m.packed() {
		return Input{Operand: m.Operand}
	}
	packing, strides := &Plan{}, m.strides()
	walk := tensor.Walk{
		Extents: []int{m.groups, m.taps, m.channels, m.width()},
		Strides: [][]int{{m.columns * m.channels * m.taps, strides[2], strides[1], strides[0]}},
	}
	packing.strided(temporary(m.Type, walk.Extents...), m.Operand, unit{m.Type.Bits(), 1}, 0, walk)
	if packing.Declined != "" {
		plan.decline(packing.Declined)
	}
	return Input{Operand: m.Operand, Packing: &packing.Passes[0]}
}

// columns supplies quadOfB.
func (b *builder) columns(m matrix) {
	strides, contiguous := m.strides(), m.packed() || m.inRows()
	if contiguous {
		strides = [4]int{1, m.width()}
	}
	b.quads("b", m.input(b.plan), contiguous)
	b.choice("STRIDED", !contiguous)
	b.vector("b", strides)
	b.param("channels", m.channels)
	b.include(&shaders.Columns)
}
