package kernel

// Streams is the number of distant places at which a product with one vector reads its matrix.
// Such a product waits for memory, and a processor fetches ahead in each of them.
const Streams = 4

// VectorProduct multiplies a vector and a matrix that is not packed. That has Rows rows of Columns floats, which are Step apart.
//
//   - DotRows writes the vector's dot product with each row.
//   - CombineRows writes the sum of the rows, each times its float in the vector.
//   - CombineIntRows does that in int32, and wraps.
type VectorProduct[T any] struct{ Out, Vector, Matrix, Step, Rows, Columns T }

// PanelProduct is for DotPanels, which multiplies a vector of Run floats by Streams lists of Panels whole panels.
// The lists are BGap apart, and their results OutGap.
type PanelProduct[T any] struct{ Out, OutGap, Vector, B, BGap, Panels, Run T }

// DotColumns is the most columns that a Dots kernel takes. Dots1 to Dots3 are Gemm for that many columns, which lie in B one after the other.
const DotColumns = 3
