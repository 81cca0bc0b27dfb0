package ops

import (
	"slices"
	"strings"

	"ortolan/core/dim"
	"ortolan/core/expr"
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

func init() {
	defineRecurrent("RNN", "", cellKind{gates: 1, states: 1, activations: []string{"Tanh"}, step: rnnStep})
	defineRecurrent("GRU", "linear_before_reset", cellKind{gates: 3, states: 1, activations: []string{"Sigmoid", "Tanh"}, step: gruStep, separateBias: true})
	defineRecurrent("LSTM", "input_forget", cellKind{gates: 4, states: 2, activations: []string{"Sigmoid", "Tanh", "Tanh"}, step: lstmStep})
}

type cellKind struct {
	gates, states int
	activations   []string
	step          func(*cell) []*ir.Value
	// separateBias leaves the bias of R to the step. Otherwise it is added to the input beforehand.
	separateBias bool
}

// cell is one time step of one direction.
type cell struct {
	*Call
	hidden dim.Dim
	// input is the step's input times W, plus the biases that can be added beforehand.
	input  *ir.Value
	states []*ir.Value
	// weights is R, and bias is its bias. peepholes is nil if absent.
	weights, bias, peepholes *ir.Value
	activate                 []func(*ir.Value) *ir.Value
}

func (c *cell) gate(all *ir.Value, index int) *ir.Value {
	return all.Part(all.Rank()-1, index, c.hidden)
}

func rnnStep(c *cell) []*ir.Value {
	return []*ir.Value{c.activate[0](c.states[0].MatMul(c.weights, true).Add(c.input))}
}

func gruStep(c *cell) []*ir.Value {
	h, pair := c.states[0], c.hidden.Add(c.hidden)
	weights, bias := c.weights.Part(0, 2, c.hidden), c.gate(c.bias, 2)
	gates := c.activate[0](h.MatMul(c.weights.Part(0, 0, pair), true).Add(c.bias.Part(0, 0, pair)).Add(c.input.Part(1, 0, pair)))
	update, reset := c.gate(gates, 0), c.gate(gates, 1)
	recalled := reset.Mul(h).MatMul(weights, true).Add(bias)
	if c.flag("linear_before_reset") {
		recalled = reset.Mul(h.MatMul(weights, true).Add(bias))
	}
	candidate := c.activate[1](recalled.Add(c.gate(c.input, 2)))
	return []*ir.Value{h.Like(1).Sub(update).Mul(candidate).Add(update.Mul(h))}
}

func lstmStep(c *cell) []*ir.Value {
	gates, memory := c.states[0].MatMul(c.weights, true).Add(c.input), c.states[1]
	gate := func(index int) *ir.Value {
		if c.peepholes == nil {
			return c.activate[0](c.gate(gates, index))
		}
		return c.activate[0](c.gate(gates, index).Add(c.gate(c.peepholes, index).Mul(memory)))
	}
	input, forget := gate(0), gate(2)
	if c.flag("input_forget") {
		forget = input.Like(1).Sub(input)
	}
	memory = forget.Mul(memory).Add(input.Mul(c.activate[1](c.gate(gates, 3))))
	return []*ir.Value{gate(1).Mul(c.activate[2](memory)), memory}
}

func defineRecurrent(name, attributes string, kind cellKind) {
	defineMany(name, spec{
		inputs: 3, optional: 1 + 2*kind.states, outputs: 1 + kind.states, types: tensor.Floats, widen: true,
		attributes: "activation_alpha activation_beta activations clip direction hidden_size layout output_sequence " + attributes,
	}, func(c *Call) []*ir.Value {
		requireRank("X", c.In[0], 3)
		requireRank("R", c.In[2], 3)
		directions := []string{c.choice("direction", "forward", "reverse", "bidirectional")}
		if directions[0] == "bidirectional" {
			directions = []string{"forward", "reverse"}
		}
		functions := recurrentActivations(c, kind, len(directions))
		parts := make([][]*ir.Value, 1+kind.states)
		for d, direction := range directions {
			for i, result := range runDirection(c, kind, d, len(directions), direction == "reverse", functions[d*len(kind.activations):]) {
				parts[i] = append(parts[i], result.Unsqueeze(result.Rank()-2))
			}
		}
		results := make([]*ir.Value, len(parts))
		for i, part := range parts {
			if results[i] = ir.Join(part[0].Rank()-3, part...); c.flag("layout") {
				results[i] = results[i].MoveAxis(results[i].Rank()-2, 0)
			}
		}
		return results
	})
}

// runDirection gives the outputs [time, batch, hidden] and the final states [batch, hidden].
func runDirection(c *Call, kind cellKind, d, directions int, reverse bool, activate []func(*ir.Value) *ir.Value) []*ir.Value {
	timeFirst := func(v *ir.Value) *ir.Value {
		if c.flag("layout") && v.Rank() == 3 {
			return v.MoveAxis(1, 0)
		}
		return v
	}
	x, hidden := timeFirst(c.In[0]), c.In[2].Shape[2]
	if c.has("hidden_size") {
		hidden = dim.Of(c.positive("hidden_size", 0))
	}
	width, batch := hidden.Mul(dim.Of(kind.gates)), x.Shape[1]
	// own takes this direction's part of an input. An omitted one is zeros.
	own := func(name string, v *ir.Value, shape ...dim.Dim) *ir.Value {
		if v == nil {
			return x.Like(0).Expand(shape)
		}
		return requireShape(name, v, append(dim.Shape{dim.Of(directions)}, shape...)...).Part(0, d, dim.One).Unflatten(0)
	}
	biases := own("B", c.optional(3), width.Add(width))
	shared := []*ir.Value{own("R", c.In[2], width, hidden), biases.Part(0, 1, width)}
	if c.optional(7) != nil {
		shared = append(shared, own("P", c.In[7], hidden.Mul(dim.Of(3))))
	}
	bias := biases.Part(0, 0, width)
	if !kind.separateBias {
		bias = bias.Add(shared[1])
	}
	states := make([]*ir.Value, kind.states)
	for i := range states {
		initial := c.optional(5 + i)
		if initial != nil {
			initial = timeFirst(initial)
		}
		states[i] = own("the initial state", initial, batch, hidden)
	}
	sequence := x.MatMul(own("W", c.In[1], width, x.Shape[2]), true).Add(bias)
	// Past the end of its sequence a row keeps its states, so one reversal of the whole batch suits every length.
	var active *ir.Value
	if lengths := c.optional(4); lengths != nil {
		active = activeSteps(requireShape("sequence_lens", lengths, batch), x.Shape[0])
		sequence = ir.Join(2, sequence, active.Cast(x.Type))
	}
	if reverse {
		sequence = sequence.Flip(0)
	}
	results := sequence.Recur(states, shared, func(in []*ir.Value) []*ir.Value {
		rest := slices.Concat(in[1+kind.states:], []*ir.Value{nil})
		step := &cell{c, hidden, in[0].Part(1, 0, width), in[1 : 1+kind.states], rest[0], rest[1], rest[2], activate}
		next := kind.step(step)
		for i := 0; active != nil && i < len(next); i++ {
			next[i] = in[0].Slice(1, width, dim.One, 1).Above(0).Select(next[i], step.states[i])
		}
		return next
	})
	y := results[0]
	if reverse {
		y = y.Flip(0)
	}
	if active != nil {
		y = active.Select(y, x.Like(0))
	}
	return append([]*ir.Value{y}, results[1:]...)
}

// activeSteps marks, as [time, batch, 1], the steps that lie within each row's length.
func activeSteps(lengths *ir.Value, steps dim.Dim) *ir.Value {
	lengths.Require(tensor.Integers)
	return lengths.Builder().Host(func(in, out []tensor.Tensor) {
		active, steps, batch := tensor.As[bool](out[0].Data), out[0].Shape[0], out[0].Shape[1]
		for row := range batch {
			length := int(in[0].Type.Int(in[0].Data, row))
			if length < 0 || length > steps {
				fault.Raise(fault.Value, "sequence_lens has the entry %d; expected 0 to %d", length, steps)
			}
			for step := range steps {
				active[step*batch+row] = step < length
			}
		}
	}, []*ir.Value{lengths}, ir.Result{Type: tensor.Bool, Shape: dim.Shape{steps, lengths.Shape[0], dim.One}})[0]
}

// recurrentOnly are the activations that are not also operators.
var recurrentOnly = map[string]activation{
	"Affine": {"alpha beta", 1, 0, func(x *ir.Value, alpha, beta float64) *ir.Value { return x.Times(alpha).Plus(beta) }},
	"ScaledTanh": {"alpha beta", 1, 1, func(x *ir.Value, alpha, beta float64) *ir.Value {
		return x.Times(beta).Apply(expr.Tanh).Times(alpha)
	}},
}

func findActivation(name string) activation {
	for _, table := range []map[string]activation{activations, recurrentOnly} {
		for known, a := range table {
			if strings.EqualFold(known, name) {
				return a
			}
		}
	}
	panic(fault.New(fault.Attribute, "activation %q is unknown", name))
}

// recurrentActivations lists the functions of each direction in turn. Each takes the alpha and beta that it needs from the front of their lists.
func recurrentActivations(c *Call, kind cellKind, directions int) []func(*ir.Value) *ir.Value {
	names, alphas, betas := c.texts("activations"), c.floats("activation_alpha"), c.floats("activation_beta")
	functions := make([]func(*ir.Value) *ir.Value, directions*len(kind.activations))
	if names == nil {
		names = slices.Repeat(kind.activations, directions)
	}
	clip := c.float("clip", 0)
	if !(clip >= 0) {
		fault.Raise(fault.Attribute, "clip is %v; expected 0 or more", clip)
	}
	requireLength("activations", min(len(names), len(functions)), len(functions))
	for i := range functions {
		a := findActivation(names[i])
		if strings.Contains(a.attributes, "alpha") && len(alphas) > 0 {
			a.alpha, alphas = alphas[0], alphas[1:]
		}
		if strings.Contains(a.attributes, "beta") && len(betas) > 0 {
			a.beta, betas = betas[0], betas[1:]
		}
		// The third function of an LSTM takes the cell's state, which is not clipped.
		clips := c.has("clip") && i%len(kind.activations) < 2
		functions[i] = func(x *ir.Value) *ir.Value {
			if clips {
				x = x.AtLeast(-clip).AtMost(clip)
			}
			return a.apply(x, float64(a.alpha), float64(a.beta))
		}
	}
	return functions
}
