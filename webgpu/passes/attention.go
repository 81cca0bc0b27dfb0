package passes

import (
	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/shaders"
)

const (
	// attentionColumns is COLUMNS in attention.wgsl, and so the smallest team.
	attentionColumns = 16
	maxHeadWidth     = 512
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
	b.constant("WIDTHS", tensor.DivideUp(h.Width, 4*attentionColumns))
	// With few queries, larger teams split the keys among more threads.
	quads := tensor.DivideUp(h.Queries, 4)
	team := max(min(powerOfTwoAbove(busyThreads/(h.Batch*h.Heads*quads)), powerOfTwoAbove(h.Keys), threads), attentionColumns)
	groupsOfHead := tensor.DivideUp(quads, threads/team)
	b.list("reads", reads)
	b.param("team", team)
	b.param("spacing", 1)
	b.param("groupsOfHead", groupsOfHead)
	b.param("heads", h.Heads)
	b.param("group", h.Group)
	b.param("queries", h.Queries)
	b.param("keys", h.Keys)
	b.param("reach", h.Reach)
	b.param("depth", h.Depth)
	b.param("width", h.Width)
	b.float("scale", float32(op.Scale))
	b.run(h.Batch*h.Heads*groupsOfHead, shaders.Float, shaders.Team, shaders.Attention)
	p.Products = h.Batch * h.Heads * h.Queries * h.Keys * (h.Depth + h.Width)
}
