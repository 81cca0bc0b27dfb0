package kernel

// WinogradTerms is the number of products in which Winograd's F(2×2, 3×3) gives a square of four results, in place of 36.
// Each term has a matrix of its own, and those are Gap apart.
const WinogradTerms = 16

// WinogradFilters is for the kernel that turns Panels packed panels of nine taps into panels of one tap for each term.
type WinogradFilters[T any] struct{ Out, Gap, In, Panels, TapSize T }

// WinogradInput is for the kernel that turns Rows by Columns patches into a row of each term. A patch is 4 by 4 pixels,
// and starts two after its neighbour. A row has OutStep bytes, which is PixelSize rounded up to whole vectors.
type WinogradInput[T any] struct{ Out, OutStep, Gap, In, InRowStep, PixelSize, Rows, Columns T }

// WinogradOutput is for the kernel that turns the terms' sums into Rows by Columns squares of results. Only Height by Width pixels
// from Out on exist. A row of sums is whole panels that cover Filters. If a result is not finite before the Epilogue, the word at Spoiled is set.
type WinogradOutput[T any] struct {
	Out, OutRowStep, OutStep, Height, Width T
	In, Gap, Rows, Columns, Filters         T
	Spoiled                                 T
	Epilogue[T]
}
