// Package core runs ONNX models from Go.
//
//	session, err := core.Open("model.onnx", core.Options{})
//	...
//	outputs, err := session.Run(map[string]core.Tensor{"x": tensor.Of(pixels, 1, 3, 224, 224)})
//	...
//	scores := tensor.As[float32](outputs["y"].Data)
//
// Every error is a *fault.Error, except those from opening a file.
package core

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"ortolan/core/fault"
	"ortolan/core/onnx"
	"ortolan/core/provider"
	"ortolan/core/tensor"
)

type (
	// Tensor is an input or an output. Package tensor makes and reads them.
	Tensor = tensor.Tensor
	// Source is a model or an external data file. bytes.Reader and io.SectionReader are Sources.
	Source = onnx.Source
	// ValueInfo is what a model declares about an input or an output.
	ValueInfo = onnx.ValueInfo
)

// Options configures a Session. The zero value runs on the portable kernels.
type Options struct {
	// ExternalData holds the files that Model.ExternalFiles lists.
	ExternalData map[string]Source
	// Dimensions fixes symbolic dimensions of the inputs, by name.
	Dimensions map[string]int
	// Providers are offered each step in order, before the portable kernels. Each serves one Session.
	Providers []provider.Provider
}

// Model is a decoded file that has not been validated yet.
type Model struct{ decoded *onnx.Model }

// Decode reads a model. It keeps no reference to source.
func Decode(source Source) (model *Model, err error) {
	defer fault.Catch(&err)
	return &Model{onnx.Decode(source)}, nil
}

// ExternalFiles lists the files that hold the model's external data, as slash-separated paths inside its folder.
func (m *Model) ExternalFiles() []string {
	if m.decoded == nil {
		return nil
	}
	return m.decoded.ExternalFiles()
}

// Load decodes and validates a model.
func Load(source Source, options Options) (*Session, error) {
	model, err := Decode(source)
	if err != nil {
		return nil, err
	}
	return model.NewSession(options)
}

// Open is Load for a file. External data that options does not supply is read from
// the model's folder, which not even a symbolic link may leave.
func Open(path string, options Options) (session *Session, err error) {
	var files []*os.File
	defer func() {
		for _, file := range files {
			err = errors.Join(err, file.Close())
		}
	}()
	sourceOf := func(file *os.File, err error) (Source, error) {
		if err != nil {
			return nil, err
		}
		files = append(files, file)
		info, err := file.Stat()
		if err != nil {
			return nil, err
		}
		return io.NewSectionReader(file, 0, info.Size()), nil
	}
	source, err := sourceOf(os.Open(path))
	if err != nil {
		return nil, err
	}
	model, err := Decode(source)
	if err != nil {
		return nil, err
	}
	external := map[string]Source{}
	for _, location := range model.ExternalFiles() {
		if external[location] = options.ExternalData[location]; external[location] != nil {
			continue
		}
		if external[location], err = sourceOf(os.OpenInRoot(filepath.Dir(path), filepath.FromSlash(location))); err != nil {
			return nil, fault.New(fault.ExternalData, "cannot open the external data file %q: %v", location, err)
		}
	}
	options.ExternalData = external
	return model.NewSession(options)
}
