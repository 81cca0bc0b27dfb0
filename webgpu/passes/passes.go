// Package passes turns a step into the compute passes that run it: WGSL, parameters, bindings and workgroup counts.
//
// A shader's text depends only on what is the same for all inputs of a model: types, ranks
// and fixed extents. Every size is a parameter, so a new sequence length compiles nothing.
// No text from a model reaches a shader.
package passes

import (
	"slices"

	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
)

// MaxParams is the size in bytes of every shader's uniform binding. It holds a pass's Params, and
// then RangeWords more: the first workgroup of a dispatch, and the one after its last.
const (
	MaxParams  = 2048
	RangeWords = 2
)

// Pass is one dispatch. Its workgroups are independent, so it may be cut into several.
type Pass struct {
	Shader
	Params []uint32
	In     []Input
	// Out is the step's result, or a variable that lives until the step's end.
	Out    provider.Operand
	Groups int
	// Products counts the multiplications of a pass that has many for each result.
	Products int
}

// Input is what a pass reads.
type Input struct {
	provider.Operand
	// Packing, if set, reads the constant Operand and writes the form that the shader takes. It runs once.
	Packing *Pass
}

// Plan is how a step runs on a GPU.
type Plan struct {
	Passes []Pass
	// Standby has the shaders that the step would use at other sizes.
	Standby []Shader
	// Declined says why the step cannot run on a GPU. It is empty otherwise.
	Declined string

	software bool
}

func (p *Plan) decline(reason string) { p.Declined = reason }

// For plans a step that is not Idle, for hardware or for a software adapter.
func For(step *provider.Step, software bool) *Plan {
	p := &Plan{software: software}
	for _, operand := range slices.Concat(step.In, step.Out) {
		if operand.Type == tensor.String {
			return &Plan{Declined: "it works on strings"}
		}
		if operand.Type.Bits() == 6 {
			return &Plan{Declined: "its elements straddle words"}
		}
		if _, joins := step.Op.(ir.Concat); operand.Count() == 0 && !joins {
			return &Plan{Declined: "an operand is empty"}
		}
	}
	switch op := step.Op.(type) {
	case ir.Map:
		p.elementwise(step, op.Program)
	case ir.Reshape:
		p.copy(step.Out[0], step.In[0])
	case ir.View:
		p.view(step, op)
	case ir.Concat:
		p.concat(step, op)
	case ir.Pad:
		p.pad(step, op)
	case ir.Gather:
		p.gather(step, op, step.In[1])
	case ir.Iota:
		p.iota(step.Out[0])
	case ir.Accumulate:
		p.accumulate(step, op)
	case ir.Locate:
		p.locate(step, op)
	case ir.Scatter:
		p.scatter(step, op)
	case ir.Resample:
		p.resample(step, op)
	case ir.MatMul:
		p.matMul(step, op, p.floatArithmetic(step, op.Epilogue, step.In[2:]))
	case ir.Conv:
		p.conv(step, op, p.floatArithmetic(step, op.Epilogue, step.In[2:]))
	case ir.IntegerMatMul:
		p.integerProduct(step, op.Requantization, op.Epilogue, func(a arithmetic) { p.matMul(step, op.MatMul, a) })
	case ir.IntegerConv:
		p.integerProduct(step, op.Requantization, op.Epilogue, func(a arithmetic) { p.conv(step, op.Conv, a) })
	case ir.BlockMatMul:
		p.blockMatMul(step, op)
	case ir.Attention:
		p.attention(step, op)
	case ir.Pool:
		p.pool(step, op)
	case ir.Reduce:
		p.reduce(step, op)
	case ir.Softmax:
		p.softmax(step)
	case ir.Normalize:
		p.normalize(step, op)
	default:
		p.decline("it has no shader")
	}
	return p
}

// Copy plans a pass that copies a tensor word by word, so both buffers may end with its last word.
func Copy(to, from provider.Operand) Pass {
	p := &Plan{}
	p.copy(to, from)
	return p.Passes[0]
}

// granule is the product of an operand's fixed extents from an axis on. For all inputs, it divides the product of them all.
func granule(o provider.Operand, from int) int {
	product := 1
	for axis := from; axis < len(o.Shape); axis++ {
		if o.Fixed(axis) {
			product *= o.Shape[axis]
		}
	}
	return product
}

// fixed reports whether all an operand's extents are the same for all inputs.
func fixed(o provider.Operand) bool { return o.Dims.Fixed() }

// inQuads reports whether the last axis is a whole number of vec4s, for all inputs.
func inQuads(o provider.Operand) bool { return granule(o, len(o.Shape)-1)%4 == 0 }

// temporary is an operand that one pass of a step writes and a later one reads.
func temporary(t tensor.Type, shape ...int) provider.Operand {
	return provider.Operand{Type: t, Shape: shape, Variable: &provider.Buffer{}}
}

// table is a constant operand that a plan has worked out.
func table(t tensor.Tensor) provider.Operand {
	return provider.Operand{Type: t.Type, Shape: t.Shape, Constant: ir.NewConstant(t)}
}
