package ops

import (
	"slices"

	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

func runScan(e *Execution) []tensor.Tensor {
	in := e.In
	if e.Node.Opset < 9 && len(in) > 0 {
		in = in[1:]
	}
	sequences := e.requiredInt("num_scan_inputs")
	if sequences < 1 || sequences > len(in) || slices.ContainsFunc(in, func(t tensor.Tensor) bool { return !t.Type.Valid() }) {
		fault.Raise(fault.Attribute, "num_scan_inputs is %d; expected 1 to %d, with no input omitted", sequences, len(in))
	}
	states := len(in) - sequences
	requireBody(e.Node.Subgraphs["body"], len(in), states)
	if e.Node.Opset < 9 {
		return scanBatches(e, in, states)
	}
	in = slices.Clone(in)
	e.arrange(in[states:], "scan_input_axes", "scan_input_directions", false)
	results := scan(e, in, states)
	e.arrange(results[states:], "scan_output_axes", "scan_output_directions", true)
	return results
}

// transform applies primitives that move data to a concrete tensor.
func (e *Execution) transform(t tensor.Tensor, apply func(*ir.Value) *ir.Value) tensor.Tensor {
	return apply(e.Constant(t)).Constant.Tensor()
}

// arrange brings each sequence's axis to the front and into forward order, or with undo, back again.
func (e *Execution) arrange(sequences []tensor.Tensor, axesName, directionsName string, undo bool) {
	list := func(name string) []int {
		if values := e.ints(name); values != nil {
			requireLength(name, len(values), len(sequences))
			return values
		}
		return make([]int, len(sequences))
	}
	axes, directions := list(axesName), list(directionsName)
	for i, sequence := range sequences {
		sequences[i] = e.transform(sequence, func(v *ir.Value) *ir.Value {
			axis := checkAxis(axes[i], v.Rank())
			if undo {
				v = v.MoveAxis(0, axis)
			}
			if directions[i] != 0 {
				v = v.Flip(axis)
			}
			if !undo {
				v = v.MoveAxis(axis, 0)
			}
			return v
		})
	}
}

// commonLength is the extent of the first axis, which all the tensors must share.
func commonLength(tensors []tensor.Tensor) int {
	for _, t := range tensors {
		if len(t.Shape) == 0 || t.Shape[0] != tensors[0].Shape[0] {
			fault.Raise(fault.Shape, "shapes %v and %v mismatch; expected the same dimension to scan", tensors[0].Shape, t.Shape)
		}
	}
	return tensors[0].Shape[0]
}

// loadRows copies one position on the first axis of each tensor.
func loadRows(rows, tensors []tensor.Tensor, index int) {
	for i, t := range tensors {
		rows[i].Resize(t.Type, t.Shape[1:])
		count := rows[i].Count()
		t.Type.Copy(rows[i].Data, 0, 1, t.Data, index*count, 1, count)
	}
}

func scan(e *Execution, in []tensor.Tensor, states int) []tensor.Tensor {
	body := e.Node.Subgraphs["body"]
	var state carried
	state.take(in[:states])
	stacks, arguments := newStacks(body, states), make([]tensor.Tensor, len(in))
	for i := range commonLength(in[states:]) {
		copy(arguments, state.values)
		loadRows(arguments[states:], in[states:], i)
		results := e.Invoke(body, arguments)
		pushAll(stacks, results[states:])
		state.take(results[:states])
	}
	return appendStacks(state.values, stacks)
}

// scanBatches is opset 8, where every input has a batch axis, and each row of the batch may have its own length.
func scanBatches(e *Execution, in []tensor.Tensor, states int) []tensor.Tensor {
	stacks, lengths := newStacks(e.Node.Subgraphs["body"], 0), e.In[0]
	if lengths.Type.Valid() && (lengths.Type != tensor.Int64 || lengths.Count() != commonLength(in)) {
		fault.Raise(fault.Shape, "sequence_lens is %v%v; expected int64[%d]", lengths.Type, lengths.Shape, commonLength(in))
	}
	for row := range commonLength(in) {
		one := make([]tensor.Tensor, len(in))
		loadRows(one, in, row)
		unused := 0
		if full := commonLength(one[states:]); lengths.Type.Valid() {
			length := int(tensor.As[int64](lengths.Data)[row])
			if length < 1 || length > full {
				fault.Raise(fault.Value, "sequence_lens has the entry %d; expected 1 to %d", length, full)
			}
			unused = full - length
		}
		lengthen := func(sequences []tensor.Tensor, amount int) {
			for i, t := range sequences {
				sequences[i] = tensor.New(t.Type, slices.Concat([]int{t.Shape[0] + amount}, t.Shape[1:])...)
				copy(sequences[i].Data, t.Data)
			}
		}
		lengthen(one[states:], -unused)
		e.arrange(one[states:], "scan_input_axes", "directions", false)
		results := scan(e, one, states)
		lengthen(results[states:], unused)
		pushAll(stacks, results)
	}
	return appendStacks(nil, stacks)
}
