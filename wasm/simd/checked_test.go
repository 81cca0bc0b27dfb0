//go:build wasm

package simd_test

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"testing"

	"ortolan/core"
	"ortolan/core/cpu"
	"ortolan/core/expr"
	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/internal/cases"
	"ortolan/wasm/simd"
)

// checked runs each SIMD step beside the portable kernel. It fails the test if they
// differ, or if the step leaves a result unwritten or writes outside it.
type checked struct {
	t        *testing.T
	fast     simd.Provider
	portable cpu.Provider
	// declined lists the primitives that were left to the portable kernels, though no input was empty.
	declined []string
	// tolerance is a share of the largest finite result.
	tolerance float64
}

func newChecked(t *testing.T) (*checked, core.Options) {
	c := &checked{t: t, tolerance: 1e-5}
	return c, core.Options{Providers: []provider.Provider{c}}
}

func (*checked) Name() string { return "simd" }

const fence, poison = 256, 0xa5

// redirect gives the step an output of its own, between two fences.
func redirect(step *provider.Step) (*provider.Step, core.Tensor, []byte) {
	out := step.Out[0]
	size := tensor.Bytes(out.Type, out.Shape)
	block := tensor.Alloc(size + 2*fence)
	out.Variable = &provider.Buffer{Data: block[fence : fence+size]}
	return &provider.Step{Op: step.Op, In: step.In, Out: []provider.Operand{out}}, core.Tensor{Type: out.Type, Shape: out.Shape, Data: out.Variable.Data}, block
}

func (c *checked) Prepare(step *provider.Step) provider.Kernel {
	fastStep, got, block := redirect(step)
	fast := c.fast.Prepare(fastStep)
	if fast == nil {
		if !slices.ContainsFunc(step.In, func(in provider.Operand) bool { return in.Count() == 0 }) {
			c.declined = append(c.declined, fmt.Sprintf("%T", step.Op))
		}
		return nil
	}
	portableStep, want, _ := redirect(step)
	portable := c.portable.Prepare(portableStep)
	fences := bytes.Repeat([]byte{poison}, len(block))
	return func() {
		copy(block, fences)
		fast()
		portable()
		if !bytes.Equal(block[:fence], fences[:fence]) || !bytes.Equal(block[len(block)-fence:], fences[:fence]) {
			c.t.Errorf("%T%+v wrote outside its result", step.Op, step.Op)
		}
		if err := cases.Compare(got, want, c.tolerance, c.allowance(step, want)); err != nil {
			c.t.Errorf("%T%+v on %v: %v", step.Op, step.Op, step.In[0].Shape, err)
		}
		copy(step.Out[0].Variable.Data, got.Data)
	}
}

// allowance is the absolute error that the order of a sum, or a fused multiplication, may cause.
func (c *checked) allowance(step *provider.Step, want core.Tensor) float64 {
	switch op := step.Op.(type) {
	case ir.View, ir.Pad, ir.Concat:
		return 0
	case ir.Map:
		if last := op.Program[len(op.Program)-1].Op; last == expr.Gelu || last == expr.GeluTanh {
			return 4e-7
		}
		if len(op.Program) <= 3 {
			return 2e-38
		}
	}
	largest := 1.0
	if want.Type.Is(tensor.Floats) {
		for _, value := range want.Floats() {
			if math.Abs(value) < 1e20 {
				largest = max(largest, math.Abs(value))
			}
		}
	}
	return c.tolerance * largest
}
