package forest

import (
	"math"
	"sort"
)

// A walk compares keys, not features. A key is an unsigned number that is in the order of its feature, and 0 for NaN.

// Key is that of a float32 feature.
func Key(feature float32) uint32 {
	switch bits := math.Float32bits(feature); {
	case feature != feature:
		return 0
	case feature < 0:
		return ^bits
	default:
		return bits | 1<<31
	}
}

// Ranks gives keys to float64 features, by their place among an ensemble's thresholds. It is sorted.
type Ranks []float64

// Key is even for a feature that equals a threshold.
func (r Ranks) Key(feature float64) uint32 {
	if feature != feature {
		return 0
	}
	place := sort.SearchFloat64s(r, feature)
	if place < len(r) && r[place] == feature {
		return uint32(2*place + 2)
	}
	return uint32(2*place + 1)
}

// bounds gives the greatest key of a feature that is below a threshold, and of one that is at most the threshold. It uses Key if r is nil.
func (r Ranks) bounds(threshold float64) (below, atMost uint32) {
	if r != nil {
		return r.Key(threshold) - 1, r.Key(threshold)
	}
	switch nearest := float32(threshold); {
	case float64(nearest) == threshold:
		return Key(nearest) - 1, Key(nearest)
	case float64(nearest) < threshold:
		return Key(nearest), Key(nearest)
	default:
		return Key(nearest) - 1, Key(nearest) - 1
	}
}
