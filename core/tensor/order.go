package tensor

import "math"

// FloatKey gives an integer that is ordered like value. -0 equals 0, and all NaNs are equal and come last.
func FloatKey(value float64) uint64 {
	switch {
	case value != value:
		return math.MaxUint64
	case value < 0:
		return ^math.Float64bits(value)
	}
	return math.Float64bits(value) | 1<<63
}
