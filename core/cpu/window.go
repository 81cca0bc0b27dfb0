package cpu

import (
	"math"

	"ortolan/core/ir"
	"ortolan/core/limit"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/core/window"
)

// taps visits the cells of one window that lie inside the input, so the width of the padding costs nothing.
type taps struct {
	sliders []window.Slider
	strides []int
	// position is the output that the window belongs to.
	position *tensor.Cursor
	// inside walks the cells. It gives their offsets in the input and in the kernel, relative to the first cell's.
	inside      *tensor.Cursor
	counts      []int
	kernel      []int
	input, cell int
	deadline    *limit.Deadline
}

// newTaps takes the input's stride on each of the sliders' axes.
func newTaps(sliders []window.Slider, strides []int, deadline *limit.Deadline) *taps {
	rank := len(sliders)
	t := &taps{sliders: sliders, strides: strides, counts: make([]int, rank), deadline: deadline}
	outs, kernel, steps := make([]int, rank), make([]int, rank), make([]int, rank)
	for i, s := range sliders {
		outs[i], kernel[i], steps[i] = s.Out, s.Kernel, s.Dilation*strides[i]
	}
	t.kernel = tensor.Strides(kernel)
	t.position = tensor.Walk{Extents: outs}.Cursor(rank)
	t.inside = tensor.Walk{Extents: t.counts, Strides: [][]int{steps, t.kernel}}.Cursor(rank)
	return t
}

// start opens a loop over the current window, which inside.Next continues.
func (t *taps) start() bool {
	t.input, t.cell = 0, 0
	cells := 1
	for i, s := range t.sliders {
		o := t.position.Index[i]
		first, end := s.Taps(o)
		if first == end {
			return false
		}
		t.counts[i], cells = end-first, cells*(end-first)
		t.input += (s.Start(o) + first*s.Dilation) * t.strides[i]
		t.cell += first * t.kernel[i]
	}
	t.deadline.Spend(cells * len(t.sliders))
	return t.inside.Start()
}

func (t *taps) inputOffset() int  { return t.input + t.inside.Offsets[0] }
func (t *taps) kernelOffset() int { return t.cell + t.inside.Offsets[1] }

func convKernel[T number](step *provider.Step, op ir.Conv, scratch *provider.Scratch) provider.Kernel {
	input, weights, output := step.In[0].Buffer(), step.In[1].Buffer(), step.Out[0].Buffer()
	shape, filter := step.In[0].Shape, step.In[1].Shape
	strides := tensor.Strides(shape)
	t := newTaps(provider.Sliders(op.Window, shape[1:]), strides[1:], step.Deadline)
	channels, cells, filters := shape[len(shape)-1], tensor.Count(filter[2:]), filter[0]/op.Groups
	depth := filter[1] * cells
	size := tensor.Bytes(step.In[0].Type, []int{channels, cells})
	scratch.Reserve(size)
	return func() {
		in, w, out := tensor.As[T](input.Data), tensor.As[T](weights.Data), tensor.As[T](output.Data)
		patch := tensor.As[T](scratch.Data[:size])
		for image := range shape[0] {
			for more := t.position.Start(); more; more = t.position.Next() {
				step.Deadline.Spend(depth * filter[0])
				clear(patch)
				for inside := channels > 0 && t.start(); inside; inside = t.inside.Next() {
					tensor.CopyStrided(patch, t.kernelOffset(), cells, in, image*strides[0]+t.inputOffset(), 1, channels)
				}
				for group := range op.Groups {
					dotRows(out[:filters], patch[group*depth:][:depth], w[group*filters*depth:])
					out = out[filters:]
				}
			}
		}
	}
}

func poolKernel[T number](step *provider.Step, op ir.Pool) provider.Kernel {
	input, output, shape := step.In[0].Buffer(), step.Out[0].Buffer(), step.In[0].Shape
	sliders, lanes := provider.Sliders(op.Window, shape), 1
	// Trailing axes that the window leaves alone, such as channels, are pooled side by side.
	for len(sliders) > 0 && sliders[len(sliders)-1].Idle() {
		sliders, lanes = sliders[:len(sliders)-1], lanes*sliders[len(sliders)-1].In
	}
	t := newTaps(sliders, tensor.Strides(shape), step.Deadline)
	pool := func(in []T, at int) {
		step.Deadline.Spend(lanes)
		out := tensor.As[T](output.Data)[at:][:lanes]
		switch op.Kind {
		case ir.Max:
			maxPool(out, in, t)
		case ir.ArgMax:
			argMaxPool(tensor.As[int64](output.Data)[at:][:lanes], in, t)
		default:
			sumPool(out, in, t, op)
		}
	}
	return func() {
		for at, more := 0, t.position.Start(); more; at, more = at+lanes, t.position.Next() {
			pool(tensor.As[T](input.Data), at)
		}
	}
}

func maxPool[T number](out, in []T, t *taps) {
	fill(out, T(math.Inf(-1)))
	for inside := t.start(); inside; inside = t.inside.Next() {
		for lane, value := range in[t.inputOffset():][:len(out)] {
			if value > out[lane] {
				out[lane] = value
			}
		}
	}
}

func argMaxPool[T number](out []int64, in []T, t *taps) {
	fill(out, -1)
	for inside := t.start(); inside; inside = t.inside.Next() {
		for lane, best := range out {
			at := t.inputOffset() + lane
			if !math.IsNaN(float64(in[at])) && (best < 0 || in[at] > in[best]) {
				out[lane] = int64(at)
			}
		}
	}
}

func sumPool[T number](out, in []T, t *taps, op ir.Pool) {
	clear(out)
	for inside := t.start(); inside; inside = t.inside.Next() {
		addScaled(out, in[t.inputOffset():], 1)
	}
	if op.Kind == ir.Mean {
		divisor := T(1)
		for i, s := range t.sliders {
			divisor *= T(max(s.Divisor(t.position.Index[i], op.CountPadding), 1))
		}
		for lane := range out {
			out[lane] /= divisor
		}
	}
}
