// Package random makes seeded models and inputs for property tests.
package random

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"ortolan/core"
	"ortolan/core/tensor"
	"ortolan/internal/modelfile"
)

type attributes = modelfile.Attributes

// Model is a graph under construction, with inputs to run it on.
type Model struct {
	modelfile.Graph
	*rand.Rand
	Feeds map[string]core.Tensor
}

// Each calls test with count empty models, each with a fixed seed of its own.
func Each(t *testing.T, count int, test func(t *testing.T, m *Model)) {
	t.Helper()
	for seed := range count {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			test(t, &Model{Rand: rand.New(rand.NewPCG(uint64(seed), 1)), Feeds: map[string]core.Tensor{}})
		})
	}
}

// Pick returns one of the options.
func Pick[T any](m *Model, options ...T) T { return options[m.IntN(len(options))] }

// Between includes both ends.
func (m *Model) Between(low, high int) int { return low + m.IntN(high-low+1) }

// OneIn is true once in n times.
func (m *Model) OneIn(n int) bool { return m.IntN(n) == 0 }

// List has count numbers from low to high.
func (m *Model) List(count, low, high int) []int {
	list := make([]int, count)
	for i := range list {
		list[i] = m.Between(low, high)
	}
	return list
}

// Extent is at most limit, often small, and now and then 0.
func (m *Model) Extent(limit int) int {
	if m.OneIn(40) {
		return 0
	}
	return m.Between(1, Pick(m, min(4, limit), limit, limit))
}

// Shape has extents whose product is at most about limit.
func (m *Model) Shape(rank, limit int) []int {
	shape := make([]int, rank)
	for i, axis := range m.Perm(rank) {
		shape[axis] = m.Extent(max(int(math.Pow(float64(limit), 1/float64(Pick(m, 1, rank-i, rank-i)))), 1))
		limit /= max(shape[axis], 1)
	}
	return shape
}

// Floats has elements between -1 and 1.
func (m *Model) Floats(shape ...int) core.Tensor { return modelfile.Random(m.Uint64(), 1, shape...) }

// Extremes is Floats with some NaN, infinities, zeros and very large and small values.
func (m *Model) Extremes(shape ...int) core.Tensor {
	t := m.Floats(shape...)
	values := tensor.As[float32](t.Data)
	for range len(values) / 8 {
		values[m.IntN(len(values))] = float32(Pick(m, math.NaN(), math.Inf(1), math.Inf(-1), 0, 1e30, -1e30, 1e-30, 70, -70, 2.5))
	}
	return t
}

// Feed adds an input of open rank, which the test runs with t.
func (m *Model) Feed(t core.Tensor) string {
	name := fmt.Sprint("input", len(m.Feeds))
	m.Feeds[name] = t
	return m.Input(name, t.Type)
}

// Spoil puts a value, such as NaN, in one element of the first input, if that is float32.
func (m *Model) Spoil(value float64) {
	if t := m.Feeds["input0"]; t.Type == tensor.Float32 && t.Count() > 0 {
		t.Type.SetFloat(t.Data, m.IntN(t.Count()), value)
	}
}

// Either makes t an initializer or an input.
func (m *Model) Either(t core.Tensor) string {
	if m.OneIn(3) {
		return m.Feed(t)
	}
	return m.Constant(t)
}

// Load returns a session of the model as it is now.
func (m *Model) Load(t *testing.T, options core.Options) *core.Session {
	t.Helper()
	session, err := core.Load(bytes.NewReader(m.Model(23)), options)
	if err != nil {
		t.Fatal(err)
	}
	return session
}

// Run runs a session on the model's feeds.
func (m *Model) Run(t *testing.T, session *core.Session) map[string]core.Tensor {
	t.Helper()
	outputs, err := session.Run(m.Feeds)
	if err != nil {
		t.Fatal(err)
	}
	return outputs
}
