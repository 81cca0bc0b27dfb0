//go:build cgo

package webgpu_test

import (
	"testing"

	"ortolan/internal/cases"
	"ortolan/webgpu"
)

func TestNodeCases(t *testing.T) {
	cases.Each(t, "ORTOLAN_NODE_CASES", func(t *testing.T, folder string) {
		w := watch(t)
		gpu, options := w.provide(t, webgpu.Options{})
		session := cases.Node(t, folder, options)
		if gpu.Failure() != "" {
			t.Errorf("the run left the GPU: %s", gpu.Failure())
		}
		if !cases.Windowed(folder) {
			return
		}
		if w.dispatches == 0 {
			t.Error("no shader ran")
		}
		for _, step := range session.Steps() {
			if step.Provider != "webgpu" && step.Primitive != "Literal" {
				t.Errorf("%s ran on the CPU, because %s", step.Primitive, step.Reason)
			}
		}
	})
}

func TestExpectedOutcomes(t *testing.T) {
	for _, variable := range []string{"ORTOLAN_VALIDATION_CASES", "ORTOLAN_FIELD_CASES"} {
		cases.Each(t, variable, func(t *testing.T, folder string) {
			_, options := watch(t).provide(t, webgpu.Options{})
			cases.Expect(t, folder, options)
		})
	}
}
