//go:build cgo

package webgpu_test

import (
	"bytes"
	"errors"
	"runtime/debug"
	"strings"
	"testing"

	"ortolan/core"
	"ortolan/core/tensor"
	"ortolan/internal/cases"
	"ortolan/internal/decoder"
	"ortolan/internal/modelfile"
	"ortolan/internal/random"
	"ortolan/webgpu"
)

type attributes = modelfile.Attributes

// agrees runs a session, and compares its outputs with the portable kernels'.
func agrees(t *testing.T, m *random.Model, session *core.Session) {
	t.Helper()
	got := m.Run(t, session)
	for name, want := range m.Run(t, m.Load(t, core.Options{})) {
		if err := cases.Compare(got[name], want, 1e-3, 1e-3); err != nil {
			t.Errorf("output %s: %v", name, err)
		}
	}
}

// detour passes a convolution's result through float64, which only the CPU has.
func detour(m *random.Model, x string, channels int) string {
	x = m.Op("Conv", attributes{"pads": []int{1, 1, 1, 1}}, x, m.Either(m.Floats(channels, channels, 3, 3)))
	wide := m.Op("Tanh", nil, m.Op("Cast", attributes{"to": int(tensor.Float64)}, x))
	return m.Op("Add", nil, m.Op("Sigmoid", nil, x), m.Op("Cast", attributes{"to": int(tensor.Float32)}, wide))
}

// network has several outputs, which may be its input or each other.
func network(m *random.Model, detours, side int) {
	channels := m.Between(1, 9)
	x := m.Feed(m.Floats(1, channels, side, side))
	for range detours {
		x = detour(m, x, channels)
	}
	values := m.Network(x, channels)
	m.Finish("last", values[len(values)-1]).Finish("other", random.Pick(m, values...)).Finish("first", x)
}

func TestWholeNetworksRepeatWithoutNewObjects(t *testing.T) {
	random.Each(t, 12, func(t *testing.T, m *random.Model) {
		w := watch(t)
		gpu, options := w.provide(t, webgpu.Options{})
		network(m, 0, m.Between(2, 9))
		session := m.Load(t, options)
		agrees(t, m, session)
		m.Run(t, session)
		again := w.during(func() { agrees(t, m, session) })
		want := counts{submits: 1, readbacks: 1, dispatches: again.dispatches, written: len(m.Feeds["input0"].Data)}
		if again != want || again.dispatches == 0 || gpu.Failure() != "" {
			t.Errorf("a repeated run did %+v; want %+v. %s", again, want, gpu.Failure())
		}
	})
}

func TestStepsOnTheCPUCostAReadbackOnlyWhereItPays(t *testing.T) {
	for side, readbacks := range map[int]int{4: 1, 400: 4} {
		random.Each(t, 2, func(t *testing.T, m *random.Model) {
			w := watch(t)
			_, options := w.provide(t, webgpu.Options{})
			x := detour(m, detour(m, detour(m, m.Feed(m.Floats(1, 4, side, side)), 4), 4), 4)
			m.Finish("y", x)
			session := m.Load(t, options)
			if did := w.during(func() { agrees(t, m, session) }); did.readbacks != readbacks {
				t.Errorf("at a side of %d, there were %d readbacks", side, did.readbacks)
			}
		})
	}
}

func TestSmallLimits(t *testing.T) {
	random.Each(t, 12, func(t *testing.T, m *random.Model) {
		w := watch(t)
		w.limits = webgpu.Limits{Binding: 1 << m.Between(12, 14), Workgroups: m.Between(2, 4)}
		gpu, options := w.provide(t, webgpu.Options{})
		network(m, m.IntN(2), m.Between(12, 24))
		if agrees(t, m, m.Load(t, options)); gpu.Failure() != "" {
			t.Error(gpu.Failure())
		}
	})
}

func TestAFailedSubmitFallsBackAndIsRetried(t *testing.T) {
	random.Each(t, 3, func(t *testing.T, m *random.Model) {
		w := watch(t)
		gpu, options := w.provide(t, webgpu.Options{})
		network(m, 0, 5)
		session := m.Load(t, options)
		w.failure = func() error { return errors.New("no room") }
		if tried := w.during(func() {
			for range 8 {
				agrees(t, m, session)
			}
		}); tried.submits != 3 || gpu.Failure() != "no room" || len(w.live) > 0 {
			t.Errorf("8 runs made %d submits and left %d objects; the failure is %q", tried.submits, len(w.live), gpu.Failure())
		}
		w.failure = nil
		for range 3 {
			agrees(t, m, session)
		}
		if gpu.Failure() != "" || session.Steps()[0].Provider != "webgpu" {
			t.Errorf("the GPU was not used again: %s", gpu.Failure())
		}
	})
}

func TestSegmentsAndLoops(t *testing.T) {
	random.Each(t, 1, func(t *testing.T, m *random.Model) {
		w := watch(t)
		gpu, options := w.provide(t, webgpu.Options{})
		weights := m.Constant(modelfile.Random(1, 0.1, 300, 300))
		x := m.Op("MatMul", nil, m.Feed(m.Floats(300, 300)), weights)
		// The number of rows that are kept is known only once the product has run.
		rows := m.Op("Add", nil, m.Op("ArgMax", nil, m.Op("ReduceMax", attributes{"keepdims": 0}, x, m.Ints(1))), m.Ints(250))
		x = m.Op("Slice", nil, x, m.Ints(0), rows)
		body := &modelfile.Graph{Prefix: "body"}
		body.Input("count", tensor.Int64)
		body.Output(tensor.Bool, body.Op("Identity", nil, body.Input("going", tensor.Bool)))
		body.Output(tensor.Float32, body.Op("Tanh", nil, body.Op("MatMul", nil, body.Input("state", tensor.Float32), weights)))
		m.Finish("y", m.Op("Neg", nil, m.Op("Loop", attributes{"body": body}, m.Ints(3), "", x)))
		session := m.Load(t, options)
		agrees(t, m, session)
		for _, step := range session.Steps() {
			if step.Primitive == "MatMul" && step.Provider != "webgpu" {
				t.Errorf("a product ran on the CPU: %s %s", step.Reason, gpu.Failure())
			}
		}
	})
}

func recycle(gpu *webgpu.Provider, outputs map[string]core.Tensor) {
	for _, output := range outputs {
		if buffer, kept := output.Remote.(*webgpu.Buffer); kept {
			gpu.Recycle(buffer.Handle, buffer.Size)
		}
	}
}

func TestDecodingCompilesNothingAfterTheSecondStep(t *testing.T) {
	for _, style := range decoder.Styles {
		t.Run(string(style), func(t *testing.T) {
			w := watch(t)
			gpu, options := w.provide(t, webgpu.Options{})
			var sessions [2]*core.Session
			for i, options := range []core.Options{options, {}} {
				var err error
				if sessions[i], err = core.Load(bytes.NewReader(decoder.Model(style)), options); err != nil {
					t.Fatal(err)
				}
			}
			for _, output := range sessions[0].Outputs() {
				gpu.Destinations = append(gpu.Destinations, webgpu.Destination{Keep: strings.HasPrefix(output.Name, "present")})
			}
			var outputs [2]map[string]core.Tensor
			for step, tokens := 0, []int{3, 1, 4, 1, 5}; step < 100; step, tokens = step+1, []int{step % decoder.Vocabulary} {
				past := outputs[0]
				did := w.during(func() {
					for i, session := range sessions {
						var err error
						if outputs[i], err = session.Run(decoder.Feeds(style, outputs[i], tokens)); err != nil {
							t.Fatal(err)
						}
					}
				})
				if err := cases.Compare(outputs[0]["logits"], outputs[1]["logits"], 1e-3, 1e-3); err != nil {
					t.Fatalf("step %d: %v", step, err)
				}
				// The smallest weight has 2 KiB. The rest is tokens, masks and parameters.
				if step > 1 && (did.pipelines > 0 || did.submits != 1 || did.written-256*did.dispatches >= 2<<10) {
					t.Fatalf("step %d did %+v. %s", step, did, gpu.Failure())
				}
				recycle(gpu, past)
			}
			recycle(gpu, outputs[0])
		})
	}
}

func TestIdleConstantsAreUploadedAgain(t *testing.T) {
	random.Each(t, 1, func(t *testing.T, m *random.Model) {
		w := watch(t)
		gpu, options := w.provide(t, webgpu.Options{})
		m.Finish("y", m.Op("Resize", attributes{"mode": "linear"}, m.Feed(m.Floats(1, 1)), "", m.Constant(tensor.Of([]float32{1, 1.5}, 2))))
		session := m.Load(t, options)
		for _, width := range []int{10, 20, 10} {
			m.Feeds["input0"] = m.Floats(3, width)
			for range 50 {
				agrees(t, m, session)
			}
		}
		if gpu.Failure() != "" {
			t.Error(gpu.Failure())
		}
	})
}

func TestObjectsStayBoundedOverChangingShapes(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // The bound must not depend on when the collector runs.
	random.Each(t, 1, func(t *testing.T, m *random.Model) {
		w := watch(t)
		_, options := w.provide(t, webgpu.Options{})
		x := m.Op("Resize", attributes{"mode": "linear"}, m.Feed(m.Floats(1, 1)), "", m.Constant(tensor.Of([]float32{1, 1.5}, 2)))
		m.Finish("y", m.Op("Softmax", nil, x))
		session := m.Load(t, options)
		most := 0
		for range 1500 {
			m.Feeds["input0"] = m.Floats(m.Between(2, 9), m.Between(2, 999))
			m.Run(t, session)
			most = max(most, len(w.live))
		}
		if most > 200 {
			t.Errorf("%d objects were alive at once", most)
		}
	})
}
