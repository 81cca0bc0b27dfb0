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
	"ortolan/core/fault"
	"ortolan/core/limit"
	"ortolan/core/onnx"
	"ortolan/core/provider"
	"ortolan/core/tensor"
)

type (
	// Tensor is an input or an output. Package tensor makes and reads them, and sequences and maps too.
	Tensor = tensor.Tensor
	// Source is a model or an external data file. bytes.Reader and io.SectionReader are Sources.
	Source = onnx.Source
	// ValueInfo is what a model declares about an input or an output.
	ValueInfo = onnx.ValueInfo
	// Limits bounds what a model and its runs may take. A zero field has its default.
	Limits = limit.Limits
)

// Options configures a Session. The zero value runs on the portable kernels.
type Options struct {
	// ExternalData holds the files that Model.ExternalFiles lists.
	ExternalData map[string]Source
	// Dimensions fixes symbolic dimensions of the inputs, by name.
	Dimensions map[string]int
	// Providers are offered each step in order, before the portable kernels. Each serves one Session.
	Providers []provider.Provider
	// Accelerator, such as a webgpu.Provider, takes what steps it can before those. It serves one Session.
	Accelerator provider.Accelerator
	// Limits replaces those that the model was decoded with, unless it is zero.
	Limits Limits
	// Unoptimized turns off fusion and the choice of layouts, to check the optimiser.
	Unoptimized bool
}

// Model is a decoded file that has not been validated yet.
type Model struct{ decoded *onnx.Model }

// Decode reads a model. It keeps no reference to source.
func Decode(source Source) (*Model, error) { return DecodeWithin(source, Limits{}) }

// DecodeWithin is Decode with limits, which then hold for the model's session too.
func DecodeWithin(source Source, limits Limits) (model *Model, err error) {
	defer fault.Catch(&err)
	return &Model{onnx.DecodeWithin(source, limits, nil)}, nil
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
	model, err := DecodeWithin(source, options.Limits)
	if err != nil {
		return nil, err
	}
	return model.NewSession(options)
}
