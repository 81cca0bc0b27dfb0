//go:build js && wasm

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"strings"
	"syscall/js"

	"github.com/syumai/workers/cloudflare"

	"ortolan/core"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/inference"
	"ortolan/wasm/collector"
	"ortolan/wasm/simd"
)

// loaders reads the MODELS variable, which maps each model's name to a binding and a path in it.
func loaders(setting string) (map[string]inference.Loader, error) {
	var places map[string]string
	if json.Unmarshal([]byte(setting), &places) != nil || len(places) == 0 {
		return nil, errors.New(`MODELS must map each model's name to a binding and a path, as in {"minilm": "BUCKET/minilm.onnx"}`)
	}
	all := map[string]inference.Loader{}
	for name, place := range places {
		if name == "" || strings.Contains(name, "/") {
			return nil, errors.New("a name in MODELS is empty or holds a slash")
		}
		binding, key, _ := strings.Cut(place, "/")
		all[name] = func() (*core.Session, error) { return load(binding, key) }
	}
	return all, nil
}

func load(binding, key string) (*core.Session, error) {
	var files fetched
	defer collector.Collect()
	defer files.release()
	source, err := files.read(binding, key)
	if err != nil {
		return nil, err
	}
	model, err := core.Decode(source)
	if err != nil {
		return nil, err
	}
	options := core.Options{ExternalData: map[string]core.Source{}, Providers: []provider.Provider{&simd.Provider{}}}
	for _, location := range model.ExternalFiles() {
		folder, _ := path.Split(key)
		if options.ExternalData[location], err = files.read(binding, folder+location); err != nil {
			return nil, err
		}
	}
	return model.NewSession(options)
}

// fetched holds the ArrayBuffers of a model's files.
type fetched []js.Value

// release frees them at once, without waiting for two collectors.
func (f *fetched) release() {
	for _, buffer := range *f {
		buffer.Call("transfer", 0)
	}
}

// read takes a file from an R2 bucket, from the assets or another service, or from a binding that is the bytes themselves.
func (f *fetched) read(name, key string) (core.Source, error) {
	binding := cloudflare.GetBinding(name)
	var file js.Value
	var err error
	switch {
	case binding.Type() != js.TypeObject:
		return nil, fmt.Errorf("the Worker has no bucket or assets bound as %q", name)
	case key == "" && binding.InstanceOf(js.Global().Get("ArrayBuffer")):
		return sourceOf(binding), nil
	case binding.Get("fetch").Type() == js.TypeFunction:
		// A binding ignores the host. Escaping keeps the key a file name.
		file, err = await(binding.Call("fetch", (&url.URL{Scheme: "https", Host: "assets.invalid", Path: "/" + key}).String()))
		if err == nil && !file.Get("ok").Bool() {
			err = fmt.Errorf("HTTP status %d", file.Get("status").Int())
		}
	case binding.Get("head").Type() == js.TypeFunction:
		if file, err = await(binding.Call("get", key)); err == nil && file.IsNull() {
			err = errors.New("the bucket has no such object")
		} else if err == nil && file.Get("size").Int() > tensor.Room {
			// Reading it would make Cloudflare end the isolate, for each request that asks.
			err = fmt.Errorf("its %d bytes exceed the memory limit of %d", file.Get("size").Int(), tensor.Room)
		}
	default:
		err = errors.New("the binding is neither an R2 bucket nor assets")
	}
	if err == nil {
		file, err = await(file.Call("arrayBuffer"))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s/%s: %w", name, key, err)
	}
	*f = append(*f, file)
	source := sourceOf(file)
	if found := impostor(source); found != "" {
		return nil, fmt.Errorf("%s/%s is %s", name, key, found)
	}
	return source, nil
}

// impostor names what assets and checkouts give in place of a file. External data has no format that would expose it.
func impostor(source core.Source) string {
	start := make([]byte, min(source.Size(), 64))
	_, _ = source.ReadAt(start, 0) // The bytes are in memory.
	switch text := strings.ToLower(strings.TrimSpace(string(start))); {
	case strings.HasPrefix(text, "<!doctype html"), strings.HasPrefix(text, "<html"):
		return "an HTML page, which assets may give for a path that does not exist"
	case strings.HasPrefix(text, "version https://git-lfs."):
		return "a Git LFS pointer, which `git lfs pull` replaces with the file"
	}
	return ""
}

// arrayBuffer lets weights go straight from JavaScript's bytes to their place.
type arrayBuffer js.Value

func sourceOf(buffer js.Value) core.Source {
	size := buffer.Get("byteLength").Int()
	collector.Expect(size)
	return io.NewSectionReader(arrayBuffer(buffer), 0, int64(size))
}

func (b arrayBuffer) ReadAt(into []byte, offset int64) (int, error) {
	return js.CopyBytesToGo(into, uint8Array.New(js.Value(b), offset, len(into))), nil
}
