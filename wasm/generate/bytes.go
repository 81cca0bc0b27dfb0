package main

import (
	"ortolan/wasm/emit"
	"ortolan/wasm/kernel"
)

// byteGemms emits the products that multiply four bytes at once. They exist only in relaxed SIMD.
func (g *generator) byteGemms() {
	if g.relaxed {
		g.byteGemm(kernel.SymmetricByteGemm, "symmetric_byte_gemm", nil, false)
		g.byteGemm(kernel.SignedByteGemm, "signed_byte_gemm", emit.Address.Int8s, false)
		g.byteGemm(kernel.UnsignedByteGemm, "unsigned_byte_gemm", emit.Address.Uint8s, true)
	}
}

// byteGemm emits a product whose weights' zero points loadZeros widens, unless it is nil. Unsigned weights are made signed.
func (g *generator) byteGemm(id kernel.ID, name string, loadZeros func(emit.Address) emit.Vec, unsigned bool) {
	tiled(g, id, name, kernel.IntegerHeight, func(f function, args *integerArgs, rows []emit.IntVar) {
		b, zeros := f.Int(args.B.Int), f.Int(args.Zeros.Int)
		var totals []emit.VecVar
		if loadZeros != nil {
			totals = f.rowTotals(&args.Product, rows)
		}
		f.panels(args.Columns.Int, func(column emit.Int) {
			sums := f.multiplyQuads(&args.Product, rows, b, unsigned)
			if loadZeros != nil {
				for v := range panelVectors {
					zero := f.Vec(loadZeros(zeros.At(8*v)).Do(emit.DotInt16, f.Lanes(1)))
					if unsigned {
						zero.Set(zero.Do(emit.Sub32, f.Lanes(0x80)))
					}
					for i, row := range sums {
						row[v].Set(row[v].Do(emit.Sub32, zero.Do(emit.Mul32, totals[i].Vec)))
					}
				}
				zeros.Advance(args.ZeroStep.Int)
			}
			f.If(args.Baseline.Int, func() {
				update(sums, func(sum emit.Vec, v int) emit.Vec {
					return sum.Do(emit.Sub32, args.Baseline.Add(column).At(16*v).Vec())
				})
			})
			f.finishSums(args, sums, column, false)
		})
	})
}

// quads passes over rows of bytes, four positions at a time. multiply gets each row's bytes in every lane, with zeros
// past the end of a run, and the number of the quad since b last moved.
func (f function) quads(args *kernel.Product[argument], rows []emit.IntVar, b emit.IntVar, multiply func(quad int, bytes func(row int) emit.Vec)) {
	f.runs(args, rows, func(left emit.IntVar) {
		for _, quads := range []int{4, 1} {
			f.While(left.AtLeast(emit.I(4*quads)), func() {
				for quad := range quads {
					multiply(quad, func(row int) emit.Vec { return rows[row].At(4 * quad).Splat(4) })
				}
				advanceAll(rows, emit.I(4*quads))
				b.Advance(emit.I(2 * kernel.PairBytes * quads))
				left.Advance(emit.I(-4 * quads))
			})
		}
		f.If(left.Int, func() {
			mask := f.Vec(left.Masked(2).Select(left.Masked(1).Select(emit.I(0xffffff), emit.I(0xffff)), emit.I(0xff)).Splat())
			multiply(0, func(row int) emit.Vec { return rows[row].At(0).Splat(4).Do(emit.And, mask.Vec) })
			advanceAll(rows, left.Int)
			b.Advance(left.Add(emit.I(1)).Masked(6).Mul(emit.I(kernel.PairBytes / 2)))
		})
	})
}

// rowTotals gives the sum of each row's bytes, in every lane.
func (f function) rowTotals(args *kernel.Product[argument], rows []emit.IntVar) []emit.VecVar {
	totals := f.vectors(len(rows), emit.Zero)
	f.quads(args, rows, f.Int(emit.I(0)), func(_ int, bytes func(row int) emit.Vec) {
		for i, total := range totals {
			total.Set(f.Lanes(0x01010101).Do(emit.RelaxedDotAdd, bytes(i), total.Vec))
		}
	})
	return totals
}

// multiplyQuads moves b to the next panel, and leaves rows as they were.
func (f function) multiplyQuads(args *kernel.Product[argument], rows []emit.IntVar, b emit.IntVar, unsigned bool) [][]emit.VecVar {
	sums := f.tile(len(rows))
	f.quads(args, rows, b, func(quad int, bytes func(row int) emit.Vec) {
		var pairs, weights [panelVectors]emit.VecVar
		for v := range pairs {
			if pairs[v] = f.Vec(b.At(kernel.PairBytes * (2*quad + v)).Vec()); unsigned {
				pairs[v].Set(pairs[v].Do(emit.Xor, f.Lanes(0x80808080)))
			}
		}
		for v := range weights {
			weights[v] = f.Vec(pairs[0].Shuffle(pairs[1].Vec, 4*v, 4*v+8, 4*v+1, 4*v+9, 4*v+2, 4*v+10, 4*v+3, 4*v+11))
		}
		for i, row := range sums {
			a := f.Vec(bytes(i))
			for v, sum := range row {
				sum.Set(weights[v].Do(emit.RelaxedDotAdd, a.Vec, sum.Vec))
			}
		}
	})
	return sums
}
