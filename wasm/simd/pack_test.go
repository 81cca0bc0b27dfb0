//go:build wasm

package simd_test

import (
	"math"
	"runtime"
	"testing"

	"ortolan/core"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/internal/random"
	"ortolan/wasm/simd"
)

func liveBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func allocatedBy(work func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

func TestWeightsAreHeldAndPackedOnce(t *testing.T) {
	const side, weightBytes = 1024, 2 * 4 * 1024 * 1024
	random.Each(t, 1, func(t *testing.T, m *random.Model) {
		x := m.Feed(m.Floats(1, side))
		y := m.Op("MatMul", nil, x, m.Constant(m.Floats(side, side)))
		m.Finish("y", m.Op("MatMul", nil, y, m.Op("Transpose", nil, m.Constant(m.Floats(side, side)))))
		checkHeldOnce(t, m, x, side, weightBytes)
	})
}

// checkHeldOnce runs a model with several shapes for its input x, whose last extent is side.
func checkHeldOnce(t *testing.T, m *random.Model, x string, side, weightBytes int) {
	before := liveBytes()
	session := m.Load(t, core.Options{Providers: []provider.Provider{&simd.Provider{}}})
	m.Run(t, session)
	if held := liveBytes() - before; held > weightBytes*11/10 {
		t.Errorf("the session holds %d bytes for %d of weights", held, weightBytes)
	}
	// Many rows need working memory, which is kept.
	m.Feeds[x] = m.Floats(8, side)
	m.Run(t, session)
	// These need new sizes, and new lowerings.
	for _, shape := range [][]int{{2, side}, {3, side}, {2, 2, side}, {side}} {
		m.Feeds[x] = m.Floats(shape...)
		if allocated := allocatedBy(func() { m.Run(t, session) }); allocated > weightBytes/10 {
			t.Errorf("shape %v allocated %d bytes", shape, allocated)
		}
	}
	inputs := []core.Tensor{m.Feeds[x]}
	run := func() {
		if err := session.Borrow(inputs, func([]core.Tensor) {}); err != nil {
			t.Fatal(err)
		}
	}
	if allocations := testing.AllocsPerRun(5, run); allocations > 0 {
		t.Errorf("a repeated run allocates %v times", allocations)
	}
}

func TestPackedWeightsCanStillBeRead(t *testing.T) {
	random.Each(t, 20, func(t *testing.T, m *random.Model) {
		weights := m.Floats(m.Between(1, 30), m.Between(1, 30))
		w := m.Constant(weights)
		m.Finish("y", m.Op("MatMul", nil, m.Feed(m.Floats(2, weights.Shape[0])), w))
		m.Finish("w", m.Op("Add", nil, w, m.Feed(tensor.New(tensor.Float32))))
		got := m.Run(t, m.Load(t, core.Options{Providers: []provider.Provider{&simd.Provider{}}}))["w"]
		if string(got.Data) != string(weights.Data) {
			t.Errorf("the weights %v came back changed", weights.Shape)
		}
	})
}

// Packed weights overwrite the plain ones, which the graph must still be able to read.
func TestPackingInPlace(t *testing.T) {
	random.Each(t, 24, func(t *testing.T, m *random.Model) {
		k, n, transposed := m.Between(1, 700), 8*m.Between(1, 9), m.IntN(2)
		if m.OneIn(2) { // These are packed in bands of rows.
			k, n = m.Between(8, 12)*m.Between(20, 30), m.Between(1700, 1708)
		}
		weights := m.Floats([][]int{{k, n}, {n, k}}[transposed]...)
		w := m.Constant(weights)
		m.Finish("y", m.Op("Gemm", map[string]any{"transB": transposed}, m.Feed(m.Floats(5, k)), w))
		m.Finish("z", m.Op("Gemm", map[string]any{"transB": 1 - transposed}, m.Feed(m.Floats(5, n)), w))
		m.Finish("w", m.Op("Add", nil, w, m.Feed(tensor.New(tensor.Float32))))
		got, want := m.Run(t, m.Load(t, core.Options{Providers: []provider.Provider{&simd.Provider{}}})), m.Run(t, m.Load(t, core.Options{}))
		for name := range want {
			for i, value := range got[name].Floats() {
				if expected := want[name].Type.Float(want[name].Data, i); !(math.Abs(value-expected) < 1e-3*max(1, math.Abs(expected))) {
					t.Fatalf("%s[%d] is %v; expected %v", name, i, value, expected)
				}
			}
		}
	})
}
