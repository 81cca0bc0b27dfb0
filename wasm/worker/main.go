//go:build js && wasm

// Worker is a Cloudflare Worker that serves the Open Inference Protocol. web/server/worker.ts is its other half.
//
// One instance serves all the requests of an isolate, so that a model is loaded once. workerd lets
// only a request's own callbacks do its I/O, so a goroutine here waits for nothing but its own promises.
package main

import (
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"syscall/js"
	"time"

	"github.com/syumai/workers"
	"github.com/syumai/workers/cloudflare"

	"ortolan/core/tensor"
	"ortolan/inference"
)

// defaultMemory leaves a quarter of an isolate's 128 MB to JavaScript and to Go's own data.
const defaultMemory = 96_000_000

// defaultPause is in milliseconds. It lets through an upload of 2 kB a second.
const defaultPause = 30_000

// version is set by the linker.
var version string

func main() {
	server, maxPause, err := configure()
	workers.ServeNonBlock(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := newBody(r.Body, maxPause)
		defer body.release()
		r.Body = body
		server.ServeHTTP(wholeResponse{w}, r)
	}))
	if err != nil {
		js.Global().Get("context").Set("failure", err.Error())
	}
	workers.Ready()
	select {}
}

// setting gives a variable or a secret as text. wrangler also lets a variable be any JSON value.
func setting(name string) string {
	switch value := cloudflare.GetBinding(name); value.Type() {
	case js.TypeUndefined, js.TypeNull:
		return ""
	case js.TypeString:
		return strings.TrimSpace(value.String())
	default:
		return js.Global().Get("JSON").Call("stringify", value).String()
	}
}

func numberSetting(name string, absent, most int) (int, error) {
	text := setting(name)
	if text == "" {
		return absent, nil
	}
	number, err := strconv.Atoi(text)
	if err != nil || number < 1 || number > most {
		return 0, fmt.Errorf("%s must be a whole number from 1 to %d", name, most)
	}
	return number, nil
}

func configure() (server *inference.Server, maxPause int, err error) {
	server = &inference.Server{Token: setting("TOKEN"), Anonymous: setting("ALLOW_ANONYMOUS") == "true", Version: version, Sleep: sleep}
	if server.MaxBody, err = numberSetting("MAX_BODY_BYTES", inference.DefaultMaxBody, tensor.MaxBytes); err != nil {
		return nil, 0, err
	}
	if tensor.Room, err = numberSetting("MAX_MEMORY_BYTES", defaultMemory, tensor.MaxBytes); err != nil {
		return nil, 0, err
	}
	if maxPause, err = numberSetting("MAX_PAUSE_MS", defaultPause, math.MaxInt32); err != nil {
		return nil, 0, err
	}
	server.Models, err = loaders(setting("MODELS"))
	return server, maxPause, err
}

// sleep uses a timer of the request in hand.
func sleep(duration time.Duration) {
	_, _ = await(js.Global().Get("scheduler").Call("wait", duration.Milliseconds())) // A timer does not fail.
}
