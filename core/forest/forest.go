// Package forest validates ensembles of decision trees, and compiles them into tables that can be walked without branches.
package forest

import "ortolan/core/fault"

// Mode is the test that sends a feature to a split's True side. The numbers are those of ONNX's TreeEnsemble.
type Mode uint8

// The tests. All but Member compare with the threshold.
const (
	AtMost Mode = iota
	Below
	AtLeast
	Above
	Equal
	NotEqual
	Member
)

// Link is the index of a split, or the complement of the index of a leaf.
type Link int32

// Leaf gives the link to a leaf.
func Leaf(index int) Link { return ^Link(index) }

// Split is an inner node. Several may share a child.
type Split struct {
	// Threshold, for Member, is an index into Sets.
	Threshold   float64
	Feature     int32
	True, False Link
	Mode        Mode
	// Missing sends NaN to True. NotEqual does that in any case.
	Missing bool
}

// Vote is what a leaf gives to one target.
type Vote struct {
	Leaf, Target int32
	Weight       float64
}

// Aggregate is how a target combines its votes. One that gets none is 0.
type Aggregate uint8

// The aggregates.
const (
	Sum Aggregate = iota
	Min
	Max
)

// Trees describes an ensemble. Whoever fills it in keeps the indices in range.
type Trees struct {
	Roots  []Link
	Splits []Split
	// Sets are sorted, and hold no NaN.
	Sets            [][]float64
	Votes           []Vote
	Leaves, Targets int
	Aggregate       Aggregate
}

// maxSharing bounds the steps that one row takes, as a multiple of the number of nodes. Only trees that share their nodes can pass 1.
const maxSharing = 16

// Check raises a fault unless every walk ends soon. It returns the number of features that a row needs.
func (t *Trees) Check() (features int) {
	const entered = -1
	// depths is 0 for a split that has not been reached.
	depths, steps := make([]int32, len(t.Splits)), 0
	depth := func(link Link) int32 {
		if link < 0 {
			return 1
		}
		if depths[link] == entered {
			fault.Raise(fault.Attribute, "the trees have a cycle: a node is its own descendant")
		}
		return depths[link]
	}
	var path []Link
	for _, root := range t.Roots {
		for path = append(path, root); len(path) > 0; {
			link := path[len(path)-1]
			if link < 0 || depths[link] > 0 {
				path = path[:len(path)-1]
				continue
			}
			split := &t.Splits[link]
			depths[link], features = entered, max(features, int(split.Feature)+1)
			switch onTrue, onFalse := depth(split.True), depth(split.False); {
			case onTrue == 0:
				path = append(path, split.True)
			case onFalse == 0:
				path = append(path, split.False)
			default:
				depths[link] = 1 + max(onTrue, onFalse)
			}
		}
		steps += int(depth(root))
	}
	if nodes := len(t.Splits) + len(t.Roots); steps > maxSharing*nodes {
		fault.Raise(fault.Limit, "the trees share their %d nodes so that a row takes %d steps, and the limit is %d", nodes, steps, maxSharing*nodes)
	}
	return features
}
