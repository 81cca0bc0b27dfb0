//go:build cgo

package webgpu_test

import (
	"os"
	"sync"
	"testing"

	"ortolan/core"
	"ortolan/webgpu"
	"ortolan/webgpu/native"
)

var openDevice = sync.OnceValues(native.Open)

// pipelines is shared by all tests, as compiling takes most of their time.
var pipelines = map[string]webgpu.Handle{}

// watched counts what a provider does with a real device. It can lower the limits, and make a Submit fail.
type watched struct {
	*native.Device
	limits webgpu.Limits
	counts
	live map[webgpu.Handle]bool
	// failure, if set, is called at each Submit.
	failure func() error
}

type counts struct{ buffers, groups, pipelines, submits, readbacks, dispatches, written int }

func watch(t *testing.T) *watched {
	t.Helper()
	device, err := openDevice()
	if err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	}
	if err != nil {
		t.Skip(err)
	}
	limits := device.Limits()
	limits.Software = false // These tests are of the schedules that hardware gets.
	return &watched{Device: device, limits: limits, live: map[webgpu.Handle]bool{}}
}

// provide returns a provider that must have left nothing on the device once the test ends.
func (w *watched) provide(t *testing.T, options webgpu.Options) (*webgpu.Provider, core.Options) {
	gpu := webgpu.New(w, options)
	t.Cleanup(func() {
		if gpu.Release(); len(w.live) > 0 {
			t.Errorf("%d objects outlive the provider", len(w.live))
		}
	})
	return gpu, core.Options{Accelerator: gpu}
}

// during counts only what work does.
func (w *watched) during(work func()) counts {
	w.counts = counts{}
	work()
	return w.counts
}

func (w *watched) keep(handle webgpu.Handle) webgpu.Handle {
	w.live[handle] = true
	return handle
}

func (w *watched) Limits() webgpu.Limits { return w.limits }

func (w *watched) CreateBuffer(size int, usage webgpu.Usage) webgpu.Handle {
	w.buffers++
	return w.keep(w.Device.CreateBuffer(size, usage))
}

func (w *watched) CreateGroup(layout webgpu.Layout, bindings []webgpu.Binding) webgpu.Handle {
	w.groups++
	for _, binding := range bindings[1:] {
		if int(binding.Size) > w.limits.Binding {
			panic("a binding exceeds the limit")
		}
	}
	return w.keep(w.Device.CreateGroup(layout, bindings))
}

func (w *watched) CreatePipeline(source string, layout webgpu.Layout) webgpu.Handle {
	if w.pipelines++; pipelines[source] == 0 {
		pipelines[source] = w.Device.CreatePipeline(source, layout)
	}
	return pipelines[source]
}

func (w *watched) Destroy(handle webgpu.Handle) {
	if w.live[handle] {
		delete(w.live, handle)
		w.Device.Destroy(handle)
	}
}

func (w *watched) Write(buffer webgpu.Handle, offset int, data []byte) {
	w.written += len(data)
	w.Device.Write(buffer, offset, data)
}

func (w *watched) Submit(dispatches []webgpu.Dispatch, staging webgpu.Handle, reads []webgpu.Read) error {
	w.submits, w.readbacks, w.dispatches = w.submits+1, w.readbacks+min(len(reads), 1), w.dispatches+len(dispatches)
	for _, dispatch := range dispatches {
		if int(max(dispatch.X, dispatch.Y)) > w.limits.Workgroups {
			panic("a dispatch exceeds the limit")
		}
	}
	if w.failure != nil {
		if err := w.failure(); err != nil {
			return err
		}
	}
	return w.Device.Submit(dispatches, staging, reads)
}
