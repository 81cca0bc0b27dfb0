package main

import (
	"encoding/binary"
	"fmt"
	"math"

	"ortolan/wasm/emit"
	"ortolan/wasm/kernel"
)

// A block product never makes floats of its weights. For each run it sums value times code, and then adds
// (that sum * step - zero * total) * scale to the result. The run's trailer holds its step and the total of its values.
const (
	trailerStep  = 0
	trailerTotal = 4
)

type blockArgs = kernel.BlockProduct[argument]

// codes describes how a word of a given width of code is taken apart.
type codes struct{ bits int }

func (c codes) perWord() int    { return 32 / c.bits }
func (c codes) mask() uint32    { return 1<<c.bits - 1 }
func (c codes) chunkWords() int { return kernel.ChunkCodes / c.perWord() }

// window is how many codes the fine product masks where they lie, before it shifts the word. Staging divides the values to make up for that.
func (c codes) window() int { return min(4, 16/c.bits) }

// lanes is how many codes of each word one coarse multiplication takes. Relaxed SIMD has one for four bytes of 7 bits.
func (c codes) lanes(relaxed bool) int {
	if relaxed && c.bits < 8 {
		return 4
	}
	return 2
}

func (g *generator) blocks() {
	for i, bits := range kernel.CodeBits {
		c, suffix := codes{bits}, fmt.Sprintf("_%d_bits", bits)
		g.stage(kernel.StageFine.ID(i), "stage_fine"+suffix, c, function.stageFine)
		g.stage(kernel.StageCoarse.ID(i), "stage_coarse"+suffix, c, function.stageCoarse)
		g.blockGemm(kernel.FineGemm.ID(i), "fine_gemm"+suffix, 3, c, function.fineRun)
		g.blockGemm(kernel.CoarseGemm.ID(i), "coarse_gemm"+suffix, 4, c, function.coarseRun)
		g.expandBlocks(kernel.ExpandBlocks.ID(i), "expand"+suffix, c)
	}
}

// stage emits a kernel whose body writes one run's values, and moves out past them. It returns the step, and sums that add up to the total.
func (g *generator) stage(id kernel.ID, name string, c codes, body func(f function, c codes, chunks emit.Int, out, in emit.IntVar) (step, sums emit.Vec)) {
	f, args := newKernel[kernel.Staging[argument]](g, id, name)
	out, in := f.Int(args.Out.Int), f.Int(args.In.Int)
	f.Repeat(args.Runs.Int, func() {
		step, sums := body(f, c, args.Chunks.Int, out, in)
		f.Store(out.At(trailerStep), step, 4)
		f.Store(out.At(trailerTotal), f.across(emit.Add, sums), 4)
		out.Advance(emit.I(kernel.TrailerBytes))
	})
}

// eachChunk calls body with the vectors of each chunk of floats, and moves in past them.
func (f function) eachChunk(chunks emit.Int, in emit.IntVar, body func(x []emit.Vec)) {
	f.Repeat(chunks, func() {
		x := make([]emit.Vec, kernel.ChunkCodes/4)
		for i := range x {
			x[i] = f.Vec(in.At(16 * i).Vec()).Vec
		}
		body(x)
		in.Advance(emit.I(4 * kernel.ChunkCodes))
	})
}

func (f function) stageFine(c codes, chunks emit.Int, out, in emit.IntVar) (step, sums emit.Vec) {
	var shares [4]uint32
	for lane := range shares {
		shares[lane] = math.Float32bits(1 / float32(int(1)<<(lane%c.window()*c.bits)))
	}
	total := f.Vec(emit.Zero)
	f.eachChunk(chunks, in, func(x []emit.Vec) {
		for i := range x {
			total.Set(total.Do(emit.Add, x[i]))
			f.Store(out.At(16*i), x[i].Do(emit.Mul, f.Lanes(shares[:]...)), 16)
		}
		out.Advance(emit.I(kernel.FineBytes * kernel.ChunkCodes))
	})
	return f.Float(1), total.Vec
}

func (f function) stageCoarse(c codes, chunks emit.Int, out, in emit.IntVar) (step, sums emit.Vec) {
	peaks := f.Vec(f.Float(0x1p-120))
	f.eachChunk(chunks, f.Int(in.Int), func(x []emit.Vec) {
		for i := range x {
			peaks.Set(peaks.Do(emit.PseudoMax, x[i].Do(emit.Abs)))
		}
	})
	peak := f.across(emit.PseudoMax, peaks.Vec)
	factor, total := f.Vec(f.Float(127).Do(emit.Div, peak)), f.Vec(emit.Zero)
	// The values of one multiplication lie together, though their codes are spread over the word.
	lanes, order := c.lanes(f.relaxed), make([]byte, kernel.ChunkCodes)
	for i := range order {
		inWord := i % c.perWord()
		order[i] = byte(i - inWord + inWord%lanes*(c.perWord()/lanes) + inWord/lanes)
	}
	word := func(i int) uint32 { return binary.LittleEndian.Uint32(order[4*i:]) }
	f.eachChunk(chunks, in, func(x []emit.Vec) {
		for i := range x {
			whole := f.Vec(x[i].Do(emit.Mul, factor.Vec).Do(emit.Nearest))
			total.Set(total.Do(emit.Add, whole.Vec))
			x[i] = f.lowByte(whole.Vec)
		}
		bytes := x[0].Do(emit.NarrowInt32, x[1]).Do(emit.NarrowToUint8, x[2].Do(emit.NarrowInt32, x[3]))
		values := f.Vec(bytes.Do(emit.Swizzle, f.Lanes(word(0), word(1), word(2), word(3))))
		if lanes == 4 {
			f.Store(out.At(0), values.Vec, 16)
		} else {
			f.Store(out.At(0), values.Do(emit.WidenInt8), 16)
			f.Store(out.At(16), values.Do(emit.WidenHighInt8), 16)
		}
		out.Advance(emit.I(kernel.ChunkCodes * 4 / lanes))
	})
	step = f.Vec(peak.Do(emit.Div, f.Float(127))).Vec
	return step, total.Do(emit.Mul, step)
}

// eachBlock calls body for each block of a panel, and moves scales and zeros past it.
func (f function) eachBlock(args *blockArgs, scales, zeros emit.IntVar, body func(zero []emit.VecVar)) {
	f.Repeat(args.TapCount.Int, func() {
		zero := []emit.VecVar{f.Vec(zeros.At(0).Vec()), f.Vec(zeros.At(16).Vec())}
		f.If(args.ZeroStep.Equal(emit.I(kernel.PanelWidth)), func() {
			wide := f.Vec(zero[0].Do(emit.Xor, args.ZeroFlip.at.Splat(1)).Do(emit.WidenUint8))
			for v, widen := range []emit.Opcode{emit.WidenUint16, emit.WidenHighUint16} {
				zero[v].Set(wide.Do(widen).Do(emit.IntToFloat))
			}
		})
		for _, z := range zero {
			z.Set(z.Do(emit.Add, args.ZeroBias.float()))
		}
		body(zero)
		scales.Advance(args.ScaleStep.Int)
		zeros.Advance(args.ZeroStep.Int)
	})
}

// blockGemm emits a product whose run gives a tile of sums for one run, with the step applied. It moves rows to their trailers.
func (g *generator) blockGemm(id kernel.ID, name string, tallest int, c codes, run func(f function, c codes, chunks emit.Int, rows []emit.IntVar, b emit.IntVar) [][]emit.VecVar) {
	tiled(g, id, name, tallest, func(f function, args *blockArgs, starts []emit.IntVar) {
		b, scales, zeros := f.Int(args.B.Int), f.Int(args.Scales.Int), f.Int(args.Zeros.Int)
		// The results and zero points stay in the frame, which leaves the registers to a run's sums.
		slot := func(row, v int) emit.Address { return f.frame.At(kernel.WorkOffset + 16 + panelBytes*row + 16*v) }
		f.panels(args.Columns.Int, func(column emit.Int) {
			rows := make([]emit.IntVar, len(starts))
			for i := range rows {
				rows[i] = f.Int(starts[i].Int)
				for v := range panelVectors {
					f.Store(slot(i, v), emit.Zero, 16)
				}
			}
			f.eachBlock(args, scales, zeros, func(zero []emit.VecVar) {
				for v, z := range zero {
					f.Store(slot(len(rows), v), z.Do(emit.Neg), 16)
				}
				f.Repeat(args.Runs.Int, func() {
					for i, row := range run(f, c, args.Run.Int, rows, b) {
						total := f.Vec(rows[i].At(trailerTotal).Splat(4))
						for v, sum := range row {
							f.Store(slot(i, v), f.mulAdd(f.mulAdd(slot(len(rows), v).Vec(), total.Vec, sum.Vec), scales.At(16*v).Vec(), slot(i, v).Vec()), 16)
						}
					}
					advanceAll(rows, emit.I(kernel.TrailerBytes))
				})
			})
			results := f.tile(len(rows))
			for i, row := range results {
				for v, result := range row {
					result.Set(slot(i, v).Vec())
				}
			}
			f.finishTile(&args.Product, results, column)
		})
	})
}

// eachWord calls body for each word of a run, with the position of its first code in the chunk. A staged value has the given size.
func (f function) eachWord(c codes, chunks emit.Int, rows []emit.IntVar, b emit.IntVar, size int, body func(word []emit.VecVar, first int)) {
	f.Repeat(chunks, func() {
		for w := range c.chunkWords() {
			body([]emit.VecVar{f.Vec(b.At(panelBytes * w).Vec()), f.Vec(b.At(panelBytes*w + 16).Vec())}, w*c.perWord())
		}
		b.Advance(emit.I(panelBytes * c.chunkWords()))
		advanceAll(rows, emit.I(size*kernel.ChunkCodes))
	})
}

func (f function) fineRun(c codes, chunks emit.Int, rows []emit.IntVar, b emit.IntVar) [][]emit.VecVar {
	// One row keeps several sets of sums, so that enough additions are under way at once.
	sets := [][][]emit.VecVar{f.tile(len(rows))}
	if len(rows) == 1 {
		sets = append(sets, f.tile(1), f.tile(1))
	}
	f.eachWord(c, chunks, rows, b, kernel.FineBytes, func(word []emit.VecVar, first int) {
		for j := range c.perWord() {
			values := make([]emit.VecVar, len(rows))
			for i, row := range rows {
				values[i] = f.Vec(row.At(4 * (first + j)).Splat(4))
			}
			for v, w := range word {
				if j > 0 && j%c.window() == 0 {
					w.Set(w.ShiftRight(c.window() * c.bits))
				}
				code := f.Vec(w.Do(emit.And, f.Lanes(c.mask()<<(j%c.window()*c.bits))).Do(emit.IntToFloat))
				for i, sums := range sets[(first+j)%len(sets)] {
					sums[v].Set(f.mulAdd(code.Vec, values[i].Vec, sums[v].Vec))
				}
			}
		}
	})
	for _, set := range sets[1:] {
		update(sets[0], func(sum emit.Vec, v int) emit.Vec { return sum.Do(emit.Add, set[0][v].Vec) })
	}
	return sets[0]
}

// coarseRun sums bytes in lanes of 16 bits, which hold the 16 products of at most 127 * 15 that a run puts in each.
func (f function) coarseRun(c codes, chunks emit.Int, rows []emit.IntVar, b emit.IntVar) [][]emit.VecVar {
	lanes, sums := c.lanes(f.relaxed), f.tile(len(rows))
	mask, dot, add := c.mask()*0x00010001, emit.DotInt16, emit.IntAdd
	if lanes == 4 {
		mask, dot, add = c.mask()*0x01010101, emit.RelaxedDotInt8, emit.Int16Add
	}
	f.eachWord(c, chunks, rows, b, 4/lanes, func(word []emit.VecVar, first int) {
		for j := range c.perWord() / lanes {
			var code [panelVectors]emit.VecVar
			for v, w := range word {
				shifted := w.Vec
				if j > 0 {
					shifted = w.ShiftRight16(j * c.bits)
				}
				if code[v] = f.Vec(shifted); (j+1)*c.bits < 16 {
					code[v].Set(code[v].Do(emit.And, f.Lanes(mask)))
				}
			}
			for i, row := range rows {
				values := f.Vec(row.At(first*4/lanes + 4*j).Splat(4))
				for v, sum := range sums[i] {
					sum.Set(sum.Do(add, values.Do(dot, code[v].Vec)))
				}
			}
		}
	})
	for i, row := range rows {
		step := f.Vec(row.At(trailerStep).Splat(4))
		update(sums[i:i+1], func(sum emit.Vec, _ int) emit.Vec {
			if lanes == 4 {
				sum = sum.Do(emit.DotInt16, f.Lanes(0x00010001))
			}
			return sum.Do(emit.IntToFloat).Do(emit.Mul, step.Vec)
		})
	}
	return sums
}

func (g *generator) expandBlocks(id kernel.ID, name string, c codes) {
	f, args := newKernel[blockArgs](g, id, name)
	out, b, scales, zeros := f.Int(args.Out.Int), f.Int(args.B.Int), f.Int(args.Scales.Int), f.Int(args.Zeros.Int)
	f.panels(args.Columns.Int, func(emit.Int) {
		f.eachBlock(args, scales, zeros, func(zero []emit.VecVar) {
			scale := []emit.VecVar{f.Vec(scales.At(0).Vec()), f.Vec(scales.At(16).Vec())}
			f.eachWord(c, args.Runs.Mul(args.Run.Int), []emit.IntVar{out}, b, panelBytes, func(word []emit.VecVar, first int) {
				for j := range c.perWord() {
					for v, w := range word {
						code := w.ShiftRight(j*c.bits).Do(emit.And, f.Lanes(c.mask())).Do(emit.IntToFloat)
						f.Store(out.At(panelBytes*(first+j)+16*v), code.Do(emit.Sub, zero[v].Vec).Do(emit.Mul, scale[v].Vec), 16)
					}
				}
			})
		})
	})
}
