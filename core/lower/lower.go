// Package lower turns a validated graph into optimised primitives, one segment at a time.
//
// A segment ends before a node that needs the contents of a computed tensor, such
// as a Reshape to a computed shape, or a Loop, or that reads a container. Most models are one segment.
package lower

import (
	"slices"

	"ortolan/core/dim"
	"ortolan/core/fault"
	"ortolan/core/graph"
	"ortolan/core/ir"
	"ortolan/core/ops"
	"ortolan/core/optimize"
)

// Lowerer lowers the graphs of one model.
type Lowerer struct {
	model  *graph.Model
	folder *ir.Folder
	// lastUse gives, for each slot, the position of the last node of its graph that reads it. Outputs outlast all nodes.
	lastUse []int
	// emptied holds the axes of the model's inputs that some lowering found empty, as a cache is at first.
	emptied map[symbol]bool
}

// New folds the model's constant nodes, in place.
func New(model *graph.Model, evaluate ir.Evaluator) *Lowerer {
	l := &Lowerer{model: model, folder: ir.NewFolder(evaluate, model.FileSize, model.Limits.FoldedBytes, &model.Deadline), lastUse: make([]int, model.Slots), emptied: map[symbol]bool{}}
	model.Strings.Spend = model.Deadline.Spend
	l.folder.Renew()
	l.prepare(model.Main)
	return l
}

// Builder returns a builder that folds with the model's constants, on a new ration.
func (l *Lowerer) Builder() *ir.Builder {
	l.folder.Renew()
	return ir.NewBuilder(l.folder)
}

// trace is the lowering of one segment.
type trace struct {
	*Lowerer
	segment *Segment
	builder *ir.Builder
	slots   []Slot
	values  map[*graph.Value]*ir.Value
	inputs  []*ir.Value
	// findings is set in a Survey.
	findings *Findings
}

func (l *Lowerer) newTrace(slots []Slot) *trace {
	return &trace{Lowerer: l, segment: &Segment{}, builder: ir.NewBuilder(l.folder), slots: slots, values: map[*graph.Value]*ir.Value{}}
}

// Segment lowers as many of g's nodes as it can from start on, for the values now in
// slots. A slot without Data lends only its type and shape.
func (l *Lowerer) Segment(g *graph.Graph, start int, slots []Slot) *Segment {
	for _, input := range l.model.Main.Inputs {
		if axis := slices.Index(slots[input.Slot].Shape, 0); axis >= 0 {
			l.emptied[symbol{slot: input.Slot, index: axis}] = true
		}
	}
	l.folder.Renew()
	t := l.newTrace(slots)
	s := t.segment
	for s.End = start; s.End < len(g.Nodes); s.End++ {
		if err := fault.Try(func() { t.node(g.Nodes[s.End]) }); err != nil {
			if err.Code != ir.Undetermined {
				panic(err)
			}
			break
		}
	}
	var outputs []*ir.Value
	for _, node := range g.Nodes[start:s.End] {
		for _, value := range node.Out {
			if value != nil && l.lastUse[value.Slot] >= s.End {
				s.Outputs, outputs = append(s.Outputs, value.Slot), append(outputs, t.values[value])
			}
		}
	}
	rewrite := optimize.Graph
	if l.model.Unoptimized {
		rewrite = optimize.Plain
	}
	s.Graph = rewrite(t.builder, ir.Collect(t.inputs, outputs))
	return s
}

func (t *trace) node(node *graph.Node) {
	defer fault.Blame(&node.Origin)
	call := &ops.Call{
		Attributes: ops.Attributes{Node: node}, Builder: t.builder, Strings: t.model.Strings,
		In: t.all(node.In), Inline: t.inline,
	}
	t.builder.Origin = &node.Origin
	results := ops.Of(node).Lower(call)
	for i, value := range node.Out {
		if value != nil {
			t.model.Limits.CheckRank(value.Name, results[i].Rank())
			t.values[value] = results[i]
		}
	}
}

func (t *trace) inline(g *graph.Graph, in ...*ir.Value) []*ir.Value {
	for i, input := range g.Inputs {
		t.values[input] = in[i]
	}
	for _, node := range g.Nodes {
		if t.findings != nil {
			t.survey(node)
		} else {
			t.node(node)
		}
	}
	return t.all(g.Outputs)
}

func (t *trace) all(sources []*graph.Value) []*ir.Value {
	values := make([]*ir.Value, len(sources))
	for i, source := range sources {
		switch {
		case source == nil:
		case source.Constant != nil:
			values[i] = t.builder.Use(source.Constant)
		case t.values[source] == nil:
			t.values[source] = t.input(source)
			fallthrough
		default:
			values[i] = t.values[source]
		}
	}
	return values
}

// input makes a value for a slot that was written before the segment.
func (t *trace) input(source *graph.Value) *ir.Value {
	s, slot := t.segment, &t.slots[source.Slot]
	assumed := assumption{source.Slot, slot.Type, slices.Clone(slot.Shape), slot.storage()}
	s.assumed = append(s.assumed, assumed)
	if slot.Constant != nil {
		return t.builder.Use(slot.Constant)
	}
	if !slot.Type.Valid() {
		fault.Raise(ir.Undetermined, "primitives take only tensors")
	}
	shape := dim.ShapeOf(slot.Shape...)
	for axis, extent := range slot.Shape {
		// Extents of 0 and 1 change how broadcasting and layout work, so they get lowerings of their own.
		// A cache is the exception: it passes 1 only once, on its way up.
		varies := extent > 1 || extent == 1 && t.emptied[symbol{slot: source.Slot, index: axis}]
		if declared := axis < len(source.Declared) && source.Declared[axis].Size == extent; varies && !declared {
			shape[axis], assumed.shape[axis] = t.symbol(symbol{slot: source.Slot, index: axis}), -1
		}
	}
	var read func() dim.Shape
	if slot.Data != nil {
		read = func() dim.Shape {
			elements := make(dim.Shape, slot.Count())
			for i := range elements {
				elements[i] = t.symbol(symbol{slot: source.Slot, index: i, element: true})
			}
			return elements
		}
	}
	value := t.builder.Input(slot.Type, shape, read)
	s.Inputs, t.inputs = append(s.Inputs, source.Slot), append(t.inputs, value)
	return value
}

func (t *trace) symbol(unknown symbol) dim.Dim {
	value, _ := unknown.read(t.slots)
	t.segment.symbols = append(t.segment.symbols, unknown)
	return t.segment.Tape.Symbol(value)
}
