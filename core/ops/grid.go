package ops

import (
	"math"
	"slices"

	"ortolan/core/dim"
	"ortolan/core/expr"
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
	"ortolan/core/window"
)

func init() {
	define("GridSample", spec{since: 16, inputs: 2, attributes: "align_corners mode padding_mode"}, gridSample)
	define("AffineGrid", spec{since: 20, inputs: 2, attributes: "align_corners", types: tensor.Floats, widen: true}, affineGrid)
}

func affineGrid(c *Call) *ir.Value {
	theta, shape := c.In[0], extents(c.requiredList("size", 1))
	spatial := window.Spatial(shape, false)
	rank := len(spatial)
	requireShape("theta", theta, shape[0], dim.Of(rank), dim.Of(rank+1))
	column := func(i int) *ir.Value {
		return theta.Part(2, i, dim.One).Reshape(slices.Concat(shape[:1], dim.Ones(rank), theta.Shape[1:2]))
	}
	grid := column(rank)
	for axis, extent := range spatial {
		last := extent.Sub(dim.One)
		fromCenter := c.Iota(theta.Type, extent).Times(2).Sub(size(c.Builder, last).Cast(theta.Type))
		if c.flag("align_corners") { // A single point lies in the middle, as in PyTorch.
			extent = last.Max(dim.One)
		}
		positions := fromCenter.Div(size(c.Builder, extent).Cast(theta.Type))
		// A point lists its coordinates from the last axis to the first.
		grid = grid.Add(onAxis(positions, 1+axis, rank+2).Mul(column(rank - 1 - axis)))
	}
	return grid
}

// gridTap is one of the cells that each sample reads: its int32 number in the batch of images, and its weight, which is nil for 1.
type gridTap struct{ row, weight *ir.Value }

// maxGridTaps allows linear sampling in 8 dimensions, and cubic sampling in 4.
const maxGridTaps = 256

// gridSample gathers all the channels of a cell at once. Padding with zeros is a border of one cell, which stands for everything outside.
func gridSample(c *Call) *ir.Value {
	x, grid := c.In[0], c.In[1]
	rank := len(window.Spatial(x.Shape, false))
	grid.Require(tensor.Floats)
	requireRank("the grid", grid, rank+2)
	requireShape("the grid", grid, grid.Shape.With(0, x.Shape[0]).With(rank+1, dim.Of(rank))...)
	s := gridSampler{
		mode:    c.choice("mode", "linear", "bilinear", "nearest", "cubic", "bicubic"),
		padding: c.choice("padding_mode", "zeros", "border", "reflection"), corners: c.flag("align_corners"),
	}
	return s.sample(x, rank+1, func(axis int) *ir.Value {
		// A point lists its coordinates from the last axis to the first. They run from -1 to 1 across it.
		coordinates := grid.Part(rank+1, rank-1-axis, dim.One).Unflatten(rank + 1).Cast(ir.Computable(grid.Type))
		extent := size(c.Builder, x.Shape[2+axis]).Cast(coordinates.Type)
		if s.corners {
			return coordinates.Plus(1).Times(0.5).Mul(extent.Plus(-1))
		}
		return coordinates.Plus(1).Mul(extent).Plus(-1).Times(0.5)
	})
}

// sample reads images [N, C, spatial...] and gives [N, C, points...]. positions gives the points [N, points...], of rank pointRank, on one axis.
func (s gridSampler) sample(x *ir.Value, pointRank int, positions func(axis int) *ir.Value) *ir.Value {
	b, rank := x.Builder(), x.Rank()-2
	// The channels come last where they fill vectors, and otherwise first. places is the axis of the batch.
	channels, places := rank+1, 0
	if x.Shape[1].Less(dim.Of(8)) {
		channels, places = 0, 1
	}
	cells := x.MoveAxis(1, channels)
	if s.mode != "nearest" {
		cells = cells.Cast(floatFor(x.Type))
	}
	if s.padding == "zeros" {
		border := dim.Ones(rank+2).With(channels, dim.Dim{}).With(places, dim.Dim{})
		cells = cells.Pad(ir.PadConstant, border, border, b.Zero(cells.Type))
	}
	flat := cells.Flatten(places, places+rank+1)
	if dim.Of(math.MaxInt32).Less(flat.Shape[places]) {
		fault.Raise(fault.Limit, "shape %v has too many places to sample; the limit is %d", x.Shape, math.MaxInt32)
	}
	count := func(extent dim.Dim) *ir.Value { return size(b, extent).Cast(tensor.Int32) }
	taps := []gridTap{{row: onAxis(b.Iota(tensor.Int32, x.Shape[0]), 0, pointRank)}}
	for axis := range rank {
		at := positions(axis)
		along := s.taps(at, size(b, x.Shape[2+axis]).Cast(at.Type))
		if len(taps)*len(along) > maxGridTaps {
			fault.Raise(fault.Limit, "%s sampling in %d dimensions reads more than the limit of %d cells", s.mode, rank, maxGridTaps)
		}
		taps = crossTaps(taps, along, count(cells.Shape[places+1+axis]))
	}
	var terms []*ir.Value
	channels = min(channels, 1) * pointRank
	for _, tap := range taps {
		term := flat.Gather(places, tap.row)
		if tap.weight != nil {
			term = term.Mul(tap.weight.Cast(term.Type).Unsqueeze(channels))
		}
		terms = append(terms, term)
	}
	return combine(expr.Add, terms).Cast(x.Type).MoveAxis(channels, 1)
}

// floatFor is the float type in which to interpolate values of type t.
func floatFor(t tensor.Type) tensor.Type {
	if t.Is(tensor.Floats) {
		return ir.Computable(t)
	}
	return tensor.Float64
}

// crossTaps extends each tap by those along one more axis, which has the given extent.
func crossTaps(outer, inner []gridTap, extent *ir.Value) (taps []gridTap) {
	for _, a := range outer {
		first := a.row.Mul(extent)
		for _, b := range inner {
			if b.row = first.Add(b.row); a.weight != nil {
				b.weight = a.weight.Mul(b.weight)
			}
			taps = append(taps, b)
		}
	}
	return taps
}

type gridSampler struct {
	mode, padding string
	corners       bool
}

// taps gives the cells and weights along one axis, for positions on it.
func (s gridSampler) taps(at, extent *ir.Value) (taps []gridTap) {
	if s.padding != "reflection" { // Further out nothing changes, and infinity would have no fraction.
		at = at.AtLeast(-3).Apply(expr.Min, extent.Plus(2))
	}
	if s.mode == "nearest" {
		return []gridTap{{row: s.inside(at.Apply(expr.Round), extent)}}
	}
	below := at.Apply(expr.Floor)
	t := at.Sub(below)
	rest := t.Like(1).Sub(t)
	weights := []*ir.Value{rest, t}
	if s.mode == "cubic" || s.mode == "bicubic" {
		const a = -0.75
		near := func(d *ir.Value) *ir.Value { return d.Times(a + 2).Plus(-a - 3).Mul(d).Mul(d).Plus(1) }
		weights = []*ir.Value{t.Mul(rest).Mul(rest).Times(a), near(t), near(rest), rest.Mul(t).Mul(t).Times(a)}
	}
	for i, weight := range weights {
		taps = append(taps, gridTap{s.inside(below.Plus(float64(i+1-len(weights)/2)), extent), weight})
	}
	return taps
}

// inside maps whole positions to those of the cells that they stand for. NaN becomes 0.
func (s gridSampler) inside(at, extent *ir.Value) *ir.Value {
	last := extent.Plus(-1)
	switch s.padding {
	case "zeros":
		at, last = at.Plus(1), extent.Plus(1)
	case "reflection":
		period, mirror := extent.Times(2), extent.Times(2).Plus(-1)
		if s.corners {
			period = last.Times(2).AtLeast(1)
			mirror = period
		}
		at = at.Sub(at.Div(period).Apply(expr.Floor).Mul(period))
		at = at.Apply(expr.Min, mirror.Sub(at))
	}
	return at.Above(0).Select(at.Apply(expr.Min, last), at.Like(0)).Cast(tensor.Int32)
}
