package inference

import (
	"bytes"
	"errors"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"

	"ortolan/core"
	"ortolan/core/tensor"
	"ortolan/internal/modelfile"
)

func loader(g *modelfile.Graph) Loader {
	return func() (*core.Session, error) { return core.Load(bytes.NewReader(g.Model(17)), core.Options{}) }
}

// echo gives y = x, whatever its type.
func echo() *modelfile.Graph {
	g := &modelfile.Graph{}
	g.Add(modelfile.Node("Identity", nil, []string{g.Input("x", tensor.Undefined)}, "y"))
	return g.Output(tensor.Undefined, "y")
}

func newServer() *Server {
	arithmetic, pick, zeros, list := &modelfile.Graph{}, &modelfile.Graph{}, &modelfile.Graph{}, echo()
	a, b := arithmetic.Input("a", tensor.Float32, "rows", 2), arithmetic.Input("b", tensor.Float32, 2)
	arithmetic.Finish("sum", arithmetic.Op("Add", nil, a, b)).Finish("product", arithmetic.Op("Mul", nil, a, b))
	pick.Finish("y", pick.Op("Gather", nil, pick.Constant(tensor.Of([]float32{10, 20}, 2)), pick.Input("x", tensor.Int64)))
	zeros.Finish("y", zeros.Op("ConstantOfShape", nil, zeros.Input("x", tensor.Int64)))
	list.Output(tensor.Undefined, list.Op("SequenceConstruct", nil, "x"))
	return &Server{Token: "se,cret", MaxBody: 1000, Version: "1.2.3", Models: map[string]Loader{
		"arithmetic": loader(arithmetic), "echo": loader(echo()), "pick": loader(pick), "zeros": loader(zeros), "list": loader(list),
		"broken": func() (*core.Session, error) { return nil, errors.New("it is gone") },
	}}
}

// ask takes binary data after a vertical bar in the body, and headers as names and values.
func ask(s *Server, method, path, body string, headers ...string) *httptest.ResponseRecorder {
	text, tail, binary := strings.Cut(body, "|")
	r := httptest.NewRequest(method, path, strings.NewReader(text+tail))
	if r.Header.Set("Authorization", "Bearer se,cret"); binary {
		r.Header.Set(jsonSizeHeader, strconv.Itoa(len(text)))
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	w := httptest.NewRecorder()
	s.ServeHTTP(w, r)
	return w
}

func post(s *Server, model, body string, headers ...string) *httptest.ResponseRecorder {
	return ask(s, http.MethodPost, "/v2/models/"+model+"/infer", body, headers...)
}

// x is a request with one input. rest is its data or its parameters.
func x(datatype, shape, rest string) string {
	return `{"inputs":[{` + rest + `,"name":"x","datatype":"` + datatype + `","shape":` + shape + `}]}`
}

func binaryX(datatype, shape, data string) string {
	return x(datatype, shape, `"parameters":{"binary_data_size":`+strconv.Itoa(len(data))+`}`) + "|" + data
}
