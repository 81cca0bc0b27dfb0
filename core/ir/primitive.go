package ir

import (
	"ortolan/core/dim"
	"ortolan/core/expr"
	"ortolan/core/tensor"
	"ortolan/core/window"
)

// Op is one of the primitives in this package. Each has one result, except Recur and Host.
type Op any

// Map evaluates a program at each position. Its inputs have the result's rank, and repeat along axes of extent 1.
type Map struct{ Program expr.Program }

// Reshape gives the same bytes another shape. It never reaches a provider.
type Reshape struct{}

// View is a strided copy, which covers slicing, transposing and broadcasting. It has an entry for each axis of the result.
type View struct{ Axes []ViewAxis }

// ViewAxis reads position Start + i*Step of the input's axis From. Each input axis is read by one ViewAxis.
type ViewAxis struct {
	From  int
	Start dim.Dim
	Step  int
}

// Concat joins its inputs along an axis.
type Concat struct{ Axis int }

// PadMode says where the cells of a border come from.
type PadMode uint8

// The padding modes.
const (
	PadConstant PadMode = iota
	PadReflect
	PadEdge
	PadWrap
)

// Pad surrounds its first input with a border, which is never negative. The second input is the scalar for PadConstant.
type Pad struct {
	Mode   PadMode
	Before dim.Shape
}

// Gather picks positions on an axis of its first input, by the int32 or int64 indices
// in its second. Negative indices count from the end. The provider must check them.
type Gather struct {
	Axis int
	// Located marks int32 indices that come from Locate or TruePositions. They are in range and not negative, so they need no check.
	Located bool
}

// Reduction is a way to combine values.
type Reduction uint8

// The reductions. The Arg forms give the int64 position of the first extreme.
const (
	Sum Reduction = iota
	Mean
	Product
	Max
	Min
	ArgMax
	ArgMin
)

// Reduce combines the axes from From up to, but without, To. They keep an extent of 1.
// The kinds from Max on propagate NaN, and never get an empty axis.
type Reduce struct {
	Kind     Reduction
	From, To int
}

// Pool slides a window over every axis, and takes its Sum, Mean, Max or ArgMax.
// Max skips padding and NaN, and is -Inf where nothing is left. ArgMax gives a
// position in the flattened input, or -1. The Mean of no cells is 0.
type Pool struct {
	Kind         Reduction
	Window       []window.Axis
	CountPadding bool
}

// MatMul multiplies [..., M, K] by [..., K, N], or with TransposeB by [..., N, K].
// Both inputs have the result's rank, and repeat along batch axes of extent 1.
type MatMul struct {
	TransposeB bool
	Epilogue   Epilogue
}

// Conv convolves a channels-last input [N, spatial..., C] with weights in ONNX's
// order, [M, C/Groups, kernel...], and gives [N, spatial..., M].
type Conv struct {
	Window   []window.Axis
	Groups   int
	Epilogue Epilogue
}

// Epilogue is float32 arithmetic that a MatMul or Conv does on each result t before it is stored:
//
//	Affine:   t = t*scale[column] + bias[column]
//	Residual: t = t + residual[position]
//	Clamp:    t = clamp(t, Low, High)
//	Gate:     t = t * clamp(t*GateScale + GateBias, Low, High)
//	Rescale:  t = t*PostScale + PostBias
//
// The node's third and fourth inputs are scale and bias if Affine is among the stages. The residual is its last.
type Epilogue struct {
	Stages                                              Stages
	Low, High, GateScale, GateBias, PostScale, PostBias float32
}

// Stages is a set of the stages of an Epilogue.
type Stages uint8

// The stages, in the order that they run.
const (
	Affine Stages = 1 << iota
	Residual
	Clamp
	Gate
	Rescale
)

// Softmax normalises the exponentials along the last axis.
type Softmax struct{}

// Normalize divides the last axis by sqrt(mean square + Epsilon). With Center, it first subtracts the mean.
// With Affine, which is only for float32, each result t becomes t*scale[column] + bias[column]. Those are the second and third inputs.
type Normalize struct {
	Center, Affine bool
	Epsilon        float64
}

// Resample makes each position on an axis a weighted sum of input positions.
type Resample struct {
	Axis int
	// Filter is called with the axis's extents in the input and the result. Neither is 0.
	Filter func(in, out int) Filter
}

// Filter has Taps indices and weights for each output position. Without Weights it has one tap, which is copied.
type Filter struct {
	Taps    int
	Indices []int
	Weights []float64
}

// Literal is an integer or bool tensor whose elements follow from the inputs' sizes.
type Literal struct{ Elements dim.Shape }

// Recur runs Body once for each position on the first axis of its sequence. Its inputs
// are the sequence, States initial states, and values that every step sees. Body takes
// the same list, with one position of the sequence, and gives the next states.
// The results are the first state after each step, stacked, and then the final states.
type Recur struct {
	Body   *Graph
	States int
}

// Host is Go code, for operators too rare to have kernels. Run must write all of
// out, and may depend on sizes only through its arguments.
type Host struct {
	Run func(in, out []tensor.Tensor)
	// Varies marks a result that differs from run to run, and so is never folded.
	Varies bool
}
