package core_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"ortolan/core"
	"ortolan/core/fault"
	"ortolan/core/tensor"
	"ortolan/internal/modelfile"
)

func tensorAttribute(t message) attributes {
	return attributes{"value": message{}.Bytes(5, t).Int(20, 4)}
}

// places are all the spots in a model where a TensorProto can stand.
var places = map[string]func(t message) message{
	"initializer": func(t message) message {
		g := identity()
		g.Initializers = append(g.Initializers, t)
		return g.Model(opset)
	},
	"Constant": func(t message) message {
		return unary(func(g *graph, x string) string { g.Op("Constant", tensorAttribute(t)); return x }).Model(opset)
	},
	"untaken branch": func(t message) message {
		return unary(func(g *graph, x string) string {
			taken := branch("a", func(b *graph) string { return b.Op("Neg", nil, x) })
			other := branch("b", func(b *graph) string { return b.Op("ConstantOfShape", tensorAttribute(t), b.Ints(1)) })
			return g.Op("If", attributes{"then_branch": taken, "else_branch": other}, g.Constant(tensor.Of([]bool{true})))
		}).Model(opset)
	},
	"unused function": func(t message) message {
		return withFunction(identity().Model(opset), "f", modelfile.Node("Constant", tensorAttribute(t), nil, "y"))
	},
}

func TestPayloadCoversShape(t *testing.T) {
	header := func(typ tensor.Type, shape ...int) message { return modelfile.Header("w", typ, shape...) }
	raw := func(typ tensor.Type, count, size int) message { return header(typ, count).Bytes(9, make([]byte, size)) }
	external := func(entries ...string) message {
		return modelfile.External(header(tensor.Float32, 2), append([]string{"location", "data"}, entries...)...)
	}
	tests := map[string]struct {
		short, exact message
		code         fault.Code
	}{
		"raw":             {raw(tensor.Float32, 3, 11), raw(tensor.Float32, 3, 12), fault.Payload},
		"raw with excess": {raw(tensor.Int64, 1, 7), raw(tensor.Int64, 1, 9), fault.Payload},
		"uint4":           {raw(tensor.Uint4, 1023, 511), raw(tensor.Uint4, 1023, 512), fault.Payload},
		"int2":            {raw(tensor.Int2, 5, 1), raw(tensor.Int2, 5, 2), fault.Payload},
		"float4":          {raw(tensor.Float4E2M1, 3, 1), raw(tensor.Float4E2M1, 3, 2), fault.Payload},
		"float6":          {raw(tensor.Float6E3M2, 5, 3), raw(tensor.Float6E3M2, 5, 4), fault.Payload},
		"float6 by value": {header(tensor.Float6E2M3, 4).Int(5, 1, 2, 3), header(tensor.Float6E2M3, 4).Int(5, 1, 2, 3, 4), fault.Payload},
		"no payload":      {header(tensor.Float32), header(tensor.Float32, 0), fault.Payload},
		"float_data":      {header(tensor.Float32, 2).Float(4, 1), header(tensor.Float32, 2).Float(4, 1, 2), fault.Payload},
		"complex":         {header(tensor.Complex64, 1).Float(4, 1), header(tensor.Complex64, 1).Float(4, 1, 2), fault.Payload},
		"int32_data":      {header(tensor.Float16, 2).Int(5, 1), header(tensor.Float16, 2).Int(5, 1, 2), fault.Payload},
		"packed int32":    {header(tensor.Int4, 3).Int(5, 1), header(tensor.Int4, 3).Int(5, 1, 2), fault.Payload},
		"the wrong field": {header(tensor.Int64, 1).Int(5, 1), header(tensor.Int64, 1).Int(7, 1), fault.Payload},
		"strings":         {header(tensor.String, 2).Text(6, "abcdefgh"), header(tensor.String, 2).Text(6, "", ""), fault.Payload},
		"negative":        {header(tensor.Uint8, -1, -1).Text(9, "a"), header(tensor.Uint8, 1, 1).Text(9, "a"), fault.Payload},
		"count overflow":  {header(tensor.Uint8, 1<<32, 1<<32), header(tensor.Uint8, 1<<32, 1<<32, 0), fault.Payload},
		"byte overflow":   {header(tensor.Float64, 1<<61), header(tensor.Float64, 0, 1<<61), fault.Payload},
		"huge":            {raw(tensor.Float32, 1<<50, 4), raw(tensor.Float32, 1, 4), fault.Payload},
		"unknown type":    {raw(99, 1, 16), raw(tensor.Int2, 1, 16), fault.Payload},
		"external length": {external("length", "7"), external("length", "8"), fault.Payload},
		"external offset": {external("offset", "5"), external("offset", "4"), fault.Payload},
		"past the file":   {external("offset", "4", "length", "9"), external("offset", "4", "length", "8"), fault.ExternalData},
		"offset wraps":    {external("offset", "9223372036854775807", "length", "8"), external(), fault.ExternalData},
		"negative offset": {external("offset", "-4"), external("offset", "0"), fault.ExternalData},
	}
	options, inputs := core.Options{ExternalData: map[string]core.Source{"data": bytes.NewReader(make([]byte, 12))}}, feeds{"x": floats(1)}
	for name, test := range tests {
		for place, put := range places {
			t.Run(name+" in "+place, func(t *testing.T) {
				expectFault(t, loadAndRun(put(test.short), options, inputs), test.code, `"w"`)
				if err := loadAndRun(put(test.exact), options, inputs); err != nil {
					t.Error(err)
				}
			})
		}
	}
}

func sparseModel(values, indices message) message {
	g := unary(func(g *graph, x string) string { return g.Op("Add", nil, x, "w") })
	sparse := message{}.Bytes(1, values).Bytes(2, indices).Int(3, 2, 2)
	return message{}.Bytes(8, modelfile.Opset("", opset)).Bytes(7, g.Encode().Bytes(15, sparse))
}

func TestSparseInitializer(t *testing.T) {
	values, inputs := modelfile.Tensor("w", floats(5, 7)), feeds{"x": floats(0)}
	indices := func(shape []int, values ...int64) message { return modelfile.Tensor("", tensor.Of(values, shape...)) }
	want := tensor.Of([]float32{0, 5, 7, 0}, 2, 2)
	expectY(t, load(t, sparseModel(values, indices([]int{2}, 1, 2))), inputs, want)
	expectY(t, load(t, sparseModel(values, indices([]int{2, 2}, 0, 1, 1, 0))), inputs, want)
	for _, model := range []message{
		sparseModel(values, indices([]int{2}, 1, 4)),
		sparseModel(values, indices([]int{2, 2}, 0, 2, 1, 0)),
		sparseModel(values, indices([]int{1}, 1)),
		sparseModel(values, indices([]int{2}, 1, 1)),
		sparseModel(modelfile.Header("w", tensor.Float32, 2).Float(4, 5), indices([]int{2}, 1, 2)),
	} {
		expectFault(t, loadAndRun(model, core.Options{}, inputs), fault.Payload, `"w"`)
	}
}

func externalModel(location string) message {
	g := unary(func(g *graph, x string) string { return g.Op("Add", nil, x, "w") })
	g.Initializers = append(g.Initializers, modelfile.External(modelfile.Header("w", tensor.Float32, 1), "location", location))
	return g.Model(opset)
}

func TestExternalLocationStaysInFolder(t *testing.T) {
	for _, location := range []string{"", ".", "..", "../w", "a/../../w", `..\w`, "/w", `\\host\w`, "//host/w", "https://host/w", "C:w", "file:w"} {
		_, err := core.Decode(bytes.NewReader(externalModel(location)))
		expectFault(t, err, fault.ExternalData, "location")
	}
	for location, want := range map[string]string{"w": "w", "./a/w": "a/w", "a/../w": "w", `a\w`: "a/w", "..w": "..w", "onnx::Conv_1": "onnx::Conv_1"} {
		model, err := core.Decode(bytes.NewReader(externalModel(location)))
		if err != nil || model.ExternalFiles()[0] != want {
			t.Errorf("location %q: got %v, want %q", location, err, want)
		}
	}
}

func TestOpenFindsExternalData(t *testing.T) {
	root := t.TempDir()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	open := func(folder string) (*core.Session, error) {
		return core.Open(filepath.Join(root, folder, "model.onnx"), core.Options{})
	}
	for _, folder := range []string{"plain", "linked", "escaping", "missing"} {
		must(os.Mkdir(filepath.Join(root, folder), 0o700))
		if folder != "linked" {
			must(os.WriteFile(filepath.Join(root, folder, "model.onnx"), externalModel("w"), 0o600))
		}
	}
	must(os.WriteFile(filepath.Join(root, "plain", "w"), floats(2).Data, 0o600))
	must(os.Symlink("../plain/model.onnx", filepath.Join(root, "linked", "model.onnx")))
	must(os.Symlink("../plain/w", filepath.Join(root, "linked", "w")))
	must(os.Symlink("../plain/w", filepath.Join(root, "escaping", "w")))
	for _, folder := range []string{"plain", "linked"} {
		session, err := open(folder)
		must(err)
		expectY(t, session, feeds{"x": floats(1)}, floats(3))
	}
	for _, folder := range []string{"escaping", "missing"} {
		_, err := open(folder)
		expectFault(t, err, fault.ExternalData, `"w"`)
	}
}
