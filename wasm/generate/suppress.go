package main

import (
	"ortolan/wasm/emit"
	"ortolan/wasm/kernel"
)

type suppressionArgs = kernel.Suppression[argument]

// box has each measure in a vector, in the order of kernel.GroupSize.
type box [5]emit.Vec

const (
	boxTop = iota
	boxLeft
	boxBottom
	boxRight
	boxArea
)

// byScore orders a heap whose entries have a score's key above the inverted position, so that the best is on top.
var byScore = ranker{less: emit.Long.Less}

func (g *generator) suppress() {
	f, args := newKernel[suppressionArgs](g, kernel.Suppress, "suppress")
	state := argumentsAt[kernel.Progress[argument]](f.Int(args.State.Int).Int, 0, 8)
	heap, waiting, picked, work := f.Int(args.Heap.Int), f.Int(state.Waiting.Int), f.Int(state.Picked.Int), f.Int(emit.I(0))
	f.If(waiting.Equal(emit.I(0)), func() { f.collectScores(args, heap.Int, waiting) })
	f.While(waiting.Select(work.Less(args.Budget.Int), emit.I(0)), func() {
		position := f.Int(emit.I(-1).Sub(heap.At(0).Int()))
		waiting.Advance(emit.I(-1))
		f.sink(byScore, heap.Int, waiting.Int, emit.I(0), f.Long(heap.Add(waiting.Mul(emit.I(8))).At(0).Long()).Long)
		next := f.loadBox(args.Boxes.Add(position.Mul(emit.I(16))), args.Centered.Int)
		f.If(f.standsApart(next, args, picked.Int), func() {
			lane := f.Int(picked.Masked(3))
			group := f.Int(args.Kept.Add(picked.Div(emit.I(4)).Mul(emit.I(kernel.GroupSize))))
			// A group's first box fills its spare lanes too.
			f.If(lane.Equal(emit.I(0)), func() {
				for i, measure := range next {
					f.Store(group.At(16*i), measure, 16)
				}
			})
			for i, measure := range next {
				f.Store(group.Add(lane.Mul(emit.I(4))).At(16*i), measure, 4)
			}
			f.StoreInt(args.Out.Add(picked.Mul(emit.I(4))).At(0), position.Int)
			picked.Advance(emit.I(1))
			waiting.Set(picked.Less(args.Most.Int).Select(waiting.Int, emit.I(0)))
		})
		work.Advance(picked.Int)
	})
	f.StoreInt(state.Waiting.at, waiting.Int)
	f.StoreInt(state.Picked.at, picked.Int)
}

// collectScores makes a heap of the scores that pass the threshold, and adds their number to waiting, which is 0.
func (f function) collectScores(args *suppressionArgs, heap emit.Int, waiting emit.IntVar) {
	scores, threshold := f.Int(args.Scores.Int), f.Vec(args.Score.float())
	slot := func(index emit.Int) emit.Address { return heap.Add(index.Mul(emit.I(8))).At(0) }
	f.sweep(args.Count.Int, 4, func(s stretch) {
		passing := f.Int(emit.I(0))
		for i := range s.vectors {
			x := f.Vec(s.load(scores.Int, i))
			passes := x.Do(emit.LessEqual, threshold.Vec).Do(emit.Xor, x.Do(emit.Equal, x.Vec))
			passing.Set(passing.Or(s.valid(passes, emit.Zero).Signs().Mul(emit.I(1 << (4 * i)))))
		}
		f.While(passing.Int, func() {
			position := f.Int(s.offset.Div(emit.I(4)).Add(passing.TrailingZeros()))
			key := f.floatKeys(scores.Add(position.Mul(emit.I(4))).At(0).Splat(4), f.Lanes(0))
			f.StoreLong(slot(waiting.Int), key.FirstLane().Above(emit.I(-1).Sub(position.Int)))
			waiting.Advance(emit.I(1))
			passing.Set(passing.And(passing.Sub(emit.I(1))))
		})
	})
	parent := f.Int(waiting.Div(emit.I(2)))
	f.While(parent.Int, func() {
		parent.Advance(emit.I(-1))
		f.sink(byScore, heap, waiting.Int, parent.Int, f.Long(slot(parent.Int).Long()).Long)
	})
}

// loadBox gives each measure in every lane. A NaN among the four numbers reaches the area.
func (f function) loadBox(address, centered emit.Int) (b box) {
	numbers := f.Vec(address.At(0).Vec())
	first, second := f.Vec(numbers.Shuffle(numbers.Vec, 0, 1, 0, 1)), f.Vec(numbers.Shuffle(numbers.Vec, 2, 3, 2, 3))
	low, high := f.Vec(first.Do(emit.Min, second.Vec)), f.Vec(first.Do(emit.Max, second.Vec))
	// These have x before y, which changes no overlap.
	f.If(centered, func() {
		reach := f.Vec(second.Do(emit.Mul, f.Float(0.5)))
		low.Set(first.Do(emit.Sub, reach.Vec))
		high.Set(first.Do(emit.Add, reach.Vec))
	})
	for i := range boxArea {
		corner, lane := [...]emit.Vec{low.Vec, high.Vec}[i/2], i%2
		b[i] = f.Vec(corner.Shuffle(corner, lane, lane, lane, lane)).Vec
	}
	b[boxArea] = f.Vec(b[boxBottom].Do(emit.Sub, b[boxTop]).Do(emit.Mul, b[boxRight].Do(emit.Sub, b[boxLeft]))).Vec
	return b
}

// standsApart is 1 if b overlaps none of the boxes that are picked by more than the threshold.
func (f function) standsApart(b box, args *suppressionArgs, picked emit.Int) emit.Int {
	group, threshold, overlaps := f.Int(args.Kept.Int), f.Vec(args.Overlap.float()), f.Int(emit.I(0))
	end := f.Int(group.Add(picked.Add(emit.I(3)).Div(emit.I(4)).Mul(emit.I(kernel.GroupSize))))
	f.While(group.Less(end.Int), func() {
		other := func(measure int) emit.Vec { return group.At(16 * measure).Vec() }
		common := func(from, to int) emit.Vec {
			return other(to).Do(emit.PseudoMin, b[to]).Do(emit.Sub, other(from).Do(emit.PseudoMax, b[from])).Do(emit.PseudoMax, f.Lanes(0))
		}
		shared := f.Vec(common(boxTop, boxBottom).Do(emit.Mul, common(boxLeft, boxRight)))
		union := b[boxArea].Do(emit.Add, other(boxArea)).Do(emit.Sub, shared.Vec)
		f.If(threshold.Do(emit.Less, shared.Do(emit.Div, union)).Signs(), func() {
			overlaps.Set(emit.I(1))
			end.Set(emit.I(0))
		})
		group.Advance(emit.I(kernel.GroupSize))
	})
	return overlaps.Equal(emit.I(0))
}
