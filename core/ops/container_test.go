package ops_test

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"ortolan/core"
	"ortolan/core/fault"
	"ortolan/core/tensor"
	"ortolan/internal/cases"
	"ortolan/internal/modelfile"
)

var (
	sequence = tensor.SequenceOf
	nothing  = tensor.Tensor{Type: tensor.Optional}
)

// checkValues is checkAll for examples that may have containers as inputs, and operators such as "ai.onnx.ml.ZipMap".
// Each runs twice on fed inputs, and then with its tensors as constants.
func checkValues(t *testing.T, examples []example) {
	for _, e := range examples {
		t.Run(e.operator+" "+e.name, func(t *testing.T) {
			for _, constants := range []bool{false, true} {
				err := e.compareValues(constants)
				if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.Code == e.refusal {
					continue
				}
				if err != nil || e.refusal != "" {
					t.Fatalf("with constants %v: got %v; want the refusal %q", constants, err, e.refusal)
				}
			}
		})
	}
}

func (e example) compareValues(constants bool) error {
	g, feeds := &modelfile.Graph{}, map[string]core.Tensor{}
	inputs, outputs := make([]string, len(e.in)), make([]string, max(len(e.want), 1))
	for i, in := range e.in {
		if constants && in.Type.Valid() {
			inputs[i] = g.Constant(in)
		} else if in.Type != tensor.Undefined {
			inputs[i] = g.TypedInput(fmt.Sprint("in", i), modelfile.TypeOf(in))
			feeds[inputs[i]] = in
		}
	}
	for i := range outputs {
		outputs[i] = fmt.Sprint("out", i)
	}
	dot := strings.LastIndex(e.operator, ".")
	domain := e.operator[:max(dot, 0)]
	g.Add(modelfile.Node(e.operator[dot+1:], e.attributes, inputs, outputs...).Text(7, domain))
	file := g.Output(tensor.Undefined, outputs...).Model(e.opset).Bytes(8, modelfile.Opset(domain, e.opset))
	session, err := core.Load(bytes.NewReader(file), core.Options{})
	for run := 0; err == nil && run < 2; run++ {
		var got map[string]core.Tensor
		got, err = session.Run(feeds)
		for i := 0; err == nil && i < len(e.want); i++ {
			err = cases.Compare(got[outputs[i]], e.want[i], 1e-5, 1e-6)
		}
	}
	return err
}

func TestSequences(t *testing.T) {
	a, b, c := floats(1), floats(2, 3), floats(4, 5, 6)
	abc, matrix, at := sequence(a, b, c), shaped(floats(1, 2, 3, 4, 5, 6), 2, 3), func(i int) tensor.Tensor { return shaped(ints(i)) }
	checkValues(t, []example{
		{"strings", "SequenceConstruct", 11, nil, tensors{texts("a"), texts("b", "")}, tensors{sequence(texts("a"), texts("b", ""))}, ""},
		{"mixed types", "SequenceConstruct", 11, nil, tensors{a, ints(1)}, nil, fault.Type},
		{"nested", "SequenceConstruct", 11, nil, tensors{abc}, nil, fault.Type},
		{"from the end", "SequenceAt", 11, nil, tensors{abc, at(-3)}, tensors{a}, ""},
		{"strings", "SequenceAt", 11, nil, tensors{sequence(texts("a"), texts("b")), at(1)}, tensors{texts("b")}, ""},
		{"past the end", "SequenceAt", 11, nil, tensors{abc, at(3)}, nil, fault.Value},
		{"of a tensor", "SequenceLength", 11, nil, tensors{a}, nil, fault.Type},
		{"middle", "SequenceInsert", 11, nil, tensors{sequence(a, c), b, at(-1)}, tensors{abc}, ""},
		{"before the start", "SequenceInsert", 11, nil, tensors{abc, b, at(-4)}, nil, fault.Value},
		{"last", "SequenceErase", 11, nil, tensors{abc}, tensors{sequence(a, b)}, ""},
		{"middle", "SequenceErase", 11, nil, tensors{abc, at(1)}, tensors{sequence(a, c)}, ""},
		{"empty", "SequenceErase", 11, nil, tensors{sequence()}, nil, fault.Value},
		{"uneven", "SplitToSequence", 11, attributes{"axis": -1}, tensors{matrix, at(2)},
			tensors{sequence(shaped(floats(1, 2, 4, 5), 2, 2), shaped(floats(3, 6), 2, 1))}, ""},
		{"packed", "SplitToSequence", 24, nil, tensors{as(tensor.Int4, c), ints(1, 0, 2)},
			tensors{sequence(as(tensor.Int4, floats(4)), as(tensor.Int4, floats()), as(tensor.Int4, floats(5, 6)))}, ""},
		{"sizes that overflow", "SplitToSequence", 11, nil, tensors{c, ints(1<<63-1, 1<<63-1, 5)}, nil, fault.Shape},
		{"too many pieces", "SplitToSequence", 11, nil, tensors{shaped(floats(), 1<<40, 0)}, nil, fault.Limit},
		{"ragged", "ConcatFromSequence", 11, attributes{"axis": 0}, tensors{abc}, tensors{shaped(matrix, 6)}, ""},
		{"new last axis", "ConcatFromSequence", 11, attributes{"axis": -1, "new_axis": 1}, tensors{sequence(floats(1, 4), floats(2, 5), floats(3, 6))}, tensors{matrix}, ""},
		{"ragged stack", "ConcatFromSequence", 11, attributes{"axis": 0, "new_axis": 1}, tensors{abc}, nil, fault.Shape},
		{"empty", "ConcatFromSequence", 11, attributes{"axis": 0}, tensors{sequence()}, nil, fault.Value},
	})
}

func TestOptionals(t *testing.T) {
	checkValues(t, []example{
		{"empty", "Optional", 15, nil, nil, tensors{nothing}, ""},
		{"sequence", "Optional", 15, nil, tensors{sequence(floats(1))}, tensors{sequence(floats(1))}, ""},
		{"empty sequence", "OptionalHasElement", 18, nil, tensors{sequence()}, tensors{truth(true)}, ""},
		{"empty", "OptionalGetElement", 18, nil, tensors{nothing}, nil, fault.Value},
	})
}

func TestTensorOperatorsRefuseContainers(t *testing.T) {
	for _, container := range (tensors{sequence(floats(1)), tensor.MapOf(ints(1), floats(1)), nothing}) {
		checkValues(t, []example{
			{"operand", "Add", 14, nil, tensors{floats(1), container}, nil, fault.Type},
			{"shape", "Reshape", 14, nil, tensors{floats(1), container}, nil, fault.Type},
			{"trip count", "Loop", 16, loopBody("Add", nil), tensors{container, omitted, floats(1)}, nil, fault.Type},
			{"state", "Loop", 16, loopBody("Add", nil), tensors{shaped(ints(1)), omitted, container}, nil, fault.Type},
			{"position", "SequenceAt", 11, nil, tensors{sequence(floats(1)), container}, nil, fault.Type},
			{"passes", "Identity", 16, nil, tensors{container}, tensors{container}, ""},
		})
	}
}

func load(t *testing.T, g *modelfile.Graph) *core.Session {
	t.Helper()
	session, err := core.Load(bytes.NewReader(g.Model(21)), core.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return session
}

func TestAppendsToOneSequenceStayApart(t *testing.T) {
	g := &modelfile.Graph{}
	base := g.Op("SequenceConstruct", nil, g.Ints(0), g.Ints(1), g.Ints(2))
	left, right := g.Op("SequenceInsert", nil, base, g.Ints(3)), g.Op("SequenceInsert", nil, base, g.Ints(4))
	replaced := g.Op("SequenceInsert", nil, g.Op("SequenceErase", nil, base), g.Ints(5))
	got, err := load(t, g.Output(tensor.Undefined, base, left, right, replaced)).Run(nil)
	for name, last := range map[string]tensors{base: {ints(2)}, left: {ints(2), ints(3)}, right: {ints(2), ints(4)}, replaced: {ints(5)}} {
		err = errors.Join(err, cases.Compare(got[name], sequence(append(tensors{ints(0), ints(1)}, last...)...), 0, 0))
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestAppendingInALoopIsLinear(t *testing.T) {
	body, g := &modelfile.Graph{Prefix: "body"}, &modelfile.Graph{}
	i, on, list := body.Input("i", tensor.Int64), body.Input("on", tensor.Bool), body.Input("list", tensor.Undefined)
	body.Output(tensor.Undefined, on, body.Op("SequenceInsert", nil, list, body.Op("Neg", nil, i)))
	all := g.Op("Loop", attributes{"body": body}, g.Input("n", tensor.Int64), "", g.Op("SequenceEmpty", nil))
	y := g.Op("ConcatFromSequence", attributes{"axis": 0, "new_axis": 1}, all)
	session := load(t, g.Output(tensor.Int64, y))
	allocated := func(n int) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got, err := session.Run(map[string]core.Tensor{"n": shaped(ints(n))})
		if runtime.ReadMemStats(&after); err != nil || got[y].Ints()[1] != -1 || got[y].Ints()[n-1] != 1-n {
			t.Fatal(got, err)
		}
		return after.TotalAlloc - before.TotalAlloc
	}
	if short, long := allocated(1000), allocated(10000); long > 20*short {
		t.Errorf("1,000 appends allocate %d bytes, and 10,000 allocate %d", short, long)
	}
}
