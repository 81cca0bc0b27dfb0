package ops

import (
	"slices"

	"ortolan/core/fault"
	"ortolan/core/forest"
	"ortolan/core/tensor"
)

// maxTreeIndex bounds the ids of features and targets, so that their offsets in bytes fit 31 bits.
const maxTreeIndex = 1 << 28

// column reads a list of integers with one entry for each of count nodes or votes.
func (k Compilation) column(name string, count int) []int {
	values := k.ints(name)
	requireLength(name, len(values), count)
	return values
}

// nodeColumns are the lists that both encodings of trees have.
type nodeColumns struct {
	features, onTrue, onFalse, missing []int
	thresholds                         []float64
}

func (k Compilation) nodeColumns(count int, thresholds ...string) *nodeColumns {
	n := &nodeColumns{
		features: k.column("nodes_featureids", count), onTrue: k.column("nodes_truenodeids", count), onFalse: k.column("nodes_falsenodeids", count),
		missing: k.ints("nodes_missing_value_tracks_true"), thresholds: k.numbers(thresholds...),
	}
	requireLength(thresholds[0], len(n.thresholds), count)
	return n
}

func (n *nodeColumns) split(node int, mode forest.Mode, onTrue, onFalse forest.Link) forest.Split {
	return forest.Split{
		Threshold: n.thresholds[node], Feature: int32(within("nodes_featureids", n.features[node], 0, maxTreeIndex)),
		True: onTrue, False: onFalse, Mode: mode, Missing: node < len(n.missing) && n.missing[node] != 0,
	}
}

// indexedTrees reads the encoding of TreeEnsemble, in which splits and leaves are named by their positions.
func (k Compilation) indexedTrees() *forest.Trees {
	modes, weights := k.numbers("nodes_modes"), k.numbers("leaf_weights")
	t, n := &forest.Trees{Leaves: len(weights), Targets: k.targets()}, k.nodeColumns(len(modes), "nodes_splits")
	link := func(name string, index, isLeaf int) forest.Link {
		if isLeaf != 0 {
			return forest.Leaf(within(name, index, 0, t.Leaves-1))
		}
		return forest.Link(within(name, index, 0, len(modes)-1))
	}
	trueLeaves, falseLeaves, members := k.column("nodes_trueleafs", len(modes)), k.column("nodes_falseleafs", len(modes)), k.numbers("membership_values")
	for i, mode := range modes {
		split := n.split(i, forest.Mode(within("nodes_modes", int(mode), 0, int(forest.Member))),
			link("nodes_truenodeids", n.onTrue[i], trueLeaves[i]), link("nodes_falsenodeids", n.onFalse[i], falseLeaves[i]))
		if split.Mode == forest.Member {
			if len(members) == 0 {
				fault.Raise(fault.Attribute, "membership_values has no set for node %d", i)
			}
			end := 0
			for end < len(members) && members[end] == members[end] {
				end++
			}
			slices.Sort(members[:end])
			split.Threshold, t.Sets, members = float64(len(t.Sets)), append(t.Sets, members[:end]), members[min(end+1, len(members)):]
		}
		t.Splits = append(t.Splits, split)
	}
	for _, root := range k.ints("tree_roots") {
		t.Roots = append(t.Roots, link("tree_roots", root, 0))
	}
	for leaf, target := range k.column("leaf_targetids", t.Leaves) {
		t.Votes = append(t.Votes, forest.Vote{Leaf: int32(leaf), Target: int32(within("leaf_targetids", target, 0, t.Targets-1)), Weight: weights[leaf]})
	}
	return t
}

var modeNames = []string{"BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ"}

// nodeDirectory finds a node's position by the ids of its tree and of itself.
type nodeDirectory struct {
	trees, nodes []int
	// starts has the position of each tree's first node, which is its root, plus 1.
	starts map[uint64]int32
	// strays has the same for the nodes whose id is not their distance from the root. Most exporters write none.
	strays map[uint64]int32
	// last is the start of the tree that was asked about last.
	last int
}

func strayKey(tree, node int) uint64 {
	return uint64(within("a tree's id", tree, 0, 1<<32-1))<<32 | uint64(within("a node's id", node, 0, 1<<32-1))
}

// inPlace returns -1 unless the node is where its id says.
func (d *nodeDirectory) inPlace(tree, node int) int {
	if d.last < 0 || d.trees[d.last] != tree {
		d.last = int(d.starts[uint64(tree)]) - 1
	}
	if at := d.last + node; d.last >= 0 && node >= 0 && uint(at) < uint(len(d.nodes)) && d.nodes[at] == node && d.trees[at] == tree {
		return at
	}
	return -1
}

func newNodeDirectory(trees, nodes []int) (d *nodeDirectory, roots []int) {
	d = &nodeDirectory{trees: trees, nodes: nodes, starts: map[uint64]int32{}, strays: map[uint64]int32{}, last: -1}
	for i, tree := range trees {
		if (i == 0 || tree != trees[i-1]) && d.starts[uint64(tree)] == 0 {
			d.starts[uint64(tree)], roots = int32(i+1), append(roots, i)
		}
		if at := d.inPlace(tree, nodes[i]); at != i {
			if at >= 0 || d.strays[strayKey(tree, nodes[i])] != 0 {
				fault.Raise(fault.Attribute, "tree %d has a duplicate of node %d", tree, nodes[i])
			}
			d.strays[strayKey(tree, nodes[i])] = int32(i + 1)
		}
	}
	return d, roots
}

func (d *nodeDirectory) find(name string, tree, node int) int {
	at := d.inPlace(tree, node)
	if at < 0 {
		at = int(d.strays[strayKey(tree, node)]) - 1
	}
	if at < 0 {
		fault.Raise(fault.Attribute, "%s names node %d of tree %d, which does not exist", name, node, tree)
	}
	return at
}

// listedTrees reads the older encoding, in which nodes have ids. The names of the votes' attributes start with prefix.
// With sparse, it leaves out the votes of 0. Exporters give each leaf of a classifier a vote for every class.
func (k Compilation) listedTrees(prefix string, targets int, sparse bool) *forest.Trees {
	modes := k.texts("nodes_modes")
	trees, n := k.column("nodes_treeids", len(modes)), k.nodeColumns(len(modes), "nodes_values", "nodes_values_as_tensor")
	directory, roots := newNodeDirectory(trees, k.column("nodes_nodeids", len(modes)))
	t, links := &forest.Trees{Targets: targets}, make([]forest.Link, len(modes))
	for i, mode := range modes {
		if links[i] = forest.Link(i - t.Leaves); mode == "LEAF" {
			links[i] = forest.Leaf(t.Leaves)
			t.Leaves++
		}
	}
	t.Splits = make([]forest.Split, len(modes)-t.Leaves)
	for i, link := range links {
		if link < 0 {
			continue
		}
		mode := slices.Index(modeNames, modes[i])
		if mode < 0 {
			fault.Raise(fault.Attribute, "nodes_modes has the entry %.40q; expected LEAF or one of %v", modes[i], modeNames)
		}
		t.Splits[link] = n.split(i, forest.Mode(mode),
			links[directory.find("nodes_truenodeids", trees[i], n.onTrue[i])], links[directory.find("nodes_falsenodeids", trees[i], n.onFalse[i])])
	}
	for _, root := range roots {
		t.Roots = append(t.Roots, links[root])
	}
	weights, idsName, nodesName := k.numbers(prefix+"_weights", prefix+"_weights_as_tensor"), prefix+"_ids", prefix+"_nodeids"
	voteTrees, voteNodes := k.column(prefix+"_treeids", len(weights)), k.column(nodesName, len(weights))
	kept := 0
	for _, weight := range weights {
		if weight != 0 || !sparse {
			kept++
		}
	}
	t.Votes = tensor.Make[forest.Vote](kept)[:0]
	var link forest.Link
	for i, target := range k.column(idsName, len(weights)) {
		if i == 0 || voteNodes[i] != voteNodes[i-1] || voteTrees[i] != voteTrees[i-1] {
			link = links[directory.find(nodesName, voteTrees[i], voteNodes[i])]
		}
		// Some exporters also give weights to splits, which no walk ends at.
		if link >= 0 {
			continue
		}
		if within(idsName, target, 0, targets-1); weights[i] != 0 || !sparse {
			t.Votes = append(t.Votes, forest.Vote{Leaf: int32(^link), Target: int32(target), Weight: weights[i]})
		}
	}
	return t
}
