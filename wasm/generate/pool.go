package main

import (
	"math"

	"ortolan/wasm/emit"
	"ortolan/wasm/kernel"
)

type poolArgs = kernel.Pool[argument]

// pooling emits the code for a stretch of results. They lie position bytes into their row of floats, and start is their first input.
type pooling func(s stretch, args *poolArgs, p poolPlace)

type poolPlace struct {
	start, outRow, position, rowScale emit.Int
	// load gives vector i of the stretch at a tap.
	load func(at emit.Int, i int) emit.Vec
}

func (g *generator) pools() {
	for i, name := range []string{"_of_steps", "", "_of_evens"} {
		first := []kernel.ID{kernel.PoolMaxOfSteps, kernel.PoolMax, kernel.PoolMaxOfEvens}[i]
		g.pool(first, "pool_max"+name, i, combineTaps(quickGreatest, false))
		g.pool(first+1, "pool_sum"+name, i, combineTaps(sum, true))
		g.pool(first+2, "pool_arg_max"+name, i, findGreatestTap)
	}
	g.pool(kernel.PoolAdd, "pool_add", 1, combineTaps(sum, false))
}

// pool reads every strideth float. With 0 for that, the distance is an argument.
func (g *generator) pool(id kernel.ID, name string, stride int, compute pooling) {
	f, args := newKernel[poolArgs](g, id, name)
	step, unroll := emit.I(4*stride), 4
	if stride == 0 {
		step, unroll = f.Int(args.InStep.Int).Int, 2
	}
	loader := func(s stretch) func(at emit.Int, i int) emit.Vec {
		switch stride {
		case 1:
			return func(at emit.Int, i int) emit.Vec { return at.At(16 * i).Vec() }
		case 2:
			return func(at emit.Int, i int) emit.Vec { return at.At(32*i).Vec().Shuffle(at.At(32*i+16).Vec(), 0, 2, 4, 6) }
		}
		// Spare lanes repeat the last one, because their own floats may lie far past the input.
		var offsets [4]emit.Int
		for lane := range offsets {
			if offsets[lane] = emit.I(lane); s.lanes != nil {
				offsets[lane] = offsets[lane].Min(s.lanes.Sub(emit.I(1)))
			}
			offsets[lane] = f.Int(offsets[lane].Mul(step)).Int
		}
		return func(at emit.Int, i int) emit.Vec {
			first := f.Int(at.Add(step.Mul(emit.I(4 * i))))
			return emit.Gather(func(lane int) emit.Address { return first.Add(offsets[lane]).At(0) })
		}
	}
	inRow, outRow, rowScale := f.Int(args.In.Int), f.Int(args.Out.Int), f.Int(args.RowScales.Int)
	f.Repeat(args.Rows.Int, func() {
		in, position := f.Int(inRow.Int), f.Int(emit.I(0))
		f.Repeat(args.Pixels.Int, func() {
			f.sweep(args.Length.Int, unroll, func(s stretch) {
				compute(s, args, poolPlace{f.Int(in.Add(s.offset.Mul(step.Div(emit.I(4))))).Int, outRow.Int, position.Int, rowScale.Int, loader(s)})
			})
			in.Advance(args.InStep.Int)
			position.Advance(args.Length.Mul(emit.I(4)))
		})
		inRow.Advance(args.InRowStep.Int)
		outRow.Advance(args.OutRowStep.Int)
		rowScale.Advance(emit.I(4))
	})
}

func combineTaps(m monoid, scales bool) pooling {
	return func(s stretch, args *poolArgs, p poolPlace) {
		totals, tap := s.function.vectors(s.vectors, s.Float(m.identity)), s.Int(args.Taps.Int)
		s.Repeat(args.TapCount.Int, func() {
			at := s.Int(p.start.Add(tap.At(0).Int()))
			for i, total := range totals {
				total.Set(total.Do(m.combine, p.load(at.Int, i)))
			}
			tap.Advance(emit.I(4))
		})
		for i, total := range totals {
			if scales {
				total.Set(total.Do(emit.Mul, s.load(args.Scales.Add(p.position), i).Do(emit.Mul, p.rowScale.At(0).Splat(4))))
			}
			s.store(p.outRow.Add(p.position), i, total.Vec)
		}
	}
}

func findGreatestTap(s stretch, args *poolArgs, p poolPlace) {
	none := s.Lanes(1<<32 - 1)
	records, found := s.function.vectors(s.vectors, s.Float(math.Inf(-1))), s.function.vectors(s.vectors, none)
	tap, place := s.Int(args.Taps.Int), s.Int(args.Places.Int)
	s.Repeat(args.TapCount.Int, func() {
		at, distance := s.Int(p.start.Add(tap.At(0).Int())), s.Vec(place.At(0).Splat(4))
		for i, record := range records {
			x := s.Vec(p.load(at.Int, i))
			found[i].Set(choose(record.Do(emit.LessEqual, x.Vec), distance.Vec, found[i].Vec))
			record.Set(record.Do(emit.PseudoMax, x.Vec))
		}
		advanceAll([]emit.IntVar{tap, place}, emit.I(4))
	})
	for i, distance := range found {
		first := s.load(args.Scales.Add(p.position), i).Do(emit.IntAdd, p.rowScale.At(0).Int().Add(args.Base.Int).Splat())
		s.storeLongs(p.outRow.Add(p.position.Mul(emit.I(2))), i, s.Vec(first.Do(emit.IntAdd, distance.Vec).Do(emit.Or, distance.Do(emit.Equal32, none))).Vec)
	}
}
