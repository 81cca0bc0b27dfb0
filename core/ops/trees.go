package ops

import (
	"slices"

	"ortolan/core/dim"
	"ortolan/core/fault"
	"ortolan/core/forest"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

func init() {
	const (
		nodes  = "nodes_featureids nodes_modes nodes_truenodeids nodes_falsenodeids nodes_missing_value_tracks_true nodes_hitrates post_transform "
		listed = nodes + "nodes_treeids nodes_nodeids nodes_values nodes_values_as_tensor nodes_hitrates_as_tensor base_values base_values_as_tensor "
	)
	defineCompiled("TreeEnsembleRegressor", ml(spec{
		attributes: listed + "target_treeids target_nodeids target_ids target_weights target_weights_as_tensor n_targets aggregate_function",
	}), treeRegressor)
	defineCompiled("TreeEnsembleClassifier", ml(spec{
		outputs: 2, attributes: listed + "class_treeids class_nodeids class_ids class_weights class_weights_as_tensor classlabels_strings classlabels_int64s",
	}), treeClassifier)
	defineCompiled("TreeEnsemble", ml(spec{
		since: 5, types: tensor.Floats, widen: true,
		attributes: nodes + "tree_roots nodes_splits nodes_trueleafs nodes_falseleafs membership_values leaf_targetids leaf_weights n_targets aggregate_function",
	}), treeEnsemble)
}

// ensemble is a checked set of trees.
type ensemble struct {
	*forest.Trees
	features int
	average  bool
	// base is empty, or has a number to add to each target.
	base []float64
	// tables are made when they are first needed, for float32 and for float64 features.
	tables map[tensor.Type]*forest.Table
}

// newEnsemble takes TreeEnsemble's number for the aggregate.
func newEnsemble(trees *forest.Trees, aggregate int) *ensemble {
	trees.Aggregate = forest.Aggregate(max(aggregate-1, 0))
	return &ensemble{Trees: trees, features: trees.Check(), average: aggregate == 0, tables: map[tensor.Type]*forest.Table{}}
}

// score gives a column for each target. The sums of float64 features are float64 only if precise is set.
func (e *ensemble) score(x *ir.Value, precise bool) *ir.Value {
	x = floatFeatures(featureRows(x))
	if e.tables[x.Type] == nil {
		sums := tensor.Float32
		if precise {
			sums = x.Type
		}
		e.tables[x.Type] = e.Compile(e.features, x.Type, sums)
	}
	scores := x.Forest(e.tables[x.Type]).Slice(1, dim.Dim{}, dim.Of(e.Targets), 1)
	if e.average {
		scores = scores.Div(scores.Like(float64(max(len(e.Roots), 1))))
	}
	if e.base != nil {
		scores = scores.Add(perFeature("base_values", tensor.Of(e.base, len(e.base)), scores))
	}
	return scores
}

func (k Compilation) targets() int {
	return within("n_targets", k.int("n_targets", 1), 1, maxTreeIndex)
}

func treeRegressor(k Compilation) lowering {
	aggregate := [...]int{1, 0, 2, 3}[k.option("aggregate_function", "SUM", "AVERAGE", "MIN", "MAX")]
	e, transform := newEnsemble(k.listedTrees("target", k.targets(), aggregate <= 1), aggregate), k.postTransform()
	if e.base = k.numbers("base_values", "base_values_as_tensor"); e.base != nil {
		requireLength("base_values", len(e.base), e.Targets)
	}
	return func(c *Call) []*ir.Value { return []*ir.Value{transform.apply(e.score(c.In[0], false))} }
}

func treeClassifier(k Compilation) lowering {
	m := k.classifier("classlabels_int64s")
	e := newEnsemble(k.listedTrees("class", m.classes(), m.classes() > 2), 1)
	e.base = k.numbers("base_values", "base_values_as_tensor")
	// With two classes, exporters let the leaves vote for one only. Whichever they name, it is the second that they mean.
	binary := m.classes() == 2 && len(e.Votes) > 0 && !slices.ContainsFunc(e.Votes, func(v forest.Vote) bool { return v.Target != e.Votes[0].Target })
	if len(e.base) > 1 {
		requireLength("base_values", len(e.base), m.classes())
	}
	if !binary {
		return func(c *Call) []*ir.Value { return m.choose(e.score(c.In[0], false)) }
	}
	if e.Targets = 1; len(e.base) == 2 {
		e.base = e.base[e.Votes[0].Target:][:1]
	}
	probability := m.transform == rawScores || m.transform == probitScores
	for i := range e.Votes {
		e.Votes[i].Target, probability = 0, probability && e.Votes[i].Weight >= 0
	}
	return func(c *Call) []*ir.Value { return m.choose(bothClasses(e.score(c.In[0], false), probability)) }
}

func treeEnsemble(k Compilation) lowering {
	e := newEnsemble(k.indexedTrees(), within("aggregate_function", k.int("aggregate_function", 1), 0, 3))
	transform := postTransform(within("post_transform", k.int("post_transform", 0), 0, int(probitScores)))
	return func(c *Call) []*ir.Value { return []*ir.Value{transform.apply(e.score(c.In[0], true))} }
}

// within returns a value that an attribute gives, if it is in range.
func within(name string, value, least, greatest int) int {
	if value < least || value > greatest {
		fault.Raise(fault.Attribute, "%s has the value %d, which is out of range; expected %d to %d", name, value, least, greatest)
	}
	return value
}
