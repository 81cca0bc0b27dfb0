package kernel

// Indices is for Locate32 and Locate64, which read Count indices of that width, InStep apart. Each is checked against
// Extent, counted from the end if negative, and multiplied by Stride. The product is added to Base + i*Pace, or with
// Adds to what Out holds, and is written as 32 bits, OutStep apart. A bad index counts as 0, and is reported in Fault.
type Indices[T any] struct{ Out, OutStep, In, InStep, Count, Extent, Stride, Base, Pace, Adds, Fault T }

// IndexFault is what a Locate kernel writes for the first bad index. Extent is 0 until then.
type IndexFault struct{ Index, Extent int64 }

// Cells is for the kernels that move Count cells of Size bytes, in each of Rows rows. They are consecutive in Dense,
// and cell i is number Offsets[i] in Sparse. PickCells fills Dense. PlaceCells
// writes to Sparse, and AddCells, MulCells, MaxCells and MinCells combine floats with those that are there. AddLongCells adds int64s.
type Cells[T any] struct{ Dense, DenseRowStep, Sparse, SparseRowStep, Offsets, Rows, Count, Size T }

// Series is for RunningSum32, which takes floats, and RunningSum64, which takes integers. Each of Rows
// rows, which are RowStep apart, has Count elements, which are Step apart. Out is laid out like In.
type Series[T any] struct{ Out, In, RowStep, Step, Rows, Count T }

// Ranking is for Top, which is ir.Top on Rows rows of Columns floats. It writes Count int64s for each. Least is 1 or 0.
// TopOfLongs takes int64s. TopOfFew is for short rows, and works in 16 bytes at Keys for each column.
type Ranking[T any] struct{ Out, In, Rows, Columns, Count, Least, Keys T }

// Translation is for LookUp, which replaces each of Count bytes with its entry in Table.
type Translation[T any] struct{ Out, In, Table, Count T }

// Suppression is for Suppress, which is ir.Suppress on Count boxes, with room for Most in Out. It writes only the positions that it picks.
// A call returns once it has made about Budget comparisons, and the next goes on from the Progress at State.
// It works in 8 bytes at Heap for each box, and GroupSize at Kept for every four in Out. Score and Overlap are floats, and Centered is 1 or 0.
type Suppression[T any] struct{ Out, Boxes, Scores, Count, Most, Score, Overlap, Centered, Budget, State, Heap, Kept T }

// GroupSize is that of four boxes: a vector each for their tops, lefts, bottoms, rights and areas.
const GroupSize = 80

// Progress counts the boxes that are yet to be tried, and those that are picked. Zeros start a suppression, and it ends with none waiting.
type Progress[T any] struct{ Waiting, Picked T }

// Listing is for TruePositions, which writes the int32 places of the first Count bytes at In whose lowest bit is set. That many must exist.
type Listing[T any] struct{ Out, In, Count T }
