package main

import (
	"ortolan/wasm/emit"
	"ortolan/wasm/kernel"
)

func (g *generator) indexing() {
	g.locate(kernel.Locate32, "locate_32", 4, func(at emit.Address) emit.Long { return at.Int().Signed() })
	g.locate(kernel.Locate64, "locate_64", 8, emit.Address.Long)
	g.moveCells(kernel.PickCells, "pick_cells", false)
	g.moveCells(kernel.PlaceCells, "place_cells", true)
	g.combineCells(kernel.AddCells, "add_cells", 4, emit.Add)
	g.combineCells(kernel.AddLongCells, "add_long_cells", 8, emit.Add64)
	g.combineCells(kernel.MulCells, "mul_cells", 4, emit.Mul)
	g.combineCells(kernel.MaxCells, "max_cells", 4, emit.Max)
	g.combineCells(kernel.MinCells, "min_cells", 4, emit.Min)
	g.runningSum(kernel.RunningSum32, "running_sum_32", 4, emit.Add)
	g.runningSum(kernel.RunningSum64, "running_sum_64", 8, emit.Add64)
	g.tops()
	g.suppress()
	g.lookUp()
	g.truePositions()
}

// truePositions takes 32 bytes at a time. Only the last of those turns can see bytes past the mask, and it stops before them.
func (g *generator) truePositions() {
	f, args := newKernel[kernel.Listing[argument]](g, kernel.TruePositions, "true_positions")
	out, in, first := f.Int(args.Out.Int), f.Int(args.In.Int), f.Int(emit.I(0))
	end := f.Int(out.Add(args.Count.Mul(emit.I(4))))
	f.DoWhile(func() {
		marks := func(offset int) emit.Int { return in.Add(first.Int).At(offset).Vec().ShiftLeft(7).ByteSigns() }
		set := f.Int(marks(0).Or(marks(16).Mul(emit.I(1 << 16))))
		f.While(set.Int, func() {
			f.StoreInt(out.At(0), first.Add(set.TrailingZeros()))
			out.Advance(emit.I(4))
			set.Set(out.Less(end.Int).Select(set.And(set.Sub(emit.I(1))), emit.I(0)))
		})
		first.Advance(emit.I(32))
	}, out.Less(end.Int))
}

func (g *generator) lookUp() {
	f, args := newKernel[kernel.Translation[argument]](g, kernel.LookUp, "look_up")
	out, in, table, left := f.Int(args.Out.Int), f.Int(args.In.Int), f.Int(args.Table.Int), f.Int(args.Count.Int)
	for _, unroll := range []int{8, 1} {
		f.While(left.AtLeast(emit.I(unroll)), func() {
			for i := range unroll {
				f.Move(out.At(i), table.Add(in.At(i).Byte()).At(0), 1)
			}
			advanceAll([]emit.IntVar{out, in}, emit.I(unroll))
			left.Advance(emit.I(-unroll))
		})
	}
}

func (g *generator) locate(id kernel.ID, name string, size int, load func(emit.Address) emit.Long) {
	f, args := newKernel[kernel.Indices[argument]](g, id, name)
	out, in, step, stride := f.Int(args.Out.Int), f.Int(args.In.Int), f.Int(args.InStep.Int), f.Int(args.Stride.Int)
	extent, base, pace := f.Long(args.Extent.Signed()), f.Int(args.Base.Int), f.Int(args.Pace.Int)
	left, outStep := f.Int(args.Count.Int), f.Int(args.OutStep.Int)
	// Consecutive indices, whose results are consecutive too, are taken four at a time, up to the first group with a bad one.
	fast := f.Int(step.Equal(emit.I(size)).Mul(args.Adds.Equal(emit.I(0))).Mul(left.Masked(-4)))
	extents, strides, paces := f.Vec(args.Extent.Splat()), f.Vec(stride.Splat()), f.Vec(pace.Splat().Do(emit.Mul32, f.Lanes(0, 1, 2, 3)))
	f.While(fast.Int, func() {
		positions, bad := f.wrapIndices(in.Int, size, extents.Vec)
		f.IfElse(bad, func() { fast.Set(emit.I(0)) }, func() {
			f.Store(out.At(0), positions.Do(emit.Mul32, strides.Vec).Do(emit.IntAdd, paces.Do(emit.IntAdd, base.Splat())), 16)
			out.Advance(emit.I(16))
			in.Advance(emit.I(4 * size))
			base.Advance(pace.Mul(emit.I(4)))
			fast.Advance(emit.I(-4))
			left.Advance(emit.I(-4))
		})
	})
	loop := func(addend emit.Int) func() {
		return func() {
			f.While(left.Int, func() {
				left.Advance(emit.I(-1))
				index := f.Long(load(in.At(0)))
				position := f.Long(index.Add(index.IfNegative(extent.Long)))
				f.If(position.Outside(extent.Long), func() {
					f.If(args.Fault.At(8).Int().Equal(emit.I(0)), func() {
						f.StoreLong(args.Fault.At(0), index.Long)
						f.StoreLong(args.Fault.At(8), extent.Long)
					})
					position.Set(emit.I(0).Signed())
				})
				f.StoreInt(out.At(0), position.Low().Mul(stride.Int).Add(addend))
				out.Advance(outStep.Int)
				in.Advance(step.Int)
				base.Advance(pace.Int)
			})
		}
	}
	f.IfElse(args.Adds.Int, loop(out.At(0).Int()), loop(base.Int))
}

// wrapIndices loads four indices of the given size, and counts the negative ones from the end. bad is 1 if any is out of range.
func (f function) wrapIndices(in emit.Int, size int, extents emit.Vec) (positions emit.Vec, bad emit.Int) {
	halves := func(first int) emit.Vec {
		return in.At(0).Vec().Shuffle(in.At(16).Vec(), first, first+2, first+4, first+6)
	}
	low := in.At(0).Vec()
	if size == 8 {
		low = halves(0)
	}
	low = f.Vec(low).Vec
	negative := f.Vec(low.Do(emit.IntLess, f.Lanes(0)))
	positions = f.Vec(low.Do(emit.IntAdd, negative.Do(emit.And, extents))).Vec
	faults := positions.Do(emit.IntLess, f.Lanes(0)).Do(emit.Or, extents.Do(emit.LessEqual32, positions))
	if size == 8 {
		faults = faults.Do(emit.Or, halves(1).Do(emit.Xor, negative.Vec))
	}
	return positions, faults.AnySet()
}

// eachCell gives visit the addresses of every cell. size is the cells' own.
func (f function) eachCell(args *kernel.Cells[argument], size emit.Int, visit func(dense, sparse emit.Int)) {
	denseRow, sparseRow := f.Int(args.Dense.Int), f.Int(args.Sparse.Int)
	f.Repeat(args.Rows.Int, func() {
		dense, offset := f.Int(denseRow.Int), f.Int(args.Offsets.Int)
		f.Repeat(args.Count.Int, func() {
			visit(dense.Int, f.Int(sparseRow.Add(offset.At(0).Int().Mul(size))).Int)
			dense.Advance(size)
			offset.Advance(emit.I(4))
		})
		denseRow.Advance(args.DenseRowStep.Int)
		sparseRow.Advance(args.SparseRowStep.Int)
	})
}

// moveCells has a loop for each size that one move covers, one for each range that two overlapping moves do, and one for rows.
func (g *generator) moveCells(id kernel.ID, name string, places bool) {
	f, args := newKernel[kernel.Cells[argument]](g, id, name)
	size := f.Int(args.Size.Int)
	each := func(condition, size emit.Int, move func(to, from emit.Int)) {
		f.If(condition, func() {
			f.eachCell(args, size, func(to, from emit.Int) {
				if places {
					to, from = from, to
				}
				move(to, from)
			})
		})
	}
	for piece := 1; piece < 16; piece *= 2 {
		move := func(to, from emit.Int) { f.Move(to.At(0), from.At(0), piece) }
		each(size.Equal(emit.I(piece)), emit.I(piece), move)
		if piece > 1 {
			rest := f.Int(size.Sub(emit.I(piece)))
			each(rest.Sub(emit.I(1)).Less(emit.I(piece-1)), size.Int, func(to, from emit.Int) {
				move(to, from)
				move(to.Add(rest.Int), from.Add(rest.Int))
			})
		}
	}
	rest := f.Int(size.Sub(emit.I(16)))
	each(rest.Less(emit.I(17)), size.Int, func(to, from emit.Int) {
		f.Store(to.At(0), from.At(0).Vec(), 16)
		f.Store(to.Add(rest.Int).At(0), from.Add(rest.Int).At(0).Vec(), 16)
	})
	each(size.AtLeast(emit.I(33)), size.Int, func(to, from emit.Int) { f.copyRow(&kernel.Copy[argument]{Columns: args.Size}, to, from) })
}

func (g *generator) combineCells(id kernel.ID, name string, element int, combine emit.Opcode) {
	f, args := newKernel[kernel.Cells[argument]](g, id, name)
	size := f.Int(args.Size.Int)
	f.IfElse(size.Equal(emit.I(element)), func() {
		f.eachCell(args, emit.I(element), func(dense, sparse emit.Int) {
			f.Store(sparse.At(0), sparse.At(0).Splat(element).Do(combine, dense.At(0).Splat(element)), element)
		})
	}, func() {
		floats := f.Int(size.Div(emit.I(4)))
		f.eachCell(args, size.Int, func(dense, sparse emit.Int) {
			f.sweep(floats.Int, 2, func(s stretch) {
				for i := range s.vectors {
					s.store(sparse, i, s.load(sparse, i).Do(combine, s.load(dense, i)))
				}
			})
		})
	})
}

func (g *generator) runningSum(id kernel.ID, name string, size int, add emit.Opcode) {
	f, args := newKernel[kernel.Series[argument]](g, id, name)
	row, step, distance := f.Int(args.In.Int), f.Int(args.Step.Int), f.Int(args.Out.Sub(args.In.Int))
	f.Repeat(args.Rows.Int, func() {
		in, sum := f.Int(row.Int), f.Vec(emit.Zero)
		f.Repeat(args.Count.Int, func() {
			sum.Set(sum.Do(add, in.At(0).Splat(size)))
			f.Store(in.Add(distance.Int).At(0), sum.Vec, size)
			in.Advance(step.Int)
		})
		row.Advance(args.RowStep.Int)
	})
}
