package core_test

import (
	"bytes"
	"fmt"
	"log"
	"math"
	"slices"
	"sync"
	"testing"

	"ortolan/core"
	"ortolan/core/fault"
	"ortolan/core/tensor"
	"ortolan/internal/cases"
	"ortolan/internal/modelfile"
	"ortolan/internal/random"
)

func Example() {
	file := unary(func(g *graph, x string) string { return g.Op("Relu", nil, x) }).Model(opset)
	session, err := core.Load(bytes.NewReader(file), core.Options{})
	if err != nil {
		log.Fatal(err)
	}
	outputs, err := session.Run(map[string]core.Tensor{"x": tensor.Of([]float32{-1, 2}, 1, 2)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(outputs["y"].Shape, tensor.As[float32](outputs["y"].Data))
	// Output: [1 2] [0 2]
}

// A session that keeps every value as an output can fuse nothing, and a fresh one reuses no lowering.
func TestOptimisedAndReusedSessionsAgreeWithPlainOnes(t *testing.T) {
	random.Each(t, 300, func(t *testing.T, m *random.Model) {
		channels := m.Between(1, 6)
		x := m.Feed(m.Floats())
		values := m.Network(x, channels)
		m.Finish("y", values[len(values)-1])
		optimised := m.Load(t, core.Options{})
		m.Output(tensor.Float32, values...)
		for range 5 {
			m.Feeds[x] = m.Floats(m.Between(1, 3), channels, m.Between(1, 6), m.Between(1, 6))
			want, largest := m.Run(t, m.Load(t, core.Options{})), 1.0
			for _, value := range want {
				largest = max(largest, slices.Max(value.Floats()), -slices.Min(value.Floats()))
			}
			if err := cases.Compare(m.Run(t, optimised)["y"], want["y"], 0, 1e-4*largest); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func primitives(session *core.Session) string {
	var names []string
	for _, step := range session.Steps() {
		names = append(names, step.Primitive)
	}
	return fmt.Sprint(names)
}

func TestConvolutionalBlockFuses(t *testing.T) {
	g := unary(func(g *graph, x string) string {
		weights := func(shape ...int) string { return g.Constant(modelfile.Random(1, 1, shape...)) }
		layer := func(x string) string {
			x = g.Op("Conv", attributes{"pads": []int{1, 1, 1, 1}}, x, weights(4, 4, 3, 3), weights(4))
			return g.Op("BatchNormalization", nil, x, weights(4), weights(4), weights(4), g.Op("Abs", nil, weights(4)))
		}
		first := g.Op("HardSwish", nil, layer(x))
		x = g.Op("MaxPool", attributes{"kernel_shape": []int{2, 2}}, g.Op("Relu", nil, g.Op("Add", nil, layer(first), first)))
		x = g.Op("GlobalAveragePool", nil, g.Op("Mul", nil, x, g.Op("Sigmoid", nil, x)))
		batch := g.Op("Gather", nil, g.Op("Shape", nil, x), g.Ints(0))
		return g.Op("Reshape", nil, x, g.Op("Concat", attributes{"axis": 0}, batch, g.Ints(-1)))
	})
	session := load(t, g.Model(opset))
	inputs := []core.Tensor{modelfile.Random(2, 1, 2, 4, 5, 5)}
	allocations := testing.AllocsPerRun(3, func() {
		if err := session.Borrow(inputs, func([]core.Tensor) {}); err != nil {
			t.Fatal(err)
		}
	})
	if got, want := primitives(session), "[View Conv Conv Pool Map Reduce]"; got != want || allocations > 0 {
		t.Errorf("the steps are %s with %v allocations, want %s with none", got, allocations, want)
	}
}

func TestChecksHoldForEveryRun(t *testing.T) {
	g := unary(func(g *graph, x string) string {
		return g.Op("Pad", attributes{"mode": "reflect"}, x, g.Input("pads", tensor.Int64, 2))
	})
	session := load(t, g.Model(opset))
	for range 2 {
		expectY(t, session, feeds{"x": floats(1, 2, 3), "pads": modelfile.Ints(2, 0)}, floats(3, 2, 1, 2, 3))
		_, err := session.Run(feeds{"x": floats(1, 2, 3), "pads": modelfile.Ints(3, 0)})
		expectFault(t, err, fault.Value, "reflect pads 3")
		_, err = session.Run(feeds{"x": floats(1, 2), "pads": modelfile.Ints(2, 0)})
		expectFault(t, err, fault.Value, "reflect pads 2")
		_, err = session.Run(feeds{"x": floats(1, 2, 3), "pads": modelfile.Ints(math.MaxInt64, 0)})
		expectFault(t, err, fault.Overflow)
		expectY(t, session, feeds{"x": floats(1, 2, 3), "pads": modelfile.Ints(-1, 1)}, floats(2, 3, 2))
	}
}

func TestBranchOnComputedValue(t *testing.T) {
	g := unary(func(g *graph, x string) string {
		doubled := g.Op("Add", nil, x, x)
		positive := g.Op("Greater", nil, g.Op("ReduceSum", nil, x), g.Scalar(0))
		// The first branch needs a computed value itself, so it cannot be lowered in place.
		repeat := branch("a", func(b *graph) string {
			return b.Op("Tile", nil, doubled, b.Op("Cast", attributes{"to": int(tensor.Int64)}, b.Op("ReduceMax", nil, x)))
		})
		chosen := conditional(g, positive, repeat, branch("b", func(b *graph) string { return b.Op("Neg", nil, doubled) }))
		return g.Op("Concat", attributes{"axis": 0}, chosen, doubled)
	})
	session := load(t, g.Model(opset))
	for range 2 {
		expectY(t, session, feeds{"x": floats(1, 2)}, floats(2, 4, 2, 4, 2, 4))
		expectY(t, session, feeds{"x": floats(1, -2)}, floats(-2, 4, 2, -4))
		expectY(t, session, feeds{"x": floats(3)}, floats(6, 6, 6, 6))
	}
}

func TestInputsAreChecked(t *testing.T) {
	g := &graph{}
	session := load(t, g.Finish("y", g.Input("x", tensor.Float32, "rows", 2)).Model(opset))
	good := tensor.New(tensor.Float32, 3, 2)
	for words, inputs := range map[string]feeds{
		`"x" is missing`:      {},
		`no input "z"`:        {"x": good, "z": good},
		"type int32":          {"x": tensor.New(tensor.Int32, 3, 2)},
		"expected [rows 2]":   {"x": tensor.New(tensor.Float32, 2, 3)},
		"dimensions [2]":      {"x": tensor.New(tensor.Float32, 2)},
		"4 bytes; expected 8": {"x": tensor.Of([]float32{1}, 1, 2)},
		"negative":            {"x": tensor.Of([]float32{1, 2}, -1, -2)},
	} {
		_, err := session.Run(inputs)
		expectFault(t, err, fault.Input, words)
	}
	expectY(t, session, feeds{"x": good}, good)
}

func TestStringsPassThroughKernels(t *testing.T) {
	texts := func(values ...string) core.Tensor {
		return core.Tensor{Type: tensor.String, Shape: []int{len(values)}, Strings: values}
	}
	g := &graph{}
	session := load(t, g.Finish("y", g.Op("Concat", attributes{"axis": 0}, g.Constant(texts("kept")), g.Input("x", tensor.String))).Model(opset))
	expectY(t, session, feeds{"x": texts("a", "", "kept")}, texts("kept", "a", "", "kept"))
	expectY(t, session, feeds{"x": texts("b", "c", "é")}, texts("kept", "b", "c", "é"))
}

func TestConcurrentRuns(t *testing.T) {
	session := load(t, unary(func(g *graph, x string) string { return g.Op("Neg", nil, x) }).Model(opset))
	var runs sync.WaitGroup
	for i := range 16 {
		runs.Go(func() {
			expectY(t, session, feeds{"x": floats(slices.Repeat([]float32{float32(i)}, i)...)}, floats(slices.Repeat([]float32{float32(-i)}, i)...))
		})
	}
	runs.Wait()
}

func TestLoopCounterHasItsDeclaredRank(t *testing.T) {
	body := &graph{Prefix: "body"}
	counter := body.Op("Cast", attributes{"to": int(tensor.Float32)}, body.Input("i", tensor.Int64, 1))
	body.Output(tensor.Bool, body.Input("more", tensor.Bool, 1))
	body.Output(tensor.Float32, body.Op("Concat", attributes{"axis": 0}, body.Input("list", tensor.Float32), counter))
	g := unary(func(g *graph, x string) string { return g.Op("Loop", attributes{"body": body}, g.Ints(3), "", x) })
	expectY(t, load(t, g.Model(opset)), feeds{"x": floats(9)}, floats(9, 0, 1, 2))
}
