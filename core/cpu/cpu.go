// Package cpu is the portable provider: plain Go for every primitive and type. It
// folds constants, serves native callers, and is the oracle for the other providers.
package cpu

import (
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/limit"
	"ortolan/core/provider"
	"ortolan/core/tensor"
)

// Provider prepares portable kernels. It never declines a step.
type Provider struct{ scratch provider.Scratch }

// Name implements provider.Provider.
func (*Provider) Name() string { return "portable" }

// Prepare implements provider.Provider.
func (p *Provider) Prepare(step *provider.Step) provider.Kernel {
	kernel := p.prepare(step)
	if step.Out[0].Type.Bits() >= 8 || step.Out[0].Count() == 0 {
		return kernel
	}
	// The spare bits of a packed tensor's last byte must not keep what the buffer held before.
	out := step.Out[0].Buffer()
	return func() {
		out.Data[len(out.Data)-1] = 0
		kernel()
	}
}

func (p *Provider) prepare(step *provider.Step) provider.Kernel {
	if moves, ok := step.Moves(); ok {
		return moveKernel(step, moves)
	}
	switch op := step.Op.(type) {
	case ir.Map:
		return p.mapKernel(step, op.Program)
	case ir.Gather:
		return gatherKernel(step, op)
	case ir.Iota:
		return iotaKernel(step)
	case ir.TruePositions:
		return truePositionsKernel(step)
	case ir.Locate:
		return locateKernel(step, op)
	case ir.Scatter:
		if !op.Combines {
			return replaceKernel(step)
		}
	case ir.Top:
		return p.topKernel(step, op)
	case ir.Suppress:
		return suppressKernel(step, op)
	case ir.IntegerMatMul:
		return integerMatMulKernel(step, op, &p.scratch)
	case ir.IntegerConv:
		return integerConvKernel(step, op, &p.scratch)
	case ir.BlockMatMul:
		return blockMatMulKernel(step, op, &p.scratch)
	case ir.Resample:
		return resampleKernel(step, op)
	case ir.Attention:
		return attentionKernel(step, op, &p.scratch)
	case ir.Forest:
		return forestKernel(step, op.Table)
	case ir.Literal:
		return literalKernel(step, op)
	case ir.Host:
		return hostKernel(step, op)
	}
	switch step.In[0].Type {
	case tensor.Float32:
		return arithmetic[float32](step, &p.scratch)
	case tensor.Float64:
		return arithmetic[float64](step, &p.scratch)
	case tensor.Uint64:
		return arithmetic[uint64](step, &p.scratch)
	case tensor.Int32:
		if op, ok := step.Op.(ir.Reduce); ok {
			return reduceKernel[int32](step, op)
		}
		return matMulKernel[int32](step, step.Op.(ir.MatMul))
	default:
		return arithmetic[int64](step, &p.scratch)
	}
}

// number lists the types that ir.Computable gives, and int32.
type number interface {
	float32 | float64 | int32 | int64 | uint64
}

func arithmetic[T number](step *provider.Step, scratch *provider.Scratch) provider.Kernel {
	switch op := step.Op.(type) {
	case ir.MatMul:
		return withEpilogue(step, op.Epilogue, matMulKernel[T](step, op))
	case ir.Conv:
		return withEpilogue(step, op.Epilogue, convKernel[T](step, op, scratch))
	case ir.Reduce:
		return reduceKernel[T](step, op)
	case ir.Scatter:
		return combineKernel[T](step, op.Kind)
	case ir.Accumulate:
		return accumulateKernel[T](step, op)
	case ir.Pool:
		return poolKernel[T](step, op)
	case ir.Softmax:
		return rowKernel(step, softmax[T])
	case ir.Normalize:
		var affine ir.Epilogue
		if op.Affine {
			affine.Stages = ir.Affine
		}
		return withEpilogue(step, affine, rowKernel(step, func(out, in []T) { normalize(out, in, op) }))
	}
	panic(fault.New(fault.Internal, "no portable kernel runs %T", step.Op))
}

func literalKernel(step *provider.Step, op ir.Literal) provider.Kernel {
	t, out, elements := step.Out[0].Type, step.Out[0].Buffer(), op.Elements.Now()
	return func() {
		for i, element := range elements {
			t.SetCode(out.Data, i, uint64(element))
		}
	}
}

func hostKernel(step *provider.Step, op ir.Host) provider.Kernel {
	var buffers []*provider.Buffer
	var tensors []tensor.Tensor
	for _, operands := range [][]provider.Operand{step.In, step.Out} {
		for _, operand := range operands {
			buffers = append(buffers, operand.Buffer())
			tensors = append(tensors, tensor.Tensor{Type: operand.Type, Shape: operand.Shape})
		}
	}
	inputs := len(step.In)
	return func() {
		for i, buffer := range buffers {
			tensors[i].Data = buffer.Data
		}
		op.Run(tensors[:inputs], tensors[inputs:])
	}
}

// Evaluate is the ir.Evaluator that folds constants.
func (p *Provider) Evaluate(node *ir.Node, in []tensor.Tensor, deadline *limit.Deadline) []tensor.Tensor {
	operand := func(t tensor.Tensor) provider.Operand {
		return provider.Operand{Type: t.Type, Shape: t.Shape, Variable: &provider.Buffer{Data: t.Data}}
	}
	step := &provider.Step{Op: node.Op, Deadline: deadline}
	for _, t := range in {
		step.In = append(step.In, operand(t))
	}
	out := make([]tensor.Tensor, len(node.Out))
	for i, value := range node.Out {
		out[i] = tensor.New(value.Type, value.Shape.Now()...)
		step.Out = append(step.Out, operand(out[i]))
	}
	if !step.Idle() {
		p.Prepare(step)()
	}
	return out
}
