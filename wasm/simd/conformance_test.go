//go:build wasm

package simd_test

import (
	"testing"

	"ortolan/core"
	"ortolan/core/provider"
	"ortolan/internal/cases"
	"ortolan/wasm/simd"
)

func withSIMD() core.Options { return core.Options{Providers: []provider.Provider{&simd.Provider{}}} }

func TestNodeCases(t *testing.T) {
	cases.Each(t, "ORTOLAN_NODE_CASES", func(t *testing.T, folder string) { cases.Node(t, folder, withSIMD()) })
}

func TestValidationCases(t *testing.T) {
	cases.Each(t, "ORTOLAN_VALIDATION_CASES", func(t *testing.T, folder string) { cases.Expect(t, folder, withSIMD()) })
}

func TestFieldCases(t *testing.T) {
	cases.Each(t, "ORTOLAN_FIELD_CASES", func(t *testing.T, folder string) { cases.Expect(t, folder, withSIMD()) })
}
