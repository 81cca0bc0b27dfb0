package core_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"ortolan/core"
	"ortolan/core/fault"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/internal/modelfile"
	"ortolan/internal/random"
)

func conditional(g *graph, condition string, then, otherwise *graph) string {
	return g.Op("If", attributes{"then_branch": then, "else_branch": otherwise}, condition)
}

func always(g *graph) string { return g.Constant(tensor.Of([]bool{true})) }

func TestOnlyControlFlowCarriesSubgraphs(t *testing.T) {
	sub := branch("s", func(b *graph) string { return b.Scalar(1) })
	forms := map[string]any{
		"GRAPH":            sub,
		"GRAPHS":           message{}.Bytes(11, sub.Encode()).Int(20, 10),
		"empty GRAPHS":     message{}.Int(20, 10),
		"graph in a FLOAT": message{}.Float(2, 1).Bytes(6, sub.Encode()).Int(20, 1),
	}
	for form, value := range forms {
		for _, name := range []string{"alpha", "body", "__note"} {
			node := modelfile.Node("LeakyRelu", attributes{name: value}, []string{"x"}, "z")
			holding := func(g *graph) string { g.Add(node); return "z" }
			models := map[string]message{
				"main": unary(func(g *graph, _ string) string { return holding(g) }).Model(opset),
				"untaken branch": unary(func(g *graph, _ string) string {
					return conditional(g, always(g), sub, branch("t", holding))
				}).Model(opset),
				"unused function": withFunction(identity().Model(opset), "f", node),
			}
			for place, model := range models {
				t.Run(form+" "+name+" in "+place, func(t *testing.T) {
					expectFault(t, loadAndRun(model, core.Options{}, nil), fault.Subgraph, name, "LeakyRelu")
				})
			}
		}
	}
	extra := unary(func(g *graph, _ string) string {
		return g.Op("If", attributes{"then_branch": sub, "else_branch": sub, "body": sub}, always(g))
	})
	expectFault(t, loadAndRun(extra.Model(opset), core.Options{}, nil), fault.Subgraph, "body")
}

func nested(depth int, x string) *graph {
	return branch(fmt.Sprint(depth), func(g *graph) string {
		if depth == 0 {
			return g.Op("Neg", nil, x)
		}
		return conditional(g, always(g), nested(depth-1, x), nested(0, x))
	})
}

func TestBrokenGraphs(t *testing.T) {
	nodes := func(nodes ...message) message {
		g := identity()
		g.Nodes = append(g.Nodes, nodes...)
		return g.Model(opset)
	}
	neg := func(in, out string) message { return modelfile.Node("Neg", nil, []string{in}, out) }
	doubling := withFunction(nodes(callOf("f40", nil, "x", "z")), "f0", neg("x", "y"))
	for level := range 40 {
		inner := fmt.Sprint("f", level)
		doubling = withFunction(doubling, fmt.Sprint("f", level+1), callOf(inner, nil, "x", "t"), callOf(inner, nil, "t", "y"))
	}
	alpha := func(value message) message {
		return nodes(modelfile.Node("Elu", attributes{"alpha": value}, []string{"x"}, "a"))
	}
	twoOfX := message{}.Text(1, "f").Text(4, "x", "x").Text(5, "y").Bytes(7, neg("x", "y")).Text(10, "local")
	deep := unary(func(g *graph, x string) string { return conditional(g, always(g), nested(100, x), nested(0, x)) })
	tests := map[string]struct {
		model message
		code  fault.Code
		words []string
	}{
		"empty file":             {nil, fault.Malformed, []string{"no graph"}},
		"web page":               {message("<!doctype html><html></html>"), fault.Malformed, []string{"protobuf"}},
		"truncated":              {nodes()[:20], fault.Malformed, []string{"truncated"}},
		"no opset":               {message{}.Bytes(7, identity().Encode()), fault.Graph, []string{"opset"}},
		"future opset":           {identity().Model(1000), fault.Unsupported, []string{"opset 1000"}},
		"cycle":                  {nodes(neg("a", "b"), neg("b", "a")), fault.Graph, []string{"cycle"}},
		"reads itself":           {nodes(neg("a", "a")), fault.Graph, []string{"cycle", `"a"`}},
		"undefined":              {nodes(neg("nowhere", "a")), fault.Graph, []string{"nowhere", "Neg", "opset 21"}},
		"written twice":          {nodes(neg("x", "a"), neg("x", "a")), fault.Graph, []string{"duplicate"}},
		"overwrites input":       {nodes(neg("y", "x")), fault.Graph, []string{"duplicate"}},
		"too few inputs":         {nodes(modelfile.Node("Add", nil, []string{"x"}, "a")), fault.Graph, []string{"1 inputs"}},
		"omitted input":          {nodes(modelfile.Node("Add", nil, []string{"x", ""}, "a")), fault.Graph, []string{"required"}},
		"unknown attribute":      {nodes(modelfile.Node("Neg", attributes{"gain": 2}, []string{"x"}, "a")), fault.Attribute, []string{"gain"}},
		"attribute type":         {nodes(modelfile.Node("Elu", attributes{"alpha": "1"}, []string{"x"}, "a")), fault.Attribute, []string{"alpha", "float"}},
		"value in another field": {alpha(message{}.Int(3, 2).Int(20, 1)), fault.Attribute, []string{"alpha", "another type"}},
		"list in one value":      {alpha(message{}.Int(20, 1).Float(2, 1).Float(7, 2, 3)), fault.Attribute, []string{"alpha", "another type"}},
		"stray reference":        {alpha(message{}.Text(21, "gain").Int(20, 1)), fault.Attribute, []string{"alpha", "gain"}},
		"parameter twice":        {nodes(callOf("f", nil, "x", "z")).Bytes(25, twoOfX), fault.Graph, []string{"duplicate", `"x"`}},
		"all unsupported":        {nodes(modelfile.Node("Foo", nil, nil, "a"), modelfile.Node("Bar", nil, nil, "b")), fault.Unsupported, []string{"Foo", "Bar"}},
		"deep nesting":           {deep.Model(opset), fault.Limit, []string{"nest"}},
		"recursive function":     {withFunction(nodes(callOf("f", nil, "x", "z")), "f", callOf("f", nil, "x", "y")), fault.Limit, []string{"recursive"}},
		"function explosion":     {doubling, fault.Limit, []string{"nodes"}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			expectFault(t, loadAndRun(test.model, core.Options{}, feeds{"x": floats(1)}), test.code, test.words...)
		})
	}
}

func TestWhatExportersWrite(t *testing.T) {
	g := &graph{}
	w := g.Constant(floats(10, 20))
	g.Input(w, tensor.Float32, 2)
	g.Initializers = append(g.Initializers, g.Initializers...)
	sum := g.Op("Add", nil, g.Input("x", tensor.Float32, "n"), w)
	gain := g.Input(g.Op("Constant", attributes{"value": floats(2)}), tensor.Float32, 1)
	g.Finish("y", g.Op("Mul", nil, g.Op("Mul", nil, sum, gain), g.Input("scalar", tensor.Float32, []any{}...)))
	slices.Reverse(g.Nodes)
	stale := message{}.Text(1, sum).Bytes(2, message{}.Bytes(1, message{}.Int(1, int(tensor.Int8))))
	model := message{}.Bytes(8, modelfile.Opset("ai.onnx", opset), modelfile.Opset("com.example", 7)).Bytes(7, g.Encode().Bytes(13, stale))
	session := load(t, model)
	if len(session.Inputs()) != 2 {
		t.Errorf("the inputs are %v", session.Inputs())
	}
	expectY(t, session, feeds{"x": floats(1, 2), "scalar": floats(3)}, floats(66, 132))
}

func TestAModelFromBeforeImportsHasOpset1(t *testing.T) {
	g := unary(func(g *graph, x string) string { return g.Op("Clip", attributes{"max": 2.0}, x) })
	expectY(t, load(t, message{}.Int(1, 2).Bytes(7, g.Encode())), feeds{"x": floats(1, 3)}, floats(1, 2))
}

func TestTheGraphMayComeInParts(t *testing.T) {
	rest := &graph{Prefix: "rest"}
	rest.Finish("y", rest.Op("Neg", nil, "x"))
	start := &graph{}
	start.Input("x", tensor.Float32)
	expectY(t, load(t, start.Model(opset).Bytes(7, rest.Encode())), feeds{"x": floats(1)}, floats(-1))
}

func TestFunctionsTakeAttributes(t *testing.T) {
	g := unary(func(g *graph, x string) string {
		g.Add(callOf("outer", attributes{"slope": 0.5}, x, "half"))
		g.Add(callOf("outer", nil, "half", "default"))
		return "default"
	})
	reference := func(name string) message { return message{}.Text(21, name).Int(20, 1) }
	model := withFunction(g.Model(opset), "outer", callOf("inner", attributes{"leak": reference("slope")}, "x", "y"))
	model = withFunction(model, "inner", modelfile.Node("LeakyRelu", attributes{"alpha": reference("leak")}, []string{"x"}, "y"))
	expectY(t, load(t, model), feeds{"x": floats(-200, 3)}, floats(-1, 3))
}

// skipLarge keeps the test quick where damage makes a valid model of great size.
type skipLarge struct{}

func (skipLarge) Name() string { return "skip" }

func (skipLarge) Prepare(step *provider.Step) provider.Kernel {
	if step.Out[0].Count() > 1<<12 {
		return func() {}
	}
	return nil
}

func TestDamagedFilesGiveFaults(t *testing.T) {
	random.Each(t, 40, func(t *testing.T, m *random.Model) {
		values := m.Network(m.Feed(m.Floats(1, 2, 3, 3)), 2)
		model := m.Finish("y", values[len(values)-1]).Model(opset)
		damage := rand.New(rand.NewPCG(m.Uint64(), 0))
		for range 100 {
			damaged := slices.Clone(model)
			damaged[damage.IntN(len(damaged))] = byte(damage.IntN(random.Pick(m, 4, 16, 256)))
			err := loadAndRun(damaged, core.Options{Providers: []provider.Provider{skipLarge{}}}, m.Feeds)
			if failure, ok := errors.AsType[*fault.Error](err); err != nil && (!ok || failure.Code == fault.Internal) {
				t.Error(err)
			}
		}
	})
}
