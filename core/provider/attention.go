package provider

import "ortolan/core/ir"

// Heads has the sizes of an ir.Attention, whose comment says what they mean.
type Heads struct {
	Batch, Heads, Group, Queries, Keys, Depth, Width int
	// Reach is the number of keys that the first query sees. Each later query sees one more, up to Keys.
	Reach         int
	Q, K, V, Mask Strides
}

// Strides mirrors ir.Strides.
type Strides struct{ Start, Batch, Head, Row int }

// At is the position of a row's first element.
func (s Strides) At(batch, head, row int) int {
	return s.Start + batch*s.Batch + head*s.Head + row*s.Row
}

// Heads gives the sizes of an Attention. It has a mask if it has four inputs.
func (s *Step) Heads(op ir.Attention) Heads {
	out := s.Out[0].Shape
	h := Heads{Batch: out[0], Queries: out[1], Heads: out[2], Width: out[3], Group: op.Group, Keys: op.Keys.Now(), Depth: op.Depth.Now()}
	if h.Reach = h.Keys; op.Causal && op.Offset.Now() < h.Keys {
		h.Reach = op.Offset.Now() + 1
	}
	for i, strides := range []*Strides{&h.Q, &h.K, &h.V, &h.Mask} {
		read := op.Reads[i]
		*strides = Strides{read.Start.Now(), read.Batch.Now(), read.Head.Now(), read.Row.Now()}
	}
	return h
}
