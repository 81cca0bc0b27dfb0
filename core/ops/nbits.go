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
	define("MatMulNBits", spec{
		domain: microsoft, inputs: 3, optional: 3, attributes: "K N bits block_size accuracy_level weight_prepacked", types: tensor.Floats,
	}, matMulNBits)
	define("GatherBlockQuantized", spec{
		domain: microsoft, inputs: 3, optional: 1, attributes: "bits block_size gather_axis quantize_axis", types: tensor.Numbers,
	}, gatherBlockQuantized)
}

// int8Accuracy is the accuracy_level that lets the input be rounded to 8 bits.
const int8Accuracy = 4

// packedType is the type of the codes that the attribute bits stands for, and middle the zero point that they have by default.
func packedType(c *Call) (t tensor.Type, middle *ir.Value) {
	bits := c.int("bits", 4)
	t, known := map[int]tensor.Type{2: tensor.Uint2, 4: tensor.Uint4, 8: tensor.Uint8}[bits]
	if !known {
		fault.Raise(fault.Attribute, "bits is %d; expected 2, 4 or 8", bits)
	}
	return t, c.Scalar(t, float64(int(1)<<(bits-1)))
}

func requireBlockSize(block int) int {
	if block < 16 || block&(block-1) != 0 {
		fault.Raise(fault.Attribute, "block_size is %d; expected a power of 2 from 16 up", block)
	}
	return block
}

// asMatrix accepts any shape with the right number of elements, as older exporters flatten these inputs.
func asMatrix(name string, v *ir.Value, rows, columns dim.Dim) *ir.Value {
	if !v.Shape.Count().Equal(rows.Mul(columns)) {
		fault.Raise(fault.Shape, "%s has shape %v; expected %v rows of %v elements", name, v.Shape, rows, columns)
	}
	return v.Reshape(dim.Shape{rows, columns})
}

// unpackFirst gives the first count codes in each row of bytes.
func unpackFirst(bytes *ir.Value, t tensor.Type, count dim.Dim) *ir.Value {
	return bytes.Unpack(t).Slice(bytes.Rank()-1, dim.Dim{}, count, 1)
}

func matMulNBits(c *Call) *ir.Value {
	a, k, n := c.In[0], dim.Of(c.requiredInt("K")), dim.Of(c.requiredInt("N"))
	if k.Negative() || n.Negative() || a.Rank() == 0 || !a.Shape[a.Rank()-1].Equal(k) {
		fault.Raise(fault.Shape, "A has shape %v, K is %v and N is %v; expected K as A's last dimension, and no negative size", a.Shape, k, n)
	}
	if c.flag("weight_prepacked") {
		fault.Raise(fault.Unsupported, "weights that were prepacked for CUDA are not supported")
	}
	op := ir.BlockMatMul{
		MatMul: ir.MatMul{TransposeB: true}, Block: requireBlockSize(c.requiredInt("block_size")), Coarse: c.int("accuracy_level", 0) == int8Accuracy,
	}
	t, zero := packedType(c)
	// Empty weights stand for a projection that was left out.
	if c.In[1].Shape.Count().Is(0) {
		return addColumns(c.Zero(tensor.Float32).Expand(a.Shape.With(a.Rank()-1, n)), c.optional(5)).Cast(a.Type)
	}
	perByte, blocks := dim.Of(8/t.Bits()), k.CeilDiv(dim.Of(op.Block))
	codes := asMatrix("B", c.In[1], n, blocks.Mul(dim.Of(op.Block).FloorDiv(perByte))).Unpack(t)
	scale := asMatrix("scales", c.In[2], n, blocks)
	if given := c.optional(3); given != nil && given.Type.Is(tensor.Floats) {
		zero = asMatrix("zero_points", given, n, blocks)
	} else if given != nil {
		zero = unpackFirst(asMatrix("zero_points", given, n, blocks.CeilDiv(perByte)), t, blocks)
	}
	var y *ir.Value
	if groups := c.optional(4); groups == nil || inBlockOrder(groups, op.Block) {
		y = a.BlockMatMul(op, codes, scale, zero)
	} else {
		requireRank("g_idx", groups, 1)
		groups = groups.Slice(0, dim.Dim{}, k, 1)
		weights := ir.Quantized{Codes: codes.Slice(1, dim.Dim{}, k, 1), Scale: scale.Gather(1, groups), Zero: zero}
		if zero.Rank() > 0 {
			weights.Zero = zero.Gather(1, groups)
		}
		y = matrixProduct(a.Cast(tensor.Float32), weights.Value(), func(a, b *ir.Value, _ bool) *ir.Value { return a.MatMul(b, true) })
	}
	return addColumns(y, c.optional(5)).Narrow(a.Type)
}

// inBlockOrder reports whether g_idx is known to give each position the block that it lies in anyway.
func inBlockOrder(groups *ir.Value, block int) bool {
	if groups.Require(tensor.Integers); groups.Constant == nil {
		return false
	}
	for position, group := range groups.Constant.Tensor().Ints() {
		if group != position/block {
			return false
		}
	}
	return true
}

func gatherBlockQuantized(c *Call) *ir.Value {
	q, indices := ir.Quantized{Codes: c.In[0], Scale: c.In[2], Zero: c.zeroPoint(3, c.In[0].Type)}, c.In[1]
	rank := q.Codes.Rank()
	axis := checkAxis(c.int("gather_axis", 0), rank)
	requireRank("scales", q.Scale, rank)
	q.Scale.Require(tensor.Floats)
	if q.Codes.Type == tensor.Uint8 {
		t, middle := packedType(c)
		if q.Codes = q.Codes.Unpack(t); c.optional(3) == nil {
			q.Zero = middle
		} else {
			requireRank("zero_points", q.Zero, rank)
			q.Zero = unpackFirst(q.Zero, t, q.Scale.Shape[rank-1])
		}
	}
	q.Axis, q.Block = checkAxis(c.int("quantize_axis", 1), rank), c.int("block_size", 128)
	if q.Block == 0 && q.Codes.Type.Is(tensor.Floats) {
		q.Block = max(q.Codes.Shape[q.Axis].Pin(), 1)
	} else {
		requireBlockSize(q.Block)
	}
	// An index outside the table gives zeros.
	indices.Require(tensor.Signed)
	indices = indices.Cast(tensor.Int64)
	extent := size(c.Builder, q.Codes.Shape[axis])
	inside := indices.Apply(expr.Less, extent).Apply(expr.And, extent.Apply(expr.Neg).Apply(expr.LessEqual, indices))
	y := q.Value().Gather(axis, inside.Select(indices, indices.Like(0)))
	return inside.Reshape(slices.Concat(indices.Shape, dim.Ones(rank-axis-1))).Select(y, y.Like(0)).Narrow(c.In[2].Type)
}
