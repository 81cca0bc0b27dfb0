package core_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"ortolan/core"
	"ortolan/core/fault"
	"ortolan/core/tensor"
	"ortolan/internal/cases"
	"ortolan/internal/modelfile"
)

type (
	graph      = modelfile.Graph
	message    = modelfile.Message
	attributes = modelfile.Attributes
	feeds      = map[string]core.Tensor
)

const opset = 21

func floats(values ...float32) core.Tensor { return tensor.Of(values, len(values)) }

func load(t *testing.T, model message) *core.Session {
	t.Helper()
	session, err := core.Load(bytes.NewReader(model), core.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return session
}

func loadAndRun(model message, options core.Options, inputs feeds) error {
	session, err := core.Load(bytes.NewReader(model), options)
	if err == nil {
		_, err = session.Run(inputs)
	}
	return err
}

// expectY runs a session, and compares its output y.
func expectY(t *testing.T, session *core.Session, inputs feeds, want core.Tensor) {
	t.Helper()
	outputs, err := session.Run(inputs)
	if err == nil {
		err = cases.Compare(outputs["y"], want, 1e-6, 0)
	}
	if err != nil {
		t.Error(err)
	}
}

// expectFault checks an error's code, and that its text has every one of the words.
func expectFault(t *testing.T, err error, code fault.Code, words ...string) {
	t.Helper()
	if failure, ok := errors.AsType[*fault.Error](err); !ok || failure.Code != code {
		t.Fatalf("got %v, want a fault of code %s", err, code)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q does not mention %q", err, word)
		}
	}
	if strings.Contains(err.Error(), "%!") {
		t.Errorf("%q is badly formatted", err)
	}
}

// unary is a graph with the float32 input x, of open rank, and the output y.
func unary(body func(g *graph, x string) string) *graph {
	g := &graph{}
	return g.Finish("y", body(g, g.Input("x", tensor.Float32)))
}

func identity() *graph { return unary(func(_ *graph, x string) string { return x }) }

// branch is a subgraph without inputs.
func branch(prefix string, body func(g *graph) string) *graph {
	g := &graph{Prefix: prefix}
	return g.Output(tensor.Float32, body(g))
}

// withFunction adds the function local.name, from x to y.
func withFunction(model message, name string, nodes ...message) message {
	function := message{}.Text(1, name).Text(4, "x").Text(5, "y").Bytes(7, nodes...).Text(10, "local")
	return model.Bytes(8, modelfile.Opset("local", 1)).Bytes(25, function.Bytes(9, modelfile.Opset("", opset), modelfile.Opset("local", 1)))
}

func callOf(name string, a attributes, input, output string) message {
	return modelfile.Node(name, a, []string{input}, output).Text(7, "local")
}
