package forest

import (
	"math"

	"ortolan/core/tensor"
)

// Identity is the value of a target, and of a chunk's weight, before any vote.
func (a Aggregate) Identity() float64 {
	if a == Sum {
		return 0
	}
	return math.NaN()
}

// Combine adds a vote, which may be the identity.
func (a Aggregate) Combine(total, weight float64) float64 {
	switch {
	case a == Sum:
		return total + weight
	case total != total || a == Min && weight < total || a == Max && weight > total:
		return weight
	default:
		return total
	}
}

// gatherVotes makes the chunks. The first is empty, and serves every leaf without a vote.
func (c *compiler) gatherVotes(weightType tensor.Type) {
	votes := c.source.Votes
	// Each leaf's votes form a list, in which an entry is an index plus 1.
	heads, links := make([]int32, c.source.Leaves), make([]int32, len(votes))
	for i := len(votes) - 1; i >= 0; i-- {
		if votes[i].Weight != c.Aggregate.Identity() {
			links[i], heads[votes[i].Leaf] = heads[votes[i].Leaf], int32(i+1)
		}
	}
	none := c.Aggregate.Identity()
	// Most leaves need one chunk.
	c.Chunks, c.firstChunks = make([]Chunk, 1, 1+len(heads)), make([]uint32, len(heads))
	weights := append(make([]float64, 0, ChunkWidth*cap(c.Chunks)), none, none, none, none)
	for leaf, entry := range heads {
		for ; entry > 0; entry = links[entry-1] {
			vote, last := &votes[entry-1], &c.Chunks[len(c.Chunks)-1]
			lane := vote.Target % ChunkWidth
			if target := uint32(vote.Target - lane); c.firstChunks[leaf] == 0 || last.Target != target {
				if c.firstChunks[leaf] == 0 {
					c.firstChunks[leaf] = uint32(len(c.Chunks))
				} else {
					last.More = 1
				}
				c.Chunks, weights = append(c.Chunks, Chunk{Target: target}), append(weights, none, none, none, none)
			}
			weight := &weights[len(weights)-ChunkWidth+int(lane)]
			*weight = c.Aggregate.Combine(*weight, vote.Weight)
		}
	}
	c.Weights = tensor.New(weightType, len(c.Chunks), ChunkWidth)
	if weightType == tensor.Float64 {
		copy(tensor.As[float64](c.Weights.Data), weights)
		return
	}
	narrow := tensor.As[float32](c.Weights.Data)
	for i, weight := range weights {
		narrow[i] = float32(weight)
	}
}
