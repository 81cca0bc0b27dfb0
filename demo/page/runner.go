//go:build js

package main

import (
	"errors"
	"sync"
	"syscall/js"
)

var errStopped = errors.New("stopped")

// runner is a Web Worker that runs the tasks of demo/runner/main.ts, one at a time. It starts at the first call.
type runner struct {
	onProgress func(progress js.Value)

	turn     sync.Mutex
	worker   js.Value
	listener js.Func
	replies  chan outcome
	stopped  bool
}

func (r *runner) call(task string, args ...any) (js.Value, error) {
	r.turn.Lock()
	defer r.turn.Unlock()
	if r.stopped {
		return js.Value{}, errStopped
	}
	if r.worker.IsUndefined() {
		r.start()
	}
	r.worker.Call("postMessage", append([]any{task}, args...))
	reply := <-r.replies
	if r.stopped {
		return js.Value{}, errStopped
	}
	return reply.value, reply.err
}

func (r *runner) start() {
	r.replies = make(chan outcome, 1)
	r.listener = js.FuncOf(func(_ js.Value, args []js.Value) any {
		switch message := args[0].Get("data"); {
		case message.IsUndefined():
			r.end(errors.New("the worker that runs models failed. " + text(args[0], "message")))
		case message.Get("progress").Truthy():
			r.onProgress(message.Get("progress"))
		case !message.Get("error").IsUndefined():
			r.replies <- outcome{err: errors.New(text(message, "error"))}
		default:
			r.replies <- outcome{value: message.Get("result")}
		}
		return nil
	})
	r.worker = js.Global().Get("Worker").New("runner.js")
	r.worker.Set("onmessage", r.listener)
	r.worker.Set("onerror", r.listener)
}

// end frees the worker and all its memory, and fails the call in progress.
func (r *runner) end(cause error) {
	if r.worker.IsUndefined() {
		return
	}
	r.worker.Set("onmessage", nil)
	r.worker.Set("onerror", nil)
	r.worker.Call("terminate")
	r.worker = js.Undefined()
	r.listener.Release()
	select {
	case r.replies <- outcome{err: cause}:
	default:
	}
}

// stop interrupts even a model that never ends. That call and all later ones give errStopped.
func (r *runner) stop() {
	r.stopped = true
	r.end(errStopped)
}
