//go:build wasm

// Runtime is the wasm module behind one JavaScript InferenceSession. web/src/runtime.ts is its other half.
//
// A call that fails returns 0, after it has sent the error as a reply.
package main

import (
	"errors"
	"unsafe"

	"ortolan/core/fault"
)

func main() {}

// hostRead copies bytes of a file to memory. File 0 is the model, and the external data files follow.
//
//go:wasmimport host read
func hostRead(file int32, offset float64, into unsafe.Pointer, size uint32)

// hostReply gives the host the JSON result of the current call.
//
//go:wasmimport host reply
func hostReply(text unsafe.Pointer, size uint32)

func pointer[T any](data []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(data)) }

func address[T any](data []T) uint32 { return uint32(uintptr(pointer(data))) }

func reply(value any) {
	text := appendJSON(nil, value)
	hostReply(pointer(text), uint32(len(text)))
}

// attempt returns 1 if work succeeds.
func attempt(work func() error) uint32 {
	var err error
	if raised := fault.Try(func() { err = work() }); raised != nil {
		err = raised
	}
	if err == nil {
		return 1
	}
	failure, ok := errors.AsType[*fault.Error](err)
	if !ok {
		failure = fault.New(fault.Internal, "%v", err)
	}
	details := object{"code": string(failure.Code), "message": failure.Error()}
	if failure.Operator != "" {
		details["node"], details["operator"], details["opset"] = failure.Node, failure.Operator, failure.Opset
	}
	reply(details)
	return 0
}

// request is where the host writes a call's arguments, where they are more than a few numbers.
var request []byte

// Reserve makes room for a request, and returns its address.
//
//go:wasmexport reserve
func Reserve(size uint32) uint32 {
	request = make([]byte, size)
	return address(request)
}
