// Package boxes does non-maximum suppression.
package boxes

import (
	"math"

	"ortolan/core/limit"
	"ortolan/core/tensor"
)

// Suppressor picks boxes by falling score, and skips those that overlap one that it has picked.
type Suppressor struct {
	// Centered boxes are x, y, width and height. The others are y and x of two opposite corners.
	Centered bool
	// Most bounds the boxes that are picked.
	Most int
	// A box needs a score above Score, unless that is NaN. It is skipped for an intersection over union above Overlap.
	Score, Overlap float32
	// Deadline may be nil.
	Deadline *limit.Deadline

	kept    []box
	waiting candidates
}

// Select calls pick with the number of each box that it keeps, best first. corners has four numbers for each score.
func (s *Suppressor) Select(corners, scores []float32, pick func(int)) {
	s.waiting = s.waiting[:0].collect(scores, s.Score)
	s.kept = tensor.Grow(s.kept[:0], min(len(s.waiting), s.Most))
	for len(s.waiting) > 0 && len(s.kept) < s.Most {
		s.Deadline.Spend(len(s.kept))
		var i int
		i, s.waiting = s.waiting.pop()
		if next := newBox(corners[4*i:], s.Centered); !next.overlaps(s.kept, s.Overlap) {
			s.kept = append(s.kept, next)
			pick(i)
		}
	}
}

type box struct{ top, left, bottom, right, area float32 }

// ordered stands in for min and max, which are calls in wasm.
func ordered(a, b float32) (low, high float32) {
	if b < a {
		return b, a
	}
	return a, b
}

func newBox(v []float32, centered bool) (b box) {
	b.top, b.bottom = ordered(v[0], v[2])
	b.left, b.right = ordered(v[1], v[3])
	if centered {
		b = box{top: v[1] - v[3]/2, left: v[0] - v[2]/2, bottom: v[1] + v[3]/2, right: v[0] + v[2]/2}
	}
	b.area = (b.bottom - b.top) * (b.right - b.left)
	return b
}

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}

// overlaps reports whether b's intersection over union with any of others passes the threshold.
func (b box) overlaps(others []box, threshold float32) bool {
	for i := range others {
		o := &others[i]
		// Most boxes lie apart, but on no side that a processor could predict, so the sides share one branch.
		if bit(o.left >= b.right)|bit(o.right <= b.left)|bit(o.top >= b.bottom)|bit(o.bottom <= b.top) != 0 {
			continue
		}
		_, top := ordered(b.top, o.top)
		_, left := ordered(b.left, o.left)
		bottom, _ := ordered(b.bottom, o.bottom)
		right, _ := ordered(b.right, o.right)
		shared := (bottom - top) * (right - left)
		if b.area > 0 && o.area > 0 && shared/(b.area+o.area-shared) > threshold {
			return true
		}
	}
	return false
}

// candidates is a heap with the best score on top. An entry has a score's bits, in an order that integers share, above its inverted position.
type candidates []uint64

// collect takes the scores above a threshold. With NaN for that, it takes all but NaN.
func (h candidates) collect(scores []float32, threshold float32) candidates {
	for first := 0; first < len(scores); first += 8 {
		// Most scores of a detector are low, and a turn of a loop is costly in wasm.
		s, t := scores[first:min(first+8, len(scores))], threshold
		if len(s) == 8 && s[0] <= t && s[1] <= t && s[2] <= t && s[3] <= t && s[4] <= t && s[5] <= t && s[6] <= t && s[7] <= t {
			continue
		}
		h = tensor.Grow(h, len(s))
		for i, score := range s {
			if !(score <= threshold) && !math.IsNaN(float64(score)) {
				bits := math.Float32bits(score + 0) // The sum turns -0 into 0.
				h = append(h, uint64(bits^(uint32(int32(bits)>>31)|1<<31))<<32|uint64(^uint32(first+i)))
			}
		}
	}
	for i := len(h)/2 - 1; i >= 0; i-- {
		h.sink(i, h[i])
	}
	return h
}

func (h candidates) sink(hole int, entry uint64) {
	for child := 2*hole + 1; child < len(h); hole, child = child, 2*child+1 {
		if child+1 < len(h) && h[child+1] > h[child] {
			child++
		}
		if entry > h[child] {
			break
		}
		h[hole] = h[child]
	}
	h[hole] = entry
}

func (h candidates) pop() (position int, rest candidates) {
	position, rest = int(^uint32(h[0])), h[:len(h)-1]
	if len(rest) > 0 {
		rest.sink(0, h[len(rest)])
	}
	return position, rest
}
