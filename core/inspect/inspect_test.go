package inspect_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"ortolan/core/fault"
	"ortolan/core/inspect"
	"ortolan/core/tensor"
	"ortolan/internal/decoder"
	"ortolan/internal/modelfile"
)

type (
	graph      = modelfile.Graph
	attributes = modelfile.Attributes
)

func report(model []byte, options inspect.Options) *inspect.Report {
	return inspect.Decode(bytes.NewReader(model)).Report(options)
}

func add(g *graph, operator string, a attributes, output string, inputs ...string) {
	g.Add(modelfile.Node(operator, a, inputs, output))
}

// expectProblems takes each problem as its code and its node, with a question mark for a warning.
func expectProblems(t *testing.T, r *inspect.Report, want ...string) {
	t.Helper()
	var got []string
	for _, p := range r.Problems {
		got = append(got, fmt.Sprint(p.Code, " ", p.Node, map[bool]string{true: "?"}[p.Warning]))
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("got the problems %q, want %q, from %v", got, want, r.Problems)
	}
}

func TestEveryStageReportsAllItsProblemsAndNoConsequences(t *testing.T) {
	g := &graph{Initializers: []modelfile.Message{
		modelfile.Header("short", tensor.Float32, 4).Bytes(9, make([]byte, 3)),
		modelfile.External(modelfile.Header("absent", tensor.Float32, 2), "location", "absent.bin"),
	}}
	x := g.Input("x", tensor.Float32, 1, 3, 8, 8)
	add(g, "Add", nil, "readsShort", x, "short")
	add(g, "Add", nil, "readsAbsent", x, "absent")
	add(g, "Constant", attributes{"value": modelfile.Message{}.Bytes(5, modelfile.Header("", tensor.Int64, -1)).Int(20, 4)}, "negative")
	add(g, "Frobnicate", nil, "first", x)
	add(g, "Frobnicate", nil, "second", "first")
	add(g, "Relu", attributes{"alpha": 1.0}, "unknownAttribute", "second")
	add(g, "Relu", nil, "undefined", "nothing")
	add(g, "Relu", nil, "twice", x)
	add(g, "Relu", nil, "twice", x)
	add(g, "Relu", nil, "chicken", "egg")
	add(g, "Relu", nil, "egg", "chicken")
	add(g, "MaxPool", attributes{"kernel_shape": []int{2, 2}, "strides": []int{0, 1}}, "stride", x)
	add(g, "Reshape", nil, "count", x, g.Ints(5, 5))
	add(g, "Concat", attributes{"axis": 9}, "afterCount", "count", x)
	add(g, "AveragePool", attributes{"kernel_shape": []int{2, 2}, "auto_pad": "VALID", "pads": []int{1, 1, 1, 1}}, "padded", x)
	then, otherwise := &graph{Prefix: "t"}, &graph{Prefix: "e"}
	add(then, "Transpose", attributes{"perm": []int{0, 0, 1, 2}}, "inner", x)
	add(then, "Softmax", attributes{"axis": 7}, "innerToo", x)
	add(g, "If", attributes{"then_branch": then.Finish("a", "inner"), "else_branch": otherwise.Finish("b", x)}, "if", g.Constant(tensor.Of([]bool{true})))
	r := report(g.Output(tensor.Float32, "padded", "missing").Model(17), inspect.Options{})
	expectProblems(t, r,
		"INVALID_TENSOR ", "INVALID_TENSOR ", "EXTERNAL_DATA ", "UNSUPPORTED first", "UNSUPPORTED second",
		"INVALID_ATTRIBUTE unknownAttribute", "INVALID_GRAPH undefined", "INVALID_GRAPH twice", "INVALID_GRAPH egg", "INVALID_GRAPH ",
		"INVALID_ATTRIBUTE stride", "INVALID_SHAPE count", "INVALID_ATTRIBUTE padded?", "INVALID_ATTRIBUTE inner", "INVALID_ATTRIBUTE innerToo")
	if r.Layout != nil || !slices.ContainsFunc(r.Unchecked, func(o fault.Origin) bool { return o.Node == "afterCount" }) {
		t.Errorf("the layout is %v, and the unchecked nodes are %v", r.Layout, r.Unchecked)
	}
}

func TestAssumedExtentsNeverMakeAnError(t *testing.T) {
	g := &graph{}
	x := g.Input("x", tensor.Float32, "batch", "length")
	add(g, "MatMul", nil, "needs299", x, g.Constant(modelfile.Random(1, 1, 299, 2)))
	model := g.Output(tensor.Float32, "needs299").Model(17)
	expectProblems(t, report(model, inspect.Options{}), "INVALID_SHAPE needs299?")
	expectProblems(t, report(model, inspect.Options{Dimensions: map[string]int{"length": 299}}))
	expectProblems(t, report(model, inspect.Options{Dimensions: map[string]int{"length": 300}}), "INVALID_SHAPE needs299")
	expectProblems(t, report(model, inspect.Options{Shapes: map[string][]int{"x": {4, 299}}}))
	expectProblems(t, report(model, inspect.Options{Shapes: map[string][]int{"x": {299}}}), "INVALID_INPUT ")
	expectProblems(t, report(model, inspect.Options{Dimensions: map[string]int{"lenght": 299}}), "INVALID_INPUT ") //nolint:misspell

	g = &graph{}
	add(g, "TopK", attributes{"axis": 0}, "top", g.Input("x", tensor.Float32, "rows", 2), g.Ints(5))
	expectProblems(t, report(g.Output(tensor.Float32, "top").Model(17), inspect.Options{}))
}

func TestARecurrentStateGetsTheBatchOfItsInput(t *testing.T) {
	g := &graph{}
	g.Input("state", tensor.Float32, 2, "", 64)
	g.Input("frames", tensor.Float32, 1, "", 80)
	r := report(g.Finish("y", g.Input("x", tensor.Float32, "", "")).Model(17), inspect.Options{})
	if got, want := fmt.Sprint(r.Shapes), "[[2 1 64] [1 128 80] [1 128]]"; got != want {
		t.Errorf("got the shapes %s, want %s", got, want)
	}
}

func TestAnOpenRankHidesNoFaultOfTheAttributes(t *testing.T) {
	g := &graph{}
	x := g.Input("x", tensor.Float32)
	add(g, "MaxPool", attributes{"kernel_shape": []int{2, 2}, "pads": []int{1}}, "pads", x)
	add(g, "Transpose", attributes{"perm": []int{5, 4, 3, 2, 1, 0}}, "needsRank6", x)
	r := report(g.Output(tensor.Float32, "pads").Model(17), inspect.Options{})
	expectProblems(t, r, "INVALID_ATTRIBUTE pads", "INVALID_ATTRIBUTE needsRank6?")
}

func TestAttributesAreCheckedWhereShapesDependOnData(t *testing.T) {
	g, then, otherwise := &graph{}, &graph{Prefix: "t"}, &graph{Prefix: "e"}
	x := g.Op("Reshape", nil, g.Input("x", tensor.Float32, 64), g.Input("shape", tensor.Int64, 4))
	add(g, "MaxPool", attributes{"kernel_shape": []int{2, 2}, "strides": []int{0, 1}}, "stride", x)
	add(g, "Softmax", attributes{"axis": 7}, "mayBeRight", x)
	add(then, "MaxPool", attributes{"kernel_shape": []int{2}, "storage_order": 2}, "order", x)
	g.Op("If", attributes{"then_branch": then.Finish("a", "order"), "else_branch": otherwise.Finish("b", x)}, g.Input("flag", tensor.Bool, 1))
	add(g, "Pad", attributes{"mode": "mirror"}, "padMode", x, g.Ints(0, 0, 1, 1, 0, 0, 1, 1))
	r := report(g.Output(tensor.Float32, "stride").Model(17), inspect.Options{})
	expectProblems(t, r, "INVALID_ATTRIBUTE stride", "INVALID_ATTRIBUTE order", "INVALID_ATTRIBUTE padMode")
}

func TestLayoutGivesLifetimesThatDoNotCollide(t *testing.T) {
	r := report(decoder.Model(decoder.Spelled), inspect.Options{})
	if r.Layout == nil || r.Layout.Next != nil || len(r.Layout.Buffers) < 10 || r.WeightBytes == 0 {
		t.Fatalf("got %+v", r)
	}
	for i, a := range r.Layout.Buffers {
		if a.Bytes != tensor.Bytes(a.Type, a.Shape) || a.Offset+a.Bytes > r.Layout.Bytes || a.Last < a.First || a.Last > len(r.Layout.Steps) {
			t.Fatalf("buffer %+v does not fit the layout", a)
		}
		for _, b := range r.Layout.Buffers[i+1:] {
			if b.First < a.Last && max(a.Offset, b.Offset) < min(a.Offset+a.Bytes, b.Offset+b.Bytes) {
				t.Fatalf("buffers %+v and %+v collide", a, b)
			}
		}
	}
}

func TestLayoutStopsWhereShapesDependOnData(t *testing.T) {
	g := &graph{}
	add(g, "NonZero", nil, "where", g.Op("Relu", nil, g.Input("x", tensor.Float32, 100)))
	r := report(g.Output(tensor.Int64, "where").Model(17), inspect.Options{})
	if expectProblems(t, r); r.Layout.Next.Node != "where" || r.Layout.Buffers[0].Bytes != 400 || len(r.Unchecked) != 1 {
		t.Errorf("got %+v and %+v", r, r.Layout)
	}
}

func FuzzReport(f *testing.F) {
	g := &graph{}
	x := g.Op("Conv", attributes{"pads": []int{1, 1}}, g.Input("x", tensor.Float32, "n", 2, "w"), g.Constant(modelfile.Random(1, 1, 2, 2, 3)))
	then, otherwise := &graph{Prefix: "t"}, &graph{Prefix: "e"}
	x = g.Op("If", attributes{"then_branch": then.Finish("a", x), "else_branch": otherwise.Finish("b", x)}, g.Constant(tensor.Of([]bool{true})))
	model := g.Finish("y", g.Op("Reshape", nil, x, g.Op("Constant", attributes{"value": modelfile.Ints(0, -1)}))).Model(17)
	for i := range model {
		changed := slices.Clone(model)
		changed[i]++
		f.Add([]byte(changed))
	}
	f.Fuzz(func(t *testing.T, model []byte) {
		for _, p := range report(model, inspect.Options{}).Problems {
			if p.Code == fault.Internal {
				t.Fatal(p.Error)
			}
		}
	})
}
