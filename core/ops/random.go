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
	defineRandom("RandomNormal", "mean scale", (*rand.Rand).NormFloat64, func(c *Call, x *ir.Value) *ir.Value {
		return x.Times(c.float("scale", 1)).Plus(c.float("mean", 0))
	})
	defineRandom("RandomUniform", "low high", nil, func(c *Call, x *ir.Value) *ir.Value {
		return x.Times(c.float("high", 1) - c.float("low", 0)).Plus(c.float("low", 0))
	})
	define("Bernoulli", spec{since: 15, attributes: "dtype seed", types: tensor.Floats}, func(c *Call) *ir.Value {
		p := c.In[0].Cast(ir.Computable(c.In[0].Type))
		return draw(c, p.Type, p.Shape, nil).Apply(expr.Less, p).Cast(c.resultType("dtype", c.In[0].Type, tensor.Numbers|tensor.Bools))
	})
	define("Multinomial", spec{since: 7, attributes: "dtype sample_size seed", types: tensor.Floats}, multinomial)
}

// defineRandom defines an operator whose shape is an attribute, and its Like form.
func defineRandom(name, attributes string, distribution func(*rand.Rand) float64, adjust func(*Call, *ir.Value) *ir.Value) {
	generate := func(c *Call, t tensor.Type, shape dim.Shape) *ir.Value {
		t = c.resultType("dtype", t, tensor.Floats)
		return adjust(c, draw(c, ir.Computable(t), shape, distribution)).Cast(t)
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

// draw gives new float32 or float64 numbers in each run. Without a distribution they are uniform, from 0 up to but without 1.
func draw(c *Call, t tensor.Type, shape dim.Shape, distribution func(*rand.Rand) float64) *ir.Value {
	source := generator(c)
	random := rand.New(source)
	// Rounding to float32 must not reach 1.
	next, greatest := source.uniform, float32(1-0x1p-24)
	if distribution != nil {
		next, greatest = func() float64 { return distribution(random) }, math.MaxFloat32
	}
	return c.Fresh(func(_, out []tensor.Tensor) {
		if t == tensor.Float64 {
			for i, values := 0, tensor.As[float64](out[0].Data); i < len(values); i++ {
				values[i] = next()
			}
			return
		}
		for i, values := 0, tensor.As[float32](out[0].Data); i < len(values); i++ {
			values[i] = min(float32(next()), greatest)
		}
	}, t, shape)
}

// multinomial looks uniform numbers up in the running sum of the probabilities.
func multinomial(c *Call) *ir.Value {
	logits := c.In[0]
	if requireRank("the input", logits, 2); logits.Shape[1].Is(0) {
		fault.Raise(fault.Shape, "the input has shape %v; expected at least one class", logits.Shape)
	}
	shape := dim.Shape{logits.Shape[0], dim.Of(c.positive("sample_size", 1))}
	sums := logits.Cast(tensor.Float64).Softmax(1).Accumulate(ir.Sum, 1)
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
	}, []*ir.Value{sums, draw(c, tensor.Float64, shape, nil)}, ir.Result{Type: tensor.Int64, Shape: shape})[0].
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
	mask := wide.Like(ratio).Apply(expr.LessEqual, draw(c, wide.Type, x.Shape, nil))
	return []*ir.Value{wide.Mul(mask.Cast(wide.Type)).Times(1 / (1 - ratio)).Cast(x.Type), mask}
}
