//go:build cgo

package webgpu_test

import (
	"errors"
	"math"
	"testing"

	"ortolan/core"
	"ortolan/core/tensor"
	"ortolan/internal/cases"
	"ortolan/internal/random"
	"ortolan/webgpu"
)

// resident puts floats in a buffer of the caller's.
func (w *watched) resident(t *testing.T, values ...float32) (core.Tensor, *webgpu.Buffer) {
	const storageAndCopies = 128 | 4 | 8
	on := tensor.Of(values, len(values))
	buffer := &webgpu.Buffer{Handle: w.Device.CreateBuffer(len(on.Data), storageAndCopies), Size: len(on.Data)}
	t.Cleanup(func() { w.Device.Destroy(buffer.Handle) })
	w.Device.Write(buffer.Handle, 0, on.Data)
	on.Data, on.Remote = nil, buffer
	return on, buffer
}

// holds compares an output, wherever it is, with values.
func (w *watched) holds(t *testing.T, output core.Tensor, values ...float32) {
	t.Helper()
	if buffer, kept := output.Remote.(*webgpu.Buffer); kept {
		const readable = 1 | 8
		output.Data, output.Remote = make([]byte, 4*len(values)), nil
		staging := w.Device.CreateBuffer(len(output.Data), readable)
		defer w.Device.Destroy(staging)
		if err := w.Device.Submit(nil, staging, []webgpu.Read{{Buffer: buffer.Handle, Into: output.Data}}); err != nil {
			t.Fatal(err)
		}
	}
	if err := cases.Compare(output, tensor.Of(values, len(values)), 1e-4, 1e-4); err != nil {
		t.Error(err)
	}
}

func into(buffer *webgpu.Buffer) webgpu.Destination {
	return webgpu.Destination{Keep: true, Into: buffer}
}

func TestOutputsMaySwapTheBuffersOfTheInputs(t *testing.T) {
	random.Each(t, 1, func(t *testing.T, m *random.Model) {
		w := watch(t)
		gpu, options := w.provide(t, webgpu.Options{})
		a, first := w.resident(t, 1, 2, 3, 4)
		b, second := w.resident(t, 5, 6, 7, 8)
		_, third := w.resident(t, 0, 0, 0, 0)
		x, y := m.Feed(a), m.Feed(b)
		m.Finish("a", x).Finish("b", y).Finish("again", x)
		session := m.Load(t, options)

		gpu.Destinations = []webgpu.Destination{into(third), into(second), {Unwanted: true}}
		outputs := m.Run(t, session)
		w.holds(t, outputs["a"], 1, 2, 3, 4)
		w.holds(t, outputs["b"], 5, 6, 7, 8)

		gpu.Destinations = []webgpu.Destination{into(second), into(first)}
		outputs = m.Run(t, session)
		w.holds(t, outputs["a"], 1, 2, 3, 4)
		w.holds(t, outputs["b"], 5, 6, 7, 8)
		w.holds(t, outputs["again"], 1, 2, 3, 4)
	})
}

func TestARunThatIsRepeatedOnTheCPUHasNotOverwrittenItsInput(t *testing.T) {
	random.Each(t, 1, func(t *testing.T, m *random.Model) {
		w := watch(t)
		gpu, options := w.provide(t, webgpu.Options{})
		x, buffer := w.resident(t, 1e6, 1, 2, 0)
		m.Finish("y", m.Op("Sin", nil, m.Feed(x)))
		gpu.Destinations = []webgpu.Destination{into(buffer)}
		w.holds(t, m.Run(t, m.Load(t, options))["y"], float32(math.Sin(1e6)), float32(math.Sin(1)), float32(math.Sin(2)), 0)
		if gpu.Failure() == "" {
			t.Error("the run stayed on the GPU")
		}
	})
}

func TestKeepingOutputsDoesNotShortenTheRestAfterAFailure(t *testing.T) {
	random.Each(t, 1, func(t *testing.T, m *random.Model) {
		w := watch(t)
		gpu, options := w.provide(t, webgpu.Options{})
		m.Finish("y", m.Op("Neg", nil, m.Feed(m.Floats(4))))
		session, tries := m.Load(t, options), 0
		gpu.Destinations = []webgpu.Destination{{Keep: true}}
		// There is room for the output, but not for the model.
		w.failure = func() error {
			if w.dispatches == 0 {
				return nil
			}
			w.dispatches = 0
			tries++
			return errors.New("no room")
		}
		for range 19 {
			recycle(gpu, m.Run(t, session))
		}
		if tries != 4 {
			t.Errorf("19 runs tried the GPU %d times", tries)
		}
	})
}
