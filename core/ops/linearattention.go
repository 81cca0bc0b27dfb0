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
	s := spec{since: 27, inputs: 3, optional: 3, outputs: 3, attributes: "q_num_heads kv_num_heads v_num_heads update_rule scale chunk_size", types: tensor.Floats}
	defineMany("LinearAttention", s, linearAttention)
}

// linearTokens gives the queries, keys, values, decay factors and rates as [batch, state heads, positions, size].
// A state head's queries lie side by side. The last two are nil where the rule has none.
func linearTokens(c *Call) (tokens [5]*ir.Value) {
	input := func(name string, input, heads int) *ir.Value {
		c.In[input].Require(tensor.Floats)
		x := splitHeads(name, c.In[input].Cast(tensor.Float32), heads)
		requireShape(name, c.In[input], c.In[0].Shape.With(2, c.In[input].Shape[2])...)
		return x
	}
	queryHeads, keyHeads := c.requiredPositive("q_num_heads"), c.requiredPositive("kv_num_heads")
	heads := c.int("v_num_heads", 0)
	if queryHeads%keyHeads != 0 || heads < 0 || heads%keyHeads != 0 || heads > 0 && queryHeads != keyHeads {
		fault.Raise(fault.Attribute, "q_num_heads is %d and v_num_heads is %d; expected multiples of kv_num_heads, %d, and not both greater", queryHeads, heads, keyHeads)
	}
	heads = max(heads, keyHeads)
	tokens[0], tokens[1] = repeatHeads(input("the query", 0, keyHeads), heads/keyHeads), repeatHeads(input("the key", 1, keyHeads), heads/keyHeads)
	requireShape("the query", c.In[0], c.In[0].Shape.With(2, tokens[1].Shape[3].Mul(dim.Of(queryHeads)))...)
	tokens[2] = input("the value", 2, heads)
	rule := c.choice("update_rule", "gated_delta", "linear", "gated", "delta")
	if strings.HasPrefix(rule, "gated") != (c.optional(4) != nil) || strings.HasSuffix(rule, "delta") != (c.optional(5) != nil) {
		fault.Raise(fault.Graph, "update_rule is %q; decay belongs to the gated rules and beta to the delta rules, and to no others", rule)
	}
	if c.optional(4) != nil {
		if tokens[3] = input("decay", 4, heads).Apply(expr.Exp); !tokens[3].Shape[3].Is(1) {
			requireShape("decay", tokens[3], tokens[1].Shape...)
		}
	}
	if c.optional(5) != nil {
		shape := tokens[1].Shape.With(3, dim.One)
		tokens[4] = requireShape("beta", input("beta", 5, 1).Transpose(0, 3, 2, 1).Expand(shape), shape...)
	}
	return tokens
}

func linearAttention(c *Call) []*ir.Value {
	tokens := linearTokens(c)
	keys, group := tokens[1].Shape, dim.Of(c.int("q_num_heads", 0)/c.int("kv_num_heads", 0))
	stateShape, stateType := dim.Shape{keys[0], keys[1], keys[3], tokens[2].Shape[3]}, c.In[0].Type
	state := c.Zero(tensor.Float32).Expand(stateShape)
	if past := c.optional(3); past != nil {
		past.Require(tensor.Floats)
		state, stateType = requireShape("past_state", past, stateShape...).Cast(tensor.Float32), past.Type
	}
	// advance takes one position of sequence, and gives its output and the next state.
	advance := func(token, state *ir.Value) (output, next *ir.Value) {
		var parts [len(tokens)]*ir.Value
		var start dim.Dim
		for i, whole := range tokens {
			if whole != nil {
				parts[i], start = token.Slice(2, start, whole.Shape[3], 1), start.Add(whole.Shape[3])
			}
		}
		q, k, update, decay, rate := parts[0], parts[1], parts[2].Unsqueeze(2), parts[3], parts[4]
		if decay != nil {
			state = state.Mul(decay.Unsqueeze(3))
		}
		if rate != nil {
			update = update.Sub(k.Unsqueeze(2).MatMul(state, false)).Mul(rate.Unsqueeze(3))
		}
		state = state.Add(k.Unsqueeze(3).Mul(update))
		return q.Unflatten(2, group, keys[3]).MatMul(state, false), state
	}
	sequence := ir.Join(3, slices.DeleteFunc(slices.Clone(tokens[:]), func(x *ir.Value) bool { return x == nil })...).MoveAxis(2, 0)
	ends := sequence.Recur([]*ir.Value{c.Zero(tensor.Float32).Expand(stateShape.With(2, group)), state}, nil, func(in []*ir.Value) []*ir.Value {
		output, next := advance(in[0], in[2])
		return []*ir.Value{output, next}
	})
	scale := (&attention{q: tokens[1], scale: c.float("scale", 0)}).factor()
	results := []*ir.Value{ends[0].MoveAxis(0, 1).Flatten(2, 5).Times(scale).Cast(c.In[0].Type), ends[2].Cast(stateType)}
	if c.wants(2) {
		states := sequence.Recur([]*ir.Value{state}, nil, func(in []*ir.Value) []*ir.Value {
			_, next := advance(in[0], in[1])
			return []*ir.Value{next}
		})
		results = append(results, states[0].MoveAxis(0, 1).Cast(stateType))
	}
	return results
}
