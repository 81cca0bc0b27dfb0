package main

import (
	"ortolan/wasm/emit"
	"ortolan/wasm/kernel"
)

// Along one axis, with inputs d and weights g, the four terms are
//
//	m0 = (d0 - d2) g0    m1 = (d1 + d2) (g0 + g1 + g2)/2    m2 = (d2 - d1) (g0 - g1 + g2)/2    m3 = (d1 - d3) g2
//
// and the results are m0 + m1 + m2 and m1 - m2 - m3. So each reads only the inputs of its own window.
func (g *generator) winograd() {
	g.winogradFilters()
	g.winogradInput()
	g.winogradOutput()
}

// inputTerm is made only when it is needed, because registers are short.
func inputTerm(term int, d func(i int) emit.Vec) emit.Vec {
	operands, op := [4][2]int{{0, 2}, {1, 2}, {2, 1}, {1, 3}}[term], emit.Sub
	if term == 1 {
		op = emit.Add
	}
	return d(operands[0]).Do(op, d(operands[1]))
}

func (f function) filterTerms(g [3]emit.Vec) [4]emit.Vec {
	ends, middle := f.Vec(g[0].Do(emit.Add, g[2]).Do(emit.Mul, f.Float(0.5))), f.Vec(g[1].Do(emit.Mul, f.Float(0.5)))
	return [4]emit.Vec{g[0], ends.Do(emit.Add, middle.Vec), ends.Do(emit.Sub, middle.Vec), g[2]}
}

func (f function) results(m [4]emit.Vec) [2]emit.VecVar {
	return [2]emit.VecVar{f.Vec(m[0].Do(emit.Add, m[1]).Do(emit.Add, m[2])), f.Vec(m[1].Do(emit.Sub, m[2]).Do(emit.Sub, m[3]))}
}

// strider returns a function that gives first, and then an address step further on at each call.
func (f function) strider(first, step emit.Int) func() emit.Int {
	next := f.Int(first)
	return func() emit.Int {
		at := f.Int(next.Int)
		next.Advance(step)
		return at.Int
	}
}

func (g *generator) winogradFilters() {
	f, args := newKernel[kernel.WinogradFilters[argument]](g, kernel.TransformFilters, "transform_filters")
	in, out, tapSize, gap := f.Int(args.In.Int), f.Int(args.Out.Int), f.Int(args.TapSize.Int), f.Int(args.Gap.Int)
	f.Repeat(args.Panels.Int, func() {
		f.Repeat(tapSize.Div(emit.I(16)), func() {
			tap, term := f.strider(in.Int, tapSize.Int), f.strider(out.Int, gap.Int)
			var taps, columns [3][4]emit.Vec
			for i := range 9 {
				taps[i%3][i/3] = f.Vec(tap().At(0).Vec()).Vec
			}
			for x := range columns {
				columns[x] = f.filterTerms([3]emit.Vec(taps[x][:3]))
			}
			for y := range 4 {
				for _, value := range f.filterTerms([3]emit.Vec{f.Vec(columns[0][y]).Vec, f.Vec(columns[1][y]).Vec, f.Vec(columns[2][y]).Vec}) {
					f.Store(term().At(0), value, 16)
				}
			}
			advanceAll([]emit.IntVar{in, out}, emit.I(16))
		})
		in.Advance(tapSize.Mul(emit.I(8)))
	})
}

func (g *generator) winogradInput() {
	f, args := newKernel[kernel.WinogradInput[argument]](g, kernel.TransformInput, "transform_input")
	line, out := f.Int(args.In.Int), f.Int(args.Out.Int)
	pixelSize, rowStep, gap := f.Int(args.PixelSize.Int), f.Int(args.InRowStep.Int), f.Int(args.Gap.Int)
	f.Repeat(args.Rows.Int, func() {
		patch := f.Int(line.Int)
		f.Repeat(args.Columns.Int, func() {
			in := f.Int(patch.Int)
			f.Repeat(args.OutStep.Div(emit.I(16)), func() {
				var pixels [4][]emit.Vec
				pixel := func(y, x int) emit.Vec {
					if pixels[y] == nil {
						next := f.strider(in.Add(rowStep.Mul(emit.I(y))), pixelSize.Int)
						for range 4 {
							pixels[y] = append(pixels[y], f.Vec(next().At(0).Vec()).Vec)
						}
					}
					return pixels[y][x]
				}
				term := f.strider(out.Int, gap.Int)
				for y := range 4 {
					var row [4]emit.Vec
					for x := range row {
						row[x] = f.Vec(inputTerm(y, func(i int) emit.Vec { return pixel(i, x) })).Vec
					}
					for x := range row {
						f.Store(term().At(0), inputTerm(x, func(i int) emit.Vec { return row[i] }), 16)
					}
				}
				advanceAll([]emit.IntVar{in, out}, emit.I(16))
			})
			patch.Advance(pixelSize.Mul(emit.I(2)))
		})
		line.Advance(rowStep.Mul(emit.I(2)))
	})
}

func (g *generator) winogradOutput() {
	f, args := newKernel[kernel.WinogradOutput[argument]](g, kernel.TransformOutput, "transform_output")
	in, gap, spoiled, y := f.Int(args.In.Int), f.Int(args.Gap.Int), f.Vec(emit.Zero), f.Int(emit.I(0))
	f.Repeat(args.Rows.Int, func() {
		x := f.Int(emit.I(0))
		f.Repeat(args.Columns.Int, func() {
			f.panels(args.Filters.Int, func(column emit.Int) {
				left := f.Int(args.Filters.Sub(column.Div(emit.I(4))))
				square := f.square(in.Int, gap.Int, left.Int, spoiled)
				for i, pixel := range square {
					row, place := y.Add(emit.I(i/2)), x.Add(emit.I(i%2))
					f.If(row.Less(args.Height.Int).Select(place.Less(args.Width.Int), emit.I(0)), func() {
						offset, tile := f.Int(row.Mul(args.OutRowStep.Int).Add(place.Mul(args.OutStep.Int)).Add(column)), [][]emit.VecVar{pixel}
						f.epilogue(&args.Epilogue, tile, column, offset.Int, emit.I(0))
						f.storeTile(tile, args.Out.Add(offset.Int), emit.I(0), left.Int)
					})
				}
				in.Advance(emit.I(panelBytes))
			})
			x.Advance(emit.I(2))
		})
		y.Advance(emit.I(2))
	})
	f.If(spoiled.AnySet(), func() { f.StoreInt(args.Spoiled.At(0), emit.I(1)) })
}

// square gives a panel of each of four pixels. It sets bits of spoiled if one of the first filters' results is not finite.
func (f function) square(in, gap, filters emit.Int, spoiled emit.VecVar) (pixels [4][]emit.VecVar) {
	for v := range panelVectors {
		term := f.strider(in, gap)
		var columns [2][4]emit.Vec
		for y := range 4 {
			var row [4]emit.Vec
			for x := range row {
				row[x] = f.Vec(term().At(16 * v).Vec()).Vec
			}
			for x, result := range f.results(row) {
				columns[x][y] = result.Vec
			}
		}
		left, right := f.results(columns[0]), f.results(columns[1])
		for i, result := range []emit.VecVar{left[0], right[0], left[1], right[1]} {
			pixels[i] = append(pixels[i], result)
		}
		total := f.Vec(left[0].Do(emit.Add, right[0].Vec).Do(emit.Add, left[1].Do(emit.Add, right[1].Vec)))
		first := uint32(4 * v)
		inUse := f.Lanes(first, first+1, first+2, first+3).Do(emit.IntLess, filters.Splat())
		spoiled.Set(spoiled.Do(emit.Or, total.Do(emit.Sub, total.Vec).Do(emit.And, inUse)))
	}
	return pixels
}
