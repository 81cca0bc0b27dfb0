package main

import (
	"math"

	"ortolan/wasm/emit"
	"ortolan/wasm/kernel"
)

// top keeps the best of a row in a heap, in the result's own memory, with the worst on top. An entry
// has a key, which is less for a better value, above its position. Four keys at a time are tested against the worst.
func (g *generator) top() {
	f, args := newKernel[kernel.Ranking[argument]](g, kernel.Top, "top")
	heap, row, count, columns := f.Int(args.Out.Int), f.Int(args.In.Int), f.Int(args.Count.Int), f.Int(args.Columns.Int)
	flip := f.Vec(args.Least.Sub(emit.I(1)).Splat())
	keys := func(position emit.Int) emit.Vec {
		// Adding 0 turns -0 into 0.
		x := f.Vec(row.Add(position.Mul(emit.I(4))).At(0).Vec().Do(emit.Add, f.Lanes(0)))
		ordered := x.Do(emit.Xor, x.Do(emit.IntLess, f.Lanes(0)).ShiftRight(1))
		return choose(x.Do(emit.Equal, x.Vec), ordered, f.Lanes(math.MaxInt32)).Do(emit.Xor, flip.Vec)
	}
	entry := func(position emit.Int) emit.Long { return f.Long(keys(position).FirstLane().Above(position)).Long }
	slot := func(index emit.Int) emit.Address { return heap.Add(index.Mul(emit.I(8))).At(0) }
	f.Repeat(args.Rows.Int, func() {
		next := f.Int(count.Int)
		f.DoWhile(func() {
			next.Advance(emit.I(-1))
			f.sink(heap.Int, count.Int, next.Int, entry(next.Int))
		}, next.Int)

		next.Set(count.Int)
		worst := f.Vec(heap.At(4).Splat(4))
		f.While(next.Less(columns.Int), func() {
			f.If(keys(next.Int).Do(emit.IntLess, worst.Vec).AnySet(), func() {
				position := f.Int(next.Int)
				f.Repeat(columns.Sub(next.Int).Min(emit.I(4)), func() {
					candidate := entry(position.Int)
					f.If(candidate.Less(heap.At(0).Long()), func() { f.sink(heap.Int, count.Int, emit.I(0), candidate) })
					position.Advance(emit.I(1))
				})
				worst.Set(heap.At(4).Splat(4))
			})
			next.Advance(emit.I(4))
		})

		next.Set(count.Int)
		f.DoWhile(func() {
			next.Advance(emit.I(-1))
			position := f.Int(heap.At(0).Int())
			f.sink(heap.Int, next.Int, emit.I(0), f.Long(slot(next.Int).Long()).Long)
			f.StoreLong(slot(next.Int), position.Signed())
		}, next.Int)
		heap.Advance(count.Mul(emit.I(8)))
		row.Advance(columns.Mul(emit.I(4)))
	})
}

// sink puts an entry at a hole in a heap, or as far below it as it belongs.
func (f function) sink(heap, count, index emit.Int, entry emit.Long) {
	// These are offsets in bytes.
	hole, end := f.Int(index.Mul(emit.I(8))), f.Int(count.Mul(emit.I(8)))
	half := f.Int(end.Div(emit.I(16)).Mul(emit.I(8)))
	f.While(hole.Less(half.Int), func() {
		child := f.Int(hole.Add(hole.Int).Add(emit.I(8)))
		sibling := child.Add(emit.I(8)).Min(end.Sub(emit.I(8)))
		child.Advance(heap.Add(child.Int).At(0).Long().Less(heap.Add(sibling).At(0).Long()).Mul(emit.I(8)))
		greater := f.Long(heap.Add(child.Int).At(0).Long())
		f.IfElse(entry.Less(greater.Long), func() {
			f.StoreLong(heap.Add(hole.Int).At(0), greater.Long)
			hole.Set(child.Int)
		}, func() { half.Set(emit.I(0)) })
	})
	f.StoreLong(heap.Add(hole.Int).At(0), entry)
}
