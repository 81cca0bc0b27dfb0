package core_test

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"ortolan/core"
	"ortolan/core/tensor"
	"ortolan/internal/modelfile"
)

// BenchmarkModels times the portable kernels on the models that npm test downloads. Each of a model's inputs has the given shape.
func BenchmarkModels(b *testing.B) {
	for _, model := range []struct {
		name  string
		shape []int
	}{
		{"mobilenetv2", []int{1, 3, 224, 224}},
		{"resnet18", []int{1, 3, 224, 224}},
		{"ocr-detection", []int{1, 3, 320, 320}},
		{"ocr-recognition", []int{1, 3, 48, 320}},
		{"minilm", []int{1, 125}},
		{"minilm-quantized", []int{1, 125}},
	} {
		b.Run(model.name, func(b *testing.B) {
			session, err := core.Open(filepath.Join(cmp.Or(os.Getenv("ORTOLAN_CACHE"), "../.cache"), "models", model.name+".onnx"), core.Options{})
			if err != nil {
				b.Fatal(err)
			}
			inputs := make([]core.Tensor, len(session.Inputs()))
			for i, info := range session.Inputs() {
				if inputs[i] = tensor.New(info.Type, model.shape...); info.Type == tensor.Float32 {
					inputs[i] = modelfile.Random(1, 1, model.shape...)
				} else if info.Name == "attention_mask" {
					for at := range inputs[i].Count() {
						info.Type.SetCode(inputs[i].Data, at, 1)
					}
				}
			}
			run := func() {
				if err := session.Borrow(inputs, func([]core.Tensor) {}); err != nil {
					b.Fatal(err)
				}
			}
			for run(); b.Loop(); {
				run()
			}
		})
	}
}
