package ops

import (
	"math"
	"slices"

	"ortolan/core/fault"
	"ortolan/core/graph"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

func init() {
	// A branch whose condition follows from the inputs is lowered in place, and fuses with its surroundings.
	defineMany("If", spec{outputs: variadic, types: tensor.Bools, run: runIf}, func(c *Call) []*ir.Value {
		return c.Inline(branch(c.Node, !scalar("the condition", c.In[0]).Ints()[0].Is(0)))
	})
	register("Loop", spec{noInputs: true, optional: variadic, outputs: variadic, containers: true, run: runLoop})
	register("Scan", spec{
		since: 8, noInputs: true, optional: variadic, outputs: variadic, run: runScan,
		attributes: "num_scan_inputs directions scan_input_axes scan_input_directions scan_output_axes scan_output_directions",
	})
}

func branch(node *graph.Node, condition bool) *graph.Graph {
	for _, name := range []string{"then_branch", "else_branch"} {
		if g := node.Subgraphs[name]; len(g.Inputs) > 0 || len(g.Outputs) != len(node.Out) {
			fault.Raise(fault.Graph, "%s has %d inputs and %d outputs; expected none and %d", name, len(g.Inputs), len(g.Outputs), len(node.Out))
		}
	}
	if condition {
		return node.Subgraphs["then_branch"]
	}
	return node.Subgraphs["else_branch"]
}

func number(name string, t tensor.Tensor, want tensor.Type) int {
	if t.Type != want || t.Count() != 1 {
		fault.Raise(fault.Type, "%s is %v%v; expected one %v", name, t.Type, t.Shape, want)
	}
	return int(t.Type.Int(t.Data, 0))
}

func runIf(e *Execution) []tensor.Tensor {
	var results carried
	results.take(e.Invoke(branch(e.Node, number("the condition", e.In[0], tensor.Bool) != 0), nil))
	return results.values
}

// carried holds values between runs of a subgraph. It has two sets, because the new values may be views of the old.
type carried struct{ values, spare []tensor.Tensor }

func (c *carried) take(next []tensor.Tensor) {
	if c.spare == nil {
		c.spare = make([]tensor.Tensor, len(next))
	}
	for i, value := range next {
		if value.Type == tensor.Undefined {
			fault.Raise(fault.Graph, "carried value %d has an empty name", i)
		}
		c.spare[i].Assign(value)
	}
	c.values, c.spare = c.spare, c.values
}

// stack gathers one output of each iteration along a new first axis.
type stack struct{ tensor.Tensor }

// newStacks starts one for each output of body from first on. The declarations matter only if nothing is pushed.
func newStacks(body *graph.Graph, first int) []stack {
	stacks := make([]stack, len(body.Results)-first)
	for i, declared := range body.Results[first:] {
		shape := []int{0}
		for _, extent := range declared.Shape {
			shape = append(shape, max(extent.Size, 0))
		}
		stacks[i].Tensor = tensor.New(max(declared.Type, tensor.Float32), shape...)
	}
	return stacks
}

func (s *stack) push(row tensor.Tensor) {
	requireTensor("a scan output", row)
	rows, earlier := s.Shape[0], s.Data
	if rows > 0 && (row.Type != s.Type || !slices.Equal(row.Shape, s.Shape[1:])) {
		fault.Raise(fault.Shape, "a scan output changes from %v%v to %v%v between iterations", s.Type, s.Shape[1:], row.Type, row.Shape)
	}
	capacity := cap(s.Data)
	if s.Resize(row.Type, slices.Concat([]int{rows + 1}, row.Shape)); cap(s.Data) != capacity {
		copy(s.Data, earlier)
	}
	row.Type.Copy(s.Data, rows*row.Count(), 1, row.Data, 0, 1, row.Count())
}

func pushAll(stacks []stack, rows []tensor.Tensor) {
	for i, row := range rows {
		stacks[i].push(row)
	}
}

func appendStacks(results []tensor.Tensor, stacks []stack) []tensor.Tensor {
	for _, s := range stacks {
		results = append(results, s.Tensor)
	}
	return results
}

func requireBody(body *graph.Graph, inputs, leastOutputs int) {
	if len(body.Inputs) != inputs || len(body.Outputs) < leastOutputs {
		fault.Raise(fault.Graph, "the body has %d inputs and %d outputs; expected %d and at least %d", len(body.Inputs), len(body.Outputs), inputs, leastOutputs)
	}
}

func runLoop(e *Execution) []tensor.Tensor {
	in := slices.Concat(e.In, make([]tensor.Tensor, max(2-len(e.In), 0)))
	body, trips := e.Node.Subgraphs["body"], math.MaxInt
	requireBody(body, len(in), len(in)-1)
	if in[0].Type != tensor.Undefined {
		trips = number("the trip count", in[0], tensor.Int64)
	}
	if in[1].Type == tensor.Undefined {
		in[1] = tensor.Of([]bool{true})
	}
	var state carried // the condition, then the loop-carried values
	state.take(in[1:])
	stacks, iteration := newStacks(body, len(state.values)), tensor.New(tensor.Int64)
	var arguments []tensor.Tensor
	single := []int{1}
	// As in ONNX Runtime and the reference implementation, the body can end a loop that has no condition input.
	for i := 0; i < trips && number("the condition", state.values[0], tensor.Bool) != 0; i++ {
		tensor.As[int64](iteration.Data)[0] = int64(i)
		arguments = append(append(arguments[:0], iteration), state.values...)
		for k, declared := range body.Parameters[:2] { // A body may declare the counter and the condition as [] or as [1].
			if declared.Ranked {
				arguments[k].Shape = single[:min(len(declared.Shape), 1)]
			}
		}
		results := e.Invoke(body, arguments)
		pushAll(stacks, results[len(state.values):])
		state.take(results[:len(state.values)])
	}
	return appendStacks(state.values[1:], stacks)
}
