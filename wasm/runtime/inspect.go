//go:build wasm

package main

import (
	"strconv"
	"strings"

	"ortolan/core/exec"
	"ortolan/core/fault"
	"ortolan/core/inspect"
	"ortolan/core/provider"
	"ortolan/wasm/simd"
)

var (
	subject *inspect.Subject
	shapes  = map[string][]int{}
)

// Examine is Decode for a model that is to be inspected, and never fails.
//
//go:wasmexport examine
func Examine(size float64) {
	subject = inspect.Decode(open(0, size))
	reply(list(subject.ExternalFiles(), same))
}

// FixShape sets the shape of an input. The request has each extent on a line, and then the name.
//
//go:wasmexport fixShape
func FixShape(rank int32) {
	lines, shape := strings.SplitN(string(request), "\n", int(rank)+1), make([]int, rank)
	for axis := range shape {
		shape[axis], _ = strconv.Atoi(lines[axis]) // The host has checked it.
	}
	shapes[lines[rank]] = shape
}

// Inspect takes the place of Link, and replies with the report.
//
//go:wasmexport inspect
func Inspect(useSIMD int32) {
	if useSIMD != 0 {
		options.Providers = []provider.Provider{&simd.Provider{}}
	}
	r := subject.Report(inspect.Options{ExternalData: options.ExternalData, Dimensions: options.Dimensions, Providers: options.Providers, Shapes: shapes})
	var problems, operators, checked []any
	for _, p := range r.Problems {
		problems = append(problems, []any{string(p.Code), p.Message, describeOrigin(p.Origin), p.Warning})
	}
	for _, operator := range r.Operators {
		operators = append(operators, []any{operator.Name, operator.Opset, operator.Count})
	}
	for _, shape := range r.Shapes {
		if checked = append(checked, false); shape != nil {
			checked[len(checked)-1] = list(shape, same)
		}
	}
	reply([]any{
		problems, list(r.Inputs, describe), list(r.Outputs, describe), operators, r.WeightBytes,
		checked, r.Assumed, list(r.Unchecked, describeOrigin), describeLayout(r.Layout),
	})
}

// The reply is made of lists, which take less code than objects do. web/src/inspect.ts names their entries.
func describeOrigin(origin fault.Origin) any {
	return []any{origin.Node, origin.Operator, origin.Opset}
}

func describeLayout(layout *exec.Layout) any {
	if layout == nil {
		return false
	}
	var steps, buffers []any
	for _, step := range layout.Steps {
		steps = append(steps, []any{describeOrigin(step.Origin), step.Primitive, step.Provider})
	}
	for _, b := range layout.Buffers {
		buffers = append(buffers, []any{b.Type.String(), list(b.Shape, same), b.Offset, b.Bytes, b.First, b.Last})
	}
	described := []any{layout.Bytes, steps, buffers}
	if layout.Next != nil {
		described = append(described, describeOrigin(*layout.Next))
	}
	return described
}
