//go:build cgo

package native

import (
	"cmp"
	"fmt"
	"time"

	"github.com/cogentcore/webgpu/wgpu"

	"ortolan/webgpu"
)

// Submit implements webgpu.Device.
func (d *Device) Submit(dispatches []webgpu.Dispatch, staging webgpu.Handle, reads []webgpu.Read) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if err := d.failure; err != nil {
		d.failure = nil
		return err
	}
	encoder, err := d.device.CreateCommandEncoder(nil)
	if err != nil {
		return err
	}
	defer encoder.Release()
	if err := d.encode(encoder, dispatches); err != nil {
		return err
	}
	target, _ := d.objects[staging].(*wgpu.Buffer)
	end := 0
	for _, read := range reads {
		source, _ := d.objects[read.Buffer].(*wgpu.Buffer)
		if source == nil || target == nil {
			return errMissing
		}
		size := (len(read.Into) + 3) &^ 3
		if err := encoder.CopyBufferToBuffer(source, 0, target, uint64(read.Offset), uint64(size)); err != nil {
			return err
		}
		end = read.Offset + size
	}
	commands, err := encoder.Finish(nil)
	if err != nil {
		return err
	}
	defer commands.Release()
	if d.queue.Submit(commands); end == 0 {
		return nil
	}
	return d.read(target, end, reads)
}

func (d *Device) encode(encoder *wgpu.CommandEncoder, dispatches []webgpu.Dispatch) (err error) {
	pass := encoder.BeginComputePass(nil)
	defer pass.Release()
	for _, dispatch := range dispatches {
		pipeline, _ := d.objects[dispatch.Pipeline].(*wgpu.ComputePipeline)
		group, _ := d.objects[dispatch.Group].(*wgpu.BindGroup)
		if pipeline == nil || group == nil {
			err = errMissing
			break
		}
		pass.SetPipeline(pipeline)
		pass.SetBindGroup(0, group, []uint32{dispatch.Params})
		pass.DispatchWorkgroups(dispatch.X, dispatch.Y, 1)
	}
	return cmp.Or(err, pass.End())
}

// awaitIdle does not let Poll wait, because that gives up after some seconds, and then frees what the GPU is still using.
func (d *Device) awaitIdle() {
	for start := time.Now(); !d.device.Poll(false, nil); {
		if waited := time.Since(start); waited > spinTime {
			time.Sleep(min(waited/32, time.Millisecond))
		}
	}
}

// spinTime is how long a wait does without sleeping, whose granularity would show in a short run.
const spinTime = 2 * time.Millisecond

func (d *Device) read(staging *wgpu.Buffer, size int, reads []webgpu.Read) error {
	status := wgpu.BufferMapAsyncStatusUnknown
	if err := staging.MapAsync(wgpu.MapModeRead, 0, uint64(size), func(s wgpu.BufferMapAsyncStatus) { status = s }); err != nil {
		return err
	}
	if d.awaitIdle(); status != wgpu.BufferMapAsyncStatusSuccess {
		return fmt.Errorf("the results could not be read from the GPU: %v", status)
	}
	mapped := staging.GetMappedRange(0, uint(size))
	for _, read := range reads {
		copy(read.Into, mapped[read.Offset:])
	}
	return staging.Unmap()
}
