package kernel

import "ortolan/core/expr"

// Each kernel's arguments are a struct of Ts. The provider fills it with values,
// and the generator with the code that loads them. Addresses and steps are in bytes,
// and every count is at least 1. A kernel writes only its results, and reads at most
// tensor.Slack bytes past its operands.

// The kernels that have a name. OperationID, DepthwiseID, Typed.ID and BlockKernel.ID give the others.
const (
	CopyRows ID = iota
	SpreadRows
	SpreadAny
	Transpose
	PairRows
	Weave2
	Weave3
	Weave4
	Copy1
	Copy2
	Copy4
	Copy8
	Gemm
	TransposedGemm
	TransformFilters
	TransformInput
	TransformOutput
	SymmetricGemm
	SignedGemm
	UnsignedGemm
	SymmetricByteGemm
	SignedByteGemm
	UnsignedByteGemm
	Requantize
	CenterToInt16
	CenterToFloat
	FlipBytes
	PoolMax
	PoolSum
	PoolArgMax
	PoolAdd
	PoolMaxOfEvens
	PoolSumOfEvens
	PoolArgMaxOfEvens
	PoolMaxOfSteps
	PoolSumOfSteps
	PoolArgMaxOfSteps
	Resample
	ResampleLanes
	Softmax
	Normalize
	Weigh
	DotRows
	DotPanels
	Dots1
	Dots2
	Dots3
	CombineRows
	CombineIntRows
	SumRows
	MaxRows
	MinRows
	SumColumns
	MaxColumns
	MinColumns
	ProductColumns
	ArgMaxRows
	ArgMinRows
	ArgMaxColumns
	ArgMinColumns
	SumLongs
	MaxLongs
	MinLongs
	SumInts
	MaxInts
	MinInts
	Locate32
	Locate64
	LookUp
	TruePositions
	PickCells
	PlaceCells
	AddCells
	MulCells
	MaxCells
	MinCells
	AddLongCells
	RunningSum32
	RunningSum64
	Top
	TopOfLongs
	TopOfFew
	Suppress
	ForestKeys
	ForestWalk
	FromUint8
	FromInt8
	FromInt32
	FromFloat16
	FromBool
	ToInt8
	ToInt32
	ToFloat16
	ToBool
	QuantizeUint8
	QuantizeInt8
	Claim
	firstOperation
	firstDepthwise = firstOperation + ID(expr.OpCount)
	firstTyped     = firstDepthwise + ID(len(DepthwiseRows)*len(DepthwiseBlocks))
	firstBlock     = firstTyped + ID(len(TypedKernels))
	// Count is the size of the table.
	Count = firstBlock + ID(len(CodeBits))*ID(blockKernels)
)

// Copy is for the kernels that move a block of Rows by Columns elements.
//
//   - CopyRows copies contiguous rows, and counts Columns in bytes.
//   - SpreadRows fills each row with the 4 bytes at its source.
//   - SpreadAny does that for elements of OutStep bytes, and counts Columns in bytes, at least 16.
//   - Transpose takes 4-byte elements, at least 4 by 4, with OutStep 4 and InRowStep 4.
//   - PairRows makes each element of 16 bytes by taking turns between 8 bytes of the source and the 8 that lie half of InRowStep further on.
//   - Copy1 to Copy8 take any steps, and elements of that many bytes.
type Copy[T any] struct {
	Out, OutRowStep, OutStep T
	In, InRowStep, InStep    T
	Rows, Columns            T
}

// MaxWoven is the most vectors that a Weave kernel takes.
const MaxWoven = 4

// Weaving is for Weave2 to Weave4. Count times, each reads that many vectors, which are InGap apart, and writes as many. For each
// result and each source, Masks has 16 bytes: the places in the source that the result takes, or 0x80 where it takes none.
type Weaving[T any] struct{ Out, OutGap, OutStep, In, InGap, InStep, Count, Masks T }

// Epilogue mirrors ir.Epilogue. Residual is laid out like the result.
type Epilogue[T any] struct {
	Stages, Scale, Bias, Residual                       T
	Low, High, GateScale, GateBias, PostScale, PostBias T
}

// PanelWidth is the number of columns that are packed side by side.
const PanelWidth = 8

// Product is for Gemm, which is also convolution.
//
// Row i of A starts AStep after row i-1, plus LineGap after every LineLength rows.
// A row is TapCount runs of Run floats. After each run, the next entry of Taps
// leads from its end to the next run's start, and the last one back to the first.
// B is a list of panels, each with PanelWidth floats for every position of a row.
// For TransposedGemm, a row is one run, and B is a run for each column.
type Product[T any] struct {
	Out, OutStep                  T
	A, AStep, LineLength, LineGap T
	B                             T
	Rows, Columns                 T
	Taps, TapCount, Run           T
	Epilogue[T]
	Lookahead[T]
}

// Lookahead names the weights of the next call: AheadSize bytes from Ahead on, as far as they lie before AheadEnd. Gemm
// touches them at an even pace as it works, so that the processor fetches them meanwhile. Wasm has no instruction for that.
type Lookahead[T any] struct{ Ahead, AheadSize, AheadEnd T }

// DepthwiseRow is the part of a filter that a depthwise kernel holds in registers: Width neighbouring taps, slid by Stride.
type DepthwiseRow struct{ Width, Stride int }

// DepthwiseRows are the unrolled forms. The first serves any filter, one tap at a time.
var DepthwiseRows = [...]DepthwiseRow{{1, 1}, {3, 1}, {3, 2}, {5, 1}, {5, 2}, {7, 1}}

// DepthwiseBlocks are the numbers of pixels that are computed together.
var DepthwiseBlocks = [...]int{7, 5, 4, 1}

// DepthwiseID gives the kernel for an entry of DepthwiseRows and one of DepthwiseBlocks.
func DepthwiseID(row, block int) ID { return firstDepthwise + ID(row*len(DepthwiseBlocks)+block) }

// Depthwise convolves Rows by Blocks blocks of pixels. Taps has the offset of each
// filter row, whose pixels are InStep apart. Weights are [tap][channel]. PixelSize is at least 16.
type Depthwise[T any] struct {
	Out, OutRowStep                    T
	In, InRowStep, InBlockStep, InStep T
	Weights, PixelSize                 T
	Rows, Blocks                       T
	Taps, TapCount                     T
	Epilogue[T]
}

// Pool combines, for each of Rows by Pixels runs of Length floats, the runs at the
// offsets in Taps. The OfEvens kernels read every second float, and the OfSteps kernels floats that are InStep apart. A sum is multiplied
// by its row's entry in RowScales, and its own in Scales, which is laid out like one row. PoolAdd does not do that.
//
// The ArgMax kernels write int64s: -1 where all taps are NaN, and otherwise the sum of Base, those two entries, which
// are then integers, and the entry in Places of the last tap with the greatest value.
type Pool[T any] struct {
	Out, OutRowStep       T
	In, InRowStep, InStep T
	Rows, Pixels, Length  T
	Taps, TapCount        T
	RowScales, Scales     T
	Places, Base          T
}

// Filter makes Count runs of Length floats in each of Rows rows. For Resample, Table has TapCount pairs of an offset
// and a weight for each run. For ResampleLanes, it has TapCount times four offsets and four weights for every four floats.
type Filter[T any] struct{ Out, OutRowStep, In, InRowStep, Rows, Count, Length, Table, TapCount T }

// Lines is for the kernels that work along Rows rows of Columns floats, which are InStep apart.
//
//   - Softmax and Normalize write rows that are as far apart. Center is 1 or 0, and Scale is 1/Columns.
//     Where Affine is 1, Normalize multiplies each column by its float in Gains, and adds that in Biases.
//   - SumRows to MinRows write a float for each row. A sum is multiplied by Scale.
//   - SumColumns to MinColumns combine such a float for each column with that in Out. ProductColumns replaces it.
//   - The ArgMax and ArgMin kernels write the int64 position of the first NaN, or else of the first extreme.
//   - SumLongs, MaxLongs and MinLongs take rows of int64s, and write one for each. SumInts to MinInts do so for int32s.
type Lines[T any] struct{ Out, In, InStep, Rows, Columns, Scale, Epsilon, Center, Affine, Gains, Biases T }

// OperationID gives the kernel for an operation on floats, from the one after expr.Cast on. Its bools are lanes of all ones or all zeros.
func OperationID(op expr.Op) ID { return firstOperation + ID(op) }

// Operand is an input of an elementwise kernel. With Scalar set, it has one element for each row.
type Operand[T any] struct{ At, RowStep, Scalar T }

// Elementwise is for operations and conversions. The From kernels widen to 32-bit lanes, and the To kernels narrow again.
// The Quantize kernels take values, scales and zero points, all as floats, and give saturated bytes.
type Elementwise[T any] struct {
	Out, OutRowStep T
	Rows, Columns   T
	In              [3]Operand[T]
}
