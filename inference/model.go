package inference

import (
	"fmt"
	"sync"

	"ortolan/core"
	"ortolan/core/tensor"
)

// modelVersion is the one version of every model.
const modelVersion = "1"

type model struct {
	name    string
	session *core.Session
	// mutex guards staged, which is the storage of the inputs. It is never held while a request waits for anything else.
	mutex  sync.Mutex
	staged []core.Tensor
}

// content gives what an optional holds, because the protocol says that one is empty by leaving it out.
func content(info core.ValueInfo) core.ValueInfo {
	if info.Type == tensor.Optional {
		return *info.Item
	}
	return info
}

// expressible reports whether the protocol can carry a value. One with no declared type may turn out to be anything.
func expressible(info core.ValueInfo) bool {
	t := content(info).Type
	return t == tensor.Undefined || datatypeOf(t) != ""
}

func newModel(name string, session *core.Session) (*model, error) {
	for _, info := range session.Inputs() {
		if !expressible(info) && info.Type != tensor.Optional {
			return nil, fmt.Errorf("input %q has the type %v, which the protocol has no datatype for", info.Name, info.Type)
		}
	}
	return &model{name: name, session: session, staged: make([]core.Tensor, len(session.Inputs()))}, nil
}

// infer reads the request in r's body, and puts the response in its place.
func (m *model) infer(r *response, jsonSize int) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	answered := false
	defer func() {
		if !answered { // A refused request must not keep memory from all that follow it.
			clear(m.staged)
		}
	}()
	asked := parseRequest(m, r.body, jsonSize)
	r.body = r.body[:0]
	if err := m.session.Borrow(asked.inputs, func(results []core.Tensor) { r.write(m, asked, results) }); err != nil {
		panic(err)
	}
	answered = true
}

type object = map[string]any

func (m *model) metadata() object {
	return object{
		"name": m.name, "versions": []string{modelVersion}, "platform": "onnx_onnxv1",
		"inputs": describe(m.session.Inputs()), "outputs": describe(m.session.Outputs()),
	}
}

func describe(infos []core.ValueInfo) []object {
	described := []object{}
	for _, info := range infos {
		if !expressible(info) {
			continue
		}
		held, shape := content(info), []int{}
		for _, dimension := range held.Shape {
			shape = append(shape, dimension.Size)
		}
		if !held.Ranked {
			shape = []int{-1}
		}
		described = append(described, object{"name": info.Name, "datatype": datatypeOf(held.Type), "shape": shape})
	}
	return described
}
