package ops

import (
	"slices"

	"ortolan/core/ir"
	"ortolan/core/tensor"
)

// These are the layers that ONNX Runtime's dynamic quantiser replaces whole.
func init() {
	defineMany("QAttention", spec{
		domain: microsoft, inputs: 5, optional: 4, outputs: 2, types: tensor.Integers,
		attributes: "num_heads scale unidirectional mask_filter_value past_present_share_buffer do_rotary",
	}, quantizedAttention)
	defineMany("DynamicQuantizeLSTM", spec{
		domain: microsoft, inputs: 3, optional: 9, outputs: 3, types: tensor.Floats,
		attributes: "activation_alpha activation_beta activations clip direction hidden_size input_forget",
	}, quantizedLSTM)
}

func quantizedAttention(c *Call) []*ir.Value {
	requireRank("the input", c.In[0], 3)
	requireRank("the weights", c.In[1], 2)
	all, narrow := scaledMatMul(c.operand(0, 3, 6), c.operand(1, 4, 7), c.In[2]), c.In[3].Type
	past := c.optional(8)
	if past != nil {
		past = past.Cast(tensor.Float32)
	}
	c.In = []*ir.Value{all, nil, nil, c.optional(5), past}
	results := attendToProjection(c, all)
	for i, result := range results {
		results[i] = result.Narrow(narrow)
	}
	return results
}

// quantizedLSTM leaves the inputs and states in floats, so that no rounding builds up over the steps.
func quantizedLSTM(c *Call) []*ir.Value {
	weights := func(name string, codes, scale int) *ir.Value {
		q := c.operand(codes, scale, scale+1)
		requireRank(name, q.Codes, 3)
		// A parameter is one for each direction, or for each direction and column.
		shape := func(parameter *ir.Value) *ir.Value {
			if parameter.Rank() == 1 {
				parameter = parameter.Unsqueeze(1)
			}
			if parameter.Rank() == 2 {
				parameter = parameter.Unsqueeze(1)
			}
			return parameter
		}
		q.Scale, q.Zero = shape(q.Scale), shape(q.Zero)
		return q.Value().Transpose(0, 2, 1).Cast(c.In[0].Type)
	}
	w, r := weights("W", 1, 8), weights("R", 2, 10)
	return c.asFloat("LSTM", 13, slices.Concat([]*ir.Value{c.In[0], w, r}, c.In[3:8])...)
}
