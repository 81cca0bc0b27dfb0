package core_test

import (
	"math"
	"testing"

	"ortolan/core"
	"ortolan/core/tensor"
	"ortolan/internal/cases"
	"ortolan/internal/families"
	"ortolan/internal/random"
	"ortolan/internal/stale"
)

func TestStaleBytesChangeNothing(t *testing.T) {
	stale.Families(t, 5, func(*testing.T) (core.Options, func(byte)) { return core.Options{}, nil })
}

// compareRounded lets floats differ by a share of the largest finite result, as the order of a sum may make them.
func compareRounded(got, want core.Tensor) error {
	largest, share := 1.0, 1e-4
	if want.Type.Valid() && want.Type.Is(tensor.Floats) {
		if want.Type.Bits() < 32 {
			share = 1e-2
		}
		for _, value := range want.Floats() {
			if math.Abs(value) < 1e20 {
				largest = max(largest, math.Abs(value))
			}
		}
	}
	return cases.Compare(got, want, share, share*largest)
}

func TestOptimizerKeepsFamiliesResults(t *testing.T) {
	for _, family := range families.All {
		t.Run(family.Name, func(t *testing.T) {
			random.Each(t, (family.Count+4)/5, func(t *testing.T, m *random.Model) {
				name := family.Build(m)
				m.Output(tensor.Undefined, name)
				optimized, plain := m.Load(t, core.Options{}), m.Load(t, core.Options{Unoptimized: true})
				for _, inputs := range []string{"as drawn", "spoiled"} {
					if err := compareRounded(m.Run(t, optimized)[name], m.Run(t, plain)[name]); err != nil {
						t.Errorf("with the inputs %s: %v", inputs, err)
					}
					m.Spoil(random.Pick(m, math.NaN(), math.Inf(1), math.Inf(-1)))
				}
			})
		})
	}
}

func TestOptimizerKeepsEveryOperatorsResults(t *testing.T) {
	lowerRoom(t)
	for _, trial := range random.Valid(2, fuzzOptions) {
		got, _ := trial.Run(core.Options{})
		want, err := trial.Run(core.Options{Unoptimized: true})
		for name := range want {
			if err == nil && !trial.Draws() {
				err = compareRounded(got[name], want[name])
			}
		}
		if err != nil {
			t.Errorf("%v\n%v", err, trial)
		}
	}
}
