//go:build cgo

package webgpu_test

import (
	"strings"
	"testing"

	"ortolan/internal/cases"
	"ortolan/webgpu"
)

func TestNodeCases(t *testing.T) {
	cases.Each(t, "ORTOLAN_NODE_CASES", func(t *testing.T, folder string) {
		// `npm run conformance` runs the others on this provider, in Chromium.
		if !cases.Windowed(folder) {
			return
		}
		w := watch(t)
		gpu, options := w.provide(t, webgpu.Options{})
		session := cases.Node(t, folder, options)
		if gpu.Failure() != "" {
			t.Errorf("the run left the GPU: %s", gpu.Failure())
		}
		if w.dispatches == 0 {
			t.Error("no shader ran")
		}
		// MaxUnpool reads its indices on the CPU where output_shape leaves open what they count through.
		for _, step := range session.Steps() {
			if step.Provider != "webgpu" && step.Primitive != "Literal" && !strings.HasSuffix(folder, "maxunpool_export_with_output_shape") {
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
