package main

import (
	"fmt"
	"math"

	"ortolan/core/expr"
	"ortolan/core/tensor"
	"ortolan/wasm/emit"
	"ortolan/wasm/kernel"
)

// monoid is a way to combine floats, and the value that changes nothing.
type monoid struct {
	name     string
	combine  emit.Opcode
	identity float64
}

var (
	sum      = monoid{"sum", emit.Add, 0}
	greatest = monoid{"max", emit.Max, math.Inf(-1)}
	least    = monoid{"min", emit.Min, math.Inf(1)}
	// quickGreatest skips NaN, which reaches every result of a softmax through the sum instead.
	quickGreatest = monoid{combine: emit.PseudoMax, identity: math.Inf(-1)}
)

type lineArgs = kernel.Lines[argument]

func (g *generator) lines() {
	for i, m := range []monoid{sum, greatest, least} {
		g.reduceRows(kernel.SumRows+kernel.ID(i), m)
		g.reduceColumns(kernel.SumColumns+kernel.ID(i), m)
	}
	for i, op := range []expr.Op{expr.Add, expr.Max, expr.Min} {
		g.reduceIntegers(kernel.SumLongs+kernel.ID(i), op, tensor.Int64)
		g.reduceIntegers(kernel.SumInts+kernel.ID(i), op, tensor.Int32)
	}
	g.multiplyColumns()
	g.extremes()
	g.rowKernel(kernel.Softmax, "softmax", function.softmax)
	g.rowKernel(kernel.Normalize, "normalize", function.normalize)
}

// include combines x with a running total. For an extreme it takes three instructions on x86, where Max and Min take eight.
func (f function) include(m monoid, total, x emit.Vec) emit.Vec {
	quick, extreme := map[emit.Opcode]emit.Opcode{emit.Max: emit.PseudoMax, emit.Min: emit.PseudoMin}[m.combine]
	if !extreme {
		return total.Do(m.combine, x)
	}
	// A lane of all ones is a NaN, which the quick forms keep.
	x = f.Vec(x).Vec
	return total.Do(quick, x).Do(emit.Or, x.Do(emit.NotEqual, x))
}

// partialFloats is how many floats are summed before they join the total. It keeps long sums accurate.
const partialFloats = 2048

// fold combines term over a row, and gives the result in every lane.
func (f function) fold(m monoid, columns emit.Int, term func(s stretch, i int) emit.Vec) emit.Vec {
	const unroll = 4
	identity := f.Float(m.identity)
	total, done := f.Vec(identity), f.Int(emit.I(0))
	f.DoWhile(func() {
		parts := f.vectors(unroll, identity)
		f.sweep(columns.Sub(done.Int).Min(emit.I(partialFloats)), unroll, func(s stretch) {
			s.offset = f.Int(s.offset.Add(done.Mul(emit.I(4)))).Int
			f.Interleave(s.vectors, func(i int) { parts[i].Set(f.include(m, parts[i].Vec, s.valid(term(s, i), identity))) })
		})
		for _, part := range parts {
			total.Set(f.include(m, total.Vec, part.Vec))
		}
		done.Advance(emit.I(partialFloats))
	}, done.Less(columns))
	return f.across(m.combine, total.Vec)
}

// across combines the four lanes, and gives the result in each.
func (f function) across(combine emit.Opcode, lanes emit.Vec) emit.Vec {
	total := f.Vec(lanes)
	total.Set(total.Do(combine, total.Shuffle(total.Vec, 2, 3, 0, 1)))
	total.Set(total.Do(combine, total.Shuffle(total.Vec, 1, 0, 3, 2)))
	return total.Vec
}

func (f function) foldRow(m monoid, args *lineArgs, in emit.Int) emit.Vec {
	return f.fold(m, args.Columns.Int, func(s stretch, i int) emit.Vec { return s.load(in, i) })
}

func (f function) mapRow(columns, out, in emit.Int, apply func(emit.Vec) emit.Vec) {
	f.sweep(columns, 4, func(s stretch) {
		for i := range s.vectors {
			s.store(out, i, apply(s.load(in, i)))
		}
	})
}

func scaled(m monoid, args *lineArgs, total emit.Vec) emit.Vec {
	if m == sum {
		return total.Do(emit.Mul, args.Scale.float())
	}
	return total
}

func (g *generator) reduceRows(id kernel.ID, m monoid) {
	f, args := newKernel[lineArgs](g, id, m.name+"_rows")
	in, out := f.Int(args.In.Int), f.Int(args.Out.Int)
	f.Repeat(args.Rows.Int, func() {
		f.Store(out.At(0), scaled(m, args, f.foldRow(m, args, in.Int)), 4)
		in.Advance(args.InStep.Int)
		out.Advance(emit.I(4))
	})
}

func (g *generator) reduceColumns(id kernel.ID, m monoid) {
	f, args := newKernel[lineArgs](g, id, m.name+"_columns")
	step := f.Int(args.InStep.Int)
	f.sweep(args.Columns.Int, 4, func(s stretch) {
		totals, row := f.vectors(s.vectors, f.Float(m.identity)), f.Int(args.In.Int)
		f.Repeat(args.Rows.Int, func() {
			for i, total := range totals {
				total.Set(f.include(m, total.Vec, s.load(row.Int, i)))
			}
			row.Advance(step.Int)
		})
		for i, total := range totals {
			s.store(args.Out.Int, i, scaled(m, args, total.Vec).Do(m.combine, s.load(args.Out.Int, i)))
		}
	})
}

// multiplyColumns works in order and in doubles, as the portable kernel does. A product of floats may leave their range on its way.
func (g *generator) multiplyColumns() {
	f, args := newKernel[lineArgs](g, kernel.ProductColumns, "product_columns")
	step := f.Int(args.InStep.Int)
	f.sweep(args.Columns.Int, 4, func(s stretch) {
		totals, row := f.vectors(2*s.vectors, f.Double(1)), f.Int(args.In.Int)
		f.Repeat(args.Rows.Int, func() {
			for i, total := range totals {
				total.Set(total.Do(emit.DoubleMul, half(s.load(row.Int, i/2), i%2).Do(emit.Promote)))
			}
			row.Advance(step.Int)
		})
		for i := range s.vectors {
			s.store(args.Out.Int, i, demote(totals[2*i].Vec, totals[2*i+1].Vec))
		}
	})
}

func (g *generator) reduceIntegers(id kernel.ID, op expr.Op, t tensor.Type) {
	const unroll = 4
	f, args := newKernel[lineArgs](g, id, fmt.Sprint(t, "_rows_", op))
	size := t.Bits() / 8
	identity := f.Longs(map[expr.Op]uint64{expr.Max: 1 << 63, expr.Min: 1<<63 - 1}[op])
	if size == 4 {
		identity = f.Lanes(map[expr.Op]uint32{expr.Max: 1 << 31, expr.Min: 1<<31 - 1}[op])
	}
	include := func(total emit.VecVar, x emit.Vec) {
		total.Set(f.applyTyped(kernel.Typed{Op: op, Type: t}, [][]emit.Vec{{total.Vec}, {f.Vec(x).Vec}})[0])
	}
	in, out := f.Int(args.In.Int), f.Int(args.Out.Int)
	f.Repeat(args.Rows.Int, func() {
		totals := f.vectors(unroll, identity)
		f.sweep(args.Columns.Mul(emit.I(size/4)), unroll, func(s stretch) {
			for i := range s.vectors {
				include(totals[i], s.valid(s.load(in.Int, i), identity))
			}
		})
		for _, part := range totals[1:] {
			include(totals[0], part.Vec)
		}
		include(totals[0], half(totals[0].Vec, 1))
		if size == 4 {
			include(totals[0], totals[0].Shuffle(totals[0].Vec, 1, 1, 1, 1))
		}
		f.Store(out.At(0), totals[0].Vec, size)
		in.Advance(args.InStep.Int)
		out.Advance(emit.I(size))
	})
}

func (g *generator) rowKernel(id kernel.ID, name string, row func(f function, args *lineArgs, out, in emit.Int)) {
	f, args := newKernel[lineArgs](g, id, name)
	in, out := f.Int(args.In.Int), f.Int(args.Out.Int)
	f.Repeat(args.Rows.Int, func() {
		row(f, args, out.Int, in.Int)
		in.Advance(args.InStep.Int)
		out.Advance(args.InStep.Int)
	})
}

func (f function) softmax(args *lineArgs, out, in emit.Int) {
	f.softmaxBelow(f.foldRow(quickGreatest, args, in), emit.Zero, args.Columns.Int, out, in)
}

// softmaxBelow takes the row's greatest value, and divides by no less than leastTotal.
func (f function) softmaxBelow(peak, leastTotal emit.Vec, columns, out, in emit.Int) {
	total := f.fold(sum, columns, func(s stretch, i int) emit.Vec {
		exponential := f.render(expr.Exp, s.load(in, i).Do(emit.Sub, peak))
		s.store(out, i, exponential)
		return exponential
	})
	scale := f.Vec(f.Float(1).Do(emit.Div, total.Do(emit.PseudoMax, leastTotal)))
	f.mapRow(columns, out, out, func(x emit.Vec) emit.Vec { return x.Do(emit.Mul, scale.Vec) })
}

func (f function) normalize(args *lineArgs, out, in emit.Int) {
	mean := f.Vec(emit.Zero)
	f.If(args.Center.Int, func() {
		// Summing distances from the first value keeps the mean exact for a flat row, however large its values.
		first := f.Vec(in.At(0).Splat(4))
		distances := f.fold(sum, args.Columns.Int, func(s stretch, i int) emit.Vec { return s.load(in, i).Do(emit.Sub, first.Vec) })
		mean.Set(scaled(sum, args, distances).Do(emit.Add, first.Vec))
	})
	squares := f.fold(sum, args.Columns.Int, func(s stretch, i int) emit.Vec {
		deviation := f.Vec(s.load(in, i).Do(emit.Sub, mean.Vec))
		return deviation.Do(emit.Mul, deviation.Vec)
	})
	scale := f.Vec(f.Float(1).Do(emit.Div, scaled(sum, args, squares).Do(emit.Add, args.Epsilon.float()).Do(emit.Sqrt)))
	standard := func(x emit.Vec) emit.Vec { return x.Do(emit.Sub, mean.Vec).Do(emit.Mul, scale.Vec) }
	f.IfElse(args.Affine.Int, func() {
		gains, biases := f.Int(args.Gains.Int), f.Int(args.Biases.Int)
		f.sweep(args.Columns.Int, 4, func(s stretch) {
			for i := range s.vectors {
				s.store(out, i, f.mulAdd(standard(s.load(in, i)), s.load(gains.Int, i), s.load(biases.Int, i)))
			}
		})
	}, func() { f.mapRow(args.Columns.Int, out, in, standard) })
}
