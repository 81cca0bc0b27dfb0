// Models writes the ONNX files of the long checks into the folder that its argument names.
package main

import (
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"ortolan/core"
	"ortolan/core/tensor"
	"ortolan/internal/families"
	"ortolan/internal/modelfile"
	"ortolan/internal/random"
)

type graph = modelfile.Graph

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: models FOLDER")
	}
	files := map[string]modelfile.Message{"dense": dense(), "elementwise": elementwise(), "outer": outer()}
	for _, nodes := range []int{5000, 20000, 50000} {
		files[fmt.Sprint("nodes-", nodes)] = chain(nodes)
	}
	for _, megabytes := range []int{50, 200, 500} {
		files[fmt.Sprint("weights-", megabytes)] = layers(megabytes)
	}
	for i, file := range seeds() {
		files[fmt.Sprintf("seed-%04d", i)] = file
	}
	for name, file := range files {
		if err := os.WriteFile(filepath.Join(os.Args[1], name+".onnx"), file, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// seeds are small valid models that declare their inputs' shapes.
func seeds() (files []modelfile.Message) {
	tensor.Room = 4 << 20
	for _, trial := range random.Valid(4, core.Options{Limits: core.Limits{Time: time.Second}}) {
		files = append(files, trial.File)
	}
	for seed := range 20 * len(families.All) {
		m := random.Steered(uint64(seed), nil)
		m.Output(tensor.Undefined, families.All[seed%len(families.All)].Build(m))
		m.Inputs = nil
		for _, name := range slices.Sorted(maps.Keys(m.Feeds)) {
			var dimensions []any
			for _, extent := range m.Feeds[name].Shape {
				dimensions = append(dimensions, extent)
			}
			m.Input(name, m.Feeds[name].Type, dimensions...)
		}
		files = append(files, m.Model(23))
	}
	return slices.DeleteFunc(files, func(file modelfile.Message) bool { return len(file) > 4<<10 })
}

func finish(g *graph, y string) modelfile.Message { return g.Finish("y", y).Model(21) }

func elementwise() modelfile.Message {
	g := &graph{}
	return finish(g, g.Op("Relu", nil, g.Op("Add", nil, g.Input("x", tensor.Float32, "rows", 64), g.Scalar(1))))
}

// dense has a product that is large enough for threads.
func dense() modelfile.Message {
	g := &graph{}
	return finish(g, g.Op("Softmax", nil, g.Op("MatMul", nil, g.Input("x", tensor.Float32, "rows", 64), g.Constant(modelfile.Random(1, 1, 64, 64)))))
}

// outer gives the greatest rows[i] + columns[j] for each i, from a matrix that holds them all.
func outer() modelfile.Message {
	g := &graph{}
	sums := g.Op("Add", nil, g.Input("rows", tensor.Float32, "n", 1), g.Input("columns", tensor.Float32, "m"))
	return finish(g, g.Op("ReduceMax", nil, sums, g.Ints(1)))
}

// chain is made of residual blocks of five nodes.
func chain(nodes int) modelfile.Message {
	g := &graph{}
	x := g.Input("x", tensor.Float32, 2, 4)
	for block := range nodes / 5 {
		product := g.Op("MatMul", nil, x, g.Constant(modelfile.Random(uint64(block), 1, 4, 4)))
		x = g.Op("Softmax", nil, g.Op("Add", nil, x, g.Op("Tanh", nil, g.Op("Mul", nil, product, g.Scalar(0.5)))))
	}
	return finish(g, x)
}

// layers has a matrix for each megabyte of the external file "weights".
func layers(megabytes int) modelfile.Message {
	const side = 500
	g := &graph{}
	x := g.Input("x", tensor.Float32, 2, side)
	for i := range megabytes {
		name := fmt.Sprint("w", i)
		g.Initializers = append(g.Initializers, modelfile.External(modelfile.Header(name, tensor.Float32, side, side),
			"location", "weights", "offset", strconv.Itoa(i*side*side*4)))
		x = g.Op("MatMul", nil, x, name)
	}
	return finish(g, x)
}
