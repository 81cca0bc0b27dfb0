//go:build wasm

package simd_test

import (
	"bytes"
	"testing"

	"ortolan/core"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/internal/cases"
	"ortolan/internal/decoder"
	"ortolan/internal/random"
	"ortolan/wasm/simd"
)

func TestDecoding(t *testing.T) {
	for _, style := range decoder.Styles {
		_, options := newChecked(t)
		session, err := core.Load(bytes.NewReader(decoder.Model(style)), options)
		var outputs map[string]core.Tensor
		for step, tokens := 0, []int{3, 1, 4, 1, 5}; step < 20 && err == nil; step, tokens = step+1, []int{step} {
			outputs, err = session.Run(decoder.Feeds(style, outputs, tokens, tokens))
		}
		if err != nil {
			t.Errorf("%s: %v", style, err)
		}
	}
}

func TestTiedEmbeddingIsHeldOnce(t *testing.T) {
	const words, width = 8191, 131
	random.Each(t, 6, func(t *testing.T, m *random.Model) {
		table, rows := m.Constant(m.Floats(words, width)), m.Between(1, 6)
		ids := m.Feed(tensor.Of([]int32{7, 0, 8190, 3, 2, 1}[:rows], rows))
		logits := m.Op("MatMul", nil, m.Op("Gather", nil, table, ids), m.Op("Transpose", nil, table))
		m.Finish("y", m.Op("Add", nil, logits, m.Constant(m.Floats(words))))
		var got map[string]core.Tensor
		session := m.Load(t, core.Options{Providers: []provider.Provider{&simd.Provider{}}})
		if allocated := allocatedBy(func() { got = m.Run(t, session) }); allocated > 4*words*width/2 {
			t.Errorf("the first run allocated %d bytes", allocated)
		}
		if err := cases.Compare(got["y"], m.Run(t, m.Load(t, core.Options{}))["y"], 1e-5, 1e-4); err != nil {
			t.Error(err)
		}
	})
}
