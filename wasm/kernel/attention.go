package kernel

// Scores is for Weigh, which turns Rows rows of Columns scores into attention weights, in place. It multiplies
// them by Scale, adds the mask where Masked is 1, and takes their softmax. The first row sees only its first
// Reach columns, and each later row one more. The other columns become 0, as does a row that is all -Inf.
// Replaces and Guarded are those of ir.Attention.
type Scores[T any] struct {
	At, Step, Rows, Columns, Reach T
	Scale, Masked, Mask, MaskStep  T
	Replaces, Guarded              T
}
