package cases

import (
	"bytes"
	"testing"

	"ortolan/core"
	"ortolan/internal/random"
)

// RandomTrees checks a drawn ensemble against a plain walk of its trees.
func RandomTrees(t *testing.T, seed uint64, options core.Options) {
	t.Helper()
	file, x, want := random.Trees(seed)
	session, err := core.Load(bytes.NewReader(file), options)
	if err != nil {
		t.Fatalf("seed %d: %v", seed, err)
	}
	got, err := session.Run(map[string]core.Tensor{"x": x})
	if err == nil {
		err = Compare(got["y"], want, 1e-6, 0)
	}
	if err != nil {
		t.Fatalf("seed %d: %v", seed, err)
	}
}
