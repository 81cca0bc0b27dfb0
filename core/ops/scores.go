package ops

import (
	"math"

	"ortolan/core/dim"
	"ortolan/core/expr"
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

// postTransform is what a classical model does last to its matrix of scores. The numbers are those of TreeEnsemble.
type postTransform int

const (
	rawScores postTransform = iota
	softmaxScores
	logisticScores
	softmaxZeroScores
	probitScores
)

func (a Attributes) postTransform() postTransform {
	return postTransform(a.option("post_transform", "NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"))
}

func (t postTransform) apply(scores *ir.Value) *ir.Value {
	switch t {
	case softmaxScores:
		return scores.Softmax(1)
	case logisticScores:
		return scores.Apply(expr.Sigmoid)
	case softmaxZeroScores:
		zero := scores.Apply(expr.Abs).Below(1e-7)
		return zero.Select(scores.Like(0), zero.Select(scores.Like(math.Inf(-1)), scores).Softmax(1))
	case probitScores:
		return scores.Builder().Host(func(in, out []tensor.Tensor) {
			for i := range in[0].Count() {
				out[0].Type.SetFloat(out[0].Data, i, math.Sqrt2*math.Erfinv(2*in[0].Type.Float(in[0].Data, i)-1))
			}
		}, []*ir.Value{scores}, ir.Result{Type: scores.Type, Shape: scores.Shape})[0]
	default:
		return scores
	}
}

// classifier turns scores into the two outputs that every classifier has.
type classifier struct {
	labels    *ir.Constant
	transform postTransform
}

func (k Compilation) classifier(integerLabels string) classifier {
	return classifier{ir.NewConstant(k.requiredVector("classlabels_strings", integerLabels)), k.postTransform()}
}

func (m classifier) classes() int { return m.labels.Shape[0] }

// choose takes a column for each class, and picks the first that is highest.
func (m classifier) choose(scores *ir.Value) []*ir.Value {
	return m.results(scores.Reduce(ir.ArgMax, 1).Flatten(0, 2), scores)
}

func (m classifier) results(chosen, scores *ir.Value) []*ir.Value {
	return []*ir.Value{scores.Builder().Use(m.labels).Gather(0, chosen), m.transform.apply(scores).Cast(tensor.Float32)}
}

// bothClasses makes two columns from the second class's: a probability p gives 1 - p and p, and a margin m gives -m and m.
func bothClasses(second *ir.Value, probability bool) *ir.Value {
	pair := func(a, b float32) *ir.Value {
		return second.Builder().Constant(floatVector([]float32{a, b})).Cast(second.Type)
	}
	if probability {
		return second.Mul(pair(-1, 1)).Add(pair(1, 0))
	}
	return second.Mul(pair(-1, 1))
}

// affine multiplies samples by a row of weights for each result, and adds the intercepts, if there are any.
func affine(x *ir.Value, weights, intercepts *ir.Constant) *ir.Value {
	b := x.Builder()
	x = featureRows(x).Cast(weights.Type)
	y := requireShape("the input", x, x.Shape[0], dim.Of(weights.Shape[1])).MatMul(b.Use(weights), true)
	if intercepts == nil {
		return y
	}
	return y.Add(b.Use(intercepts))
}

// matrix reads a list of floats as the given number of rows.
func (a Attributes) matrix(name string, rows int) tensor.Tensor {
	values := a.floats(name)
	if rows < 1 || len(values) == 0 || len(values)%rows != 0 {
		fault.Raise(fault.Attribute, "%s has %d entries; expected %d rows of one length", name, len(values), rows)
	}
	return tensor.Of(values, rows, len(values)/rows)
}
