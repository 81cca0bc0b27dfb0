package ops

import (
	"slices"

	"ortolan/core/dim"
	"ortolan/core/expr"
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

func init() {
	define("GatherElements", spec{since: 11, inputs: 2, attributes: "axis"}, func(c *Call) *ir.Value {
		return c.In[0].Take(c.In[1].Along(c.In[0].Shape, c.axis(0)))
	})
	define("GatherND", spec{since: 11, inputs: 2, attributes: "batch_dims"}, func(c *Call) *ir.Value {
		return c.In[0].Take(tuples(c.In[0], c.In[1], c.int("batch_dims", 0)))
	})
	scatterElements := func(c *Call) *ir.Value { return scatter(c, c.In[1].Along(c.In[0].Shape, c.axis(0))) }
	// Scatter is deprecated from opset 11, and converters still leave it there.
	define("Scatter", spec{since: 9, inputs: 3, attributes: "axis"}, scatterElements)
	define("ScatterElements", spec{since: 11, inputs: 3, attributes: "axis reduction"}, scatterElements)
	define("ScatterND", spec{since: 11, inputs: 3, attributes: "reduction"}, func(c *Call) *ir.Value { return scatter(c, tuples(c.In[0], c.In[1], 0)) })
	define("TensorScatter", spec{since: 24, inputs: 2, optional: 1, attributes: "axis mode"}, tensorScatter)
	define("ReverseSequence", spec{since: 10, inputs: 2, attributes: "batch_axis time_axis"}, reverseSequence)
}

// tuples finds the cells of data that the last axis of indices names, after some shared axes.
func tuples(data, indices *ir.Value, batch int) ir.Places {
	if batch < 0 || batch >= indices.Rank() {
		fault.Raise(fault.Shape, "the indices have shape %v, and batch_dims is %d; expected more dimensions than batch_dims, which is 0 or more", indices.Shape, batch)
	}
	length := indices.Shape[indices.Rank()-1].Pin()
	if length > data.Rank()-batch {
		fault.Raise(fault.Shape, "the indices name %d axes after %d batch dimensions, and the data has shape %v", length, batch, data.Shape)
	}
	if !indices.Shape[:batch].Equal(data.Shape[:batch]) {
		fault.Raise(fault.Shape, "the first %d dimensions of the data, %v, and of the indices, %v, mismatch", batch, data.Shape, indices.Shape)
	}
	return indices.Locate(data.Shape[:batch+length], ir.Axes(batch, batch+length)...)
}

var scatterKinds = map[string]ir.Reduction{"add": ir.Sum, "mul": ir.Product, "max": ir.Max, "min": ir.Min}

func scatter(c *Call, places ir.Places) *ir.Value {
	data, updates := c.In[0], c.In[2]
	reduction := c.choice("reduction", "none", "add", "mul", "max", "min", "mean")
	if reduction != "mean" {
		return data.Put(places, updates, ir.Scatter{Combines: reduction != "none", Kind: scatterKinds[reduction]})
	}
	data.Require(tensor.Numbers)
	requireType("the updates", updates, data.Type)
	wide, add := ir.Computable(data.Type), ir.Scatter{Combines: true, Kind: ir.Sum}
	one := c.Scalar(wide, 1)
	sum, count := data.Cast(wide).Put(places, updates.Cast(wide), add), one.Expand(data.Shape).Put(places, one.Expand(updates.Shape), add)
	mean := sum.Div(count)
	if wide == tensor.Int64 { // The quotient is rounded down.
		mean = mean.Sub(sum.Apply(expr.Rem, count).Below(0).Cast(wide))
	}
	return mean.Cast(data.Type)
}

// onAxis shapes a vector to broadcast along one axis of a tensor with the given rank.
func onAxis(vector *ir.Value, axis, rank int) *ir.Value {
	return vector.Reshape(dim.Ones(rank).With(axis, vector.Shape[0]))
}

// fromStart makes indices that may not count from the end fail the check where they are negative.
func fromStart(indices *ir.Value, extent dim.Dim) *ir.Value {
	indices = indices.Cast(tensor.Int64)
	return indices.Below(0).Select(indices.AtLeast(-1<<62).Sub(size(indices.Builder(), extent)), indices)
}

// size gives an extent as an int64 scalar.
func size(b *ir.Builder, extent dim.Dim) *ir.Value { return b.Literal(tensor.Int64, dim.Shape{extent}) }

func tensorScatter(c *Call) *ir.Value {
	cache, update, axis := c.In[0], c.In[1], c.axis(-2)
	if axis == 0 {
		fault.Raise(fault.Attribute, "axis is the batch axis; expected a later one")
	}
	requireRank("update", update, cache.Rank())
	capacity, length := cache.Shape[axis], update.Shape[axis]
	if requireShape("update", update, cache.Shape.With(axis, length)...); capacity.Less(length) {
		fault.Raise(fault.Shape, "the update has the dimension %v on axis %d, where the cache has only %v", length, axis, capacity)
	}
	rows, circular := c.Iota(tensor.Int64, length), c.choice("mode", "linear", "circular") == "circular"
	if starts := c.optional(2); starts != nil {
		requireType("write_indices", requireShape("write_indices", starts, cache.Shape[0]), tensor.Int64)
		if rows = rows.Add(onAxis(starts, 0, axis+1)); circular {
			// A negative remainder counts from the end, which is the same place.
			rows = rows.Apply(expr.Rem, size(c.Builder, capacity))
		} else {
			rows = fromStart(rows, capacity)
		}
	}
	return cache.Put(rows.Expand(update.Shape[:axis+1]).Along(cache.Shape[:axis+1], axis), update, ir.Scatter{})
}

func reverseSequence(c *Call) *ir.Value {
	x, batch, time := c.In[0], c.int("batch_axis", 1), c.int("time_axis", 0)
	if !slices.Contains([][2]int{{0, 1}, {1, 0}}, [2]int{batch, time}) {
		fault.Raise(fault.Attribute, "batch_axis is %d and time_axis is %d; expected 0 for one and 1 for the other", batch, time)
	}
	checkAxis(1, x.Rank())
	requireType("sequence_lens", requireShape("sequence_lens", c.In[1], x.Shape[batch]), tensor.Int64)
	lengths, steps := onAxis(c.In[1], batch, 2), onAxis(c.Iota(tensor.Int64, x.Shape[time]), time, 2)
	// A length that is negative or too great gives an index that fails the check.
	mirrored := steps.Apply(expr.Less, lengths).Apply(expr.Or, lengths.Below(0))
	sources := mirrored.Select(fromStart(lengths.Plus(-1).Sub(steps), x.Shape[time]), steps)
	return x.Take(sources.Along(x.Shape[:2], time))
}
