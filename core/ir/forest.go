package ir

import (
	"ortolan/core/dim"
	"ortolan/core/fault"
	"ortolan/core/forest"
	"ortolan/core/tensor"
)

// Forest walks each row of [N, features] through decision trees, and gives [N, Table.Width] in the type
// of their weights. A row has at least one feature. They are float32, or for a table with Ranks, uint32 keys.
type Forest struct{ Table *forest.Table }

// Forest takes a matrix of float32 features, or for a table with Ranks, of float64 ones.
func (v *Value) Forest(table *forest.Table) *Value {
	if needed := max(table.Features, 1); v.Shape[1].Less(dim.Of(needed)) {
		fault.Raise(fault.Shape, "the input has %v features, and the trees read feature %d", v.Shape[1], needed-1)
	}
	if table.Ranks == nil {
		v = v.Cast(tensor.Float32)
	} else {
		v = v.builder.Host(func(in, out []tensor.Tensor) {
			keys := tensor.As[uint32](out[0].Data)
			for i, feature := range tensor.As[float64](in[0].Data) {
				keys[i] = table.Ranks.Key(feature)
			}
		}, []*Value{v.Cast(tensor.Float64)}, Result{tensor.Uint32, v.Shape})[0]
	}
	return v.builder.emit(Forest{table}, table.Weights.Type, dim.Shape{v.Shape[0], dim.Of(table.Width)}, v)
}
