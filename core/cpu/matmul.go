package cpu

import (
	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
)

func addScaled[T number](sums, values []T, factor T) {
	for i, value := range values[:len(sums)] {
		sums[i] += value * factor
	}
}

// dotRows sets out[j] to the dot product of x and row j of a matrix with len(x) columns.
func dotRows[T number](out, x, rows []T) {
	k := len(x)
	for ; len(out) >= 4; out, rows = out[4:], rows[4*k:] {
		r0, r1, r2, r3 := rows[:k], rows[k:][:k], rows[2*k:][:k], rows[3*k:][:k]
		var s0, s1, s2, s3 T
		for i, value := range x {
			s0 += value * r0[i]
			s1 += value * r1[i]
			s2 += value * r2[i]
			s3 += value * r3[i]
		}
		out[0], out[1], out[2], out[3] = s0, s1, s2, s3
	}
	for j := range out {
		var sum T
		for i, value := range rows[j*k:][:k] {
			sum += x[i] * value
		}
		out[j] = sum
	}
}

// combineRows sets out to the sum of x[i] times row i of a matrix with len(out) columns.
func combineRows[T number](out, x, rows []T) {
	n := len(out)
	clear(out)
	for ; len(x) >= 4; x, rows = x[4:], rows[4*n:] {
		r0, r1, r2, r3 := rows[:n], rows[n:][:n], rows[2*n:][:n], rows[3*n:][:n]
		x0, x1, x2, x3 := x[0], x[1], x[2], x[3]
		for j := range out {
			out[j] += x0*r0[j] + x1*r1[j] + x2*r2[j] + x3*r3[j]
		}
	}
	for i, factor := range x {
		addScaled(out, rows[i*n:], factor)
	}
}

func matMulKernel[T number](step *provider.Step, op ir.MatMul) provider.Kernel {
	p := step.Product()
	left, right, result := step.In[0].Buffer(), step.In[1].Buffer(), step.Out[0].Buffer()
	batch, multiply := p.Batch.Cursor(len(p.Batch.Extents)), combineRows[T]
	if op.TransposeB {
		multiply = dotRows[T]
	}
	return func() {
		a, b, out := tensor.As[T](left.Data), tensor.As[T](right.Data), tensor.As[T](result.Data)
		for more := batch.Start(); more; more = batch.Next() {
			for row := range p.M {
				step.Deadline.Spend(p.K * p.N)
				multiply(out[batch.Offsets[0]+row*p.N:][:p.N], a[batch.Offsets[1]+row*p.K:][:p.K], b[batch.Offsets[2]:])
			}
		}
	}
}

func withEpilogue(step *provider.Step, e ir.Epilogue, product provider.Kernel) provider.Kernel {
	if e.Stages == 0 {
		return product
	}
	result, columns := step.Out[0].Buffer(), step.Out[0].Shape[len(step.Out[0].Shape)-1]
	scales, biases, residuals := &provider.Buffer{}, &provider.Buffer{}, &provider.Buffer{}
	last := len(step.In) - 1
	if e.Stages&ir.Residual != 0 {
		residuals, last = step.In[last].Buffer(), last-1
	}
	if e.Stages&ir.Affine != 0 {
		scales, biases = step.In[last-1].Buffer(), step.In[last].Buffer()
	}
	return func() {
		product()
		out := tensor.As[float32](result.Data)
		scale, bias, residual := tensor.As[float32](scales.Data), tensor.As[float32](biases.Data), tensor.As[float32](residuals.Data)
		for row := 0; row < len(out); row += columns {
			for column, t := range out[row:][:columns] {
				if e.Stages&ir.Affine != 0 {
					t = t*scale[column] + bias[column]
				}
				if e.Stages&ir.Residual != 0 {
					t += residual[row+column]
				}
				if e.Stages&ir.Clamp != 0 {
					t = min(max(t, e.Low), e.High)
				}
				if e.Stages&ir.Gate != 0 {
					t *= min(max(t*e.GateScale+e.GateBias, e.Low), e.High)
				}
				if e.Stages&ir.Rescale != 0 {
					t = t*e.PostScale + e.PostBias
				}
				out[row+column] = t
			}
		}
	}
}
