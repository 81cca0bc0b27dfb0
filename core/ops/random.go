package ops

import (
	"math"
	"math/rand/v2"

	"ortolan/core/dim"
	"ortolan/core/expr"
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

func init() {
	defineRandom("RandomNormal", "mean scale", func(c *Call, t tensor.Type, shape dim.Shape) *ir.Value {
		return normalQuantile(draw(c, tensor.Float32, shape)).Cast(t).Times(c.float("scale", 1)).Plus(c.float("mean", 0))
	})
	defineRandom("RandomUniform", "low high", func(c *Call, t tensor.Type, shape dim.Shape) *ir.Value {
		return draw(c, t, shape).Times(c.float("high", 1) - c.float("low", 0)).Plus(c.float("low", 0))
	})
	define("Bernoulli", spec{since: 15, attributes: "dtype seed", types: tensor.Floats}, func(c *Call) *ir.Value {
		p := c.In[0].Cast(ir.Computable(c.In[0].Type))
		return draw(c, p.Type, p.Shape).Apply(expr.Less, p).Cast(c.resultType("dtype", c.In[0].Type, tensor.Numbers|tensor.Bools))
	})
	define("Multinomial", spec{since: 7, attributes: "dtype sample_size seed", types: tensor.Floats}, multinomial)
}

// defineRandom defines an operator whose shape is an attribute, and its Like form.
func defineRandom(name, attributes string, sample func(*Call, tensor.Type, dim.Shape) *ir.Value) {
	generate := func(c *Call, t tensor.Type, shape dim.Shape) *ir.Value {
		t = c.resultType("dtype", t, tensor.Floats)
		return sample(c, ir.Computable(t), shape).Cast(t)
	}
	define(name, spec{noInputs: true, attributes: attributes + " dtype seed shape"}, func(c *Call) *ir.Value {
		c.require("shape")
		return generate(c, tensor.Float32, extents(dim.ShapeOf(c.ints("shape")...)))
	})
	define(name+"Like", spec{attributes: attributes + " dtype seed"}, func(c *Call) *ir.Value { return generate(c, c.In[0].Type, c.In[0].Shape) })
}

// generator gives the node's source of random numbers. It lasts as long as the session, so no run repeats another.
func generator(c *Call) *twister {
	if c.Node.State == nil {
		seed := rand.Uint32()
		if c.Node.Schema.Name == "Dropout" {
			seed = uint32(c.int("seed", int(seed)))
		} else if c.has("seed") {
			seed = math.Float32bits(float32(c.float("seed", 0)))
		}
		c.Node.State = newTwister(seed)
	}
	return c.Node.State.(*twister)
}

// draw gives new float32 or float64 numbers in each run. They are uniform, from 0 up to but without 1.
func draw(c *Call, t tensor.Type, shape dim.Shape) *ir.Value {
	source := generator(c)
	return c.Fresh(func(_, out []tensor.Tensor) {
		source.fill(tensor.As[uint32](out[0].Data))
		if t == tensor.Float64 { // The high 27 bits of one word come first, and then the high 26 of the next.
			values := tensor.As[float64](out[0].Data)
			for i, words := range tensor.As[uint64](out[0].Data) {
				values[i] = float64(int64(words&(1<<32-1)>>5<<26|words>>38)) * 0x1p-53
			}
			return
		}
		values := tensor.As[float32](out[0].Data)
		for i, word := range tensor.As[uint32](out[0].Data) {
			values[i] = float32(int32(word>>8)) * 0x1p-24
		}
	}, t, shape)
}

// normalQuantile turns what draw gives into standard normal numbers, by Giles's approximation of the inverse error function.
func normalQuantile(uniform *ir.Value) *ir.Value {
	polynomial := func(x *ir.Value, coefficients ...float64) *ir.Value {
		sum := x.Like(coefficients[0])
		for _, coefficient := range coefficients[1:] {
			sum = sum.Mul(x).Plus(coefficient)
		}
		return sum
	}
	x := uniform.Times(2).Plus(0x1p-24 - 1) // It is symmetric about 0, and reaches neither -1 nor 1.
	w := x.Like(1).Sub(x).Mul(x.Plus(1)).Apply(expr.Log).Apply(expr.Neg)
	center := polynomial(w.Plus(-2.5), 2.81022636e-8, 3.43273939e-7, -3.5233877e-6, -4.39150654e-6, 2.1858087e-4, -1.25372503e-3, -4.17768164e-3, 0.246640727, 1.50140941)
	tail := polynomial(w.Apply(expr.Sqrt).Plus(-3), -2.00214257e-4, 1.00950558e-4, 1.34934322e-3, -3.67342844e-3, 5.73950773e-3, -7.6224613e-3, 9.43887047e-3, 1.00167406, 2.83297682)
	return w.Below(5).Select(center, tail).Mul(x).Times(math.Sqrt2)
}

// multinomial looks uniform numbers up in the running sum of the probabilities.
func multinomial(c *Call) *ir.Value {
	logits := c.In[0]
	if requireRank("the input", logits, 2); logits.Shape[1].Is(0) {
		fault.Raise(fault.Shape, "the input has shape %v; expected at least one class", logits.Shape)
	}
	shape := dim.Shape{logits.Shape[0], dim.Of(c.positive("sample_size", 1))}
	sums := logits.Cast(ir.Computable(logits.Type)).Softmax(1).Cast(tensor.Float64).Accumulate(ir.Sum, 1)
	return c.Host(func(in, out []tensor.Tensor) {
		classes, samples := in[0].Shape[1], in[1].Shape[1]
		for i, uniform := range tensor.As[float64](in[1].Data) {
			row := tensor.As[float64](in[0].Data)[i/samples*classes:][:classes]
			low, high := 0, classes-1
			for low < high {
				if middle := (low + high) / 2; row[middle] > uniform*row[classes-1] {
					high = middle
				} else {
					low = middle + 1
				}
			}
			tensor.As[int64](out[0].Data)[i] = int64(low)
		}
	}, []*ir.Value{sums, draw(c, tensor.Float64, shape)}, ir.Result{Type: tensor.Int64, Shape: shape})[0].
		Cast(c.resultType("dtype", tensor.Int32, tensor.Integers))
}

// dropAtRandom is Dropout in training mode. It gives the result and the mask.
func dropAtRandom(c *Call) []*ir.Value {
	x := c.In[0]
	x.Require(tensor.Floats)
	ratio := 0.5
	if given := c.optional(1); given != nil {
		ratio = scalar("ratio", given).Floats()[0]
	}
	if !(ratio >= 0 && ratio < 1) {
		fault.Raise(fault.Value, "ratio is %v; expected at least 0 and less than 1", ratio)
	}
	wide := x.Cast(ir.Computable(x.Type))
	mask := c.Scalar(tensor.Float64, ratio).Apply(expr.LessEqual, draw(c, tensor.Float64, x.Shape))
	return []*ir.Value{wide.Mul(mask.Cast(wide.Type)).Times(1 / (1 - ratio)).Cast(x.Type), mask}
}
