//go:build cgo

package webgpu_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"ortolan/core"
	"ortolan/internal/random"
	"ortolan/webgpu"
)

func TestNoInvocationLoopsForLong(t *testing.T) {
	const long = 70_000
	for name, build := range map[string]func(m *random.Model) string{
		"a large window": func(m *random.Model) string {
			return m.Op("AveragePool", attributes{"kernel_shape": []int{400, 400}}, m.Op("Abs", nil, m.Feed(m.Floats(1, 1, 401, 400))))
		},
		"a long filter": func(m *random.Model) string {
			return m.Op("Conv", attributes{"group": 2}, m.Feed(m.Floats(1, 2, long+1)), m.Constant(m.Floats(2, 1, long)))
		},
		"a long line": func(m *random.Model) string { return m.Op("ArgMax", nil, m.Feed(m.Floats(64*long))) },
		"a long product": func(m *random.Model) string {
			return m.Op("MatMul", nil, m.Feed(m.Floats(2, 32*long)), m.Feed(m.Floats(32*long, 1)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			random.Each(t, 1, func(t *testing.T, m *random.Model) {
				_, options := watch(t).provide(t, webgpu.Options{})
				m.Finish("y", build(m))
				session := m.Load(t, options)
				agrees(t, m, session)
				if !slices.ContainsFunc(session.Steps(), func(step core.Step) bool { return strings.Contains(step.Reason, "one thread") }) {
					t.Errorf("the steps were %+v", session.Steps())
				}
			})
		})
	}
}

// idle is a device that computes nothing. It notes the number of dispatches in each Submit.
type idle struct {
	last    webgpu.Handle
	submits []int
}

func (d *idle) next() webgpu.Handle { d.last++; return d.last }

func (*idle) Limits() webgpu.Limits                                       { return webgpu.Limits{Binding: 128 << 20, Workgroups: 65535} }
func (d *idle) CreateBuffer(int, webgpu.Usage) webgpu.Handle              { return d.next() }
func (d *idle) CreatePipeline(string, webgpu.Layout) webgpu.Handle        { return d.next() }
func (d *idle) CreateGroup(webgpu.Layout, []webgpu.Binding) webgpu.Handle { return d.next() }
func (*idle) Destroy(webgpu.Handle)                                       {}
func (*idle) Write(webgpu.Handle, int, []byte)                            {}

func (d *idle) Submit(dispatches []webgpu.Dispatch, _ webgpu.Handle, _ []webgpu.Read) error {
	d.submits = append(d.submits, len(dispatches))
	return nil
}

func TestSecondsOfWorkAreSubmittedInParts(t *testing.T) {
	random.Each(t, 1, func(t *testing.T, m *random.Model) {
		x := m.Feed(m.Floats(2048, 2048))
		for range 40 { // Each has 2^33 multiplications.
			x = m.Op("MatMul", nil, x, "input0")
		}
		m.Finish("y", x)
		device := &idle{}
		session := m.Load(t, core.Options{Accelerator: webgpu.New(device, webgpu.Options{})})
		m.Run(t, session)
		created := device.last
		m.Run(t, session)
		if want := []int{16, 16, 8, 16, 16, 8}; !slices.Equal(device.submits, want) || device.last != created {
			t.Errorf("two runs submitted %v dispatches, and the second made %d objects; want %v, and none", device.submits, device.last-created, want)
		}
	})
}

func TestOneLongStepIsSubmittedInParts(t *testing.T) {
	random.Each(t, 1, func(t *testing.T, m *random.Model) {
		m.Finish("y", m.Op("Conv", nil, m.Feed(m.Floats(1, 1, 1<<19)), m.Feed(m.Floats(8, 1, 1<<17)))) // 3 * 2^37 multiplications
		device := &idle{}
		if m.Run(t, m.Load(t, core.Options{Accelerator: webgpu.New(device, webgpu.Options{})})); len(device.submits) < 3 {
			t.Errorf("the run submitted %v dispatches; want three parts or more", device.submits)
		}
	})
}

func TestATimeLimitStopsWorkOnTheGPU(t *testing.T) {
	random.Each(t, 1, func(t *testing.T, m *random.Model) {
		m.Finish("y", m.Op("MatMul", nil, m.Feed(m.Floats(640, 512)), m.Constant(m.Floats(512, 512))))
		w := watch(t)
		gpu, options := w.provide(t, webgpu.Options{})
		options.Limits.Time = time.Hour
		session := m.Load(t, options)
		if did := w.during(func() { agrees(t, m, session) }); did.submits < 2 || did.readbacks != did.submits || gpu.Failure() != "" {
			t.Errorf("a run in time did %+v; want several parts, each waited for. %s", did, gpu.Failure())
		}

		w = watch(t)
		_, options = w.provide(t, webgpu.Options{})
		options.Limits.Time = 300 * time.Millisecond
		w.failure = func() error { time.Sleep(options.Limits.Time); return nil }
		session = m.Load(t, options)
		var err error
		if did := w.during(func() { _, err = session.Run(m.Feeds) }); !strings.Contains(fmt.Sprint(err), "TIMED_OUT") || did.submits > 1 {
			t.Errorf("a slow run did %+v, and gave %v; want it to time out after one part", did, err)
		}
	})
}
