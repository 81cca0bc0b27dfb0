package ops

import (
	"ortolan/core/dim"
	"ortolan/core/expr"
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

func init() {
	define("Scaler", ml(spec{attributes: "offset scale", types: tensor.Numbers}), func(c *Call) *ir.Value {
		x := floatFeatures(c.In[0])
		if offset := c.floats("offset"); offset != nil {
			x = x.Sub(perFeature("offset", floatVector(offset), x))
		}
		if scale := c.floats("scale"); scale != nil {
			x = x.Mul(perFeature("scale", floatVector(scale), x))
		}
		return x.Cast(tensor.Float32)
	})
	define("Binarizer", ml(spec{attributes: "threshold", types: tensor.Numbers}), func(c *Call) *ir.Value {
		return floatFeatures(c.In[0]).Above(c.float("threshold", 0)).Cast(c.In[0].Type)
	})
	define("Normalizer", ml(spec{attributes: "norm", types: tensor.Numbers}), normalizer)
	define("Imputer", ml(spec{
		attributes: "imputed_value_floats imputed_value_int64s replaced_value_float replaced_value_int64", types: tensor.Numbers,
	}), imputer)
	define("ArrayFeatureExtractor", ml(spec{inputs: 2}), func(c *Call) *ir.Value {
		x := c.In[0].Lift(2)
		return x.Gather(x.Rank()-1, c.In[1].Flatten(0, c.In[1].Rank()))
	})
	define("FeatureVectorizer", ml(spec{optional: variadic, attributes: "inputdimensions"}), featureVectorizer)
}

// floatFeatures keeps the precision of float64, and makes all other numbers float32.
func floatFeatures(x *ir.Value) *ir.Value {
	if x.Type == tensor.Float64 {
		return x
	}
	return x.Cast(tensor.Float32)
}

// featureRows gives a matrix with a row for each sample. A vector is one sample.
func featureRows(x *ir.Value) *ir.Value {
	x.Require(tensor.Numbers)
	x = x.Lift(2)
	return x.Flatten(1, x.Rank())
}

// perFeature gives a vector that broadcasts along the last axis of x, in the type of x.
func perFeature(name string, vector tensor.Tensor, x *ir.Value) *ir.Value {
	v := x.Builder().Constant(vector).Cast(x.Type)
	if vector.Count() == 1 {
		return v.Reshape(nil)
	}
	if x.Rank() == 0 || !x.Shape[x.Rank()-1].Is(vector.Count()) {
		fault.Raise(fault.Shape, "%s has %d entries, and the input has shape %v; expected 1, or one for each feature", name, vector.Count(), x.Shape)
	}
	return v
}

// normalizer takes magnitudes for every norm, as scikit-learn and ONNX's reference implementation do.
func normalizer(c *Call) *ir.Value {
	x := floatFeatures(featureRows(c.In[0]))
	var divisor *ir.Value
	switch c.choice("norm", "MAX", "L1", "L2") {
	case "MAX":
		divisor = x.Apply(expr.Abs).Reduce(ir.Max, 1)
	case "L1":
		divisor = x.Apply(expr.Abs).Reduce(ir.Sum, 1)
	default:
		divisor = x.Mul(x).Reduce(ir.Sum, 1).Apply(expr.Sqrt)
	}
	return x.Div(divisor.Apply(expr.Equal, x.Like(0)).Select(x.Like(1), divisor)).Cast(tensor.Float32).Reshape(c.In[0].Shape)
}

func imputer(c *Call) *ir.Value {
	x := c.In[0]
	if !x.Type.Is(tensor.Floats) {
		missing := x.Cast(tensor.Int64).Apply(expr.Equal, c.Literal(tensor.Int64, dim.ShapeOf(c.int("replaced_value_int64", 0))))
		return missing.Select(perFeature("imputed_value_int64s", intVector(c.ints("imputed_value_int64s")), x), x)
	}
	imputed, replaced := perFeature("imputed_value_floats", floatVector(c.floats("imputed_value_floats")), x), c.float("replaced_value_float", 0)
	if replaced != replaced {
		return x.Apply(expr.Equal, x).Select(x, imputed)
	}
	return x.Apply(expr.Equal, x.Like(replaced)).Select(imputed, x)
}

// featureVectorizer crops each input to its stated width, or fills it with zeros.
func featureVectorizer(c *Call) *ir.Value {
	widths, parts := c.ints("inputdimensions"), make([]*ir.Value, len(c.In))
	if widths != nil {
		requireLength("inputdimensions", len(widths), len(parts))
	}
	for i, in := range c.all() {
		if parts[i] = featureRows(in).Cast(tensor.Float32); widths != nil {
			after := dim.Shape{{}, dim.Of(widths[i]).Sub(parts[i].Shape[1])}
			parts[i] = parts[i].Pad(ir.PadConstant, make(dim.Shape, 2), after, c.Zero(tensor.Float32))
		}
	}
	return ir.Join(1, parts...)
}
