package ops

import (
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

// An optional that holds a tensor is that tensor, so it costs nothing and does not end a segment.
func init() {
	define("Optional", spec{since: 15, noInputs: true, optional: 1, attributes: "type", containers: true, run: makeOptional}, func(c *Call) *ir.Value {
		if c.optional(0) == nil {
			fault.Raise(ir.Undetermined, "an empty optional is no tensor")
		}
		return c.In[0]
	})
	define("OptionalHasElement", spec{since: 15, noInputs: true, optional: 1, containers: true, run: hasElement}, func(c *Call) *ir.Value {
		return c.Constant(tensor.Of([]bool{c.optional(0) != nil}))
	})
	define("OptionalGetElement", spec{since: 15, containers: true, run: getElement}, func(c *Call) *ir.Value { return c.In[0] })
}

// passOn gives a container as it is.
func passOn(e *Execution) []tensor.Tensor { return e.In }

func makeOptional(e *Execution) []tensor.Tensor {
	if e.given(0) {
		return passOn(e)
	}
	return []tensor.Tensor{{Type: tensor.Optional}}
}

func hasElement(e *Execution) []tensor.Tensor {
	return []tensor.Tensor{tensor.Of([]bool{e.In[0].Type != tensor.Optional})}
}

func getElement(e *Execution) []tensor.Tensor {
	if e.In[0].Type == tensor.Optional {
		fault.Raise(fault.Value, "the optional is empty; expected one that has an element")
	}
	return passOn(e)
}
