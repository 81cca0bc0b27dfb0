package kernel

// Centering is for CenterToInt16 and CenterToFloat, which subtract the byte at Zero from
// Rows contiguous rows of Columns bytes. Flip is 0x80 for signed bytes, and otherwise 0.
// FlipBytes only inverts the bits of Flip.
type Centering[T any] struct{ Out, OutRowStep, In, InRowStep, Rows, Columns, Zero, Flip T }

// IntegerProduct is for the integer forms of Gemm. A holds int16, which Run counts.
//
// B has a pair of bytes in place of each float, for two neighbouring positions. A run of odd length ends with an unused one.
// Zeros has each column's zero point twice over, and moves on by ZeroStep for each panel. SymmetricGemm does not read it.
//
// In the ByteGemm kernels, A holds bytes. Unless Baseline is 0, it has an int32 for each column, which is taken from the sums.
// Whether they read those bytes as signed, and whether they are exact, is up to the engine. In plain SIMD they do nothing.
//
// Requantize multiplies nothing: A holds the sums, as floats.
type IntegerProduct[T any] struct {
	Product[T]
	Zeros, ZeroStep, Baseline T
	// Result is the tensor.Type of the result. The other fields mirror ir.Requantization, with Least and Greatest as floats, less Zero.
	Result, Offsets, Scales, Zero, Least, Greatest T
}

// IntegerHeight is the tallest tile of an IntegerProduct. Each height up to it has a function of its own.
const IntegerHeight = 4

// PairBytes is the size of one pair of positions in a panel of an IntegerProduct.
const PairBytes = 2 * PanelWidth

// CodeBits are the widths of the codes that the block kernels take.
var CodeBits = [...]int{2, 4, 8}

// BlockKernel is one of the kernels that exist for each of CodeBits.
type BlockKernel int

// A Stage kernel writes rows of A in the form that the Gemm after it reads.
const (
	StageFine BlockKernel = iota
	FineGemm
	StageCoarse
	CoarseGemm
	// ExpandBlocks writes to Out the panels of floats that Gemm takes.
	ExpandBlocks
	blockKernels
)

// ID gives the kernel for an entry of CodeBits.
func (k BlockKernel) ID(bits int) ID { return firstBlock + ID(bits*int(blockKernels)+int(k)) }

// ChunkCodes is the number of positions that the block kernels handle at once.
const ChunkCodes = 16

// Staging is for StageFine and StageCoarse. They turn Runs runs of Chunks chunks of floats into as many records.
// A record has the values in at most FineBytes or CoarseBytes each, and then TrailerBytes.
type Staging[T any] struct{ Out, In, Runs, Chunks T }

// The sizes in a staged record.
const (
	FineBytes    = 4
	CoarseBytes  = 2
	TrailerBytes = 16
)

// BlockProduct is for the kernels of ir.BlockMatMul. A row has TapCount blocks of Runs runs of Run chunks.
//
// B has a word of unsigned codes in place of each float. Scales has PanelWidth floats for each block of each panel, and
// ScaleStep is their size, or 0 where all are the same. Zeros is alike. With a ZeroStep of PanelWidth it holds
// bytes, which ZeroFlip makes unsigned. ZeroBias is a float that is added to each zero point.
type BlockProduct[T any] struct {
	Product[T]
	Runs, Scales, ScaleStep             T
	Zeros, ZeroStep, ZeroFlip, ZeroBias T
}
