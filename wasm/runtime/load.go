//go:build wasm

package main

import (
	"io"

	"ortolan/core"
	"ortolan/core/onnx"
	"ortolan/core/provider"
	"ortolan/wasm/collector"
	"ortolan/wasm/simd"
)

var (
	model   *core.Model
	session *core.Session
	kernels simd.Provider
	options = core.Options{ExternalData: map[string]core.Source{}, Dimensions: map[string]int{}}
)

// hostFile lets weights go straight from the caller's bytes to their place.
type hostFile int32

func (f hostFile) ReadAt(into []byte, offset int64) (int, error) {
	hostRead(int32(f), float64(offset), pointer(into), uint32(len(into)))
	return len(into), nil
}

func open(file int32, size float64) core.Source {
	collector.Expect(int(size))
	return io.NewSectionReader(hostFile(file), 0, int64(size))
}

// Decode reads file 0, and replies with the locations of the external data files.
//
//go:wasmexport decode
func Decode(size float64) uint32 {
	return attempt(func() (err error) {
		if model, err = core.DecodeWithin(open(0, size), options.Limits); err == nil {
			reply(list(model.ExternalFiles(), same))
		}
		return err
	})
}

// Supply makes a file the external data at the location in the request.
//
//go:wasmexport supply
func Supply(file int32, size float64) { options.ExternalData[string(request)] = open(file, size) }

// FixDimension sets the symbolic dimension that the request names.
//
//go:wasmexport fixDimension
func FixDimension(size float64) { options.Dimensions[string(request)] = int(size) }

// Link validates the model, and replies with its inputs and outputs.
//
//go:wasmexport link
func Link(useSIMD, threads int32) uint32 {
	if useSIMD != 0 {
		kernels.Threads = int(threads)
		options.Providers = []provider.Provider{watched{&kernels}}
	}
	return attempt(func() (err error) {
		if session, err = model.NewSession(options); err != nil {
			return err
		}
		inputs, stages = make([]core.Tensor, len(session.Inputs())), nil
		addStages(inputs)
		reply(object{"inputs": list(session.Inputs(), describe), "outputs": list(session.Outputs(), describe), "extents": int(address(extents[:]))})
		return nil
	})
}

func describe(info core.ValueInfo) any {
	if info.Item != nil {
		return object{"name": info.Name, "type": int(info.Type), "key": int(info.Key), "item": describe(*info.Item)}
	}
	return object{"name": info.Name, "type": int(info.Type), "shape": list(info.Shape, func(d onnx.Dimension) any {
		if d.Size < 0 {
			return d.Name
		}
		return d.Size
	})}
}
