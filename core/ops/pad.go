package ops

import (
	"ortolan/core/dim"
	"ortolan/core/fault"
	"ortolan/core/ir"
	"ortolan/core/tensor"
)

func init() {
	define("Pad", spec{optional: 3, attributes: "mode pads paddings value"}, pad)
	define("CenterCropPad", spec{since: 18, inputs: 2, attributes: "axes"}, centerCropPad)
}

var padModes = map[string]ir.PadMode{"constant": ir.PadConstant, "reflect": ir.PadReflect, "edge": ir.PadEdge, "wrap": ir.PadWrap}

func pad(c *Call) *ir.Value {
	x, name := c.In[0], "pads"
	mode := padModes[c.choice("mode", "constant", "reflect", "edge", "wrap")]
	if c.Node.Opset == 1 {
		name = "paddings"
	}
	pads, axes := c.requiredList(name, 1), c.axesOrAll(3, x.Rank())
	if len(pads) != 2*len(axes) {
		fault.Raise(fault.Shape, "pads %v has %d entries; expected %d, two for each axis", pads, len(pads), 2*len(axes))
	}
	before, after := make(dim.Shape, x.Rank()), make(dim.Shape, x.Rank())
	for i, axis := range axes {
		before[axis], after[axis] = pads[i], pads[len(axes)+i]
	}
	fill := c.Zero(x.Type)
	if value := c.optional(2); value != nil && mode == ir.PadConstant && !value.Shape.Count().Is(0) {
		fill = scalar("constant_value", value)
	} else if c.has("value") {
		x.Require(tensor.Numbers)
		fill = x.Like(c.float("value", 0))
	}
	return x.Pad(mode, before, after, fill)
}

func centerCropPad(c *Call) *ir.Value {
	x, shape := c.In[0], extents(c.requiredList("shape", 1))
	axes := c.axesOrAll(2, x.Rank())
	requireLength("shape", len(shape), len(axes))
	before, after, two := make(dim.Shape, x.Rank()), make(dim.Shape, x.Rank()), dim.Of(2)
	for i, axis := range axes {
		growth := shape[i].Sub(x.Shape[axis])
		if before[axis] = growth.FloorDiv(two); growth.Negative() {
			before[axis] = growth.CeilDiv(two)
		}
		after[axis] = growth.Sub(before[axis])
	}
	return x.Pad(ir.PadConstant, before, after, c.Zero(x.Type))
}

// padAxis adds zeros at the ends of one axis, or crops them.
func padAxis(x *ir.Value, axis int, before, after dim.Dim) *ir.Value {
	none := make(dim.Shape, x.Rank())
	return x.Pad(ir.PadConstant, none.With(axis, before), none.With(axis, after), x.Builder().Zero(x.Type))
}
