//go:build wasm

package simd

import (
	"unsafe"

	"ortolan/core/forest"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/wasm/kernel"
)

const (
	// forestBlockBytes bounds the keys and totals of the rows that pass through a group of trees while it is in the cache.
	forestBlockBytes = 256 << 10
	// callWalks is how many times one call takes a row through a group.
	callWalks = 128
)

func bytesOf[T any](records []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&records[0])), len(records)*int(unsafe.Sizeof(records[0])))
}

func (r *recorder) forest(step *provider.Step, table *forest.Table) bool {
	if table.Aggregate != forest.Sum || table.Weights.Type != tensor.Float32 {
		return false
	}
	in, out, nodes := r.operand(step.In[0]), r.operand(step.Out[0]), r.bytes(bytesOf(table.Nodes))
	total, inStep, outStep := step.In[0].Shape[0], 4*step.In[0].Shape[1], 4*table.Width
	args := kernel.Walk[word]{
		OutStep: number(outStep), KeysStep: number(inStep), Chunks: r.bytes(bytesOf(table.Chunks)), Weights: r.bytes(table.Weights.Data),
	}
	r.fill(out, 1, 0, total*table.Width, r.table(0))
	r.blocks(total, forestBlockBytes/(inStep+outStep), func(first word, rows int) {
		keys := in.at(first, inStep)
		if table.Ranks == nil {
			features := keys
			keys = r.temporary(0, rows*inStep+16)
			call(r, kernel.ForestKeys, &kernel.Keys[word]{Out: keys, In: features, Count: number(rows * inStep / 4)})
		}
		r.blocks(table.Trees/forest.Lanes, callWalks/rows, func(group word, groups int) {
			r.blocks(rows, callWalks, func(row word, count int) {
				args.Out, args.Keys, args.Rows = out.at(first, outStep).at(row, outStep), keys.at(row, inStep), number(count)
				args.Roots, args.Groups = nodes.at(group, forest.Lanes*forest.NodeSize), number(groups)
				call(r, kernel.ForestWalk, &args)
			})
		})
	})
	return true
}
