// Models writes the ONNX files that the demo, the tests and the benchmark use.
//
//	models demo FOLDER
//	models families FOLDER
//	models fixtures FOLDER
//	models operators FOLDER
//	models resnet18|mobilenetv2 WEIGHTS.safetensors FILE
package main

import (
	"log"
	"os"
	"path/filepath"

	"ortolan/internal/modelfile"
)

const opset = 17

type (
	graph      = modelfile.Graph
	attributes = modelfile.Attributes
)

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: see the comment in scripts/models/main.go")
	}
	target := os.Args[len(os.Args)-1]
	switch os.Args[1] {
	case "demo":
		writeDemo(target)
	case "families":
		writeSweep(target)
	case "fixtures":
		writeAll(target, fixtures())
	case "operators":
		writeAll(target, operators())
	case "resnet18":
		write(target, loadNetwork(os.Args[2]).resNet18().Model(opset))
	case "mobilenetv2":
		write(target, loadNetwork(os.Args[2]).mobileNetV2().Model(opset))
	default:
		log.Fatalf("there is no model %q", os.Args[1])
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func write(path string, data []byte) {
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	check(os.WriteFile(path, data, 0o644))
}

func writeAll(folder string, graphs map[string]*graph) {
	for name, g := range graphs {
		write(filepath.Join(folder, name+".onnx"), g.Model(opset))
	}
}
