package ops

import (
	"math"

	"ortolan/core/dim"
	"ortolan/core/expr"
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

func init() {
	const shared = "kernel_type kernel_params support_vectors coefficients rho post_transform "
	defineCompiled("SVMRegressor", ml(spec{attributes: shared + "n_supports one_class"}), svmRegressor)
	defineCompiled("SVMClassifier", ml(spec{
		outputs: 2, attributes: shared + "vectors_per_class prob_a prob_b classlabels_strings classlabels_ints",
	}), svmClassifier)
}

// svmKernel gives the function that compares each sample with each of count support vectors.
func (k Compilation) svmKernel(count int) func(x *ir.Value) *ir.Value {
	kind, vectors := k.choice("kernel_type", "LINEAR", "POLY", "RBF", "SIGMOID"), k.matrix("support_vectors", count)
	parameters := append(k.numbers("kernel_params"), 0, 0, 0)
	gamma, offset, degree := parameters[0], parameters[1], parameters[2]
	if kind == "RBF" {
		return radialKernel(vectors, gamma)
	}
	weights := ir.NewConstant(vectors)
	return func(x *ir.Value) *ir.Value {
		switch products := affine(x, weights, nil); kind {
		case "POLY":
			return power(products.Times(gamma).Plus(offset), products.Like(degree))
		case "SIGMOID":
			return products.Times(gamma).Plus(offset).Apply(expr.Tanh)
		default:
			return products
		}
	}
}

// maxRadialTerm is the largest term that float32 may cancel in the exponent of a radial kernel. It leaves an error of about 1e-5.
const maxRadialTerm = 100

// radialKernel expands each squared distance, so that a matrix product does the work. The terms
// cancel, so it measures from the vectors' mean, and takes float64 where they are large even then.
func radialKernel(vectors tensor.Tensor, gamma float64) func(x *ir.Value) *ir.Value {
	count, features, values := vectors.Shape[0], vectors.Shape[1], tensor.As[float32](vectors.Data)
	mean, terms, precision := make([]float32, features), make([]float64, count), tensor.Float32
	for i, value := range values {
		mean[i%features] += value / float32(count)
	}
	centred := func(i int) float64 { return float64(values[i]) - float64(mean[i%features]) }
	for i := range values {
		if terms[i/features] -= gamma * centred(i) * centred(i); math.Abs(terms[i/features]) > maxRadialTerm {
			precision = tensor.Float64
		}
	}
	weights, intercepts := ir.NewConstant(tensor.New(precision, count, features)), ir.NewConstant(tensor.New(precision, count))
	for i, data := 0, weights.Tensor().Data; i < len(values); i++ {
		precision.SetFloat(data, i, 2*gamma*centred(i))
	}
	for i, term := range terms {
		precision.SetFloat(intercepts.Tensor().Data, i, term)
	}
	return func(x *ir.Value) *ir.Value {
		x = featureRows(x).Cast(precision)
		x = x.Sub(perFeature("a support vector", floatVector(mean), x))
		return affine(x, weights, intercepts).Sub(x.Mul(x).Reduce(ir.Sum, 1).Times(gamma)).Cast(tensor.Float32).Apply(expr.Exp)
	}
}

// firstRho is the intercept of a model that has only one.
func (k Compilation) firstRho() *ir.Constant {
	return ir.NewConstant(floatVector([]float32{float32(append(k.numbers("rho"), 0)[0])}))
}

func svmRegressor(k Compilation) lowering {
	compare := func(x *ir.Value) *ir.Value { return x }
	weights, rho, oneClass, transform := ir.NewConstant(k.matrix("coefficients", 1)), k.firstRho(), k.flag("one_class"), k.postTransform()
	if count := k.int("n_supports", 0); count != 0 {
		compare = k.svmKernel(count)
		requireLength("coefficients", weights.Shape[1], count)
	}
	return func(c *Call) []*ir.Value {
		y := affine(compare(c.In[0]), weights, rho)
		if oneClass {
			y = y.Above(0).Select(y.Like(1), y.Like(-1))
		}
		return []*ir.Value{transform.apply(y)}
	}
}

func svmClassifier(k Compilation) lowering {
	m, counts, total := k.classifier("classlabels_ints"), k.ints("vectors_per_class"), 0
	for _, count := range counts {
		if total += count; count < 0 || count > len(k.floats("support_vectors")) {
			fault.Raise(fault.Attribute, "vectors_per_class has the entry %d; expected 0 up to the number of support vectors", count)
		}
	}
	if total == 0 {
		weights, rho := ir.NewConstant(k.matrix("coefficients", m.classes())), k.firstRho()
		return func(c *Call) []*ir.Value { return m.choose(affine(c.In[0], weights, rho)) }
	}
	requireLength("vectors_per_class", len(counts), m.classes())
	compare, weights := k.svmKernel(total), ir.NewConstant(k.matrix("coefficients", m.classes()-1))
	requireLength("a row of coefficients", weights.Shape[1], total)
	contest := k.duels(m.classes())
	return func(c *Call) []*ir.Value {
		kernels, sides, first := compare(c.In[0]), make([]*ir.Value, len(counts)), 0
		for class, count := range counts {
			own := func(v *ir.Value) *ir.Value { return v.Slice(1, dim.Of(first), dim.Of(count), 1) }
			sides[class] = own(kernels).MatMul(own(c.Use(weights)), true)
			first += count
		}
		rows := kernels.Shape[0]
		results := c.Host(contest.decide, []*ir.Value{ir.Join(1, sides...)},
			ir.Result{Type: tensor.Int32, Shape: dim.Shape{rows}}, ir.Result{Type: tensor.Float32, Shape: dim.Shape{rows, dim.Of(contest.width)}})
		if contest.width == 1 {
			results[1] = bothClasses(results[1], false)
		}
		return m.results(results[0], results[1])
	}
}
