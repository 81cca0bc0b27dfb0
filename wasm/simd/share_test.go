//go:build wasm

package simd_test

import (
	"bytes"
	"testing"

	"ortolan/core"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/internal/families"
	"ortolan/internal/random"
	"ortolan/wasm/simd"
)

// twice runs each step for one thread and for several, and fails the test if one bit differs.
type twice struct {
	t            *testing.T
	one, several simd.Provider
}

func (*twice) Name() string { return "simd" }

func (c *twice) Prepare(step *provider.Step) provider.Kernel {
	oneStep, _, want := redirect(step)
	one := c.one.Prepare(oneStep)
	if one == nil {
		return nil
	}
	severalStep, result, got := redirect(step)
	several := c.several.Prepare(severalStep)
	return func() {
		copy(want, bytes.Repeat([]byte{poison}, len(want)))
		copy(got, want)
		one()
		several()
		if !bytes.Equal(got, want) {
			c.t.Errorf("%T%+v on %v depends on the number of threads", step.Op, step.Op, step.In[0].Shape)
		}
		copy(step.Out[0].Variable.Data, result.Data)
	}
}

func TestTilesAreIndependent(t *testing.T) {
	tiles := 0
	compareWithOneThread(t, func(t *testing.T, several *simd.Provider, run func()) {
		counted := simd.RunTilesApart(t, several)
		run()
		tiles += *counted
	})
	if tiles < 1000 {
		t.Errorf("only %d tiles ran", tiles)
	}
}

func TestThreadsChangeNoBit(t *testing.T) {
	helped := 0
	compareWithOneThread(t, func(_ *testing.T, several *simd.Provider, run func()) {
		if run(); several.ThreadsUsed() > 1 {
			helped++
		}
	})
	t.Logf("other threads took tiles of %d models", helped)
	if helped < 100 {
		t.Error("that is too few")
	}
}

// compareWithOneThread gives test each random model's provider of three threads, and the function that runs and compares.
func compareWithOneThread(t *testing.T, test func(t *testing.T, several *simd.Provider, run func())) {
	t.Helper()
	simd.ShareEverything(t)
	check := func(name string, count int, build func(m *random.Model) string) {
		t.Run(name, func(t *testing.T) {
			random.Each(t, count, func(t *testing.T, m *random.Model) {
				m.Output(tensor.Undefined, build(m))
				c := &twice{t: t, several: simd.Provider{Threads: 3}}
				test(t, &c.several, func() { m.Run(t, m.Load(t, core.Options{Providers: []provider.Provider{c}})) })
			})
		})
	}
	for _, family := range families.All {
		check(family.Name, (family.Count+2)/3, family.Build)
	}
	check("integers", 40, integersOfEveryWidth)
	check("products of integers", 20, productOfIntegers)
	check("bytes", 10, mapOfBytes)
	check("extremes", 60, extremes)
	// These lengths leave last blocks of every height.
	for rows := 49; rows < 250; rows += 11 {
		check("tall product", 1, func(m *random.Model) string {
			return m.Op("MatMul", nil, m.Feed(m.Floats(rows, 37)), m.Feed(m.Floats(37, 20)))
		})
		check("long convolution", 1, func(m *random.Model) string {
			dense := m.Op("Conv", attributes{"pads": []int{1, 1}}, m.Feed(m.Floats(1, 9, rows)), m.Feed(m.Floats(12, 9, 3)))
			return m.Op("Conv", attributes{"group": 12}, dense, m.Feed(m.Floats(12, 1, 3)))
		})
		check("vector", 1, func(m *random.Model) string {
			wide := m.Op("Gemm", nil, m.Feed(m.Floats(1, 45)), m.Feed(m.Floats(45, rows)), m.Feed(m.Floats(rows)))
			return m.Op("Gemm", attributes{"transB": 1}, wide, m.Feed(m.Floats(rows+30, rows)))
		})
	}
}
