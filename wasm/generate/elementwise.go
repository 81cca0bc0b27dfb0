package main

import (
	"fmt"

	"ortolan/core/expr"
	"ortolan/wasm/emit"
	"ortolan/wasm/kernel"
)

// mapping describes an elementwise kernel. The sizes are those of one element, in bytes.
type mapping struct {
	inputs, inSize, outSize, unroll int
	apply                           func(f function, in []emit.Vec) emit.Vec
}

const maxUnroll = 4

func (g *generator) elementwise() {
	for op := expr.Cast + 1; op < expr.OpCount; op++ {
		m := mapping{op.Arity(), 4, 4, maxUnroll, func(f function, in []emit.Vec) emit.Vec { return f.render(op, in...) }}
		if !op.Defined() {
			m.apply = inDoubles[op]
		}
		// Code that branches cannot be interleaved, and the rare functions are not worth their download.
		if op >= expr.Sin && op <= expr.Atanh || op == expr.Rem {
			m.unroll = 1
		}
		g.mapKernel(kernel.OperationID(op), fmt.Sprint("operation_", op), m)
	}
	convert := func(id kernel.ID, name string, inSize, outSize int, apply func(f function, x emit.Vec) emit.Vec) {
		g.mapKernel(id, name, mapping{1, inSize, outSize, 2, func(f function, in []emit.Vec) emit.Vec { return apply(f, in[0]) }})
	}
	widenBytes := func(x emit.Vec) emit.Vec { return x.Do(emit.WidenUint8).Do(emit.WidenUint16) }
	convert(kernel.FromUint8, "from_uint8", 1, 4, func(_ function, x emit.Vec) emit.Vec { return widenBytes(x).Do(emit.IntToFloat) })
	convert(kernel.FromInt8, "from_int8", 1, 4, func(_ function, x emit.Vec) emit.Vec {
		return x.Do(emit.WidenInt8).Do(emit.WidenInt16).Do(emit.IntToFloat)
	})
	convert(kernel.FromInt32, "from_int32", 4, 4, func(_ function, x emit.Vec) emit.Vec { return x.Do(emit.IntToFloat) })
	convert(kernel.FromFloat16, "from_float16", 2, 4, function.fromHalf)
	convert(kernel.FromBool, "from_bool", 1, 4, func(_ function, x emit.Vec) emit.Vec { return emit.Zero.Do(emit.IntLess, widenBytes(x)) })
	convert(kernel.ToInt8, "to_int8", 4, 1, func(f function, x emit.Vec) emit.Vec { return f.lowBytes(x.Do(emit.FloatToInt), 1) })
	convert(kernel.ToInt32, "to_int32", 4, 4, func(_ function, x emit.Vec) emit.Vec { return x.Do(emit.FloatToInt) })
	convert(kernel.ToFloat16, "to_float16", 4, 2, function.toHalf)
	convert(kernel.ToBool, "to_bool", 4, 1, func(f function, x emit.Vec) emit.Vec { return f.lowBytes(x.ShiftRight(31), 1) })
}

func (g *generator) mapKernel(id kernel.ID, name string, m mapping) {
	f, args := newKernel[kernel.Elementwise[argument]](g, id, name)
	outRow, inRows := f.Int(args.Out.Int), make([]emit.IntVar, m.inputs)
	for i := range inRows {
		inRows[i] = f.Int(args.In[i].At.Int)
	}
	f.Repeat(args.Rows.Int, func() {
		in, paces := make([]emit.IntVar, m.inputs), make([]emit.IntVar, m.inputs)
		for i, row := range inRows {
			in[i], paces[i] = f.operandRow(args.In[i], row, f.frame.Add(emit.I(kernel.WorkOffset+16*maxUnroll*i)), m.inSize, 4, m.unroll)
		}
		out := f.Int(outRow.Int)
		f.sweep(args.Columns.Int, m.unroll, func(s stretch) {
			f.Interleave(s.vectors, func(v int) {
				operands := make([]emit.Vec, m.inputs)
				for i := range operands {
					operands[i] = in[i].At(4 * m.inSize * v).Vec()
				}
				if result := m.apply(f, operands); s.lanes == nil {
					f.Store(out.At(4*m.outSize*v), result, 4*m.outSize)
				} else {
					f.storePart(out.Int, result, *s.lanes, m.outSize)
				}
			})
			out.Advance(emit.I(4 * m.outSize * s.vectors))
			for i := range in {
				in[i].Advance(paces[i].Mul(emit.I(s.vectors)))
			}
		})
		outRow.Advance(args.OutRowStep.Int)
	})
}

// operandRow starts reading a row, and moves row on to the next. pace is the size of group elements. A scalar is
// repeated in some vectors of work, and read from there at a pace of 0, so one loop serves every mix of operands.
func (f function) operandRow(operand kernel.Operand[argument], row emit.IntVar, work emit.Int, size, group, vectors int) (at, pace emit.IntVar) {
	at, pace = f.Int(row.Int), f.Int(emit.I(group*size))
	f.If(operand.Scalar.Int, func() {
		at.Set(work)
		pace.Set(emit.I(0))
		value := f.Vec(row.At(0).Splat(size))
		for v := range vectors {
			f.Store(at.At(16*v), value.Vec, 16)
		}
	})
	row.Advance(operand.RowStep.Int)
	return at, pace
}
