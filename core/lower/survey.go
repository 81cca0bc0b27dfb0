package lower

import (
	"ortolan/core/fault"
	"ortolan/core/graph"
	"ortolan/core/ir"
)

// Findings is what a Survey learns.
type Findings struct {
	fault.Log
	// Unchecked lists the nodes that need what only a run can tell, or the result of a node with a fault.
	Unchecked []fault.Origin
}

// Survey lowers every node of the model that it can for the types and shapes
// of its inputs, and goes on after a fault. A slot without a type is unknown.
func (l *Lowerer) Survey(slots []Slot) *Findings {
	t := l.newTrace(slots)
	t.findings = &Findings{}
	for _, node := range l.model.Main.Nodes {
		t.survey(node)
	}
	return t.findings
}

func (t *trace) survey(node *graph.Node) {
	switch err := fault.Try(func() { t.node(node) }); {
	case err == nil:
	case err.Code == ir.Undetermined:
		t.findings.Unchecked = append(t.findings.Unchecked, node.Origin)
	default:
		t.findings.Add(err)
	}
}
