//go:build cgo

// Package native is the webgpu.Device for Go programs. It runs on Vulkan, Metal or Direct3D 12, and needs cgo.
package native

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/cogentcore/webgpu/wgpu"

	"ortolan/webgpu"
)

// Device may serve several providers at once.
type Device struct {
	// Name describes the adapter, and Software says whether it is a program on the CPU.
	Name     string
	Software bool

	mutex   sync.Mutex
	device  *wgpu.Device
	queue   *wgpu.Queue
	limits  wgpu.Limits
	layouts map[webgpu.Layout]*wgpu.BindGroupLayout
	objects map[webgpu.Handle]interface{ Release() }
	last    webgpu.Handle
	// failure is the first error since the last Submit.
	failure error
}

// Open takes the fastest adapter, with all that its limits allow.
func Open() (*Device, error) {
	instance := wgpu.CreateInstance(&wgpu.InstanceDescriptor{Backends: wgpu.InstanceBackendPrimary})
	defer instance.Release()
	adapter, err := instance.RequestAdapter(&wgpu.RequestAdapterOptions{PowerPreference: wgpu.PowerPreferenceHighPerformance})
	if err != nil {
		return nil, fmt.Errorf("there is no GPU adapter: %w", err)
	}
	defer adapter.Release()
	limits, info := adapter.GetLimits().Limits, adapter.GetInfo()
	limits.MaxPushConstantSize = 0
	device, err := adapter.RequestDevice(&wgpu.DeviceDescriptor{RequiredLimits: &wgpu.RequiredLimits{Limits: limits}})
	if err != nil {
		return nil, fmt.Errorf("%s refused a device: %w", info.DriverDescription, err)
	}
	return &Device{
		Name: info.DriverDescription, Software: info.AdapterType == wgpu.AdapterTypeCPU, device: device, queue: device.GetQueue(), limits: limits,
		layouts: map[webgpu.Layout]*wgpu.BindGroupLayout{}, objects: map[webgpu.Handle]interface{ Release() }{},
	}, nil
}

// Close frees the device. Its providers must have been released.
func (d *Device) Close() {
	d.awaitIdle()
	for _, layout := range d.layouts {
		layout.Release()
	}
	d.queue.Release()
	d.device.Release()
}

// Limits implements webgpu.Device.
func (d *Device) Limits() webgpu.Limits {
	return webgpu.Limits{
		Binding:    int(min(d.limits.MaxStorageBufferBindingSize, d.limits.MaxBufferSize, math.MaxInt32+1)),
		Workgroups: int(d.limits.MaxComputeWorkgroupsPerDimension),
		Software:   d.Software,
	}
}

// create gives a handle even if build fails, which the next Submit then reports.
func (d *Device) create(build func() (interface{ Release() }, error)) webgpu.Handle {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.last++
	if object, err := build(); err != nil {
		d.failure = cmp.Or(d.failure, err)
	} else {
		d.objects[d.last] = object
	}
	return d.last
}

var errMissing = errors.New("an object could not be created on the GPU")

// CreateBuffer implements webgpu.Device.
func (d *Device) CreateBuffer(size int, usage webgpu.Usage) webgpu.Handle {
	return d.create(func() (interface{ Release() }, error) {
		return d.device.CreateBuffer(&wgpu.BufferDescriptor{Size: uint64(size), Usage: wgpu.BufferUsage(usage)})
	})
}

func (d *Device) layout(l webgpu.Layout) (*wgpu.BindGroupLayout, error) {
	if d.layouts[l] != nil {
		return d.layouts[l], nil
	}
	var entries []wgpu.BindGroupLayoutEntry
	add := func(buffer wgpu.BufferBindingLayout) {
		entries = append(entries, wgpu.BindGroupLayoutEntry{Binding: uint32(len(entries)), Visibility: wgpu.ShaderStageCompute, Buffer: buffer})
	}
	add(wgpu.BufferBindingLayout{Type: wgpu.BufferBindingTypeUniform, HasDynamicOffset: true})
	add(wgpu.BufferBindingLayout{Type: wgpu.BufferBindingTypeStorage})
	for range l.Reads {
		add(wgpu.BufferBindingLayout{Type: wgpu.BufferBindingTypeReadOnlyStorage})
	}
	if l.Status {
		add(wgpu.BufferBindingLayout{Type: wgpu.BufferBindingTypeStorage})
	}
	layout, err := d.device.CreateBindGroupLayout(&wgpu.BindGroupLayoutDescriptor{Entries: entries})
	if err == nil {
		d.layouts[l] = layout
	}
	return layout, err
}

// CreatePipeline implements webgpu.Device.
func (d *Device) CreatePipeline(source string, l webgpu.Layout) webgpu.Handle {
	return d.create(func() (interface{ Release() }, error) {
		group, err := d.layout(l)
		if err != nil {
			return nil, err
		}
		module, err := d.device.CreateShaderModule(&wgpu.ShaderModuleDescriptor{WGSLDescriptor: &wgpu.ShaderModuleWGSLDescriptor{Code: source}})
		if err != nil {
			return nil, err
		}
		defer module.Release()
		layout, err := d.device.CreatePipelineLayout(&wgpu.PipelineLayoutDescriptor{BindGroupLayouts: []*wgpu.BindGroupLayout{group}})
		if err != nil {
			return nil, err
		}
		defer layout.Release()
		return d.device.CreateComputePipeline(&wgpu.ComputePipelineDescriptor{
			Layout: layout, Compute: wgpu.ProgrammableStageDescriptor{Module: module, EntryPoint: "main"},
		})
	})
}

// CreateGroup implements webgpu.Device.
func (d *Device) CreateGroup(l webgpu.Layout, bindings []webgpu.Binding) webgpu.Handle {
	return d.create(func() (interface{ Release() }, error) {
		layout, err := d.layout(l)
		if err != nil {
			return nil, err
		}
		entries := make([]wgpu.BindGroupEntry, len(bindings))
		for i, binding := range bindings {
			buffer, ok := d.objects[binding.Buffer].(*wgpu.Buffer)
			if !ok {
				return nil, errMissing
			}
			entries[i] = wgpu.BindGroupEntry{Binding: uint32(i), Buffer: buffer, Size: uint64(binding.Size)}
		}
		return d.device.CreateBindGroup(&wgpu.BindGroupDescriptor{Layout: layout, Entries: entries})
	})
}

// Destroy implements webgpu.Device.
func (d *Device) Destroy(handle webgpu.Handle) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if object := d.objects[handle]; object != nil {
		object.Release()
		delete(d.objects, handle)
	}
}

// Write implements webgpu.Device.
func (d *Device) Write(handle webgpu.Handle, offset int, data []byte) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if buffer, ok := d.objects[handle].(*wgpu.Buffer); ok {
		d.failure = cmp.Or(d.failure, d.queue.WriteBuffer(buffer, uint64(offset), data))
	}
}
