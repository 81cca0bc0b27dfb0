//go:build wasm

package simd_test

import (
	"testing"

	"ortolan/core"
	"ortolan/core/provider"
	"ortolan/internal/stale"
	"ortolan/wasm/simd"
)

func TestStaleBytesChangeNothing(t *testing.T) {
	stale.Families(t, 10, func(*testing.T) (core.Options, func(byte)) {
		return core.Options{Providers: []provider.Provider{&simd.Provider{}}}, nil
	})
}
