//go:build wasm

package simd_test

import (
	"path/filepath"
	"regexp"
	"testing"

	"ortolan/internal/cases"
)

// floatWindows are the node cases that must run on SIMD kernels alone.
var floatWindows = regexp.MustCompile(`^test_(averagepool|global|maxpool_\dd|(basic_)?conv_|convtranspose|(constant|edge|reflect|wrap)_pad)`)

func TestNodeCases(t *testing.T) {
	cases.Each(t, "ORTOLAN_NODE_CASES", func(t *testing.T, folder string) {
		c, options := newChecked(t)
		cases.Node(t, folder, options)
		if floatWindows.MatchString(filepath.Base(folder)) && len(c.declined) > 0 {
			t.Errorf("%v ran on the portable kernels", c.declined)
		}
	})
}

func TestExpectedOutcomes(t *testing.T) {
	for _, variable := range []string{"ORTOLAN_VALIDATION_CASES", "ORTOLAN_FIELD_CASES"} {
		cases.Each(t, variable, func(t *testing.T, folder string) {
			_, options := newChecked(t)
			cases.Expect(t, folder, options)
		})
	}
}
