package inspect_test

import (
	"os"
	"path/filepath"
	"testing"

	"ortolan/core"
	"ortolan/core/inspect"
	"ortolan/internal/cases"
)

func TestAModelThatRunsHasNoErrors(t *testing.T) {
	cases.Each(t, "ORTOLAN_NODE_CASES", func(t *testing.T, folder string) {
		model, err := os.ReadFile(filepath.Join(folder, "model.onnx"))
		if err != nil {
			t.Fatal(err)
		}
		for _, p := range report(model, inspect.Options{}).Problems {
			if _, err := cases.Run(folder, core.Options{}); err == nil && !p.Warning {
				t.Error(p.Error)
			}
		}
	})
}
