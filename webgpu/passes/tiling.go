package passes

import (
	"slices"

	"ortolan/core/tensor"
	"ortolan/shaders"
)

// tiling is a form of tiled.wgsl. Each fits the 16 KiB of workgroup memory that all devices have.
type tiling struct {
	// A workgroup takes rows by columns of the result, and depth of the inner dimension in each round.
	rows, columns, depth int
	// split threads share the inner dimension. It is 1, or 4 or more.
	split int
	// enough is the number of invocations below which a smaller tile is faster.
	enough int
}

func (t tiling) threads() int { return t.rows / 4 * t.columns / 4 * t.split }

// tiled makes the pass a product in such tiles.
func (b *builder) tiled(t tiling) {
	ofA, ofB := t.rows*t.depth/4, t.columns*t.depth/4
	b.threads = t.threads()
	b.constant("ACROSS", t.columns/4)
	b.constant("DOWN", t.rows/4)
	b.constant("SPLIT", t.split)
	b.constant("DEPTH", t.depth)
	if t.split > 1 {
		b.constant("TILE", max(ofA+ofB, 4*b.threads))
	} else {
		b.constant("TILE", ofA+ofB)
	}
	b.repeat(4, ofA/b.threads, ofB/b.threads)
	b.include(&shaders.Tiled)
}

// The smaller tiles split the inner dimension, to make work for more threads.
var (
	tile64x64 = tiling{64, 64, 16, 1, 2 * busyThreads}
	tile64x32 = tiling{64, 32, 16, 1, busyThreads}
	tile64x16 = tiling{64, 16, 16, 1, busyThreads / 2}
	tile32x32 = tiling{32, 32, 32, 4, busyThreads / 2}
	tile16x16 = tiling{16, 16, 64, 16, busyThreads / 2}
	tile8x16  = tiling{8, 16, 128, 32, 0}
)

// tilings lists the candidates, from the largest tile down. Where sizes vary, each is compiled in advance, so there are fewer.
func (x product) tilings(software bool) []tiling {
	if software { // It gains nothing from more threads, and each of them clears all the workgroup's memory.
		return []tiling{tile64x32}
	}
	all := []tiling{tile64x64, tile32x32, tile8x16}
	switch {
	case !x.out.Fixed(len(x.out.Shape) - 1):
	case x.columns <= 16:
		all = []tiling{tile64x16, tile8x16}
	case tensor.DivideUp(x.columns, 32)%2 == 1 && x.columns < 256:
		all[0] = tile64x32
	}
	if fixed(x.out) {
		all = slices.Insert(all, len(all)-1, tile16x16)
	}
	for x.fixedDepth && len(all) > 1 && all[len(all)-1].depth > x.depth {
		all = all[:len(all)-1]
	}
	return all
}

// choose takes the largest tile that keeps a GPU busy and is over half full, or after which the inner dimension would not fill a round.
func (x product) choose(tilings []tiling) tiling {
	for i, t := range tilings[:len(tilings)-1] {
		if x.groups(t.rows, t.columns)*t.threads() >= t.enough && 2*x.rows > t.rows || tilings[i+1].depth > x.depth {
			return t
		}
	}
	return tilings[len(tilings)-1]
}
