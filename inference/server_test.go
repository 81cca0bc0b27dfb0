package inference

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"ortolan/core"
	"ortolan/core/tensor"
	"ortolan/internal/modelfile"
)

func expect(t *testing.T, w *httptest.ResponseRecorder, status int, part string) {
	t.Helper()
	text := w.Body.String()
	if status != http.StatusOK {
		var body struct{ Error string }
		if err := json.Unmarshal(w.Body.Bytes(), &body); err != nil {
			t.Errorf("the body is no error object: %q", text)
		}
		text = body.Error
	}
	if w.Code != status || !strings.Contains(text, part) {
		t.Errorf("got %d %q, want %d with %q", w.Code, text, status, part)
	}
}

func TestEndpoints(t *testing.T) {
	s := newServer()
	for _, c := range []struct {
		method, path string
		status       int
		part         string
	}{
		{"GET", "/v2", 200, `{"extensions":["binary_tensor_data"],"name":"ortolan","version":"1.2.3"}`},
		{"GET", "/v2/", 200, `"ortolan"`},
		{"GET", "/v2/health/live", 200, `{"live":true}`},
		{"GET", "/v2/health/ready", 400, `model "broken" cannot be loaded: it is gone`},
		{"GET", "/v2/models/echo/ready", 200, `{"name":"echo","ready":true}`},
		{"GET", "/v2/models/echo/versions/1/ready", 200, `"ready":true`},
		{"GET", "/v2/models/broken/ready", 400, "it is gone"},
		{"GET", "/v2/models/broken", 503, "it is gone"},
		{"GET", "/v2/models/arithmetic", 200, `"inputs":[{"datatype":"FP32","name":"a","shape":[-1,2]},{"datatype":"FP32","name":"b","shape":[2]}]`},
		{"GET", "/v2/models/echo/versions/2", 404, `no version "2"`},
		{"GET", "/v2/models/echo/config", 404, "no endpoint"},
		{"GET", "/v2/models/echo.onnx", 404, "no model"},
		{"GET", "/v2/models/../echo", 404, "no model"},
		{"GET", "/", 404, "no endpoint"},
		{"GET", "/v2/models/echo/infer", 405, "expected POST"},
		{"POST", "/v2", 405, "expected GET"},
	} {
		t.Run(c.method+c.path, func(t *testing.T) { expect(t, ask(s, c.method, c.path, ""), c.status, c.part) })
	}
}

func TestTokens(t *testing.T) {
	for _, c := range []struct {
		token     string
		anonymous bool
		header    string
		status    int
	}{
		{"secret", false, "Bearer secret", 200}, {"secret", false, "bearer  secret", 200},
		{"secret", false, "", 401}, {"secret", false, "Bearer ", 401}, {"secret", false, "Bearer secre", 401},
		{"secret", false, "Bearer secrets", 401}, {"secret", false, "Basic secret", 401}, {"secret", true, "", 401},
		{"", false, "", 403}, {"", false, "Bearer ", 403}, {"", true, "", 200},
	} {
		s := newServer()
		s.Token, s.Anonymous = c.token, c.anonymous
		delete(s.Models, "broken")
		for _, path := range []string{"/v2", "/v2/health/ready", "/v2/models/echo"} {
			expect(t, ask(s, "GET", path, "", "Authorization", c.header), c.status, "")
		}
		expect(t, post(s, "echo", x("INT8", "[]", `"data":[1]`), "Authorization", c.header), c.status, "")
		expect(t, ask(s, "GET", "/v2/health/live", "", "Authorization", c.header), 200, "live")
	}
}

func TestDataTypes(t *testing.T) {
	s := newServer()
	for _, c := range []struct{ datatype, list, binary string }{
		{"BOOL", "[true,false]", "\x01\x00"},
		{"UINT8", "[0,255]", "\x00\xff"},
		{"INT8", "[-128,127]", "\x80\x7f"},
		{"UINT16", "[1,65535]", "\x01\x00\xff\xff"},
		{"INT16", "[-2,256]", "\xfe\xff\x00\x01"},
		{"UINT32", "[0,4294967295]", "\x00\x00\x00\x00\xff\xff\xff\xff"},
		{"INT32", "[-1,1]", "\xff\xff\xff\xff\x01\x00\x00\x00"},
		{"UINT64", "[0,18446744073709551615]", "\x00\x00\x00\x00\x00\x00\x00\x00\xff\xff\xff\xff\xff\xff\xff\xff"},
		{"INT64", "[-9223372036854775808,9007199254740993]", "\x00\x00\x00\x00\x00\x00\x00\x80\x01\x00\x00\x00\x00\x00\x20\x00"},
		{"FP16", `[1.5,"-Infinity"]`, "\x00\x3e\x00\xfc"},
		{"BF16", `[-2,"Infinity"]`, "\x00\xc0\x80\x7f"},
		{"FP32", `[0.1,"NaN"]`, "\xcd\xcc\xcc\x3d\x00\x00\xc0\x7f"},
		{"FP64", "[0.1,-0]", "\x9a\x99\x99\x99\x99\x99\xb9\x3f\x00\x00\x00\x00\x00\x00\x00\x80"},
		{"BYTES", `["é\n",""]`, "\x03\x00\x00\x00é\n\x00\x00\x00\x00"},
	} {
		t.Run(c.datatype, func(t *testing.T) {
			start := `{"model_name":"echo","model_version":"1","outputs":[{"name":"y","datatype":"` + c.datatype + `","shape":[2],`
			expect(t, post(s, "echo", binaryX(c.datatype, "[2]", c.binary)), 200, start+`"data":`+c.list+"}]}")
			w := post(s, "echo", `{"parameters":{"binary_data_output":true},`+x(c.datatype, "[2]", `"data":`+c.list)[1:])
			text := start + fmt.Sprintf(`"parameters":{"binary_data_size":%d}}]}`, len(c.binary))
			if expect(t, w, 200, text+c.binary); w.Header().Get(jsonSizeHeader) != fmt.Sprint(len(text)) {
				t.Errorf("the headers are %v", w.Header())
			}
		})
	}
}

const operands = `"inputs":[{"name":"b","datatype":"FP32","shape":[2],"data":[10,20]},{"name":"a","datatype":"FP32","shape":[1,2],"data":[[1,2]]}]`

var requests = []struct {
	model, body string
	status      int
	part        string
}{
	{"arithmetic", `{"id":"4\"2","unknown":[{"a":null}],"outputs":null,` + operands + `}`, 200,
		`"id":"4\"2","outputs":[{"name":"sum","datatype":"FP32","shape":[1,2],"data":[11,22]},{"name":"product"`},
	{"arithmetic", `{"parameters":{"binary_data_output":true},"outputs":[{"name":"product"},{"name":"sum","parameters":{"binary_data":false}}],` + operands + `}`,
		200, `"data":[11,22]}]}` + "\x00\x00\x20\x41\x00\x00\x20\x42"},
	{"echo", x("INT32", "[2,2]", `"data": [ [1, 2.0], [3e0, -0] ] `), 200, `"data":[1,2,3,0]`},
	{"echo", `{"id":"",` + x("INT8", "[]", `"data":7`)[1:], 200, `"id":"",`},
	{"echo", x("INT32", "[]", `"data":7`), 200, `"shape":[],"data":[7]`},
	{"echo", x("INT32", "[2,0]", `"data":[[],[]]`), 200, `"shape":[2,0],"data":[]`},
	{"echo", x("BOOL", "[2]", `"data":[1,0]`), 200, `[true,false]`},
	{"echo", x("FP32", "[3.0]", `"data":[NaN,Infinity,-Infinity]`), 200, `["NaN","Infinity","-Infinity"]`},
	{"list", x("INT8", "[1]", `"data":[1]`), 200, `"data":[1]}]}`},

	{"echo", "", 400, "byte 0: expected an object"},
	{"echo", `{"inputs":[}`, 400, "byte 11"},
	{"echo", `{"inputs":[],}`, 400, "expected a string"},
	{"echo", `{} x`, 400, "the end of the JSON"},
	{"echo", `{"a":` + strings.Repeat("[", 500), 400, "less nesting"},
	{"echo", `{"id":"` + "\xff" + `"}`, 400, "UTF-8"},
	{"echo", `{"id":7}`, 400, "expected a string"},
	{"echo", `{}`, 400, `input "x" is missing`},
	{"echo", `{"inputs":[{"name":"z"}]}`, 400, `no input "z"; expected one of ["x"]`},
	{"echo", `{"outputs":[{"name":"z"}]}`, 400, `no output "z"`},
	{"echo", `{"outputs":[{"name":"y"},{"name":"y"}]}`, 400, "requested twice"},
	{"echo", `{"outputs":[{"name":"y","parameters":{"classification":3}}]}`, 400, "classification"},
	{"echo", x("FP32", "[1]", `"parameters":{"shared_memory_region":"r"}`), 400, "shared memory"},
	{"arithmetic", `{` + operands + `,` + operands + `}`, 400, "given twice"},
	{"echo", x("fp32", "[1]", `"data":[1]`), 400, `datatype "fp32"`},
	{"echo", x("FP32", "null", `"data":[1]`), 400, "no shape"},
	{"echo", x("FP32", "[-1]", `"data":[1]`), 400, "a whole number of 0 or more"},
	{"echo", x("FP32", "[1"+strings.Repeat(",1", 32)+"]", `"data":[1]`), 400, "at most 32 dimensions"},
	{"echo", x("FP32", "[4294967296,4294967296]", `"data":[1]`), 400, "overflows"},
	{"echo", x("FP32", "[1000000000]", `"data":[1]`), 400, "too little data"},
	{"echo", x("INT64", "[8]", `"data":"abcdefgh"`), 400, "too little data"},
	{"echo", x("FP32", "[1]", `"data":null`), 400, "either data or"},
	{"echo", x("FP32", "[1]", `"data":[1,2]`), 400, "more than the 1 elements"},
	{"echo", x("FP32", "[3]", `"data":[1,2]`), 400, "has 2 elements; expected 3"},
	{"echo", x("FP32", "[2,3]", `"data":[[1,2],[3,4],[5,6]]`), 400, "a list of 2 on axis 1"},
	{"echo", x("FP32", "[1]", `"data":[null]`), 400, "expected a number"},
	{"echo", x("FP32", "[1]", `"data":["1"]`), 400, "expected a number"},
	{"echo", x("FP32", "[1]", `"data":[1e39]`), 400, "FP32 cannot hold"},
	{"echo", x("FP16", "[1]", `"data":[70000]`), 400, "FP16 cannot hold"},
	{"echo", x("INT32", "[1]", `"data":[1.5]`), 400, "INT32 cannot hold"},
	{"echo", x("UINT8", "[1]", `"data":[256]`), 400, "UINT8 cannot hold"},
	{"echo", x("UINT64", "[1]", `"data":[-1]`), 400, "UINT64 cannot hold"},
	{"echo", x("INT64", "[1]", `"data":[9223372036854775808]`), 400, "INT64 cannot hold"},
	{"echo", x("BOOL", "[1]", `"data":[2]`), 400, "BOOL cannot hold"},
	{"echo", binaryX("FP32", "[1]", "abc"), 400, "binary_data_size of 3; expected 4"},
	{"echo", binaryX("UINT8", "[1]", "a") + "b", 400, "belong to no input"},
	{"echo", x("UINT8", "[2]", `"parameters":{"binary_data_size":2}`) + "|a", 400, "only 1 bytes are left"},
	{"echo", binaryX("BYTES", "[1]", "\xff\xff\xff\xffa"), 400, "middle of element 0"},
	{"echo", binaryX("BYTES", "[1]", "\x00\x00\x00\x00a"), 400, "1 bytes after"},
	{"echo", binaryX("BYTES", "[1]", "\x01\x00\x00\x00\xff"), 400, "not UTF-8"},
	{"pick", x("INT32", "[1]", `"data":[0]`), 400, "has type int32; expected int64"},
	{"pick", x("INT64", "[1]", `"data":[2]`), 400, "INVALID_VALUE"},
	{"list", `{"outputs":[{"name":"v1"}],` + x("INT8", "[1]", `"data":[1]`)[1:], 400, "no datatype"},
	{"zeros", x("INT64", "[1]", `"data":[5000]`), 413, "response would exceed"},
	{"zeros", x("INT64", "[1]", `"data":[5000000000]`), 413, "LIMIT_EXCEEDED"},
	{"echo", strings.Repeat(" ", 1001), 413, "the limit is 1000"},
}

func TestRequests(t *testing.T) {
	s := newServer()
	for _, c := range requests {
		t.Run(c.part, func(t *testing.T) { expect(t, post(s, c.model, c.body), c.status, c.part) })
	}
	expect(t, post(s, "echo", "{}", jsonSizeHeader, "3"), 400, "from 0 to 2")
	expect(t, post(s, "echo", "{}", "Content-Encoding", "gzip"), 415, "uncompressed")
}

func TestARefusedRequestKeepsNoMemory(t *testing.T) {
	s := newServer()
	for _, last := range []string{"2", "null"} { // One fails at a node, and one while it is parsed.
		expect(t, post(s, "pick", x("INT64", "[300]", `"data":[`+strings.Repeat("0,", 299)+last+"]")), 400, "")
		if held := cap(s.model("pick", 0).staged[0].Data); held > 0 {
			t.Errorf("%d bytes are kept after a list that ends in %s", held, last)
		}
	}
	expect(t, post(s, "pick", x("INT64", "[1]", `"data":[1]`)), 200, `"data":[20]`)
}

type endless struct{ read int }

func (e *endless) Read(into []byte) (int, error) {
	e.read += len(into)
	return len(into), nil
}

func TestReadingStopsAtTheLimit(t *testing.T) {
	body, w, s := &endless{}, httptest.NewRecorder(), newServer()
	s.Token, s.Anonymous = "", true
	s.ServeHTTP(w, httptest.NewRequest("POST", "/v2/models/echo/infer", io.NopCloser(body)))
	if expect(t, w, 413, "limit of 1000"); body.read != 1001 {
		t.Errorf("%d bytes were read", body.read)
	}
}

func TestConcurrentRequestsShareOneLoadAndNoData(t *testing.T) {
	s, loads := newServer(), atomic.Int32{}
	s.Models["echo"] = func() (*core.Session, error) {
		loads.Add(1)
		time.Sleep(20 * time.Millisecond)
		return loader(echo())()
	}
	var group sync.WaitGroup
	for client := range 16 {
		group.Go(func() {
			for round := range 50 {
				count := 1 + (client+round)%40
				list := "[" + strings.Repeat(fmt.Sprint(client, ","), count-1) + fmt.Sprint(round, "]")
				expect(t, post(s, "echo", x("INT32", fmt.Sprint([]int{count}), `"data":`+list)), 200, `"data":`+list+"}]}")
				expect(t, post(s, "echo", `{}`), 400, "is missing")
			}
		})
	}
	if group.Wait(); loads.Load() != 1 {
		t.Errorf("the model was loaded %d times", loads.Load())
	}
}

func TestATurnThatNeverEndsExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var loading turns
		start := time.Now()
		loading.take(nil)()
		late := loading.take(nil)
		if time.Since(start) > 0 {
			t.Error("a free turn had to be waited for")
		}
		loading.take(nil)
		late()
		if loading.take(nil); time.Since(start) < 2*turnTime {
			t.Error("two requests had a turn at once")
		}
	})
}

func TestRawRequests(t *testing.T) {
	s := newServer()
	for _, c := range []struct {
		t          tensor.Type
		dimensions []any
		body       string
		status     int
		part       string
	}{
		{tensor.Int16, []any{1, "n", 2}, "abcdefgh", 200, `"shape":[1,2,2],"parameters":{"binary_data_size":8}}]}abcdefgh`},
		{tensor.Uint8, []any{"n"}, "", 200, `"shape":[0]`},
		{tensor.String, []any{1}, "text", 200, "}]}\x04\x00\x00\x00text"},
		{tensor.String, []any{2}, "text", 400, "1 strings; expected 2"},
		{tensor.Int16, []any{"n", 2}, "abcdef", 400, "of 6; expected 4"},
		{tensor.Int16, []any{"n", "m"}, "ab", 400, "several open extents"},
		{tensor.Int16, nil, "ab", 400, "no declared datatype and rank"},
	} {
		g, name := &modelfile.Graph{}, fmt.Sprint("model", len(s.Models))
		s.Models[name] = loader(g.Output(c.t, g.Op("Identity", nil, g.Input("x", c.t, c.dimensions...))))
		expect(t, post(s, name, "|"+c.body), c.status, c.part)
	}
	expect(t, post(s, "arithmetic", "|abcd"), 400, "the model has 2")
}

func FuzzRequest(f *testing.F) {
	for _, c := range requests {
		text, tail, _ := strings.Cut(c.body, "|")
		f.Add([]byte(text), []byte(tail))
	}
	s, rows := newServer(), &modelfile.Graph{}
	s.Models["rows"] = loader(rows.Output(tensor.Int16, rows.Op("Neg", nil, rows.Input("x", tensor.Int16, "n", 2))))
	f.Add([]byte{}, []byte("abcd"))
	f.Fuzz(func(t *testing.T, text, tail []byte) {
		r, m, size := &response{body: slices.Concat(text, tail), limit: 1 << 20}, s.model("echo", 0), len(text)
		if size == 0 {
			m, size = s.model("rows", 0), raw
		}
		if refusal := attempt(func() { m.infer(r, size) }); refusal != nil {
			if refusal.Status/100 != 4 {
				t.Fatal(refusal)
			}
			return
		}
		if r.jsonSize > 0 {
			r.body = r.body[:r.jsonSize]
		}
		strict := strings.NewReplacer("NaN", "0", "Infinity", "0").Replace(string(text))
		if size != raw && !json.Valid([]byte(strict)) || !json.Valid(r.body) {
			t.Fatalf("the request %q was answered with %q", text, r.body)
		}
	})
}
