package ops

import (
	"ortolan/core/dim"
	"ortolan/core/expr"
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

func init() {
	const attributes = "num_heads rotary_embedding_dim interleaved "
	define("RotaryEmbedding", spec{since: 23, inputs: 3, optional: 1, attributes: attributes, types: tensor.Floats, widen: true}, func(c *Call) *ir.Value {
		if positions := c.optional(3); positions != nil {
			requireRank("position_ids", positions, 2)
			return rotaryEmbedding(c, c.In[1], c.In[2], positions)
		}
		return rotaryEmbedding(c, c.In[1], c.In[2], nil)
	})
	define("RotaryEmbedding", contrib(spec{inputs: 4, attributes: attributes + "scale is_packed_batching"}), func(c *Call) *ir.Value {
		return rotaryEmbedding(c, c.In[2], c.In[3], c.In[1])
	})
}

// rotation turns pairs of a head's elements. Its tables are [batch, positions, size], with an entry for each element that turns.
type rotation struct {
	cos, sin    *ir.Value
	interleaved bool
}

// newRotation takes tables [batch, positions, pairs].
func newRotation(cos, sin *ir.Value, interleaved bool) rotation {
	requireRank("cos_cache", cos, 3)
	requireShape("sin_cache", sin, cos.Shape...)
	both := func(first, second *ir.Value) *ir.Value {
		if interleaved {
			return ir.Join(3, first.Unsqueeze(3), second.Unsqueeze(3)).Flatten(2, 4)
		}
		return ir.Join(2, first, second)
	}
	return rotation{both(cos, cos), both(sin.Apply(expr.Neg), sin), interleaved}
}

// rotationAt picks rows of two caches: those that positions [batch, length] names or, if it is one number, length rows from there on.
func rotationAt(cos, sin, positions *ir.Value, length dim.Dim, interleaved bool) rotation {
	requireRank("cos_cache", cos, 2)
	requireRank("sin_cache", sin, 2)
	if positions.Rank() < 2 {
		positions = positions.Builder().Iota(positions.Type, length).Add(scalar("position_ids", positions)).Unsqueeze(0)
	}
	return newRotation(cos.Gather(0, positions), sin.Gather(0, positions), interleaved)
}

// turn takes a tensor of rank 4 whose heads are on axis 1 or 2. Elements beyond the tables' size stay as they are.
func (r rotation) turn(x *ir.Value, headAxis int) *ir.Value {
	size, two := r.cos.Shape[2], dim.Of(2)
	if x.Shape[3].Less(size) {
		fault.Raise(fault.Shape, "the caches turn %v elements, and a head has only %v", size, x.Shape[3])
	}
	part := x.Slice(3, dim.Dim{}, size, 1)
	partners := part.Unflatten(3, two, size.FloorDiv(two)).Flip(3)
	if r.interleaved {
		partners = part.Unflatten(3, size.FloorDiv(two), two).Flip(4)
	}
	turned := part.Mul(r.cos.Unsqueeze(headAxis)).Add(partners.Reshape(part.Shape).Mul(r.sin.Unsqueeze(headAxis)))
	if requireShape("the turned input", turned, part.Shape...); size.Equal(x.Shape[3]) {
		return turned
	}
	return ir.Join(3, turned, x.Slice(3, size, x.Shape[3].Sub(size), 1))
}

func rotaryEmbedding(c *Call, cos, sin, positions *ir.Value) *ir.Value {
	x, headAxis := c.In[0], 1
	if x.Rank() == 3 && cos.Rank() > 0 {
		heads := dim.Of(c.int("num_heads", 0))
		if heads.Is(0) { // The caches then cover a whole head.
			heads = divideExactly("the last dimension", x.Shape[2], cos.Shape[cos.Rank()-1].Mul(dim.Of(2)))
		}
		x, headAxis = x.Unflatten(2, heads, divideExactly("the last dimension", x.Shape[2], heads)), 2
	}
	requireRank("the input", x, 4)
	size := x.Shape[3]
	if turning := c.int("rotary_embedding_dim", 0); turning != 0 {
		size = dim.Of(turning)
	}
	// A cache may be wider than what turns.
	narrowed := func(cache *ir.Value) *ir.Value {
		return cache.Lift(1).Slice(max(cache.Rank()-1, 0), dim.Dim{}, divideExactly("the rotary dimension", size, dim.Of(2)), 1)
	}
	if positions == nil {
		return newRotation(narrowed(cos), narrowed(sin), c.flag("interleaved")).turn(x, headAxis).Reshape(c.In[0].Shape)
	}
	return rotationAt(narrowed(cos), narrowed(sin), positions, x.Shape[3-headAxis], c.flag("interleaved")).turn(x, headAxis).Reshape(c.In[0].Shape)
}
