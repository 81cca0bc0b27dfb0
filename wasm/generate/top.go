package main

import (
	"math"

	"ortolan/wasm/emit"
	"ortolan/wasm/kernel"
)

type rankingArgs = kernel.Ranking[argument]

// ranker is how Top sees a row of one type.
type ranker struct {
	// entry stands for a position in the heap, and has it in its low half. less is 1 where a is the better of two.
	entry func(position emit.Int) emit.Long
	less  func(a, b emit.Long) emit.Int
	// bar makes an entry ready for beaten, which is 1 if any of four elements from position on may be better.
	bar    func(entry emit.Address) emit.Vec
	beaten func(bar emit.Vec, position emit.Int) emit.Int
}

func (g *generator) tops() {
	g.top(kernel.Top, "top", 4, function.floatRanker)
	g.top(kernel.TopOfLongs, "top_of_longs", 8, function.longRanker)
	g.topOfFew()
}

// floatKeys gives integers that are less for better values, and below math.MaxInt32. flip is all ones where great values are better.
func (f function) floatKeys(values, flip emit.Vec) emit.Vec {
	// Adding 0 turns -0 into 0.
	x := f.Vec(values.Do(emit.Add, f.Lanes(0)))
	ordered := x.Do(emit.Xor, x.Do(emit.IntLess, f.Lanes(0)).ShiftRight(1))
	return choose(x.Do(emit.Equal, x.Vec), ordered, f.Lanes(math.MaxInt32-1)).Do(emit.Xor, flip)
}

// floatRanker puts a key above each position.
func (f function) floatRanker(row, flip emit.Int) ranker {
	flips := f.Vec(flip.Splat())
	keys := func(position emit.Int) emit.Vec {
		return f.floatKeys(row.Add(position.Mul(emit.I(4))).At(0).Vec(), flips.Vec)
	}
	return ranker{
		entry:  func(position emit.Int) emit.Long { return f.Long(keys(position).FirstLane().Above(position)).Long },
		less:   emit.Long.Less,
		bar:    func(entry emit.Address) emit.Vec { return entry.Splat(8).Shuffle(emit.Zero, 1, 1, 1, 1) },
		beaten: func(bar emit.Vec, position emit.Int) emit.Int { return keys(position).Do(emit.IntLess, bar).AnySet() },
	}
}

// longRanker has no room for keys, and reads them from the row.
func (f function) longRanker(row, flip emit.Int) ranker {
	flips := f.Vec(flip.Splat())
	element := func(position emit.Int) emit.Int { return row.Add(position.Mul(emit.I(8))) }
	key := func(entry emit.Long) emit.Long {
		return f.Long(element(entry.Low()).At(0).Long().Xor(flip.Signed())).Long
	}
	return ranker{
		entry: func(position emit.Int) emit.Long { return f.Long(position.Signed()).Long },
		less: func(a, b emit.Long) emit.Int {
			x, y := key(a), key(b)
			return y.Less(x).Less(x.Less(y).Add(a.Less(b)))
		},
		bar: func(entry emit.Address) emit.Vec { return element(entry.Int()).At(0).Splat(8).Do(emit.Xor, flips.Vec) },
		beaten: func(bar emit.Vec, position emit.Int) emit.Int {
			below := func(offset int) emit.Vec {
				return element(position).At(offset).Vec().Do(emit.Xor, flips.Vec).Do(emit.Less64, bar)
			}
			return below(0).Do(emit.Or, below(16)).AnySet()
		},
	}
}

// top keeps the best of a row in a heap, in the result's own memory, with the worst on top.
func (g *generator) top(id kernel.ID, name string, size int, newRanker func(f function, row, flip emit.Int) ranker) {
	f, args := newKernel[rankingArgs](g, id, name)
	heap, row, count, columns := f.Int(args.Out.Int), f.Int(args.In.Int), f.Int(args.Count.Int), f.Int(args.Columns.Int)
	r := newRanker(f, row.Int, f.Int(args.Least.Sub(emit.I(1))).Int)
	slot := func(index emit.Int) emit.Address { return heap.Add(index.Mul(emit.I(8))).At(0) }
	f.Repeat(args.Rows.Int, func() {
		next := f.Int(count.Int)
		f.DoWhile(func() {
			next.Advance(emit.I(-1))
			f.sink(r, heap.Int, count.Int, next.Int, r.entry(next.Int))
		}, next.Int)

		next.Set(count.Int)
		worst := f.Vec(r.bar(heap.At(0)))
		f.While(next.Less(columns.Int), func() {
			f.If(r.beaten(worst.Vec, next.Int), func() {
				position := f.Int(next.Int)
				f.Repeat(columns.Sub(next.Int).Min(emit.I(4)), func() {
					candidate := r.entry(position.Int)
					f.If(r.less(candidate, heap.At(0).Long()), func() { f.sink(r, heap.Int, count.Int, emit.I(0), candidate) })
					position.Advance(emit.I(1))
				})
				worst.Set(r.bar(heap.At(0)))
			})
			next.Advance(emit.I(4))
		})

		next.Set(count.Int)
		f.DoWhile(func() {
			next.Advance(emit.I(-1))
			position := f.Int(heap.At(0).Int())
			f.sink(r, heap.Int, next.Int, emit.I(0), f.Long(slot(next.Int).Long()).Long)
			f.StoreLong(slot(next.Int), position.Signed())
		}, next.Int)
		heap.Advance(count.Mul(emit.I(8)))
		row.Advance(columns.Mul(emit.I(size)))
	})
}

// sink puts an entry at a hole in a heap, or as far below it as it belongs.
func (f function) sink(r ranker, heap, count, index emit.Int, entry emit.Long) {
	// These are offsets in bytes. The entries before parents have a child, and those before full have two.
	half := func(n emit.Int) emit.IntVar { return f.Int(n.Div(emit.I(2)).Mul(emit.I(8))) }
	hole, parents, full := f.Int(index.Mul(emit.I(8))), half(count), half(count.Sub(count.Min(emit.I(1))))
	slot := func(offset emit.Int, further int) emit.Long { return heap.Add(offset).At(further).Long() }
	descend := func(child emit.Int) {
		greater := f.Long(slot(child, 0))
		f.IfElse(r.less(entry, greater.Long), func() {
			f.StoreLong(heap.Add(hole.Int).At(0), greater.Long)
			hole.Set(child)
		}, func() {
			parents.Set(emit.I(0))
			full.Set(emit.I(0))
		})
	}
	// A lone child is left until last, which keeps its test out of the chain of loads.
	f.While(hole.Less(full.Int), func() {
		pair := f.Int(hole.Add(hole.Int))
		descend(f.Int(pair.Add(emit.I(8)).Add(r.less(slot(pair.Int, 8), slot(pair.Int, 16)).Mul(emit.I(8)))).Int)
	})
	f.If(hole.Less(parents.Int), func() { descend(f.Int(hole.Add(hole.Int).Add(emit.I(8))).Int) })
	f.StoreLong(heap.Add(hole.Int).At(0), entry)
}

// topOfFew gives each of four rows a lane, and strikes out the best key of each in every pass. No branch depends on the data.
// Where fewer rows are left, the last is done again.
func (g *generator) topOfFew() {
	f, args := newKernel[rankingArgs](g, kernel.TopOfFew, "top_of_few")
	flip, first, keys := f.Vec(args.Least.Sub(emit.I(1)).Splat()), f.Int(emit.I(0)), f.Int(args.Keys.Int)
	f.DoWhile(func() {
		var in, out [4]emit.IntVar
		for lane := range in {
			row := f.Int(first.Add(emit.I(lane)).Min(args.Rows.Sub(emit.I(1))))
			in[lane], out[lane] = f.Int(args.In.Add(row.Mul(args.Columns.Int).Mul(emit.I(4)))), f.Int(args.Out.Add(row.Mul(args.Count.Int).Mul(emit.I(8))))
		}
		at := f.Int(keys.Int)
		f.Repeat(args.Columns.Int, func() {
			f.Store(at.At(0), f.floatKeys(emit.Gather(func(lane int) emit.Address { return in[lane].At(0) }), flip.Vec), 16)
			advanceAll(in[:], emit.I(4))
			at.Advance(emit.I(16))
		})
		f.Repeat(args.Count.Int, func() {
			best, found, number := f.Vec(f.Lanes(math.MaxInt32)), f.Vec(emit.Zero), f.Vec(emit.Zero)
			at.Set(keys.Int)
			f.Repeat(args.Columns.Int, func() {
				key := f.Vec(at.At(0).Vec())
				found.Set(found.Do(emit.Max32, key.Do(emit.IntLess, best.Vec).Do(emit.And, number.Vec)))
				best.Set(best.Do(emit.Min32, key.Vec))
				number.Set(number.Do(emit.IntAdd, f.Lanes(1)))
				at.Advance(emit.I(16))
			})
			for lane := range out {
				position := f.Int(found.Shuffle(found.Vec, lane, lane, lane, lane).FirstLane())
				f.StoreInt(keys.Add(position.Mul(emit.I(16))).At(4*lane), emit.I(math.MaxInt32))
				f.StoreLong(out[lane].At(0), position.Signed())
			}
			advanceAll(out[:], emit.I(8))
		})
		first.Advance(emit.I(4))
	}, first.Less(args.Rows.Int))
}
