package ir

import (
	"slices"

	"ortolan/core/dim"
	"ortolan/core/fault"
	"ortolan/core/tensor"
	"ortolan/core/window"
)

// IntegerMatMul is MatMul on int8 or uint8 operands, as Requantization describes.
type IntegerMatMul struct {
	MatMul
	Requantization
}

// IntegerConv is Conv on int8 or uint8 operands, as Requantization describes. Padding adds nothing to a sum.
type IntegerConv struct {
	Conv
	Requantization
}

// Requantization completes an integer product. Its inputs are, in order:
//
//	x, weights      laid out as for the float primitive; each is int8 or uint8
//	xZero           one element of x's type
//	weightsZero     of the weights' type: one element, or one for each column of the result
//	offset, scale   float32, one for each column; absent if the result is int32
//
// Each sum of (x - xZero) * (weights - weightsZero) is exact, and wraps in int32. The result's type says what becomes of it:
//
//	int32         the sum
//	float32       t = (float32(sum) + offset[column]) * scale[column], and then the Epilogue, whose inputs follow scale
//	int8, uint8   clamp(round(t) + Zero, Least, Greatest), with ties to even and NaN giving Least; the Epilogue is empty
//
// Least is at most Greatest, and both lie in the result type's range, as Zero does.
type Requantization struct{ Zero, Least, Greatest int }

// The positions of an integer product's inputs after the first two.
const (
	InputZero = 2 + iota
	WeightsZero
	SumOffset
	SumScale
)

// BlockMatMul multiplies float32 [..., K] by the weights (codes - zero) * scale, and gives float32 [..., N].
// Its inputs are, in order:
//
//	a       [..., K]
//	codes   [K, N], or with TransposeB [N, K up to the end of the last block]: integers of 2, 4 or 8 bits
//	scale   float32: one element, or [blocks, N], or with TransposeB [N, blocks]
//	zero    shaped likewise, though it may be single where scale is not, and the reverse: float32, int8 or uint8
//
// and then the Epilogue's. Position k belongs to block k/Block, of which there are K/Block, rounded up.
// Block is a multiple of 16. An integer zero lies in the range of the codes' type.
type BlockMatMul struct {
	MatMul
	Block int
	// Coarse lets a provider first round each run of CoarseRun elements in a row of a
	// to the nearest multiple of 1/127 of the run's largest magnitude.
	Coarse bool
}

// CoarseRun divides Block.
func (op BlockMatMul) CoarseRun() int { return min(op.Block&-op.Block, 32) }

// IsByte reports whether v is int8 or uint8.
func (v *Value) IsByte() bool { return v.Type == tensor.Int8 || v.Type == tensor.Uint8 }

func requireCodes(codes, zero *Value) {
	if !codes.IsByte() {
		fault.Raise(fault.Type, "an operand has type %v; expected int8 or uint8", codes.Type)
	}
	if zero.Type != codes.Type {
		fault.Raise(fault.Type, "a zero point has type %v; expected %v, as its tensor", zero.Type, codes.Type)
	}
}

// integerProduct gives the int32 form of a float product, which was built on stand-ins so that its checks are made in one place.
func integerProduct(op Op, float *Value, x, xZero, weights, weightsZero *Value) *Value {
	requireCodes(x, xZero)
	requireCodes(weights, weightsZero)
	count, columns := weightsZero.Shape.Count(), float.Shape[float.Rank()-1]
	if !xZero.Shape.Count().Is(1) || count != dim.One && !count.Equal(columns) && !count.Is(1) {
		fault.Raise(fault.Shape, "the zero points have shapes %v and %v; expected one element, and one or %v", xZero.Shape, weightsZero.Shape, columns)
	}
	return x.builder.emit(op, tensor.Int32, float.Shape, x, weights, xZero.Reshape(nil), weightsZero.Reshape(dim.Shape{count}))
}

func (v *Value) standIn() *Value { return v.builder.Input(tensor.Float32, v.Shape, nil) }

// IntegerMatMul is MatMul on v - zero and other - otherZero, in int32. otherZero may have an element for each column.
func (v *Value) IntegerMatMul(zero, other, otherZero *Value, transposeB bool) *Value {
	float := v.standIn().MatMul(other.standIn(), transposeB)
	return integerProduct(IntegerMatMul{MatMul: MatMul{TransposeB: transposeB}}, float, v.Lift(float.Rank()), zero, other.Lift(float.Rank()), otherZero)
}

// IntegerConv is Conv on v - zero and weights - weightsZero, in int32. weightsZero may have an element for each filter.
func (v *Value) IntegerConv(zero, weights, weightsZero *Value, axes []window.Axis, groups int) *Value {
	float := v.standIn().Conv(weights.standIn(), axes, groups)
	return integerProduct(IntegerConv{Conv: Conv{Window: axes, Groups: groups}}, float, v, zero, weights, weightsZero)
}

// BlockMatMul multiplies v by a matrix that is quantised in blocks along the inner axis. The parameters are as the primitive takes them.
func (v *Value) BlockMatMul(op BlockMatMul, codes, scale, zero *Value) *Value {
	last := v.Rank() - 1
	if !codes.Type.Is(tensor.Integers) || codes.Type.Bits() > 8 || op.Block < 1 || op.Block%16 != 0 {
		fault.Raise(fault.Unsupported, "weights of type %v in blocks of %d are not supported", codes.Type, op.Block)
	}
	if last < 0 || codes.Rank() != 2 {
		fault.Raise(fault.Shape, "the operands have shapes %v and %v; expected a rank of 1 or more, and a matrix", v.Shape, codes.Shape)
	}
	inner, columns := codes.Shape[0], codes.Shape[1]
	count := v.Shape[last].CeilDiv(dim.Of(op.Block))
	blocks := dim.Shape{count, columns}
	if op.TransposeB {
		inner, columns = columns, inner
		blocks = dim.Shape{columns, count}
	}
	if inner.Less(v.Shape[last]) || !inner.CeilDiv(dim.Of(op.Block)).Equal(count) || !op.TransposeB && !inner.Equal(v.Shape[last]) {
		fault.Raise(fault.Shape, "the inner dimensions of shapes %v and %v mismatch", v.Shape, codes.Shape)
	}
	if zero.Type == codes.Type {
		zero = zero.inBytes()
	} else {
		zero = zero.Cast(tensor.Float32)
	}
	for _, parameter := range []*Value{scale, zero} {
		if !parameter.Shape.Count().Is(1) && !parameter.Shape.Equal(blocks) {
			fault.Raise(fault.Shape, "a scale or zero point has shape %v; expected %v", parameter.Shape, blocks)
		}
	}
	shape := append(slices.Clone(v.Shape[:last]), columns)
	return v.builder.emit(op, tensor.Float32, shape, v.Cast(tensor.Float32), codes, scale.Cast(tensor.Float32), zero)
}
