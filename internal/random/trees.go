package random

import (
	"math"
	"math/rand/v2"
	"slices"

	"ortolan/core/tensor"
	"ortolan/internal/modelfile"
)

// edges are few, so that features often equal thresholds. Two of them are no float32.
var edges = []float64{math.Inf(-1), -2, -0.1, math.Copysign(0, -1), 0, 1e-40, 0.1, float64(float32(0.1)), 1, 3, math.Inf(1), math.NaN()}

type tree struct {
	mode, feature, target int
	threshold, weight     float64
	members               []float64
	missing               bool
	// sides is nil for a leaf.
	sides []*tree
}

func (t *tree) leafFor(row []float64) *tree {
	if t.sides == nil {
		return t
	}
	x, at := row[t.feature], t.threshold
	if []bool{x <= at, x < at, x >= at, x > at, x == at, x != at, slices.Contains(t.members, x)}[t.mode] || t.missing && math.IsNaN(x) {
		return t.sides[0].leafFor(row)
	}
	return t.sides[1].leafFor(row)
}

func grow(source *rand.Rand, depth, features, targets int) *tree {
	t := &tree{
		mode: source.IntN(7), feature: source.IntN(features), target: source.IntN(targets),
		threshold: edges[source.IntN(len(edges))], weight: float64(source.IntN(9) - 4), missing: source.IntN(2) == 0,
	}
	for t.mode == 6 && source.IntN(4) > 0 {
		t.members = append(t.members, edges[source.IntN(len(edges)-1)])
	}
	for depth > 0 && len(t.sides) < 2 {
		t.sides = append(t.sides, grow(source, source.IntN(depth), features, targets))
	}
	return t
}

// treeLists are the attributes of a TreeEnsemble.
type treeLists struct {
	ints   map[string][]int
	floats map[string][]float64
}

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}

// add returns the tree's position among the splits or the leaves.
func (l treeLists) add(t *tree) int {
	if t.sides == nil {
		l.ints["leaf_targetids"], l.floats["leaf_weights"] = append(l.ints["leaf_targetids"], t.target), append(l.floats["leaf_weights"], t.weight)
		return len(l.floats["leaf_weights"]) - 1
	}
	for name, value := range map[string]int{
		"nodes_truenodeids": l.add(t.sides[0]), "nodes_falsenodeids": l.add(t.sides[1]), "nodes_trueleafs": bit(t.sides[0].sides == nil),
		"nodes_falseleafs": bit(t.sides[1].sides == nil), "nodes_featureids": t.feature, "nodes_missing_value_tracks_true": bit(t.missing),
	} {
		l.ints[name] = append(l.ints[name], value)
	}
	l.floats["nodes_modes"], l.floats["nodes_splits"] = append(l.floats["nodes_modes"], float64(t.mode)), append(l.floats["nodes_splits"], t.threshold)
	if t.mode == 6 {
		l.floats["membership_values"] = slices.Concat(l.floats["membership_values"], t.members, []float64{math.NaN()})
	}
	return len(l.floats["nodes_modes"]) - 1
}

// Trees draws a TreeEnsemble with every kind of split, an input "x" for it, and the output "y" that a plain walk gives.
func Trees(seed uint64) (file []byte, x, y tensor.Tensor) {
	source := rand.New(rand.NewPCG(seed, 2))
	features, targets, aggregate := 1+source.IntN(5), 1+source.IntN(9), []int{0, 1, 1, 2, 3}[source.IntN(5)]
	if seed%16 == 0 {
		features = 700 // The rows then fill several blocks.
	}
	trees, lists := make([]*tree, 1+source.IntN(20)), treeLists{map[string][]int{}, map[string][]float64{}}
	for i := range trees {
		trees[i] = grow(source, 1+source.IntN(12), features, targets)
		lists.ints["tree_roots"] = append(lists.ints["tree_roots"], lists.add(trees[i]))
	}
	t, rows := []tensor.Type{tensor.Float32, tensor.Float32, tensor.Float64}[source.IntN(3)], []int{0, 1, 7, 200}[source.IntN(4)]
	x, y = tensor.New(t, rows, features), tensor.New(t, rows, targets)
	for i := range x.Count() {
		t.SetFloat(x.Data, i, edges[source.IntN(len(edges))])
	}
	for row, values := range slices.Collect(slices.Chunk(x.Floats(), features)) {
		votes := map[int][]float64{}
		for _, root := range trees {
			leaf := root.leafFor(values)
			votes[leaf.target] = append(votes[leaf.target], leaf.weight)
		}
		for target, weights := range votes {
			sum := 0.0
			for _, weight := range weights {
				sum += weight
			}
			t.SetFloat(y.Data, row*targets+target, []float64{sum / float64(len(trees)), sum, slices.Min(weights), slices.Max(weights)}[aggregate])
		}
	}
	return lists.model(t, modelfile.Attributes{"n_targets": targets, "aggregate_function": aggregate}), x, y
}

func (l treeLists) model(t tensor.Type, attributes modelfile.Attributes) []byte {
	for name, values := range l.ints {
		attributes[name] = values
	}
	for name, values := range l.floats {
		attributes[name] = tensor.Of(values, len(values))
	}
	g := &modelfile.Graph{}
	g.Add(modelfile.Node("TreeEnsemble", attributes, []string{g.Input("x", t)}, "y").Text(7, "ai.onnx.ml"))
	return g.Output(t, "y").Model(21).Bytes(8, modelfile.Opset("ai.onnx.ml", 5))
}
