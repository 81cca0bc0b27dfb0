package inspect

import (
	"cmp"

	"ortolan/core/fault"
	"ortolan/core/graph"
	"ortolan/core/onnx"
)

// inventory visits every node of the file once.
type inventory struct {
	*Report
	model *onnx.Model
	// positions are those in Operators, by name and opset.
	positions map[fault.Origin]int
}

func (r *Report) takeInventory(model *onnx.Model) {
	v := inventory{r, model, map[fault.Origin]int{}}
	v.graph(model.Graph, nil)
	for _, function := range model.Functions {
		v.graph(&function.Graph, function.Opsets)
	}
}

func (v inventory) weigh(tensors []*onnx.Tensor) {
	for _, t := range tensors {
		v.WeightBytes += len(t.Data)
	}
}

func (v inventory) graph(g *onnx.Graph, opsets map[string]int) {
	v.weigh(g.Initializers)
	for _, node := range g.Nodes {
		origin := graph.OriginOf(node, cmp.Or(opsets[node.Domain], v.model.Opsets[node.Domain]))
		kind := fault.Origin{Operator: origin.Operator, Opset: origin.Opset}
		if _, seen := v.positions[kind]; !seen {
			v.positions[kind], v.Operators = len(v.Operators), append(v.Operators, Operator{Name: kind.Operator, Opset: kind.Opset})
		}
		v.Operators[v.positions[kind]].Count++
		v.checkPadding(node, origin)
		for _, attribute := range node.Attributes {
			v.weigh(attribute.Tensors)
			v.WeightBytes += 4*len(attribute.Floats) + 8*len(attribute.Ints)
			for _, subgraph := range attribute.Graphs {
				v.graph(subgraph, opsets)
			}
		}
	}
}

func (v inventory) checkPadding(node *onnx.Node, origin fault.Origin) {
	var automatic string
	var pads []int
	for _, attribute := range node.Attributes {
		if attribute.Name == "pads" {
			pads = attribute.Ints
		} else if attribute.Name == "auto_pad" && len(attribute.Strings) == 1 {
			automatic = attribute.Strings[0]
		}
	}
	if automatic != "" && automatic != "NOTSET" && pads != nil && len(v.Problems) < fault.MaxLogged {
		err := fault.New(fault.Attribute, "auto_pad is %q and pads is %v, which ONNX forbids together; auto_pad wins", automatic, pads)
		err.Origin = origin
		v.Problems = append(v.Problems, Problem{err, true})
	}
}
