//go:build cgo

package webgpu_test

import (
	"math"
	"slices"
	"testing"

	"ortolan/core/tensor"
	"ortolan/internal/families"
	"ortolan/internal/random"
	"ortolan/webgpu"
)

var expectedReasons = []string{"", "an operand is empty", "its updates would race for the same words"}

// TestFamilies takes fewer seeds than the SIMD tests do, because nearly each compiles shaders.
func TestFamilies(t *testing.T) {
	for _, family := range families.All {
		t.Run(family.Name, func(t *testing.T) {
			random.Each(t, (family.Count+9)/10, func(t *testing.T, m *random.Model) {
				m.Output(tensor.Undefined, family.Build(m))
				gpu, options := watch(t).provide(t, webgpu.Options{Tolerance: 1e-5})
				session := m.Load(t, options)
				if m.Run(t, session); gpu.Failure() != "" {
					t.Errorf("the run left the GPU: %s", gpu.Failure())
				}
				for _, step := range session.Steps() {
					if !slices.Contains(expectedReasons, step.Reason) && step.Primitive != "Top" && step.Primitive != "Literal" {
						t.Errorf("%s ran on the CPU, because %s", step.Primitive, step.Reason)
					}
				}
				m.Spoil(math.NaN())
				m.Run(t, session)
			})
		})
	}
}
