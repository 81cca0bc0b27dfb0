package forest

import (
	"math"
	"slices"

	"ortolan/core/fault"
	"ortolan/core/tensor"
)

const (
	// Lanes is the number of trees that a kernel may walk side by side. Eight are slower on x86, which has few registers.
	Lanes = 5
	// ChunkWidth is the number of targets that a kernel may add at once.
	ChunkWidth = 4
	// NodeSize is that of a Node, in bytes.
	NodeSize = 16
	// maxNodes keeps offsets in 31 bits.
	maxNodes = 1 << 26
)

// Node tests the key at the byte offset Feature of a row. If key - Low is at most Span, as unsigned
// numbers, the walk goes on Next bytes away, and otherwise at the node after that one.
// A leaf passes every key, and has a Next of 0, so a walk stays there. Its Low is the index of its first chunk.
type Node struct {
	Low, Span, Feature uint32
	Next               int32
}

// Chunk says where ChunkWidth of a leaf's weights go.
type Chunk struct {
	// Target is the first of their targets. More is 1 where the next chunk belongs to the same leaf.
	Target, More uint32
}

// Table is a compiled ensemble. Every walk in it ends, and reads only the first Features keys of a row.
type Table struct {
	// Nodes starts with the roots of Trees trees, which is a multiple of Lanes.
	Nodes  []Node
	Chunks []Chunk
	// Weights has a row for each chunk. Where a leaf has no vote, it is 0 for Sum, and NaN otherwise.
	Weights tensor.Tensor
	// Ranks is nil where the keys are those of float32 features.
	Ranks Ranks
	// Width is the number of targets, rounded up to whole chunks.
	Trees, Features, Width int
	Aggregate              Aggregate
}

type compiler struct {
	*Table
	source *Trees
	// firstChunks has an entry for each leaf.
	firstChunks []uint32
	// pending lists the nodes that are to be copies of a split's test or of a leaf.
	pending []placement
}

type placement struct {
	node int32
	link Link
}

// Compile makes a table for features and weights of the given types, which are float32 or float64. Check gives the number of features.
func (t *Trees) Compile(features int, featureType, weightType tensor.Type) *Table {
	c := &compiler{source: t, Table: &Table{
		Trees: tensor.RoundUp(max(len(t.Roots), 1), Lanes), Features: features,
		Width: tensor.RoundUp(t.Targets, ChunkWidth), Aggregate: t.Aggregate,
	}}
	if featureType == tensor.Float64 {
		c.rank()
	}
	c.gatherVotes(weightType)
	c.Nodes, c.pending = make([]Node, c.Trees, c.Trees+2*len(t.Splits)), make([]placement, 0, c.Trees+2*len(t.Splits))
	for tree := range c.Trees {
		if c.Nodes[tree].Span = math.MaxUint32; tree < len(t.Roots) {
			c.pending = append(c.pending, placement{int32(tree), t.Roots[tree]})
		}
	}
	// Until a test is placed, its Next is the index of its two successors.
	tests := make([]Node, len(t.Splits))
	for i := range t.Splits {
		tests[i] = c.test(&t.Splits[i])
	}
	for _, p := range c.pending {
		if p.link < 0 {
			c.Nodes[p.node] = Node{Low: c.firstChunks[^p.link], Span: math.MaxUint32}
		} else {
			c.place(p.node, tests[p.link])
		}
	}
	return c.Table
}

func (c *compiler) rank() {
	c.Ranks = Ranks{0}
	for _, split := range c.source.Splits {
		if split.Threshold == split.Threshold {
			c.Ranks = append(c.Ranks, split.Threshold)
		}
	}
	for _, set := range c.source.Sets {
		c.Ranks = append(c.Ranks, set...)
	}
	slices.Sort(c.Ranks)
	c.Ranks = slices.Compact(c.Ranks)
}

func (c *compiler) place(node int32, test Node) {
	test.Next = (test.Next - node) * NodeSize
	c.Nodes[node] = test
}

// successor is a link, or a further test of the same split.
type successor struct {
	link Link
	test *Node
}

// between makes a test of whether a feature's key lies from low to high.
func (c *compiler) between(split *Split, low, high uint32, inside, outside successor) Node {
	first := int32(len(c.Nodes))
	if first > maxNodes {
		fault.Raise(fault.Limit, "the trees have more than the limit of %d nodes", maxNodes)
	}
	c.Nodes = append(c.Nodes, Node{}, Node{})
	for i, next := range [...]successor{inside, outside} {
		if next.test != nil {
			c.place(first+int32(i), *next.test)
		} else {
			c.pending = append(c.pending, placement{first + int32(i), next.link})
		}
	}
	return Node{Low: low, Span: high - low, Feature: 4 * uint32(split.Feature), Next: first}
}

func (c *compiler) test(split *Split) Node {
	yes, no, missing := successor{link: split.True}, successor{link: split.False}, split.Missing
	ordered := split.Mode < Equal && split.Threshold == split.Threshold
	if split.Mode == NotEqual || ordered && split.Mode >= AtLeast {
		yes, no, missing = no, yes, !missing && split.Mode != NotEqual
	}
	if ordered {
		low, high := uint32(1), uint32(0)
		if missing {
			low = 0
		}
		if below, atMost := c.Ranks.bounds(split.Threshold); split.Mode == AtMost || split.Mode == Above {
			high = atMost
		} else {
			high = below
		}
		return c.between(split, low, high, yes, no)
	}
	members := []float64{split.Threshold}
	if split.Mode == Member {
		members = c.source.Sets[int(split.Threshold)]
	}
	var keys []uint32
	if missing {
		keys = append(keys, 0)
	}
	for _, member := range members {
		if below, atMost := c.Ranks.bounds(member); below < atMost && member == member {
			keys = append(keys, atMost)
		}
	}
	return c.among(split, keys, yes, no)
}

// among makes a binary search of sorted keys.
func (c *compiler) among(split *Split, keys []uint32, yes, no successor) Node {
	switch half := len(keys) / 2; len(keys) {
	case 0:
		return c.between(split, 0, 0, no, no)
	case 1:
		return c.between(split, keys[0], keys[0], yes, no)
	default:
		lower, upper := c.among(split, keys[:half], yes, no), c.among(split, keys[half:], yes, no)
		return c.between(split, 0, keys[half-1], successor{test: &lower}, successor{test: &upper})
	}
}
