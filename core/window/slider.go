package window

// Slider is an Axis with the sizes of the current inputs, for kernels.
type Slider struct {
	Kernel, Stride, Dilation, Before, After, In, Out int
}

// Idle is the window that takes each position of an axis by itself.
func Idle(extent int) Slider {
	return Slider{Kernel: 1, Stride: 1, Dilation: 1, In: extent, Out: extent}
}

// Now fixes the sizes for an input extent. Steps that are never taken become 1, so
// that kernels can multiply them by a stride in memory.
func (a Axis) Now(in int) Slider {
	s := Slider{a.Kernel, a.Stride, a.Dilation, a.Before.Now(), a.After.Now(), in, a.Out.Now()}
	if s.Kernel == 1 {
		s.Dilation = 1
	}
	if s.Out <= 1 {
		s.Stride = 1
	}
	return s
}

// Start is the input position of the first tap of output o. It may be negative.
func (s Slider) Start(o int) int { return o*s.Stride - s.Before }

// Reach is the number of input positions that count neighbouring outputs cover.
func (s Slider) Reach(count int) int { return (count-1)*s.Stride + (s.Kernel-1)*s.Dilation + 1 }

// Taps gives the range of taps k of output o that read the input, and not padding.
func (s Slider) Taps(o int) (first, end int) { return s.tapsBelow(o, 0), s.tapsBelow(o, s.In) }

// Divisor is the number of cells that an average at output o counts.
// Cells beyond the declared padding never count.
func (s Slider) Divisor(o int, countPadding bool) int {
	if countPadding {
		return s.tapsBelow(o, s.In+s.After)
	}
	first, end := s.Taps(o)
	return end - first
}

func (s Slider) tapsBelow(o, position int) int {
	distance := position - s.Start(o)
	if distance <= 0 {
		return 0
	}
	return min(s.Kernel, (distance-1)/s.Dilation+1)
}

// Idle reports whether the window leaves the axis as it is.
func (s Slider) Idle() bool { return s.Kernel == 1 && s.Stride == 1 && s.Before == 0 && s.Out == s.In }
