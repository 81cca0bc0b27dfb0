package cpu

import (
	"ortolan/core/forest"
	"ortolan/core/provider"
	"ortolan/core/tensor"
)

func forestKernel(step *provider.Step, table *forest.Table) provider.Kernel {
	in, out, features := step.In[0].Buffer(), step.Out[0].Buffer(), step.In[0].Shape[1]
	rows := step.In[0].Shape[0]
	keys, totals := tensor.As[uint32](tensor.Alloc(4*max(table.Features, 1))), tensor.As[float64](tensor.Alloc(8*table.Width))
	return func() {
		for row := range rows {
			step.Deadline.Spend(len(table.Nodes))
			if table.Ranks != nil {
				copy(keys, tensor.As[uint32](in.Data)[row*features:])
			} else {
				for i, feature := range tensor.As[float32](in.Data)[row*features:][:table.Features] {
					keys[i] = forest.Key(feature)
				}
			}
			walkTrees(table, keys, totals)
			for i, total := range totals {
				if total != total && table.Aggregate != forest.Sum {
					total = 0
				}
				table.Weights.Type.SetFloat(out.Data, row*table.Width+i, total)
			}
		}
	}
}

func walkTrees(table *forest.Table, keys []uint32, totals []float64) {
	for i := range totals {
		totals[i] = table.Aggregate.Identity()
	}
	nodes, isNarrow := table.Nodes, table.Weights.Type == tensor.Float32
	narrow, wide := tensor.As[float32](table.Weights.Data), tensor.As[float64](table.Weights.Data)
	for at := range table.Trees {
		node := &nodes[at]
		for ; node.Next != 0; node = &nodes[at] {
			if at += int(node.Next) / forest.NodeSize; keys[node.Feature/4]-node.Low > node.Span {
				at++
			}
		}
		for chunk, more := int(node.Low), true; more; chunk, more = chunk+1, table.Chunks[chunk].More != 0 {
			targets := totals[table.Chunks[chunk].Target:][:forest.ChunkWidth]
			for lane, total := range targets {
				// Each float32 sum is rounded, as on other providers, so that all break ties between classes alike.
				if isNarrow {
					targets[lane] = float64(float32(table.Aggregate.Combine(total, float64(narrow[chunk*forest.ChunkWidth+lane]))))
				} else {
					targets[lane] = table.Aggregate.Combine(total, wide[chunk*forest.ChunkWidth+lane])
				}
			}
		}
	}
}
