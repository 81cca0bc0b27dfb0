//go:build wasm

package main

import (
	"errors"
	"unsafe"

	"ortolan/webgpu"
)

// web/src/gpu/bridge.ts implements these imports.

//go:wasmimport gpu createBuffer
func hostCreateBuffer(size, usage uint32) uint32

//go:wasmimport gpu createPipeline
func hostCreatePipeline(source string, reads uint32, status bool) uint32

//go:wasmimport gpu createGroup
func hostCreateGroup(bindings unsafe.Pointer, reads uint32, status bool) uint32

//go:wasmimport gpu destroy
func hostDestroy(object uint32)

//go:wasmimport gpu write
func hostWrite(buffer, offset uint32, data unsafe.Pointer, size uint32)

// hostSubmit only notes the work. The host does it while the run is paused. A read is a buffer, an offset, an address and a size.
//
//go:wasmimport gpu submit
func hostSubmit(dispatches unsafe.Pointer, dispatchCount, staging uint32, reads unsafe.Pointer, readCount uint32)

// hostDevice is the browser's GPUDevice.
type hostDevice struct {
	limits webgpu.Limits
	reads  [][4]uint32
}

func (d *hostDevice) Limits() webgpu.Limits { return d.limits }

func (*hostDevice) CreateBuffer(size int, usage webgpu.Usage) webgpu.Handle {
	return webgpu.Handle(hostCreateBuffer(uint32(size), uint32(usage)))
}

func (*hostDevice) CreatePipeline(source string, layout webgpu.Layout) webgpu.Handle {
	return webgpu.Handle(hostCreatePipeline(source, layout.Reads, layout.Status))
}

func (*hostDevice) CreateGroup(layout webgpu.Layout, bindings []webgpu.Binding) webgpu.Handle {
	return webgpu.Handle(hostCreateGroup(pointer(bindings), layout.Reads, layout.Status))
}

func (*hostDevice) Destroy(object webgpu.Handle) { hostDestroy(uint32(object)) }

func (*hostDevice) Write(buffer webgpu.Handle, offset int, data []byte) {
	hostWrite(uint32(buffer), uint32(offset), pointer(data), uint32(len(data)))
}

func (d *hostDevice) Submit(dispatches []webgpu.Dispatch, staging webgpu.Handle, reads []webgpu.Read) error {
	d.reads = d.reads[:0]
	for _, read := range reads {
		d.reads = append(d.reads, [4]uint32{uint32(read.Buffer), uint32(read.Offset), address(read.Into), uint32(len(read.Into))})
	}
	hostSubmit(pointer(dispatches), uint32(len(dispatches)), uint32(staging), pointer(d.reads), uint32(len(reads)))
	outcomes <- paused
	return <-resumptions
}

// A run on the GPU has a goroutine of its own, so that it can wait while the call that started it returns to the host's event loop.
var (
	gpu         *webgpu.Provider
	resumptions = make(chan error)
	outcomes    = make(chan uint32)
)

// paused is what Run and Resume return while the run waits for a Submit.
const paused = 1

// UseGPU comes before Link. Its arguments are those of webgpu.Limits and webgpu.Options.
//
//go:wasmexport useGPU
func UseGPU(binding, workgroups uint32, software, selective bool, tolerance float64) {
	device := &hostDevice{limits: webgpu.Limits{Binding: int(binding), Workgroups: int(workgroups), Software: software}}
	gpu = webgpu.New(device, webgpu.Options{Selective: selective, Tolerance: tolerance})
	options.Accelerator = gpu
	go func() {
		for range resumptions {
			outcomes <- runStaged()
		}
	}()
}

// Resume goes on with a paused run, and returns as Run does. If the Submit failed, the request says why.
//
//go:wasmexport resume
func Resume(failed bool) uint32 {
	var err error
	if failed {
		err = errors.New(string(request))
	}
	resumptions <- err
	return <-outcomes
}

// Attach makes a staged tensor the contents of a GPU buffer.
//
//go:wasmexport attach
func Attach(index, buffer, size uint32, foreign bool) {
	stages[index].Remote = &webgpu.Buffer{Handle: webgpu.Handle(buffer), Size: int(size), Foreign: foreign}
}

// Direct sets the webgpu.Destination of an output. into may be 0.
//
//go:wasmexport direct
func Direct(index uint32, wanted, keep bool, into, size uint32) {
	to := webgpu.Destination{Keep: keep, Unwanted: !wanted}
	if into != 0 {
		to.Into = &webgpu.Buffer{Handle: webgpu.Handle(into), Size: int(size), Foreign: true}
	}
	gpu.Destinations = append(gpu.Destinations[:index], to)
}

// Recycle takes back the buffer of an output.
//
//go:wasmexport recycle
func Recycle(buffer, size uint32) { gpu.Recycle(webgpu.Handle(buffer), int(size)) }
