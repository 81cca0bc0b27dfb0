package inspect

import (
	"slices"
	"strings"

	"ortolan/core/fault"
	"ortolan/core/onnx"
	"ortolan/core/tensor"
)

// extents are a choice for what a model leaves open.
type extents struct{ rank, batch, channels, picture, other int }

// trialExtents are tried in turn. No field is the same in all, so a fault that is the same in all depends on none.
var trialExtents = []extents{{4, 1, 3, 224, 128}, {3, 1, 1, 256, 512}, {2, 32, 32, 32, 32}, {1, 1, 1, 1, 1}, {5, 2, 4, 8, 8}}

// checkOptions refuses the names and shapes that do not suit the model, which would otherwise be ignored without a word.
func checkOptions(inputs []onnx.ValueInfo, options Options) {
	named := map[string]bool{}
	for _, input := range inputs {
		for _, dimension := range input.Shape {
			named[dimension.Name] = true
		}
	}
	for name := range options.Dimensions {
		if !named[name] {
			fault.Raise(fault.Input, "no input has a dimension named %q", name)
		}
	}
	fits := func(declared onnx.Dimension, extent int) bool { return declared.Size < 0 || declared.Size == extent }
	for name, shape := range options.Shapes {
		i := slices.IndexFunc(inputs, func(input onnx.ValueInfo) bool { return input.Name == name })
		if i < 0 {
			fault.Raise(fault.Input, "the model has no input %q", name)
		}
		if inputs[i].Ranked && !slices.EqualFunc(inputs[i].Shape, shape, fits) {
			fault.Raise(fault.Input, "the shape %v does not fit what the model declares for input %q", shape, name)
		}
	}
}

func newTrial(inputs []onnx.ValueInfo, options Options, choice extents) trial {
	t := trial{inputs: make([]tensor.Tensor, len(inputs))}
	// A name stands for one extent in all inputs.
	known := map[string]int{}
	for _, input := range inputs {
		for axis, extent := range options.Shapes[input.Name] {
			if input.Ranked {
				known[input.Shape[axis].Name] = extent
			}
		}
	}
	for name, extent := range options.Dimensions {
		known[name] = extent
	}
	for i, input := range inputs {
		shape, given := options.Shapes[input.Name]
		if !input.Type.Valid() {
			continue
		}
		if !given && !input.Ranked {
			input.Shape, t.guessed, t.unranked = slices.Repeat([]onnx.Dimension{{Size: -1}}, choice.rank), true, true
		}
		shape = append([]int{}, shape...)
		for axis := 0; !given && axis < len(input.Shape); axis++ {
			name, extent := input.Shape[axis].Name, input.Shape[axis].Size
			if fixed, found := known[name]; extent < 0 && found && name != "" && name != "?" {
				extent = fixed
			} else if extent < 0 {
				extent = t.assume(input.Shape, axis, choice)
				known[name] = extent
			}
			shape = append(shape, extent)
		}
		if len(shape) > tensor.MaxRank {
			fault.Raise(fault.Limit, "input %q has %d dimensions, and the limit is %d", input.Name, len(shape), tensor.MaxRank)
		}
		t.inputs[i] = tensor.Tensor{Type: input.Type, Shape: shape}
	}
	return t
}

// assume follows the habits of exporters.
func (t *trial) assume(shape []onnx.Dimension, axis int, choice extents) int {
	name := strings.ToLower(shape[axis].Name)
	t.assumed = true
	if strings.Contains(name, "batch") || axis == 0 && len(shape) > 1 {
		return choice.batch
	}
	t.guessed = true
	switch {
	case strings.HasPrefix(name, "past") && !strings.Contains(name, "+"):
		return 0 // A decoder's cache is empty at first.
	case name == "" && len(shape) == 3 && axis == 1 && shape[0].Size > 1:
		return choice.batch // A recurrent state is [layers, batch, hidden].
	case len(shape) == 4 && axis == 1:
		return choice.channels
	case len(shape) == 4:
		return choice.picture
	}
	return choice.other
}
