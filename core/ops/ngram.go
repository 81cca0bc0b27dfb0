package ops

import (
	"slices"

	"ortolan/core/dim"
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/limit"
	"ortolan/core/tensor"
)

func init() {
	defineCompiled("TfIdfVectorizer", spec{
		since: 9, attributes: "mode min_gram_length max_gram_length max_skip_count ngram_counts ngram_indexes pool_int64s pool_strings weights",
	}, tfIdfVectorizer)
}

// ngramCounter is a trie of n-grams. Their words are positions in a vocabulary.
type ngramCounter struct {
	// children leads from a node and a word to a node. Node 0 is the root.
	children map[uint64]int32
	// columns has the result's column for each node, or -1.
	columns                        []int
	shortest, longest, skip, width int
	deadline                       *limit.Deadline
}

func edge(node, word int32) uint64 { return uint64(node)<<32 | uint64(uint32(word)) }

// learn reads the pool, which lists the 1-grams, then the 2-grams and so on.
func (n *ngramCounter) learn(known vocabulary, pool tensor.Tensor, starts, columns []int) {
	listed := 0
	for i, start := range starts {
		length, end := i+1, pool.Shape[0]
		if length < len(starts) {
			end = starts[length]
		}
		if start < 0 || end < start || end > pool.Shape[0] || (end-start)%length != 0 {
			fault.Raise(fault.Attribute, "ngram_counts puts the %d-grams from %d to %d; expected whole ones in a pool of %d", length, start, end, pool.Shape[0])
		}
		for ; start < end; start, listed = start+length, listed+1 {
			var node int32
			for word := range length {
				key := edge(node, known.find(&pool, start+word))
				if node = n.children[key]; node == 0 {
					node, n.columns = int32(len(n.columns)), append(n.columns, -1)
					n.children[key] = node
				}
			}
			if listed < len(columns) {
				n.columns[node] = columns[listed]
			}
		}
	}
	if listed > len(columns) {
		requireLength("ngram_indexes", len(columns), listed)
	}
	for _, column := range columns {
		n.width = max(n.width, within("ngram_indexes", column, 0, tensor.MaxBytes/4)+1)
	}
}

func (n *ngramCounter) count(in, out []tensor.Tensor) {
	length, counts := in[0].Shape[1], tensor.As[float32](out[0].Data)
	clear(counts)
	for row := range in[0].Shape[0] {
		words := tensor.As[int32](in[0].Data)[row*length:][:length]
		// A 1-gram counts once, whatever the gap.
		for gap, shortest := 0, n.shortest; gap <= min(n.skip, length) && shortest <= n.longest; gap, shortest = gap+1, max(shortest, 2) {
			for start := range words {
				n.deadline.Spend(min(n.longest, length))
				var node int32
				for size, at := 1, start; size <= n.longest && at < length && words[at] >= 0; size, at = size+1, at+gap+1 {
					if node = n.children[edge(node, words[at])]; node == 0 {
						break
					}
					if size >= shortest && n.columns[node] >= 0 {
						counts[row*n.width+n.columns[node]]++
					}
				}
			}
		}
	}
}

func tfIdfVectorizer(k Compilation) lowering {
	pool, mode := k.requiredVector("pool_strings", "pool_int64s"), k.choice("mode", "TF", "IDF", "TFIDF")
	known, n := newVocabulary(pool), &ngramCounter{children: map[uint64]int32{}, columns: []int{-1}, shortest: k.positive("min_gram_length", 0)}
	n.longest, n.skip = within("max_gram_length", k.requiredInt("max_gram_length"), n.shortest, variadic), within("max_skip_count", k.requiredInt("max_skip_count"), 0, variadic)
	n.deadline = k.Node.Deadline
	n.learn(known, pool, k.ints("ngram_counts"), k.ints("ngram_indexes"))
	// As in ONNX Runtime and the reference implementation, the weights are in the order of the columns.
	var weights *ir.Constant
	if values := k.floats("weights"); values != nil && mode != "TF" {
		requireLength("weights", min(len(values), n.width), n.width)
		weights = ir.NewConstant(floatVector(values[:n.width]))
	}
	return func(c *Call) []*ir.Value {
		x := c.In[0].Lift(1)
		words := known.lookUp(x).Lift(2)
		requireRank("the input", words, 2)
		y := c.Host(n.count, []*ir.Value{words}, ir.Result{Type: tensor.Float32, Shape: dim.Shape{words.Shape[0], dim.Of(n.width)}})[0]
		if mode == "IDF" {
			y = y.AtMost(1)
		}
		if weights != nil {
			y = y.Mul(c.Use(weights))
		}
		return []*ir.Value{y.Reshape(slices.Concat(x.Shape[:x.Rank()-1], y.Shape[1:]))}
	}
}
