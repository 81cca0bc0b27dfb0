package lower

import (
	"maps"
	"slices"

	"ortolan/core/dim"
	"ortolan/core/fault"
	"ortolan/core/graph"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

// Findings is what a Survey learns.
type Findings struct {
	fault.Log
	// Unchecked lists the nodes that need what only a run can tell, or the result of a node with a fault.
	Unchecked []fault.Origin
	// decided holds the nodes that were lowered, or had a fault.
	decided map[*graph.Node]bool
}

// Survey lowers every node of the model that it can for the types and shapes
// of its inputs, and goes on after a fault. A slot without a type is unknown.
func (l *Lowerer) Survey(slots []Slot) *Findings {
	l.folder.Renew()
	t := l.newTrace(slots)
	t.findings = &Findings{decided: map[*graph.Node]bool{}}
	for _, node := range l.model.Main.Nodes {
		t.survey(node)
	}
	return t.findings
}

func (t *trace) survey(node *graph.Node) {
	err := fault.Try(func() { t.node(node) })
	if err != nil && err.Code == ir.Undetermined {
		t.findings.Unchecked = append(t.findings.Unchecked, node.Origin)
		return
	}
	if t.findings.decided[node] = true; err != nil {
		t.findings.Add(err)
	}
}

// Probe logs the faults in the attributes of the nodes that a Survey could not reach, in g and its subgraphs.
func (l *Lowerer) Probe(g *graph.Graph, findings *Findings, log *fault.Log) {
	for _, node := range g.Nodes {
		for _, name := range slices.Sorted(maps.Keys(node.Subgraphs)) {
			l.Probe(node.Subgraphs[name], findings, log)
		}
		if node.Subgraphs == nil && !findings.decided[node] {
			if err := l.probe(node); err != nil {
				log.Add(err)
			}
		}
	}
}

// probe lowers a node on made-up inputs of several shapes. A fault is the node's
// own if no shape avoids one, and two shapes that share no rank or extent give the same.
func (l *Lowerer) probe(node *graph.Node) (own *fault.Error) {
	const maxRank = 5
	seen := map[string]bool{}
	for rank := maxRank; rank >= 0; rank-- {
		t := l.newTrace(nil)
		for _, in := range node.In {
			if in != nil {
				t.values[in] = t.builder.Input(tensor.Float32, dim.ShapeOf(slices.Repeat([]int{rank + 1}, rank)...), nil)
			}
		}
		err := fault.Try(func() { t.node(node) })
		if err == nil || err.Code == ir.Undetermined {
			return nil
		}
		if err.Code == fault.Attribute && seen[err.Message] {
			own = err
		}
		seen[err.Message] = true
	}
	return own
}
