package cpu

import (
	"ortolan/core/provider"
	"ortolan/core/tensor"
)

func moveKernel(step *provider.Step, moves []provider.Move) provider.Kernel {
	t, out := step.Out[0].Type, step.Out[0].Buffer()
	sources, cursors := make([]*provider.Buffer, len(moves)), make([]*tensor.Cursor, len(moves))
	for i := range moves {
		move := &moves[i]
		move.Walk = move.Simplify(1)
		sources[i], cursors[i] = out, move.Cursor(len(move.Extents)-1)
		if move.Source != provider.FromOutput {
			sources[i] = step.In[move.Source].Buffer()
		}
	}
	return func() {
		for i, move := range moves {
			cursor, last := cursors[i], len(move.Extents)-1
			for more := cursor.Start(); more; more = cursor.Next() {
				t.Copy(out.Data, move.To+cursor.Offsets[0], move.Strides[0][last],
					sources[i].Data, move.From+cursor.Offsets[1], move.Strides[1][last], move.Extents[last])
			}
		}
	}
}

// pickKernel copies, to each of count positions on an axis, the input position that pick gives.
func pickKernel(step *provider.Step, axis, count int, pick func(position int) int) provider.Kernel {
	t, in, out := step.Out[0].Type, step.In[0].Buffer(), step.Out[0].Buffer()
	outer, extent, inner := tensor.Around(step.In[0].Shape, axis)
	return func() {
		for o := range outer {
			for i := range count {
				t.Copy(out.Data, (o*count+i)*inner, 1, in.Data, (o*extent+pick(i))*inner, 1, inner)
			}
		}
	}
}
