//go:build wasm

package simd

import (
	"math"
	"slices"

	"ortolan/core/expr"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/wasm/kernel"
)

// A Map runs tile by tile, one kernel for each operation. The values in between stay in the first-level cache.
const (
	mapTileElements = 1024
	// The odd line keeps the temporaries from sharing cache sets.
	temporarySize = 8*mapTileElements + tensor.Alignment
)

// These take a type to lanes of 32 bits, and back. Integers of 16 bits go by way of int32.
var (
	widening = map[tensor.Type]kernel.ID{
		tensor.Uint8: kernel.FromUint8, tensor.Int8: kernel.FromInt8, tensor.Uint16: kernel.FromInt32, tensor.Int16: kernel.FromInt32,
		tensor.Int32: kernel.FromInt32, tensor.Float16: kernel.FromFloat16, tensor.Bool: kernel.FromBool,
	}
	narrowing = map[tensor.Type]kernel.ID{
		tensor.Uint8: kernel.ToInt8, tensor.Int8: kernel.ToInt8, tensor.Uint16: kernel.ToInt32, tensor.Int16: kernel.ToInt32,
		tensor.Int32: kernel.ToInt32, tensor.Int64: castID(tensor.Float32, tensor.Int64),
		tensor.Float16: kernel.ToFloat16, tensor.Float64: castID(tensor.Float32, tensor.Float64), tensor.Bool: kernel.ToBool,
	}
)

func integer16(t tensor.Type) bool { return t == tensor.Uint16 || t == tensor.Int16 }

func castID(from, to tensor.Type) kernel.ID {
	id, _ := kernel.Typed{Op: expr.Cast, Type: from, To: to}.ID()
	return id
}

// laneValue is an input of the step, a constant, or the result of a kernel.
type laneValue struct {
	input    int // -1 for the other two
	constant word
	id       kernel.ID
	operands []int
	// size is that of an element of a kernel's result, in bytes.
	size int
}

// laneProgram is a Map in terms of kernels. Its last value is the result.
type laneProgram []laneValue

func (p *laneProgram) add(value laneValue) int {
	*p = append(*p, value)
	return len(*p) - 1
}

func (p *laneProgram) call(id kernel.ID, operands ...int) int {
	return p.add(laneValue{input: -1, id: id, operands: operands, size: 4})
}

func (p *laneProgram) apply(op expr.Op, operands ...int) int {
	return p.call(kernel.OperationID(op), operands...)
}

// translate reports false for a program that does not work in lanes of float32 and bool, apart from conversions at its edges.
func (r *recorder) translate(program expr.Program) (p laneProgram, ok bool) {
	constant := func(bits int32) int { return p.add(laneValue{input: -1, constant: r.table(bits)}) }
	lanes := make([]int, len(program))
	for i, in := range program {
		a, b := lanes[in.Args[0]], lanes[in.Args[1]]
		_, converts := widening[in.Type]
		_, narrows := narrowing[in.Type]
		if in.Type != tensor.Float32 && in.Type != tensor.Bool && (in.Op != expr.Input || !converts) && (i < len(program)-1 || !narrows) {
			return nil, false
		}
		operand := program[in.Args[max(in.Op.Arity()-1, 0)]]
		bound := operand.Op == expr.Const && operand.Float == operand.Float
		switch {
		case in.Op == expr.Input:
			if lanes[i] = p.add(laneValue{input: in.Args[0]}); integer16(in.Type) {
				lanes[i] = p.call(castID(in.Type, tensor.Int32), lanes[i])
			}
			if converts {
				lanes[i] = p.call(widening[in.Type], lanes[i])
			}
		case in.Op == expr.Const:
			lanes[i] = constant(bits(float32(in.Float)) | int32(-in.Int))
		case in.Op == expr.Cast && in.Type != tensor.Float32 && operand.Type != tensor.Float32:
			return nil, false
		case in.Op == expr.Cast && in.Type == tensor.Bool:
			lanes[i] = p.apply(expr.Not, p.apply(expr.Equal, a, constant(0)))
		case in.Op == expr.Cast && operand.Type == tensor.Bool:
			lanes[i] = p.apply(expr.And, a, constant(bits(1)))
		case in.Op == expr.Cast:
			lanes[i] = a
		case operand.Type != tensor.Float32 && (operand.Type != tensor.Bool || !bitwise(in.Op)):
			return nil, false
		case in.Op == expr.Max && bound:
			lanes[i] = p.apply(expr.Clamp, a, b, constant(bits(float32(math.Inf(1)))))
		case in.Op == expr.Min && bound:
			lanes[i] = p.apply(expr.Clamp, a, constant(bits(float32(math.Inf(-1)))), b)
		default:
			lanes[i] = p.apply(in.Op, []int{a, b, lanes[in.Args[2]]}[:in.Op.Arity()]...)
		}
	}
	result := program[len(program)-1].Type
	if id, converts := narrowing[result]; converts && !p.quantize(program, lanes) {
		if narrow := p.call(id, lanes[len(lanes)-1]); integer16(result) {
			p.call(castID(tensor.Int32, tensor.Uint16), narrow)
		}
	}
	return p, true
}

func bitwise(op expr.Op) bool {
	return op == expr.Not || op == expr.And || op == expr.Or || op == expr.Xor || op == expr.Select
}

// temporaries numbers a buffer for each kernel's result. A buffer is used again after its value's last use, and
// by that use itself unless it widens, which would overwrite what it has yet to read.
func (p laneProgram) temporaries() []int {
	lastUse, numbers := make([]int, len(p)), make([]int, len(p))
	for i, value := range p {
		for _, operand := range value.operands {
			if lastUse[operand] = i; value.size > p[operand].size {
				lastUse[operand]++
			}
		}
	}
	var busyUntil []int
	for i, value := range p {
		if value.operands == nil {
			continue
		}
		if numbers[i] = slices.IndexFunc(busyUntil, func(last int) bool { return last <= i }); numbers[i] < 0 {
			numbers[i], busyUntil = len(busyUntil), append(busyUntil, 0)
		}
		busyUntil[numbers[i]] = lastUse[i]
	}
	return numbers
}

// place is where a tile of a value lies. Its steps are in bytes, and are 0 where the value repeats.
type place struct {
	at            word
	rowStep, step int
}

func (r *recorder) elementwise(step *provider.Step, program expr.Program) bool {
	p, ok := r.translateTyped(program)
	if !ok {
		p, ok = r.translate(program)
	}
	if !ok {
		return false
	}
	var origins []word
	var sizes []int
	for _, operand := range slices.Concat(step.Out, step.In) {
		origins, sizes = append(origins, r.operand(operand)), append(sizes, operand.Type.Bits()/8)
	}
	if tabulates(step, program, p) {
		r.lookUp(p, origins[0], origins[1], step.Out[0].Count())
	} else {
		r.mapTiles(p, step.Broadcast(), origins, sizes)
	}
	return true
}

// mapTiles runs p over a walk. Each array of that has an address and an element size, and the first is the result.
func (r *recorder) mapTiles(p laneProgram, walk tensor.Walk, origins []word, sizes []int) {
	walk = walk.Simplify(2)
	last := len(walk.Extents) - 1
	temporaries, elements := p.temporaries(), mapTileElements
	if !slices.ContainsFunc(p[:len(p)-1], func(value laneValue) bool { return value.operands != nil }) {
		elements = callElements
	}
	r.nest(walk, last-1, origins, sizes, func(addresses []word) {
		r.blocks(walk.Extents[last-1], elements/walk.Extents[last], func(row word, rows int) {
			r.tileBlocks(walk.Extents[last], elements, func(column word, columns int) {
				inTensor := func(array int) place {
					rowStep, step := walk.Strides[array][last-1]*sizes[array], walk.Strides[array][last]*sizes[array]
					return place{addresses[array].at(row, rowStep).at(column, step), rowStep, step}
				}
				places := make([]place, len(p))
				for i, value := range p {
					switch {
					case value.input >= 0:
						places[i] = inTensor(1 + value.input)
					case value.operands == nil:
						places[i] = place{at: value.constant}
					case i == len(p)-1:
						r.laneKernel(value, inTensor(0), places, rows, columns)
					default:
						places[i] = place{r.temporary(temporaries[i]*temporarySize, temporarySize), value.size * columns, value.size}
						r.laneKernel(value, places[i], places, rows, columns)
					}
				}
			})
		})
	})
}

func (r *recorder) laneKernel(value laneValue, out place, places []place, rows, columns int) {
	args := kernel.Elementwise[word]{Out: out.at, OutRowStep: number(out.rowStep), Rows: number(rows), Columns: number(columns)}
	flat := out.rowStep == columns*out.step
	for i, operand := range value.operands {
		in := places[operand]
		args.In[i] = kernel.Operand[word]{At: in.at, RowStep: number(in.rowStep), Scalar: flag(in.step == 0)}
		flat = flat && in.rowStep == columns*in.step
	}
	if flat {
		args.Rows, args.Columns = number(1), number(rows*columns)
	}
	call(r, value.id, &args)
}
