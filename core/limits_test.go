package core_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"ortolan/core"
	"ortolan/core/fault"
	"ortolan/core/tensor"
	"ortolan/internal/modelfile"
)

func chain(length int) *graph {
	return unary(func(g *graph, x string) string {
		for range length - 1 {
			x = g.Op("Neg", nil, x)
		}
		return x
	})
}

func nestedIfs(depth int) *graph {
	var nest func(g *graph, depth int) string
	nest = func(g *graph, depth int) string {
		if depth == 1 {
			return g.Op("Neg", nil, "x")
		}
		return g.Op("If", attributes{
			"then_branch": branch(g.Prefix+"t", func(g *graph) string { return nest(g, depth-1) }),
			"else_branch": branch(g.Prefix+"e", func(g *graph) string { return nest(g, 1) }),
		}, g.Constant(tensor.Of([]bool{true})))
	}
	return unary(func(g *graph, _ string) string { return nest(g, depth) })
}

func TestLimitsCanBeChanged(t *testing.T) {
	calls := unary(func(g *graph, x string) string {
		g.Add(callOf("f", nil, x, "a"))
		g.Add(callOf("f", nil, "a", "b"))
		return "b"
	})
	apply := func(operator string, second core.Tensor) message {
		return unary(func(g *graph, x string) string { return g.Op(operator, nil, x, g.Constant(second)) }).Model(opset)
	}
	for name, c := range map[string]struct {
		model            message
		tooLow, adequate core.Limits
		word             string
	}{
		"nodes":       {chain(10).Model(opset), core.Limits{Nodes: 9}, core.Limits{Nodes: 10}, "9 nodes"},
		"inlined":     {withFunction(calls.Model(opset), "f", modelfile.Node("Neg", nil, []string{"x"}, "y")), core.Limits{InlinedNodes: 4}, core.Limits{InlinedNodes: 5}, "inlined"},
		"depth":       {nestedIfs(70).Model(opset), core.Limits{}, core.Limits{Depth: 70}, "64"},
		"weights":     {apply("Add", tensor.New(tensor.Float32, 1000)), core.Limits{MemoryBytes: 3999}, core.Limits{MemoryBytes: 4096}, "weights"},
		"arena":       {apply("Expand", modelfile.Ints(1024)), core.Limits{MemoryBytes: 4095}, core.Limits{MemoryBytes: 4096}, "4096 bytes"},
		"stored rank": {apply("Add", tensor.New(tensor.Float32, 1, 1, 1)), core.Limits{Rank: 2}, core.Limits{Rank: 3}, "3 dimensions"},
		"result rank": {apply("Unsqueeze", modelfile.Ints(0, 1)), core.Limits{Rank: 2}, core.Limits{Rank: 3}, "Unsqueeze"},
	} {
		t.Run(name, func(t *testing.T) {
			expectFault(t, loadAndRun(c.model, core.Options{Limits: c.tooLow}, feeds{"x": floats(1)}), fault.Limit, c.word)
			if err := loadAndRun(c.model, core.Options{Limits: c.adequate}, feeds{"x": floats(1)}); err != nil {
				t.Error(err)
			}
		})
	}
	expectFault(t, loadAndRun(identity().Model(opset), core.Options{Limits: core.Limits{Rank: 33}}, nil), fault.Input, "rank", "1 to 32")
}

func TestConstantsPastTheFoldLimitAreComputedInRuns(t *testing.T) {
	model := unary(func(g *graph, x string) string {
		return g.Op("Max", nil, x, g.Op("ReduceSum", nil, g.Op("Expand", nil, g.Scalar(2), g.Ints(1000))))
	}).Model(opset)
	for size, inRun := range map[int]bool{3999: true, 4000: false} {
		session, err := core.Load(bytes.NewReader(model), core.Options{Limits: core.Limits{FoldedBytes: size}})
		if err != nil {
			t.Fatal(err)
		}
		expectY(t, session, feeds{"x": floats(1)}, floats(2000))
		if slices.ContainsFunc(session.Steps(), func(step core.Step) bool { return step.Operator == "ReduceSum" }) != inRun {
			t.Errorf("with %d bytes, the steps are %v", size, session.Steps())
		}
	}
}

var longText = core.Tensor{Type: tensor.String, Strings: []string{strings.Repeat("a", 100_000)}}

func TestCopiesOfAStringCountInAnOutput(t *testing.T) {
	g := &graph{}
	g.Output(tensor.String, g.Op("Expand", nil, g.Constant(longText), g.Input("n", tensor.Int64, 1)))
	expectFault(t, loadAndRun(g.Model(opset), core.Options{}, feeds{"n": modelfile.Ints(20_000)}), fault.Limit, "strings")
}

// Each model's work is set by its input n. At the large n, it would take far longer than the limit.
func TestTimeLimitStopsARun(t *testing.T) {
	ones := func(g *graph, leading ...int) string {
		shape := g.Op("Concat", attributes{"axis": 0}, g.Ints(leading...), "n", "n")
		return g.Op("ConstantOfShape", attributes{"value": floats(1)}, shape)
	}
	for name, c := range map[string]struct {
		large int
		build func(g *graph) string
	}{
		"Loop": {1 << 62, func(g *graph) string {
			body := &graph{Prefix: "body"}
			body.Input("i", tensor.Int64)
			body.Output(tensor.Bool, body.Input("more", tensor.Bool)).Output(tensor.Float32, body.Input("state", tensor.Float32))
			return g.Op("Loop", attributes{"body": body}, "n", "", g.Scalar(1))
		}},
		"MatMul":    {4000, func(g *graph) string { x := ones(g, 1); return g.Op("MatMul", nil, x, x) }},
		"Attention": {4000, func(g *graph) string { x := ones(g, 1, 1); return g.Op("Attention", nil, x, x, x) }},
		"Conv": {800, func(g *graph) string {
			x := ones(g, 1, 1)
			return g.Op("Conv", attributes{"auto_pad": "SAME_UPPER"}, x, x)
		}},
		"Det": {3000, func(g *graph) string { return g.Op("Det", nil, g.Op("EyeLike", nil, g.Op("Squeeze", nil, ones(g, 1)))) }},
		"NonMaxSuppression": {800, func(g *graph) string {
			scores := g.Op("Reshape", nil, ones(g, 1), g.Ints(1, 1, -1))
			points := g.Op("Reshape", nil, ones(g, 4), g.Ints(1, -1, 4))
			picked := g.Op("NonMaxSuppression", nil, points, scores, g.Ints(1<<30))
			return g.Op("Cast", attributes{"to": int(tensor.Float32)}, g.Op("ReduceMax", nil, picked))
		}},
		"MaxRoiPool": {800, func(g *graph) string {
			regions := g.Op("Mul", nil, g.Op("Reshape", nil, ones(g, 1), g.Ints(-1, 1)), g.Constant(floats(0, 0, 0, 999, 999)))
			return g.Op("MaxRoiPool", attributes{"pooled_shape": []int{1, 1}}, ones(g, 1, 1), regions)
		}},
		"TfIdfVectorizer": {800, func(g *graph) string {
			words := g.Op("Cast", attributes{"to": int(tensor.Int64)}, g.Op("Reshape", nil, ones(g, 1), g.Ints(-1)))
			return g.Op("TfIdfVectorizer", attributes{
				"mode": "TF", "min_gram_length": 2, "max_gram_length": 2, "max_skip_count": 1 << 30,
				"pool_int64s": []int{1, 1}, "ngram_counts": []int{0, 0}, "ngram_indexes": []int{0},
			}, words)
		}},
		"RegexFullMatch": {800, func(g *graph) string {
			texts := g.Op("Expand", nil, g.Constant(longText), g.Op("Shape", nil, ones(g, 1)))
			return g.Op("Cast", attributes{"to": int(tensor.Float32)}, g.Op("RegexFullMatch", attributes{"pattern": "a*"}, texts))
		}},
		"MaxPool": {800, func(g *graph) string {
			return g.Op("MaxPool", attributes{"auto_pad": "SAME_UPPER", "kernel_shape": []int{999, 999}}, ones(g, 1, 1))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			g := &graph{}
			g.Input("n", tensor.Int64, 1)
			session := load(t, g.Finish("y", g.Op("ReduceMin", attributes{"keepdims": 0}, g.Op("Sign", nil, c.build(g)))).Model(23))
			session.SetTimeLimit(200 * time.Millisecond)
			start := time.Now()
			_, err := session.Run(feeds{"n": modelfile.Ints(c.large)})
			if expectFault(t, err, fault.TimedOut, "200 ms"); time.Since(start) > 5*time.Second {
				t.Errorf("the run took %v", time.Since(start))
			}
			session.SetTimeLimit(0)
			expectY(t, session, feeds{"n": modelfile.Ints(2)}, tensor.Of([]float32{1}))
		})
	}
}

func TestALoadLeavesEndlessFoldingToTheRun(t *testing.T) {
	for name, build := range map[string]func(g *graph) string{
		"many products": func(g *graph) string {
			x := g.Constant(tensor.New(tensor.Float32, 300, 300))
			for range 10_000 {
				x = g.Op("MatMul", nil, x, x)
			}
			return x
		},
		"one long step": func(g *graph) string {
			text := g.Constant(core.Tensor{Type: tensor.String, Strings: []string{strings.Repeat("a", 4<<20)}})
			return g.Op("RegexFullMatch", attributes{"pattern": "(a*){200}"}, g.Op("Expand", nil, text, g.Ints(4000)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := &graph{}
			session := load(t, g.Output(tensor.Undefined, build(g)).Model(opset))
			session.SetTimeLimit(time.Nanosecond)
			_, err := session.Run(nil)
			expectFault(t, err, fault.TimedOut)
		})
	}
}
