package passes

import (
	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/shaders"
)

const maxHeadWidth = 512

// The sizes that attention.wgsl and attention_tiled.wgsl are written for.
const (
	attentionColumns = 16
	attentionThreads = 128
	attentionQueries = 4 * attentionThreads / attentionColumns
	attentionBlock   = 4 * attentionColumns
)

func (p *Plan) attention(step *provider.Step, op ir.Attention) {
	h, out, b := step.Heads(op), step.Out[0], p.begin()
	if h.Width > maxHeadWidth {
		p.decline("its heads are wider than 512")
		return
	}
	var reads [][4]int
	for _, s := range []provider.Strides{h.Q, h.K, h.V, h.Mask} {
		reads = append(reads, [4]int{s.Start, s.Batch, s.Head, s.Row})
	}
	aligned := op.Depth.Fixed() && out.Fixed(3) && (h.Depth|h.Width)%4 == 0
	for i, name := range []string{"q", "k", "v"} {
		b.quads(name, Input{Operand: step.In[i]}, aligned && (reads[i][0]|reads[i][1]|reads[i][2]|reads[i][3])%4 == 0)
	}
	if len(step.In) > 3 {
		b.values("mask", step.In[3])
	} else {
		b.declare("fn maskAt(at: vec4u) -> vec4f { return vec4f(); }")
	}
	b.results("f32", out, inQuads(out))
	b.choice("ALIGNED", aligned)
	b.list("reads", reads)
	b.param("heads", h.Heads)
	b.param("group", h.Group)
	b.param("queries", h.Queries)
	b.param("keys", h.Keys)
	b.param("reach", h.Reach)
	b.param("depth", h.Depth)
	b.param("width", h.Width)
	b.float("scale", float32(op.Scale))
	b.flag("replaces", op.Replaces)
	b.flag("guarded", op.Guarded)
	b.float("hides", ir.HidesScore)
	b.include(&shaders.Float, &shaders.Attention)
	widths := tensor.DivideUp(h.Width, 4*attentionColumns)
	b.repeat(4, widths, attentionColumns)
	b.pass.Products = h.Batch * h.Heads * h.Queries * h.Keys * (h.Depth + h.Width)
	keysOfBlock := attentionBlock
	if h.Queries == 1 {
		keysOfBlock = threads
		b.param("team", threads)
		b.param("spacing", 1)
		b.run(h.Batch*h.Heads, &shaders.Team, &shaders.AttentionRow)
	} else {
		b.threads = attentionThreads
		b.choice("CAUSAL", op.Causal)
		b.run(h.Batch*h.Heads*tensor.DivideUp(h.Queries, attentionQueries), &shaders.AttentionTiled)
	}
	// The values of a block take four rounds, however narrow they are.
	p.loops(tensor.DivideUp(h.Keys, keysOfBlock) * (tensor.DivideUp(h.Depth, 16) + 4*widths))
}
