//go:build js && wasm

package main

import (
	"errors"
	"io"
	"net/http"
	"os"
	"runtime"
	"syscall/js"

	"ortolan/inference"
)

// The streams of syumai/workers assume an instance that ends with its request: they never release
// their callbacks, and closing a second response panics. These types use its raw bodies instead.

var uint8Array = js.Global().Get("Uint8Array")

// await blocks until a promise settles.
func await(promise js.Value) (value js.Value, err error) {
	settled := make(chan struct{})
	resolve := js.FuncOf(func(_ js.Value, args []js.Value) any {
		value = args[0]
		close(settled)
		return nil
	})
	defer resolve.Release()
	reject := js.FuncOf(func(_ js.Value, args []js.Value) any {
		err = errors.New(js.Global().Call("String", args[0]).String())
		close(settled)
		return nil
	})
	defer reject.Release()
	promise.Call("then", resolve, reject)
	<-settled
	return value, err
}

// awaitWithin is await with a limit in milliseconds, for a promise of an object.
func awaitWithin(limit int, promise js.Value) (js.Value, error) {
	late := js.Global().Get("Promise").Call("withResolvers")
	defer js.Global().Call("clearTimeout", js.Global().Call("setTimeout", late.Get("resolve"), limit))
	value, err := await(js.Global().Get("Promise").Call("race", []any{promise, late.Get("promise")}))
	if err == nil && value.IsUndefined() {
		err = os.ErrDeadlineExceeded
	}
	return value, err
}

const (
	maxUnreleased = 8 << 20
	// objectsSize is a guess at what a request's JavaScript objects take.
	objectsSize = 16 << 10
)

// unreleased counts the bytes of past responses. JavaScript must keep them until Go has collected
// its references, and Go, which allocates little for a request, would seldom do that by itself.
var unreleased int

// wholeResponse takes the body in one Write, and copies it to JavaScript at once.
type wholeResponse struct{ http.ResponseWriter }

func (w wholeResponse) Write(data []byte) (int, error) {
	if unreleased += len(data) + objectsSize; unreleased > maxUnreleased {
		unreleased = 0
		runtime.GC()
	}
	array := uint8Array.New(len(data))
	w.ResponseWriter.(interface{ WriteRawJSBody(js.Value) }).WriteRawJSBody(array)
	return js.CopyBytesToJS(array, data), nil
}

const chunkSize = inference.ChunkSize

// spareChunks are ArrayBuffers that requests take turns to read into, which leaves JavaScript no garbage.
var spareChunks []js.Value

// body reads a request's stream.
type body struct {
	stream, reader, chunk js.Value
	ended                 bool
	// maxPause is how many milliseconds a chunk may take. Cloudflare itself never ends an upload that stalls.
	maxPause int
}

func newBody(stock io.Reader, maxPause int) *body {
	if raw, present := stock.(interface{ GetRawJSBody() js.Value }); present {
		return &body{stream: raw.GetRawJSBody(), maxPause: maxPause}
	}
	return &body{ended: true}
}

func (b *body) Read(into []byte) (int, error) {
	if b.ended {
		return 0, io.EOF
	}
	if b.reader.IsUndefined() {
		b.reader = b.stream.Call("getReader", map[string]any{"mode": "byob"})
		if last := len(spareChunks) - 1; last >= 0 {
			b.chunk, spareChunks = spareChunks[last], spareChunks[:last]
		} else {
			b.chunk = js.Global().Get("ArrayBuffer").New(chunkSize)
		}
	}
	size := min(len(into), chunkSize)
	result, err := awaitWithin(b.maxPause, b.reader.Call("readAtLeast", size, uint8Array.New(b.chunk, 0, size)))
	// A read moves the chunk's memory to the buffer of its result.
	b.chunk, b.ended = js.Undefined(), err != nil || result.Get("done").Bool()
	if err != nil || result.Get("value").IsUndefined() {
		return 0, err
	}
	filled := result.Get("value")
	b.chunk = filled.Get("buffer")
	return js.CopyBytesToGo(into, filled), nil
}

func (*body) Close() error { return nil }

func (b *body) release() {
	const maxSpare = 32
	if !b.chunk.IsUndefined() && b.chunk.Get("byteLength").Int() == chunkSize && len(spareChunks) < maxSpare {
		spareChunks = append(spareChunks, b.chunk)
	}
}
