package core_test

import (
	"testing"

	"ortolan/core"
	"ortolan/internal/cases"
)

func TestNodeCases(t *testing.T) {
	cases.Each(t, "ORTOLAN_NODE_CASES", func(t *testing.T, folder string) { cases.Node(t, folder, core.Options{}) })
}

func TestValidationCases(t *testing.T) {
	cases.Each(t, "ORTOLAN_VALIDATION_CASES", func(t *testing.T, folder string) { cases.Expect(t, folder, core.Options{}) })
}

func TestFieldCases(t *testing.T) {
	cases.Each(t, "ORTOLAN_FIELD_CASES", func(t *testing.T, folder string) { cases.Expect(t, folder, core.Options{}) })
}
