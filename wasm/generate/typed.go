package main

import (
	"fmt"

	"ortolan/core/expr"
	"ortolan/core/tensor"
	"ortolan/wasm/emit"
	"ortolan/wasm/kernel"
)

// A typed kernel works on groups of elements. A group of any operand fits in groupBytes, which may be read past the operand's end.
const groupBytes = tensor.Slack

var typedOpcodes = map[tensor.Type]map[expr.Op]emit.Opcode{
	tensor.Uint8: {expr.Min: emit.MinU8, expr.Max: emit.MaxU8, expr.Equal: emit.Equal8, expr.Less: emit.LessU8, expr.LessEqual: emit.LessEqualU8},
	tensor.Int32: {
		expr.Add: emit.IntAdd, expr.Sub: emit.Sub32, expr.Mul: emit.Mul32, expr.Min: emit.Min32, expr.Max: emit.Max32,
		expr.Equal: emit.Equal32, expr.Less: emit.IntLess, expr.LessEqual: emit.LessEqual32,
	},
	tensor.Float64: {
		expr.Add: emit.DoubleAdd, expr.Sub: emit.DoubleSub, expr.Mul: emit.DoubleMul, expr.Div: emit.DoubleDiv,
		expr.Equal: emit.DoubleEqual, expr.Less: emit.DoubleLess, expr.LessEqual: emit.DoubleLessEqual,
	},
	tensor.Int64: {
		expr.Add: emit.Add64, expr.Sub: emit.Sub64, expr.Mul: emit.Mul64,
		expr.Equal: emit.Equal64, expr.Less: emit.Less64, expr.LessEqual: emit.LessEqual64,
	},
}

func (g *generator) typed() {
	for _, k := range kernel.TypedKernels {
		g.typedKernel(k)
	}
}

func sizeOf(t tensor.Type) int { return t.Bits() / 8 }

func (g *generator) typedKernel(k kernel.Typed) {
	id, _ := k.ID()
	f, args := newKernel[kernel.Elementwise[argument]](g, id, fmt.Sprintf("operation_%d_%v_%v", k.Op, k.Type, k.Result()))
	outSize, inputs := sizeOf(k.Result()), k.Op.Arity()
	group := groupBytes / max(outSize, sizeOf(k.Type))
	sizes := []int{sizeOf(k.Type), sizeOf(k.Type), sizeOf(k.Type)}
	if k.Op == expr.Select {
		sizes[0] = 1
	}
	vectors := func(size int) int { return (group*size + 15) / 16 }
	work := func(slot int) emit.Int { return f.frame.Add(emit.I(kernel.WorkOffset + groupBytes*slot)) }
	outRow, inRows := f.Int(args.Out.Int), make([]emit.IntVar, inputs)
	for i := range inRows {
		inRows[i] = f.Int(args.In[i].At.Int)
	}
	f.Repeat(args.Rows.Int, func() {
		in, paces := make([]emit.IntVar, inputs), make([]emit.IntVar, inputs)
		for i, row := range inRows {
			in[i], paces[i] = f.operandRow(args.In[i], row, work(i), sizes[i], group, vectors(sizes[i]))
		}
		// The last, partial group is written to the frame, and copied from there.
		next, left, spare := f.Int(outRow.Int), f.Int(args.Columns.Int), f.Int(work(3))
		f.DoWhile(func() {
			operands := make([][]emit.Vec, inputs)
			for i := range operands {
				for v := range vectors(sizes[i]) {
					operands[i] = append(operands[i], f.Vec(in[i].At(16*v).Vec()).Vec)
				}
				in[i].Advance(paces[i].Int)
			}
			if k.DividesIntegers() {
				f.reportZeros(operands[1], outSize, left.Int, args.In[2].At.Int)
			}
			whole := f.Int(left.AtLeast(emit.I(group)))
			out := f.Int(whole.Select(next.Int, spare.Int))
			for v, result := range f.applyTyped(k, operands)[:vectors(outSize)] {
				f.Store(out.At(16*v), result, min(16, group*outSize))
			}
			f.IfElse(whole.Int, func() {
				next.Advance(emit.I(group * outSize))
				left.Advance(emit.I(-group))
			}, func() {
				f.copyShort(next, out, left.Int, outSize, group)
				left.Set(emit.I(0))
			})
		}, left.Int)
		outRow.Advance(args.OutRowStep.Int)
	})
}

// copyShort copies fewer than limit elements, in pieces that are powers of two.
func (f function) copyShort(to, from emit.IntVar, count emit.Int, size, limit int) {
	for piece := limit / 2; piece > 0; piece /= 2 {
		f.If(count.Masked(piece), func() {
			for done := 0; done < piece*size; done += 16 {
				f.Store(to.At(done), from.At(done).Vec(), min(16, piece*size))
			}
			to.Advance(emit.I(piece * size))
			from.Advance(emit.I(piece * size))
		})
	}
}

// applyTyped computes one group. Each operand and the result is a list of vectors.
func (f function) applyTyped(k kernel.Typed, in [][]emit.Vec) (out []emit.Vec) {
	size := sizeOf(k.Type)
	switch {
	case k.Op == expr.Cast:
		return f.castTyped(in[0], k.Type, k.To)
	case k.DividesIntegers():
		return f.divide(in[0], in[1], size, k.Op == expr.Rem)
	case k.Op == expr.Select:
		for i := range in[0] {
			in[0][i] = in[0][i].Do(emit.Neg8)
		}
		in[0] = f.widen(in[0], tensor.Int8, size, len(in[1]))
	}
	opcode, typed := typedOpcodes[k.Type][k.Op]
	if !typed {
		opcode = opcodes[k.Op]
	}
	for i, b := range in[1] {
		switch a := in[0][i]; {
		case k.Op == expr.Select:
			out = append(out, choose(a, b, in[2][i]))
		case k.Op == expr.Min && !typed:
			out = append(out, choose(a.Do(emit.Less64, b), a, b))
		case k.Op == expr.Max && !typed:
			out = append(out, choose(a.Do(emit.Less64, b), b, a))
		default:
			out = append(out, a.Do(opcode, b))
		}
	}
	if k.Op.Compares() {
		return f.narrow(out, size, 1, 1)
	}
	return out
}

func (f function) castTyped(in []emit.Vec, from, to tensor.Type) (out []emit.Vec) {
	switch {
	case from == tensor.Float64:
		for i := 0; i < len(in); i += 2 {
			out = append(out, demote(in[i], in[i+1]))
		}
	case to == tensor.Float64:
		for _, v := range in {
			out = append(out, v.Do(emit.Promote), half(v, 1).Do(emit.Promote))
		}
	case to == tensor.Float32:
		for i := 0; i < len(in); i += 2 {
			out = append(out, emit.FloatsOfLongs([2]emit.Vec(in[i:])))
		}
	case from == tensor.Float32:
		out = f.truncateToLongs(in)
	case sizeOf(to) > sizeOf(from):
		out = f.widen(in, from, sizeOf(to), groupBytes/16)
	default:
		out = f.narrow(in, sizeOf(from), sizeOf(to), 1<<min(to.Bits(), 32)-1)
	}
	return out
}

// truncateToLongs converts whole vectors where all the floats fit in int32, and otherwise each lane by itself.
func (f function) truncateToLongs(in []emit.Vec) (out []emit.Vec) {
	results, large := f.vectors(2*len(in), emit.Zero), emit.Zero
	for _, v := range in {
		large = large.Do(emit.Or, f.Float(1<<31).Do(emit.LessEqual, v.Do(emit.Abs)))
	}
	f.IfElse(large.AnySet(), func() {
		for i, result := range results {
			result.Set(in[i/2].LongsOfFloats(byte(i % 2 * 2)))
		}
	}, func() {
		for i, v := range in {
			for k, wide := range f.widen([]emit.Vec{f.Vec(v.Do(emit.FloatToInt)).Vec}, tensor.Int32, 8, 2) {
				results[2*i+k].Set(wide)
			}
		}
	})
	for _, result := range results {
		out = append(out, result.Vec)
	}
	return out
}

// widen doubles the lanes until they have size to, and gives the first count vectors.
func (f function) widen(vectors []emit.Vec, from tensor.Type, to, count int) []emit.Vec {
	for size := sizeOf(from); size < to; size *= 2 {
		opcode := map[int]emit.Opcode{1: emit.WidenInt8, 2: emit.WidenInt16, 4: emit.WidenInt32}[size]
		if size == sizeOf(from) && from.Is(tensor.Unsigned) {
			opcode = map[int]emit.Opcode{1: emit.WidenUint8, 2: emit.WidenUint16}[size]
		}
		var wider []emit.Vec
		for i := range count * 2 * size / to {
			wider = append(wider, f.Vec(vectors[i/2].Do([]emit.Opcode{opcode, opcode.High()}[i%2])).Vec)
		}
		vectors = wider
	}
	return vectors
}

// narrow keeps the low 4 bytes of each lane, or where to is less, the bits of them that are in mask.
func (f function) narrow(vectors []emit.Vec, from, to int, mask uint32) []emit.Vec {
	halve := func(join func(a, b emit.Vec) emit.Vec) {
		var joined []emit.Vec
		for i := 0; i < len(vectors); i += 2 {
			joined = append(joined, f.Vec(join(vectors[i], vectors[min(i+1, len(vectors)-1)])).Vec)
		}
		vectors = joined
	}
	if from == 8 {
		halve(func(a, b emit.Vec) emit.Vec { return a.Shuffle(b, 0, 2, 4, 6) })
	}
	if to > 2 {
		return vectors
	}
	if from == 1 {
		mask *= 0x01010101
	}
	for i, v := range vectors {
		vectors[i] = v.Do(emit.And, f.Lanes(mask))
	}
	if to == 2 {
		halve(func(a, b emit.Vec) emit.Vec { return a.Do(emit.Narrow32ToU16, b) })
	} else if from > 1 {
		halve(func(a, b emit.Vec) emit.Vec { return a.Do(emit.NarrowInt32, b) })
		halve(func(a, b emit.Vec) emit.Vec { return a.Do(emit.Narrow16ToU8, b) })
	}
	return vectors
}
