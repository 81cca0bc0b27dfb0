package main

import (
	"ortolan/wasm/emit"
	"ortolan/wasm/kernel"
)

func (g *generator) extremes() {
	for i, m := range []monoid{greatest, least} {
		g.findInRows(kernel.ArgMaxRows+kernel.ID(i), m)
		g.findInColumns(kernel.ArgMaxColumns+kernel.ID(i), m)
	}
}

// findInRows takes a row's extreme, and then looks for it. A NaN extreme equals nothing, and is found as the first NaN.
func (g *generator) findInRows(id kernel.ID, m monoid) {
	f, args := newKernel[lineArgs](g, id, "arg_"+m.name+"_rows")
	in, out := f.Int(args.In.Int), f.Int(args.Out.Int)
	f.Repeat(args.Rows.Int, func() {
		extreme, at, lanes := f.foldRow(m, args, in.Int), f.Int(in.Sub(emit.I(16))), f.Int(emit.I(0))
		f.DoWhile(func() {
			at.Advance(emit.I(16))
			x := f.Vec(at.At(0).Vec())
			lanes.Set(x.Do(emit.Equal, extreme).Do(emit.Or, x.Do(emit.NotEqual, x.Vec)).Signs())
		}, lanes.Equal(emit.I(0)))
		f.StoreLong(out.At(0), at.Sub(in.Int).Div(emit.I(4)).Add(lanes.TrailingZeros()).Signed())
		in.Advance(args.InStep.Int)
		out.Advance(emit.I(8))
	})
}

func (g *generator) findInColumns(id kernel.ID, m monoid) {
	f, args := newKernel[lineArgs](g, id, "arg_"+m.name+"_columns")
	step := f.Int(args.InStep.Int)
	f.sweep(args.Columns.Int, 4, func(s stretch) {
		records, positions := f.vectors(s.vectors, f.Float(m.identity)), f.vectors(s.vectors, emit.Zero)
		row, number := f.Int(args.In.Int), f.Vec(emit.Zero)
		f.Repeat(args.Rows.Int, func() {
			for i, record := range records {
				x := f.Vec(s.load(row.Int, i))
				low, high := x.Vec, record.Vec
				if m == least {
					low, high = high, low
				}
				better := low.Do(emit.LessEqual, high).Do(emit.Not).Do(emit.And, record.Do(emit.Equal, record.Vec))
				positions[i].Set(positions[i].Do(emit.Max32, better.Do(emit.And, number.Vec)))
				record.Set(f.include(m, record.Vec, x.Vec))
			}
			row.Advance(step.Int)
			number.Set(number.Do(emit.IntAdd, f.Lanes(1)))
		})
		for i, found := range positions {
			s.storeLongs(args.Out.Int, i, found.Vec)
		}
	})
}

// storeLongs is store for a run of int64s, from lanes of int32.
func (s stretch) storeLongs(run emit.Int, i int, lanes emit.Vec) {
	at, low, high := s.Int(run.Add(s.offset.Mul(emit.I(2)))), s.Vec(lanes.Do(emit.WidenInt32)), lanes.Do(emit.WidenInt32.High())
	if s.lanes == nil {
		s.Store(at.At(32*i), low.Vec, 16)
		s.Store(at.At(32*i+16), high, 16)
		return
	}
	s.If(s.lanes.Masked(2), func() {
		s.Store(at.At(0), low.Vec, 16)
		at.Advance(emit.I(16))
		low.Set(high)
	})
	s.If(s.lanes.Masked(1), func() { s.Store(at.At(0), low.Vec, 8) })
}
