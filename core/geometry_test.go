package core_test

import (
	"maps"
	"math"
	"testing"

	"ortolan/core"
	"ortolan/core/fault"
	"ortolan/core/tensor"
	"ortolan/internal/modelfile"
)

func TestReflectStaysInsideAxis(t *testing.T) {
	reflect, x := attributes{"mode": "reflect"}, floats(1, 2, 3, 4)
	forms := map[string]func(pads []int) (message, feeds){
		"attribute": func(pads []int) (message, feeds) {
			return unary(func(g *graph, x string) string { return g.Op("Pad", attributes{"mode": "reflect", "pads": pads}, x) }).Model(2), feeds{"x": x}
		},
		"initializer": func(pads []int) (message, feeds) {
			return unary(func(g *graph, x string) string { return g.Op("Pad", reflect, x, g.Ints(pads...)) }).Model(opset), feeds{"x": x}
		},
		"input": func(pads []int) (message, feeds) {
			g := unary(func(g *graph, x string) string { return g.Op("Pad", reflect, x, g.Input("pads", tensor.Int64)) })
			return g.Model(opset), feeds{"x": x, "pads": modelfile.Ints(pads...)}
		},
		"computed": func(pads []int) (message, feeds) {
			g := unary(func(g *graph, x string) string {
				return g.Op("Pad", reflect, x, g.Op("Cast", attributes{"to": int(tensor.Int64)}, g.Input("pads", tensor.Float32)))
			})
			return g.Model(opset), feeds{"x": x, "pads": floats(float32(pads[0]), float32(pads[1]))}
		},
	}
	for name, form := range forms {
		t.Run(name, func(t *testing.T) {
			for _, pads := range [][]int{{4, 0}, {0, 4}, {3, -1}, {-2, 2}, {1, -4}} {
				model, inputs := form(pads)
				expectFault(t, loadAndRun(model, core.Options{}, inputs), fault.Value, "reflect", "Pad")
			}
			model, inputs := form([]int{3, 3})
			expectY(t, load(t, model), inputs, floats(4, 3, 2, 1, 2, 3, 4, 3, 2, 1))
			model, inputs = form([]int{-1, 2})
			expectY(t, load(t, model), inputs, floats(2, 3, 4, 3, 2))
		})
	}
}

func TestWindowsAreChecked(t *testing.T) {
	tests := map[string]struct {
		change attributes
		code   fault.Code
		word   string
	}{
		"pads short":          {attributes{"pads": []int{0, 0, 0}}, fault.Attribute, "pads [0 0 0]"},
		"pads long":           {attributes{"pads": []int{0, 0, 0, 0, 0}}, fault.Attribute, "expected 4"},
		"pads with auto_pad":  {attributes{"pads": []int{0}, "auto_pad": "VALID"}, fault.Attribute, "pads"},
		"negative pad":        {attributes{"pads": []int{0, -1, 0, 0}}, fault.Attribute, "pads"},
		"strides short":       {attributes{"strides": []int{1}}, fault.Attribute, "strides"},
		"zero stride":         {attributes{"strides": []int{1, 0}}, fault.Attribute, "strides"},
		"dilations long":      {attributes{"dilations": []int{1, 1, 1}}, fault.Attribute, "dilations"},
		"negative dilation":   {attributes{"dilations": []int{-1, 1}}, fault.Attribute, "dilations"},
		"unknown auto_pad":    {attributes{"auto_pad": "SAME"}, fault.Attribute, `"SAME"`},
		"kernel rank":         {attributes{"kernel_shape": []int{3}}, fault.Shape, "kernel_shape"},
		"span overflows":      {attributes{"dilations": []int{1, 1 << 62}}, fault.Overflow, "dilation"},
		"SAME overflows":      {attributes{"dilations": []int{1, 1<<62 - 1}, "auto_pad": "SAME_UPPER"}, fault.Overflow, "dilation"},
		"padded size too big": {attributes{"pads": []int{math.MaxInt64, 0, math.MaxInt64, 0}}, fault.Overflow, "pads"},
	}
	for _, operator := range []string{"MaxPool", "AveragePool", "LpPool", "NhwcMaxPool", "Conv", "ConvTranspose"} {
		run := func(change attributes, shape ...int) error {
			a := attributes{"kernel_shape": []int{3, 3}}
			maps.Copy(a, change)
			g := unary(func(g *graph, x string) string {
				switch operator {
				case "NhwcMaxPool":
					g.Add(modelfile.Node(operator, a, []string{x}, "z").Text(7, "com.microsoft"))
					return "z"
				case "Conv", "ConvTranspose":
					return g.Op(operator, a, x, g.Constant(tensor.New(tensor.Float32, 4, 4, 3, 3)))
				}
				return g.Op(operator, a, x)
			})
			model := g.Model(opset).Bytes(8, modelfile.Opset("com.microsoft", 1))
			return loadAndRun(model, core.Options{}, feeds{"x": tensor.New(tensor.Float32, shape...)})
		}
		for name, test := range tests {
			t.Run(operator+" "+name, func(t *testing.T) { expectFault(t, run(test.change, 1, 4, 4, 4), test.code, test.word, operator) })
		}
		t.Run(operator+" input rank", func(t *testing.T) {
			for _, shape := range [][]int{{}, {4}, {1, 4}} {
				expectFault(t, run(nil, shape...), fault.Shape, "rank")
			}
		})
		t.Run(operator+" output size", func(t *testing.T) {
			empty, negative := attributes{"dilations": []int{2, 2}}, attributes{"dilations": []int{3, 3}}
			if operator == "ConvTranspose" {
				empty, negative = attributes{"pads": []int{3, 3, 3, 3}}, attributes{"pads": []int{3, 3, 3, 4}}
			}
			expectFault(t, run(negative, 1, 4, 4, 4), fault.Shape, "negative")
			if err := run(empty, 1, 4, 4, 4); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestOversizedResultsAreRefused(t *testing.T) {
	for name, body := range map[string]func(g *graph, x string) string{
		"Expand": func(g *graph, x string) string { return g.Op("Expand", nil, x, g.Ints(1<<30)) },
		"MatMul": func(g *graph, x string) string {
			return g.Op("MatMul", nil, g.Op("Expand", nil, x, g.Ints(1<<12, 1)), g.Op("Expand", nil, x, g.Ints(1, 1<<27)))
		},
		"Tile":   func(g *graph, x string) string { return g.Op("Tile", nil, x, g.Ints(1<<40)) },
		"Pad":    func(g *graph, x string) string { return g.Op("Pad", nil, x, g.Ints(1<<40, 0)) },
		"Resize": func(g *graph, x string) string { return g.Op("Resize", nil, x, "", "", g.Ints(1<<40)) },
	} {
		expectFault(t, loadAndRun(unary(body).Model(opset), core.Options{}, feeds{"x": floats(1)}), fault.Limit, name, "bytes")
	}
}

func TestPackedBuffersAreNotReusedForWiderOnes(t *testing.T) {
	g := unary(func(g *graph, x string) string {
		cast := func(x string, to tensor.Type) string { return g.Op("Cast", attributes{"to": int(to)}, x) }
		// The reversals keep the casts from fusing, so that each result gets a buffer.
		through := func(x string, narrow tensor.Type) string {
			return cast(g.Op("Slice", nil, cast(x, narrow), g.Ints(-1), g.Ints(math.MinInt64), g.Ints(0), g.Ints(-1)), tensor.Float32)
		}
		return through(g.Op("Mul", nil, through(x, tensor.Uint4), g.Scalar(17)), tensor.Uint8)
	})
	session := load(t, g.Model(opset))
	for _, count := range []int{1024, 1023} {
		x, want := make([]float32, count), make([]float32, count)
		for i := range x {
			x[i], want[i] = float32(i%16), float32(i%16*17)
		}
		expectY(t, session, feeds{"x": floats(x...)}, floats(want...))
	}
}

func TestIndicesAreCheckedForAnEmptyResult(t *testing.T) {
	g := unary(func(g *graph, x string) string { return g.Op("Gather", nil, x, g.Input("index", tensor.Int64)) })
	err := loadAndRun(g.Model(opset), core.Options{}, feeds{"x": tensor.New(tensor.Float32, 3, 0), "index": modelfile.Ints(3)})
	expectFault(t, err, fault.Value, "index 3")
}

func TestFoldsDoNotCompound(t *testing.T) {
	g := unary(func(g *graph, _ string) string {
		doubled := g.Constant(floats(1))
		for range 40 {
			doubled = g.Op("Concat", attributes{"axis": 0}, doubled, g.Op("Neg", nil, doubled))
		}
		return g.Op("Size", nil, doubled)
	})
	expectY(t, load(t, g.Model(opset)), feeds{"x": floats(0)}, tensor.Of([]int64{1 << 40}))
}
