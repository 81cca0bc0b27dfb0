//go:build wasm

package simd_test

import (
	"testing"

	"ortolan/core"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/internal/cases"
	"ortolan/internal/modelfile"
	"ortolan/internal/random"
	"ortolan/wasm/simd"
)

// loopCounter counts the loops that the provider takes whole.
type loopCounter struct {
	simd.Provider
	taken int
}

func (c *loopCounter) Repeat(loop provider.Loop) func(int) {
	advance := c.Provider.Repeat(loop)
	if advance != nil {
		c.taken++
	}
	return advance
}

func TestRecurrentLayersRunAsOneLoop(t *testing.T) {
	random.Each(t, 80, func(t *testing.T, m *random.Model) {
		operator, direction := random.Pick(m, "RNN", "GRU", "LSTM"), random.Pick(m, "forward", "reverse", "bidirectional")
		gates, directions := map[string]int{"RNN": 1, "GRU": 3, "LSTM": 4}[operator], map[string]int{"forward": 1, "reverse": 1, "bidirectional": 2}[direction]
		steps, batch, width, hidden := random.Pick(m, m.Between(2, 9), m.Between(63, 66), 130), m.Between(1, 5), m.Between(1, 9), m.Between(1, 35)
		// Small weights keep differences in rounding from growing with each step.
		small := func(shape ...int) string { return m.Either(modelfile.Random(m.Uint64(), 0.15, shape...)) }
		in := []string{
			m.Feed(m.Floats(steps, batch, width)), small(directions, gates*hidden, width), small(directions, gates*hidden, hidden),
			small(directions, 2*gates*hidden), "", small(directions, batch, hidden),
		}
		if m.OneIn(3) {
			in[4] = m.Op("Cast", attributes{"to": int(tensor.Int32)}, m.Feed(modelfile.Ints(m.List(batch, 0, steps)...)))
		}
		a, out := attributes{"direction": direction, "hidden_size": hidden}, []string{"y", "h"}
		switch operator {
		case "GRU":
			a["linear_before_reset"] = m.IntN(2)
		case "LSTM":
			in, out = append(in, small(directions, batch, hidden), small(directions, 3*hidden))[:m.Between(6, 8)], append(out, "c")
		}
		m.Add(modelfile.Node(operator, a, in, out...))
		for _, name := range out {
			m.Output(tensor.Float32, name)
		}
		fast := &loopCounter{Provider: simd.Provider{Threads: m.Between(1, 2)}}
		want, session := m.Run(t, m.Load(t, core.Options{})), m.Load(t, core.Options{Providers: []provider.Provider{fast}})
		for range 2 {
			for name, got := range m.Run(t, session) {
				if err := cases.Compare(got, want[name], 1e-5, 1e-5); err != nil {
					t.Errorf("%s of %s: %v", name, operator, err)
				}
			}
		}
		if fast.taken != directions {
			t.Errorf("the provider took %d loops; expected %d", fast.taken, directions)
		}
	})
}
