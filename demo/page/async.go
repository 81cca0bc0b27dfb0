//go:build js

package main

import (
	"errors"
	"fmt"
	"syscall/js"
)

type outcome struct {
	value js.Value
	err   error
}

// await waits for a promise. An event's callback must not call it.
func await(promise js.Value) (js.Value, error) {
	settled := make(chan outcome, 1)
	resolve := js.FuncOf(func(_ js.Value, args []js.Value) any {
		settled <- outcome{value: args[0]}
		return nil
	})
	defer resolve.Release()
	reject := js.FuncOf(func(_ js.Value, args []js.Value) any {
		settled <- outcome{err: errors.New(text(args[0], "message"))}
		return nil
	})
	defer reject.Release()
	promise.Call("then", resolve, reject)
	result := <-settled
	return result.value, result.err
}

// download gives the Blob at a URL.
func download(url string) (js.Value, error) {
	response, err := await(js.Global().Call("fetch", url))
	if err != nil {
		return js.Value{}, fmt.Errorf("cannot read %s: %w", url, err)
	}
	if !response.Get("ok").Bool() {
		return js.Value{}, fmt.Errorf("cannot read %s: HTTP status %d", url, response.Get("status").Int())
	}
	return await(response.Call("blob"))
}

// signal wakes a goroutine. All raises that it has not yet seen count as one.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

func (s signal) raised() bool { return len(s) > 0 }
