//go:build cgo

package webgpu_test

import (
	"testing"

	"ortolan/core"
	"ortolan/internal/stale"
	"ortolan/webgpu"
)

// TestStaleBytesChangeNothing takes the first of TestFamilies' seeds, whose shaders are compiled once for both.
func TestStaleBytesChangeNothing(t *testing.T) {
	stale.Families(t, 50, func(t *testing.T) (core.Options, func(byte)) {
		gpu, options := watch(t).provide(t, webgpu.Options{})
		return options, gpu.FillPool
	})
}
