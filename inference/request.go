package inference

import (
	"math"
	"net/http"
	"slices"
	"strconv"

	"ortolan/core"
	"ortolan/core/tensor"
)

// request is an inference request for one model. It holds no view of the body.
type request struct {
	id *string
	// inputs are in the order of the model's. One that is not given has the type Undefined.
	inputs  []core.Tensor
	outputs []requestedOutput
	// binary is the default for the outputs.
	binary bool
}

type requestedOutput struct {
	index int
	// binary is nil where the request leaves it to the default.
	binary *bool
}

type parser struct {
	scanner
	*request
	model *model
	// tail is the binary data that no input has taken yet.
	tail []byte
	// strings counts the elements of all BYTES inputs.
	strings int
}

// parseRequest reads a body whose first jsonSize bytes are JSON. The inputs are valid until the next call for that model.
func parseRequest(m *model, body []byte, jsonSize int) *request {
	if jsonSize == raw {
		return &request{inputs: []core.Tensor{m.rawInput(body)}, binary: true}
	}
	p := &parser{
		scanner: scanner{text: body[:jsonSize]}, tail: body[jsonSize:], model: m,
		request: &request{inputs: make([]core.Tensor, len(m.staged))},
	}
	p.object(func(key string) {
		switch key {
		case "id":
			p.id = new(p.string())
		case "inputs":
			p.array(p.input)
		case "outputs":
			p.array(p.output)
		case "parameters":
			p.parameter("binary_data_output", func() { p.binary = p.bool() })
		default:
			p.skip()
		}
	})
	if p.peek(); p.at < len(p.text) {
		p.fail("the end of the JSON; binary data needs the " + jsonSizeHeader + " header")
	}
	if len(p.tail) > 0 {
		refuse(http.StatusBadRequest, "the last %d bytes of the body belong to no input's binary_data_size", len(p.tail))
	}
	return p.request
}

// parameter calls read for the one parameter that has a meaning here. It refuses those that must not be ignored.
func (p *parser) parameter(name string, read func()) {
	p.object(func(key string) {
		switch key {
		case name:
			read()
		case "shared_memory_region":
			refuse(http.StatusBadRequest, "the shared memory extension is not supported")
		case "classification":
			if count := p.size(); count > 0 {
				refuse(http.StatusBadRequest, "the classification extension is not supported")
			}
		default:
			p.skip()
		}
	})
}

func (p *parser) size() int {
	start := p.at
	size, _ := strconv.ParseFloat(string(p.number()), 64)
	if size < 0 || size >= 1<<53 || size != math.Trunc(size) {
		p.at = start
		p.fail("a whole number of 0 or more")
	}
	return int(size)
}

func indexOf(what, name string, infos []core.ValueInfo) int {
	index := slices.IndexFunc(infos, func(info core.ValueInfo) bool { return info.Name == name })
	if index < 0 {
		names := make([]string, len(infos))
		for i, info := range infos {
			names[i] = info.Name
		}
		refuse(http.StatusBadRequest, "the model has no %s %.200q; expected one of %q", what, name, names)
	}
	return index
}

func (p *parser) input() {
	var name, datatype string
	var shape []int
	var data scanner
	binarySize, dataSize := -1, -1
	p.object(func(key string) {
		switch key {
		case "name":
			name = p.string()
		case "datatype":
			datatype = p.string()
		case "shape":
			shape = p.shape()
		case "parameters":
			p.parameter("binary_data_size", func() { binarySize = p.size() })
		case "data": // Its type and shape may follow it.
			data = p.scanner
			p.skip()
			dataSize = p.at - data.at
		default:
			p.skip()
		}
	})
	index := indexOf("input", name, p.model.session.Inputs())
	in := input{name: name, Tensor: &p.model.staged[index]}
	declared := content(p.model.session.Inputs()[index]).Type
	switch in.Type, in.Shape = typeNamed(datatype), shape; {
	case p.inputs[index].Type != tensor.Undefined:
		in.refuse("is given twice")
	case in.Type == tensor.Undefined:
		in.refuse("has the datatype %.200q; expected one such as FP32, INT64, BOOL or BYTES", datatype)
	case declared != tensor.Undefined && in.Type != declared:
		in.refuse("has type %v; expected %v", in.Type, declared)
	case shape == nil:
		in.refuse("has no shape")
	case (binarySize < 0) == (dataSize < 0):
		in.refuse("must have either data or the parameter binary_data_size")
	case binarySize > len(p.tail):
		in.refuse("has a binary_data_size of %d, and only %d bytes are left after the JSON, whose length the %s header gives",
			binarySize, len(p.tail), jsonSizeHeader)
	case in.Count() > max(binarySize, (dataSize+1)/2): // In JSON, an element takes at least a digit and a comma.
		in.refuse("has too little data for the %d elements of shape %v", in.Count(), shape)
	}
	if in.Type == tensor.String {
		if p.strings += in.Count(); p.strings > maxStrings {
			refuse(http.StatusRequestEntityTooLarge, "the request has more than %d BYTES elements", maxStrings)
		}
	}
	if binarySize >= 0 {
		p.inputs[index], p.tail = in.fromBinary(p.tail[:binarySize]), p.tail[binarySize:]
	} else {
		p.inputs[index] = in.fromJSON(&data)
	}
}

func (p *parser) shape() []int {
	shape := []int{}
	p.array(func() {
		if shape = append(shape, p.size()); len(shape) > tensor.MaxRank {
			p.fail("a shape of at most " + strconv.Itoa(tensor.MaxRank) + " dimensions")
		}
	})
	return shape
}

func (p *parser) output() {
	var name string
	var output requestedOutput
	p.object(func(key string) {
		switch key {
		case "name":
			name = p.string()
		case "parameters":
			p.parameter("binary_data", func() { output.binary = new(p.bool()) })
		default:
			p.skip()
		}
	})
	output.index = indexOf("output", name, p.model.session.Outputs())
	if slices.ContainsFunc(p.outputs, func(other requestedOutput) bool { return other.index == output.index }) {
		refuse(http.StatusBadRequest, "output %q is requested twice", name)
	}
	p.outputs = append(p.outputs, output)
}
