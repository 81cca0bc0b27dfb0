// Package inspect finds all the problems of a model, and plans its memory, without running it.
//
//	subject := inspect.Decode(source)
//	report := subject.Report(inspect.Options{})
//
// It drives the same stages as a session does, with a fault.Log, so the two cannot disagree about a node.
package inspect

import (
	"slices"

	"ortolan/core/exec"
	"ortolan/core/fault"
	"ortolan/core/graph"
	"ortolan/core/limit"
	"ortolan/core/lower"
	"ortolan/core/onnx"
	"ortolan/core/ops"
	"ortolan/core/provider"
	"ortolan/core/tensor"
)

// Options has the fields of core.Options that matter here, and Shapes.
type Options struct {
	ExternalData map[string]onnx.Source
	Dimensions   map[string]int
	Providers    []provider.Provider
	// Shapes gives whole shapes of inputs, by name.
	Shapes map[string][]int
}

// Problem is a fault, or with Warning set something that does not stop a model from running, or may not.
type Problem struct {
	*fault.Error
	Warning bool
}

// Operator counts the nodes of one operator in the file, at any depth.
type Operator struct {
	Name         string
	Opset, Count int
}

// Report is all that can be said about a model. With an error, it may hold nothing but Problems.
type Report struct {
	// Problems has at most one error for each node and each tensor.
	Problems        []Problem
	Inputs, Outputs []onnx.ValueInfo
	Operators       []Operator
	// WeightBytes is the size of the initializers and of the tensors and numbers in attributes.
	WeightBytes int
	// Shapes are those that the Inputs were checked with. One is nil if its input is not declared as a tensor of some type.
	Shapes [][]int
	// Assumed says that some of their extents were made up.
	Assumed bool
	// Unchecked lists the nodes whose types and shapes only a run can check.
	Unchecked []fault.Origin
	// Layout is nil if there is an error, or a problem with the shapes.
	Layout *exec.Layout
}

// Subject is a model under inspection.
type Subject struct {
	log     fault.Log
	decoded *onnx.Model
}

// Decode reads a model. It keeps no reference to source.
func Decode(source onnx.Source) *Subject {
	s := &Subject{}
	s.log.Attempt(nil, func() { s.decoded = onnx.DecodeWithin(source, limit.Limits{}, &s.log) })
	return s
}

// ExternalFiles lists the files that Options.ExternalData should hold.
func (s *Subject) ExternalFiles() []string {
	if s.decoded == nil {
		return nil
	}
	return s.decoded.ExternalFiles()
}

// Report takes over the model's weights, so it can be called only once.
func (s *Subject) Report(options Options) *Report {
	r := &Report{}
	if s.decoded != nil {
		s.log.Attempt(nil, func() { s.examine(r, options) })
	}
	errors := make([]Problem, len(s.log.Errors))
	for i, err := range s.log.Errors {
		errors[i].Error = err
	}
	r.Problems = append(errors, r.Problems...)
	return r
}

func (s *Subject) link(r *Report, external map[string]onnx.Source) *graph.Model {
	decoded := s.decoded
	s.decoded = nil
	decoded.Complete(external)
	r.takeInventory(decoded)
	return graph.Link(decoded, ops.Catalog)
}

func (s *Subject) examine(r *Report, options Options) {
	model := s.link(r, options.ExternalData)
	r.Inputs, r.Outputs = model.Main.Parameters, model.Main.Results
	checkOptions(r.Inputs, options)
	engine := exec.New(model, options.Providers, nil)

	var trials []trial
	best := 0
	for _, choice := range trialExtents {
		t := newTrial(r.Inputs, options, choice)
		t.Findings = engine.Survey(t.inputs)
		if trials = append(trials, t); len(t.Errors) < len(trials[best].Errors) {
			best = len(trials) - 1
		}
		if len(t.Errors) == 0 || !t.assumed {
			break
		}
	}
	chosen := trials[best]
	r.Assumed, r.Unchecked = chosen.assumed, chosen.Unchecked
	for _, input := range chosen.inputs {
		r.Shapes = append(r.Shapes, input.Shape)
	}
	for _, err := range chosen.Errors {
		if doubtful(err, trials) {
			r.Problems = append(r.Problems, Problem{err, true})
		} else {
			s.log.Add(err)
		}
	}
	engine.Probe(chosen.Findings, &s.log)
	if len(s.log.Errors)+len(chosen.Errors) == 0 {
		if err := fault.Try(func() { r.Layout = engine.Layout(chosen.inputs) }); err != nil {
			r.Problems = append(r.Problems, Problem{err, chosen.guessed})
		}
	}
}

// trial is a survey with one choice of the extents that the model leaves open.
type trial struct {
	*lower.Findings
	inputs []tensor.Tensor
	// assumed is set if any extent is made up, guessed if that is more than a batch size, and unranked if a rank is.
	assumed, guessed, unranked bool
}

// doubtful reports whether a fault may come from guessed shapes, and not from the model.
func doubtful(err *fault.Error, trials []trial) bool {
	failing, alike := 0, 0
	for _, t := range trials {
		if i := slices.IndexFunc(t.Errors, func(other *fault.Error) bool { return other.Origin == err.Origin }); i >= 0 {
			if failing++; t.Errors[i].Message == err.Message {
				alike++
			}
		}
	}
	switch sized := err.Code == fault.Shape || err.Code == fault.Value || err.Code == fault.Limit || err.Code == fault.Overflow; {
	case failing < len(trials):
		return true
	case sized && trials[0].guessed:
		return alike < len(trials)
	default: // Whether an axis is in range depends on the rank.
		return trials[0].unranked && alike < 2
	}
}
