//go:build wasm

package simd

import (
	"weak"

	"ortolan/core/tensor"
)

// A wasm memory never shrinks, and each new page of it costs a fault, so weights are packed where they lie.

const (
	// panelBatchBytes fits the first-level cache.
	panelBatchBytes = 32 << 10
	// From bandedBytes on, a row-major matrix is packed in leastBands to greatestBands bands of equal height.
	bandedBytes, leastBands, greatestBands = 1 << 20, 8, 64
)

// overwrite packs plain into packed, which may overlap it.
func (p *Provider) overwrite(packed, plain []byte, convert conversion) {
	aside := p.setAside(plain)
	if len(packed) != len(plain) {
		clear(packed)
	}
	convert(packed, aside, false)
}

// setAside gives a copy that lasts until the next call. One block serves them all, until a collection takes it.
func (p *Provider) setAside(data []byte) []byte {
	block := p.aside.Value()
	if block == nil || len(*block) < len(data) {
		block = new(tensor.Alloc(len(data)))
		p.aside = weak.Make(block)
	}
	return (*block)[:copy(*block, data)]
}

// inPlace gives a function that packs weights with little other memory, or nil. The weights are at the start of its argument.
func (p *Provider) inPlace(layout packing) func(packed []byte) {
	if layout.columnMajor && layout.columns%layout.width == 0 {
		return func(packed []byte) { p.packPanels(layout, packed) }
	}
	for bands := leastBands; bands <= greatestBands && !layout.columnMajor && layout.elementSize()*layout.count() >= bandedBytes; bands++ {
		if layout.channels%bands == 0 {
			return func(packed []byte) { p.packBands(layout, packed, bands) }
		}
	}
	return nil
}

// packPanels takes whole panels of column-major weights. Each has the same bytes in both forms, so a few at a time pass through the cache.
func (p *Provider) packPanels(layout packing, data []byte) {
	now, panels, panelBytes := p.newRecorder(), layout.groups*layout.panels(), layout.elementSize()*layout.panelSize()
	origin, batch := now.bytes(data), min(max(panelBatchBytes/panelBytes, 1), panels)
	aside := now.claim(batch * panelBytes)
	layout.groups = 1
	now.blocks(panels, batch, func(first word, count int) {
		now.copy(aside, origin.at(first, panelBytes), tensor.Walk{Extents: []int{count * panelBytes}, Strides: [][]int{{1}, {1}}}, 1)
		now.rearrange(layout, origin.at(first, panelBytes), aside, count*layout.width, false)
	})
	now.kernel()()
}

// packBands packs each band of rows as a matrix of its own, from the last one, because a band may grow. Then it joins the pieces of each panel.
func (p *Provider) packBands(layout packing, data []byte, bands int) {
	layout.channels /= bands
	plain, packed, convert := layout.elementSize()*layout.count(), len(data)/bands, p.rearranging(layout)
	for band := bands - 1; band >= 0; band-- {
		p.overwrite(data[band*packed:][:packed], data[band*plain:][:plain], convert)
	}
	p.transposePieces(data, bands, layout.panels())
}

// transposePieces turns rows by columns equal pieces into columns by rows, along the cycles of that permutation.
func (p *Provider) transposePieces(data []byte, rows, columns int) {
	placed, size := make([]bool, rows*columns), len(data)/(rows*columns)
	source := func(to int) int { return to%rows*columns + to/rows }
	for start := range placed {
		if placed[start] {
			continue
		}
		first, to := p.setAside(data[start*size:][:size]), start
		for ; source(to) != start; to = source(to) {
			copy(data[to*size:], data[source(to)*size:][:size])
			placed[to] = true
		}
		copy(data[to*size:], first)
		placed[to] = true
	}
}
