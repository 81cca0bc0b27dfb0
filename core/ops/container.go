package ops

import (
	"ortolan/core/fault"
	"ortolan/core/tensor"
)

func (e *Execution) given(input int) bool {
	return input < len(e.In) && e.In[input].Type != tensor.Undefined
}

// kindOf names what a value is, for messages.
func kindOf(t tensor.Type) string {
	switch t {
	case tensor.Undefined:
		return "omitted"
	case tensor.Optional:
		return "an empty optional"
	case tensor.Sequence, tensor.Map:
		return "a " + t.String()
	default:
		return "a tensor of " + t.String()
	}
}

func requireTensor(name string, t tensor.Tensor) {
	if !t.Type.Valid() {
		fault.Raise(fault.Type, "%s is %s; expected a tensor", name, kindOf(t.Type))
	}
}

// tensorAt returns an input that is a tensor, or is omitted.
func (e *Execution) tensorAt(input int) tensor.Tensor {
	if t := e.In[input].Type; t.Container() {
		fault.Raise(fault.Type, "input %d is %s; expected a tensor", input, kindOf(t))
	}
	return e.In[input]
}

// items returns those of the first input, which must be a container of the given type.
func (e *Execution) items(container tensor.Type) []tensor.Tensor {
	if t := e.In[0].Type; t != container {
		fault.Raise(fault.Type, "input 0 is %s; expected %s", kindOf(t), kindOf(container))
	}
	return e.In[0].Items
}
