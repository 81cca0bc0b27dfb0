package ops

import (
	"ortolan/core/dim"
	"ortolan/core/fault"
	"ortolan/core/fft"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

func init() {
	define("DFT", spec{since: 17, optional: 2, attributes: "axis inverse onesided", types: tensor.Floats, widen: true}, dft)
	define("STFT", spec{since: 17, inputs: 2, optional: 2, attributes: "onesided", types: tensor.Floats, widen: true}, stft)
}

func positiveInput(name string, v *ir.Value) dim.Dim {
	return requirePositive(name, scalar(name, v).Ints()[0])
}

func requirePositive(name string, value dim.Dim) dim.Dim {
	if value.Less(dim.One) {
		fault.Raise(fault.Value, "%s is %v; expected 1 or more", name, value)
	}
	return value
}

func dft(c *Call) *ir.Value {
	x, f := c.In[0], fourier{inverse: c.flag("inverse"), onesided: c.flag("onesided")}
	axis, last := c.int("axis", 1), x.Rank()-2
	if given := c.optional(2); given != nil {
		axis = scalar("axis", given).Ints()[0].Pin()
	} else if c.Node.Opset >= 20 {
		axis = -2
	}
	if axis = checkAxis(axis, x.Rank()); axis > last {
		fault.Raise(fault.Attribute, "axis %d holds the real and imaginary parts; expected an earlier one", axis)
	}
	length := x.Shape[axis]
	if given := c.optional(1); given != nil {
		length = positiveInput("dft_length", given)
	} else if f.inverse && f.onesided {
		length = length.Sub(dim.One).Mul(dim.Of(2))
	}
	return f.lower(c, x.MoveAxis(axis, last), requirePositive("the signal's length", length)).MoveAxis(last, axis)
}

func stft(c *Call) *ir.Value {
	signal, step, taper := c.In[0], positiveInput("frame_step", c.In[1]), c.optional(2)
	if signal.Rank() == 2 { // PyTorch exports a real signal without the axis of its parts.
		signal = signal.Unsqueeze(2)
	}
	requireRank("signal", signal, 3)
	length := signal.Shape[1]
	if taper != nil {
		requireRank("window", taper, 1)
		length = taper.Shape[0]
	}
	if given := c.optional(3); given != nil {
		length = positiveInput("frame_length", given)
	}
	if signal.Shape[1].Less(requirePositive("the frame's length", length)) {
		fault.Raise(fault.Shape, "the signal has %v samples; expected at least a frame, %v", signal.Shape[1], length)
	}
	index := indexType(signal.Shape[1])
	starts := c.Iota(index, signal.Shape[1].Sub(length).FloorDiv(step).Add(dim.One)).Mul(size(c.Builder, step).Cast(index))
	frames := signal.Gather(1, starts.Unsqueeze(1).Add(c.Iota(index, length)))
	if taper != nil {
		frames = frames.Mul(requireShape("window", taper, length).Unsqueeze(1))
	}
	return fourier{onesided: c.int("onesided", 1) != 0}.lower(c, frames, length)
}

// fourier is a transform along the last axis but one. The last holds a real part, and may hold an imaginary one.
// With onesided, the spectrum has only its first half, and the signal is real.
type fourier struct{ inverse, onesided bool }

// suitsMatrix reports whether a product with the transform's matrix, in SIMD or on a GPU, beats the FFT in Go.
// The FFT is several times slower for a length that is not a power of two.
func suitsMatrix(length, entries int) bool {
	return entries <= 1<<17 || length&(length-1) != 0 && entries <= 1<<21
}

func (f fourier) lower(c *Call, x *ir.Value, length dim.Dim) *ir.Value {
	axis, two := x.Rank()-2, dim.Of(2)
	read, result := length, dim.Shape{length, two}
	half := length.FloorDiv(two).Add(dim.One)
	parts := x.Shape[axis+1].Pin()
	switch {
	case parts != 1 && parts != 2:
		fault.Raise(fault.Shape, "the input has shape %v; expected a last dimension of 1 for real numbers or 2 for complex ones", x.Shape)
	case f.onesided && f.inverse != (parts == 2):
		fault.Raise(fault.Shape, "the input has shape %v; onesided needs a real signal, or with inverse a complex spectrum", x.Shape)
	case f.onesided && f.inverse:
		read, result[1] = half, dim.One
	case f.onesided:
		result[0] = half
	}
	rows := padAxis(x, axis, dim.Dim{}, read.Sub(x.Shape[axis])).Reshape(dim.Shape{x.Shape[:axis].Count(), read, dim.Of(parts)})
	var y *ir.Value
	if x.Type == tensor.Float32 && length.Fixed() && suitsMatrix(length.Pin(), rows.Shape[1:].Count().Mul(result.Count()).Pin()) {
		y = rows.Flatten(1, 3).MatMul(c.Use(f.matrix(c, [4]int{read.Pin(), parts, result[0].Pin(), result[1].Pin()}, length.Pin())), false)
	} else {
		var plan *fft.Plan
		y = c.Host(func(in, out []tensor.Tensor) {
			if n := int(tensor.As[int64](in[1].Data)[0]); plan == nil || len(plan.Signal) != n {
				plan = fft.New(n)
			}
			if in[0].Type == tensor.Float32 {
				transformRows[float32](f, plan, in[0], out[0])
			} else {
				transformRows[float64](f, plan, in[0], out[0])
			}
		}, []*ir.Value{rows, size(c.Builder, length)}, ir.Result{Type: x.Type, Shape: append(rows.Shape[:1:1], result...)})[0]
	}
	return y.Reshape(append(x.Shape[:axis:axis], result...))
}

// weight is the factor of input position k. A bin of half a spectrum also stands for its mirror image, if it has one.
func (f fourier) weight(k, length int) float64 {
	switch {
	case !f.inverse:
		return 1
	case f.onesided && k > 0 && 2*k < length:
		return 2 / float64(length)
	}
	return 1 / float64(length)
}

// fourierMatrix is kept with its node, so that all lowerings share one copy.
type fourierMatrix struct {
	shape [4]int
	*ir.Constant
}

// matrix maps the positions and parts of a row to those of its result. shape has these four extents.
func (f fourier) matrix(c *Call, shape [4]int, length int) *ir.Constant {
	if kept, ok := c.Node.State.(fourierMatrix); ok && kept.shape == shape {
		return kept.Constant
	}
	roots := make([]complex128, length)
	for k := range roots {
		if roots[k] = fft.Root(k, length); f.inverse {
			roots[k] = fft.Root(length-k, length)
		}
	}
	matrix := tensor.New(tensor.Float32, shape[0]*shape[1], shape[2]*shape[3])
	entries := tensor.As[float32](matrix.Data)[:0]
	for k := range shape[0] {
		for _, unit := range []complex128{1, 1i}[:shape[1]] {
			unit *= complex(f.weight(k, length), 0)
			for bin := range shape[2] {
				entry := unit * roots[k*bin%length]
				entries = append(entries, []float32{float32(real(entry)), float32(imag(entry))}[:shape[3]]...)
			}
		}
	}
	kept := fourierMatrix{shape, ir.NewConstant(matrix)}
	c.Node.State = kept
	return kept.Constant
}

// transformRows inverts by conjugating before and after the forward transform.
func transformRows[T float32 | float64](f fourier, plan *fft.Plan, x, y tensor.Tensor) {
	in, out, sign := tensor.As[T](x.Data), tensor.As[T](y.Data), 1.0
	if f.inverse {
		sign = -1
	}
	read, inParts, written, outParts := x.Shape[1], x.Shape[2], y.Shape[1], y.Shape[2]
	for ; len(out) > 0; in, out = in[read*inParts:], out[written*outParts:] {
		for k := range read {
			weight, imaginary := f.weight(k, len(plan.Signal)), 0.0
			if inParts == 2 {
				imaginary = sign * weight * float64(in[2*k+1])
			}
			plan.Signal[k] = complex(weight*float64(in[k*inParts]), imaginary)
		}
		clear(plan.Signal[read:])
		for k, value := range plan.Transform()[:written] {
			if out[k*outParts] = T(real(value)); outParts == 2 {
				out[2*k+1] = T(sign * imag(value))
			}
		}
	}
}
