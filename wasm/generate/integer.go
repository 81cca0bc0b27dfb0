package main

import (
	"ortolan/core/tensor"
	"ortolan/wasm/emit"
	"ortolan/wasm/kernel"
)

type integerArgs = kernel.IntegerProduct[argument]

// Adding wholeFloat to a smaller float rounds it to an integer, which the sum's lowest bits then hold.
const wholeFloat = 0x1.8p23

func (g *generator) integers() {
	g.quantize(kernel.QuantizeUint8, tensor.Uint8)
	g.quantize(kernel.QuantizeInt8, tensor.Int8)
	g.center(kernel.CenterToInt16, "center_to_int16", 2)
	g.center(kernel.CenterToFloat, "center_to_float", 4)
	g.center(kernel.FlipBytes, "flip_bytes", 1)
	g.byteGemms()
	g.integerGemm(kernel.SymmetricGemm, "symmetric_gemm", emit.Address.Int8s, false)
	g.integerGemm(kernel.SignedGemm, "signed_gemm", emit.Address.Int8s, true)
	g.integerGemm(kernel.UnsignedGemm, "unsigned_gemm", emit.Address.Uint8s, true)
	tiled(g, kernel.Requantize, "requantize", kernel.IntegerHeight, func(f function, args *integerArgs, rows []emit.IntVar) {
		f.panels(args.Columns.Int, func(column emit.Int) {
			sums := make([][]emit.VecVar, len(rows))
			for i, row := range rows {
				for v := range panelVectors {
					sums[i] = append(sums[i], f.Vec(row.Add(column).At(16*v).Vec()))
				}
			}
			f.finishSums(args, sums, column, true)
		})
	})
}

func (g *generator) quantize(id kernel.ID, to tensor.Type) {
	least, greatest := to.Range()
	g.mapKernel(id, "quantize_"+to.String(), mapping{inputs: 3, inSize: 4, outSize: 1, unroll: maxUnroll, apply: func(f function, in []emit.Vec) emit.Vec {
		code := clamp(in[0].Do(emit.Div, in[1]).Do(emit.Nearest).Do(emit.Add, in[2]), f.Float(float64(least)), f.Float(float64(greatest)))
		return f.lowBytes(code.Do(emit.Add, f.Float(wholeFloat)), 1)
	}})
}

// center emits a kernel whose results have the given size.
func (g *generator) center(id kernel.ID, name string, size int) {
	f, args := newKernel[kernel.Centering[argument]](g, id, name)
	flip := f.Vec(args.Flip.at.Splat(1))
	zero := f.Vec(args.Zero.At(0).Splat(1).Do(emit.Xor, flip.Vec).Do(emit.WidenUint8))
	outRow, inRow := f.Int(args.Out.Int), f.Int(args.In.Int)
	f.Repeat(args.Rows.Int, func() {
		out, in, left := f.Int(outRow.Int), f.Int(inRow.Int), f.Int(args.Columns.Int)
		for _, count := range []int{16, 4, 1} {
			f.While(left.AtLeast(emit.I(count)), func() {
				codes := f.Vec(in.At(0).Vec().Do(emit.Xor, flip.Vec))
				var results []emit.Vec
				for _, widen := range []emit.Opcode{emit.WidenUint8, emit.WidenHighUint8}[:(count+7)/8] {
					if centered := f.Vec(codes.Do(widen).Do(emit.Int16Sub, zero.Vec)); size == 2 {
						results = append(results, centered.Vec)
					} else {
						results = append(results, centered.Do(emit.WidenInt16).Do(emit.IntToFloat), centered.Do(emit.WidenHighInt16).Do(emit.IntToFloat))
					}
				}
				if size == 1 {
					results = []emit.Vec{codes.Vec}
				}
				for i, result := range results[:(count*size+15)/16] {
					f.Store(out.At(16*i), result, min(count*size, 16))
				}
				in.Advance(emit.I(count))
				out.Advance(emit.I(count * size))
				left.Advance(emit.I(-count))
			})
		}
		outRow.Advance(args.OutRowStep.Int)
		inRow.Advance(args.InRowStep.Int)
	})
}

// integerGemm emits a product whose weights load widens. With centered, it subtracts their zero points.
func (g *generator) integerGemm(id kernel.ID, name string, load func(emit.Address) emit.Vec, centered bool) {
	tiled(g, id, name, kernel.IntegerHeight, func(f function, args *integerArgs, rows []emit.IntVar) {
		b, zeros := f.Int(args.B.Int), f.Int(args.Zeros.Int)
		f.panels(args.Columns.Int, func(column emit.Int) {
			weights := func(pair, v int) emit.Vec { return load(b.At(kernel.PairBytes*pair + 8*v)) }
			if plain := weights; centered {
				zero := [panelVectors]emit.VecVar{f.Vec(load(zeros.At(0))), f.Vec(load(zeros.At(8)))}
				weights = func(pair, v int) emit.Vec { return plain(pair, v).Do(emit.Int16Sub, zero[v].Vec) }
				zeros.Advance(args.ZeroStep.Int)
			}
			f.finishSums(args, f.multiplyPairs(&args.Product, rows, b, weights), column, false)
		})
	})
}

// multiplyPairs moves b to the next panel, and leaves rows as they were.
func (f function) multiplyPairs(args *kernel.Product[argument], rows []emit.IntVar, b emit.IntVar, weights func(pair, v int) emit.Vec) [][]emit.VecVar {
	sums := f.tile(len(rows))
	multiply := func(pair int, single bool) {
		w := [panelVectors]emit.VecVar{f.Vec(weights(pair, 0)), f.Vec(weights(pair, 1))}
		for i, row := range rows {
			a := f.Vec(row.At(4 * pair).Splat(4))
			if single {
				a.Set(a.Do(emit.And, f.Lanes(0xffff)))
			}
			// x86 spreads the work over its units better where the multiplications come together.
			products := [panelVectors]emit.VecVar{f.Vec(a.Do(emit.DotInt16, w[0].Vec)), f.Vec(a.Do(emit.DotInt16, w[1].Vec))}
			for v, sum := range sums[i] {
				sum.Set(sum.Do(emit.IntAdd, products[v].Vec))
			}
		}
	}
	// advance takes count positions, which is 1 or even.
	advance := func(count int) {
		advanceAll(rows, emit.I(2*count))
		b.Advance(emit.I(kernel.PairBytes * ((count + 1) / 2)))
	}
	f.runs(args, rows, func(left emit.IntVar) {
		for _, count := range []int{8, 2} {
			f.Unrolled(left.Int, count, count/2, func(pair int) { multiply(pair, false) }, func() {
				advance(count)
				left.Advance(emit.I(-count))
			})
		}
		f.If(left.Int, func() {
			multiply(0, true)
			advance(1)
		})
	})
	return sums
}

func update(sums [][]emit.VecVar, next func(sum emit.Vec, v int) emit.Vec) {
	for _, row := range sums {
		for v, sum := range row {
			sum.Set(next(sum.Vec, v))
		}
	}
}

// finishSums stores a tile of sums as ir.Requantization describes. They are int32, or with floats set, float32.
func (f function) finishSums(args *integerArgs, sums [][]emit.VecVar, column emit.Int, floats bool) {
	is := func(t tensor.Type) emit.Int { return args.Result.Equal(emit.I(int(t))) }
	left := args.Columns.Sub(column.Div(emit.I(4)))
	f.IfElse(is(tensor.Int32), func() {
		if floats {
			update(sums, func(sum emit.Vec, _ int) emit.Vec { return sum.Do(emit.FloatToInt) })
		}
		f.storeTile(sums, args.Out.Add(column), args.OutStep.Int, left)
	}, func() {
		var offset, scale [panelVectors]emit.VecVar
		for v := range panelVectors {
			offset[v], scale[v] = f.Vec(args.Offsets.Add(column).At(16*v).Vec()), f.Vec(args.Scales.Add(column).At(16*v).Vec())
		}
		update(sums, func(sum emit.Vec, v int) emit.Vec {
			if !floats {
				sum = sum.Do(emit.IntToFloat)
			}
			return sum.Do(emit.Add, offset[v].Vec).Do(emit.Mul, scale[v].Vec)
		})
		f.IfElse(is(tensor.Float32), func() { f.finishTile(&args.Product, sums, column) }, func() {
			least, greatest := f.Vec(args.Least.float()), f.Vec(args.Greatest.float())
			zero := f.Vec(args.Zero.at.Splat(1))
			update(sums, func(t emit.Vec, _ int) emit.Vec {
				return f.lowByte(least.Do(emit.PseudoMax, t).Do(emit.PseudoMin, greatest.Vec))
			})
			for _, row := range sums {
				row[0].Set(row[0].Do(emit.NarrowInt32, row[1].Vec))
				row[0].Set(row[0].Do(emit.NarrowToUint8, row[0].Vec).Do(emit.Int8Add, zero.Vec))
			}
			f.storeBytes(sums, args.Out.Add(column.Div(emit.I(4))), args.OutStep.Int, left)
		})
	})
}

// lowByte rounds small floats to integers, and keeps the low 8 bits of each.
func (f function) lowByte(x emit.Vec) emit.Vec {
	return x.Do(emit.Add, f.Float(wholeFloat)).Do(emit.And, f.Lanes(0xff))
}

// storeBytes is storeTile for the bytes at the start of each row's first vector.
func (f function) storeBytes(tile [][]emit.VecVar, address, rowStep, columns emit.Int) {
	at, step, left := f.Int(address), f.Int(rowStep), f.Int(columns)
	f.IfElse(left.AtLeast(emit.I(kernel.PanelWidth)), func() {
		for _, row := range tile {
			f.Store(at.At(0), row[0].Vec, kernel.PanelWidth)
			at.Advance(step.Int)
		}
	}, func() {
		for _, row := range tile {
			f.If(left.Masked(4), func() {
				f.Store(at.At(0), row[0].Vec, 4)
				row[0].Set(row[0].Shuffle(row[0].Vec, 1, 1, 1, 1))
			})
			f.storePart(at.Add(left.Masked(4)), row[0].Vec, left.Int, 1)
			at.Advance(step.Int)
		}
	})
}
