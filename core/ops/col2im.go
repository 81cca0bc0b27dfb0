package ops

import (
	"slices"

	"ortolan/core/dim"
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
	"ortolan/core/window"
)

func init() {
	define("Col2Im", spec{since: 18, inputs: 3, attributes: "dilations pads strides", types: tensor.Numbers | tensor.Bools}, col2im)
}

// col2im adds each cell of each block into the padded image, with all channels at once, and then crops the padding.
func col2im(c *Call) *ir.Value {
	x, image := c.In[0], extents(c.requiredList("image_shape", 1))
	requireRank("the input", x, 3)
	if len(image) == 0 {
		fault.Raise(fault.Shape, "image_shape is empty; expected one or more dimensions")
	}
	axes := window.Spec{
		Kernel: c.requiredList("block_shape", 2).Pin(), Strides: c.ints("strides"), Dilations: c.ints("dilations"), Pads: c.ints("pads"),
	}.Slide(image)
	rank := len(axes)
	grid, padded, offsets := dim.Ones(2*rank), dim.Shape{}, c.Zero(tensor.Int64)
	for i, axis := range axes {
		grid[i], grid[rank+i] = dim.Of(axis.Kernel), axis.Out
		padded = append(padded, image[i].Add(axis.Before).Add(axis.After))
		positions := func(at, step int) *ir.Value {
			return onAxis(c.Iota(tensor.Int64, grid[at]).Mul(size(c.Builder, dim.Of(step))), at, 2*rank)
		}
		offsets = offsets.Mul(size(c.Builder, padded[i])).Add(positions(i, axis.Dilation).Add(positions(rank+i, axis.Stride)))
	}
	requireShape("the input", x, x.Shape.With(2, grid[rank:].Count())...)
	planes := dim.Shape{x.Shape[0], divideExactly("the input's dimension 1", x.Shape[1], grid[:rank].Count())}
	cells := x.Reshape(dim.Shape{planes.Count(), grid.Count()}).Transpose(1, 0)
	y := c.Zero(x.Type).Expand(dim.Shape{padded.Count(), planes.Count()})
	y = y.Put(offsets.Reshape(dim.Shape{grid.Count(), dim.One}).Locate(y.Shape[:1], 0), cells, ir.Scatter{Combines: true, Kind: ir.Sum})
	y = y.Transpose(1, 0).Reshape(slices.Concat(planes, padded))
	for i, axis := range axes {
		y = y.Slice(2+i, axis.Before, image[i], 1)
	}
	return y
}
