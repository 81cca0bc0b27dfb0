//go:build cgo

package webgpu_test

import (
	"math"
	"testing"

	"ortolan/core"
	"ortolan/core/tensor"
	"ortolan/internal/cases"
	"ortolan/internal/random"
	"ortolan/webgpu"
)

// Drivers may rearrange float arithmetic, which would undo the corrections in these formulas.

func withinShare(t *testing.T, m *random.Model, share float64) {
	t.Helper()
	_, options := watch(t).provide(t, webgpu.Options{})
	if err := cases.Compare(m.Run(t, m.Load(t, options))["y"], m.Run(t, m.Load(t, core.Options{}))["y"], share, 0); err != nil {
		t.Error(err)
	}
}

func TestQuotientsAreRoundedAsOnTheCPU(t *testing.T) {
	random.Each(t, 1, func(t *testing.T, m *random.Model) {
		m.Finish("y", m.Op("Div", nil, m.Feed(m.Floats(20_000)), m.Feed(m.Floats(20_000))))
		withinShare(t, m, 0)
	})
}

func TestSmallArgumentsKeepTheirDigits(t *testing.T) {
	var arguments []float32
	for size := 0.9; size > 1e-12; size /= math.Phi {
		arguments = append(arguments, float32(size), float32(-size))
	}
	for _, operator := range []string{"Asin", "Atan", "Asinh", "Atanh", "Sinh", "Tanh", "Sin", "Erf", "Elu"} {
		t.Run(operator, func(t *testing.T) {
			random.Each(t, 1, func(t *testing.T, m *random.Model) {
				m.Finish("y", m.Op(operator, nil, m.Feed(tensor.Of(arguments, len(arguments)))))
				withinShare(t, m, 1e-5)
			})
		})
	}
}

func TestSinesOfLargeArguments(t *testing.T) {
	verified(t, "Sin", func(m *random.Model) string {
		return m.Op("Sin", nil, m.Op("Mul", nil, m.Feed(m.Floats(500)), m.Scalar(20_000)))
	})
}
