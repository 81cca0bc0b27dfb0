package emit

import (
	"encoding/binary"
	"math"
)

// Func is a function under construction. Its statement methods append to the body.
type Func struct {
	name              string
	index, parameters int
	locals            []byte
	prologue          []byte
	// body is a list of statements.
	body      [][]byte
	constants map[[16]byte]Vec
}

func (f *Func) encode() []byte {
	return join(list(f.locals, func(t byte) []byte { return []byte{1, t} }), f.prologue, join(f.body...), []byte{end})
}

func (f *Func) do(parts ...[]byte) { f.body = append(f.body, join(parts...)) }

// Interleave emits count independent sequences, one statement of each in turn. Engines keep that order, and a
// processor cannot look far enough ahead to overlap long chains by itself. Only a lone sequence may branch.
func (f *Func) Interleave(count int, sequence func(i int)) {
	before, sequences := f.body, make([][][]byte, count)
	for i := range sequences {
		f.body = nil
		sequence(i)
		sequences[i] = f.body
	}
	f.body = before
	for turn, more := 0, true; more; turn++ {
		more = false
		for _, statements := range sequences {
			if turn < len(statements) {
				f.body, more = append(f.body, statements[turn]), true
			}
		}
	}
}

type local struct {
	f     *Func
	index int
}

func (f *Func) local(t byte) local {
	f.locals = append(f.locals, t)
	return local{f, f.parameters + len(f.locals) - 1}
}

func (l local) get() []byte            { return join([]byte{0x20}, unsigned(l.index)) }
func (l local) set(code []byte) []byte { return join(code, []byte{0x21}, unsigned(l.index)) }

// IntVar is an integer variable. As an Int, it is the variable's value at the point of use.
type IntVar struct {
	Int
	local local
}

// VecVar is a vector variable.
type VecVar struct {
	Vec
	local local
}

// Parameter returns one of the function's parameters.
func (f *Func) Parameter(index int) IntVar {
	return IntVar{Int{local{f, index}.get()}, local{f, index}}
}

// Int declares a variable.
func (f *Func) Int(initial Int) IntVar {
	l := f.local(typeInt)
	f.do(l.set(initial.code))
	return IntVar{Int{l.get()}, l}
}

// Vec declares a variable.
func (f *Func) Vec(initial Vec) VecVar {
	l := f.local(typeVector)
	f.do(l.set(initial.code))
	return VecVar{Vec{l.get()}, l}
}

// Set assigns to the variable.
func (v IntVar) Set(value Int) { v.local.f.do(v.local.set(value.code)) }

// Advance adds to the variable.
func (v IntVar) Advance(amount Int) { v.Set(v.Add(amount)) }

// Set assigns to the variable.
func (v VecVar) Set(value Vec) { v.local.f.do(v.local.set(value.code)) }

// Lanes returns a constant of four 32-bit lanes. It is built once, on entry, because x86 needs several instructions for it.
func (f *Func) Lanes(lanes ...uint32) Vec {
	var bytes [16]byte
	for i := range 4 {
		binary.LittleEndian.PutUint32(bytes[4*i:], lanes[i%len(lanes)])
	}
	if _, known := f.constants[bytes]; !known {
		l := f.local(typeVector)
		f.prologue = append(f.prologue, l.set(join(simd(0x0c), bytes[:]))...)
		f.constants[bytes] = Vec{l.get()}
	}
	return f.constants[bytes]
}

// Float is Lanes for one float in every lane.
func (f *Func) Float(value float64) Vec { return f.Lanes(math.Float32bits(float32(value))) }

// If runs then where condition is not 0.
func (f *Func) If(condition Int, then func()) {
	f.do(condition.code, []byte{0x04, noResult})
	then()
	f.do([]byte{end})
}

// IfElse runs one of two branches.
func (f *Func) IfElse(condition Int, then, otherwise func()) {
	f.If(condition, func() {
		then()
		f.do([]byte{0x05})
		otherwise()
	})
}

// DoWhile runs body, and then again for as long as condition is not 0.
func (f *Func) DoWhile(body func(), condition Int) {
	f.do([]byte{0x03, noResult})
	body()
	f.do(condition.code, []byte{0x0d, 0, end})
}

// While tests condition first.
func (f *Func) While(condition Int, body func()) {
	f.If(condition, func() { f.DoWhile(body, condition) })
}

// Unrolled repeats a pass for as long as left is at least size. A pass is some steps, which are no more than size, and then finish.
// Between the steps are exits that are never taken. Without them, the V8 of Node 20 and 22 puts all of a pass's loads first, and runs out of registers.
func (f *Func) Unrolled(left Int, size, steps int, step func(index int), finish func()) {
	f.While(left.AtLeast(I(size)), func() {
		for index := range steps {
			if index > 0 {
				f.do(left.Equal(I(index-1)).code, []byte{0x0d, 1})
			}
			step(index)
		}
		finish()
	})
}

// Repeat runs body count times. count must be at least 1.
func (f *Func) Repeat(count Int, body func()) {
	left := f.Int(count)
	f.DoWhile(func() {
		body()
		left.Advance(I(-1))
	}, left.Int)
}

// Call calls a function of the module.
func (f *Func) Call(callee *Func, arguments ...Int) {
	for _, argument := range arguments {
		f.do(argument.code)
	}
	f.do([]byte{0x10}, unsigned(callee.index))
}

// CallIndirect calls an entry of the module's table.
func (f *Func) CallIndirect(entry, argument Int) { f.do(argument.code, entry.code, []byte{0x11, 1, 0}) }

// CopyMemory is memmove.
func (f *Func) CopyMemory(to, from, size Int) {
	f.do(to.code, from.code, size.code, []byte{0xfc, 10, 0, 0})
}

// Touch loads a byte, and drops it. Engines keep the load, because it may trap.
func (f *Func) Touch(at Address) { f.do(at.base.code, []byte{0x2d}, at.immediate(), []byte{0x1a}) }

// StoreInt stores 32 bits.
func (f *Func) StoreInt(at Address, value Int) {
	f.do(at.base.code, value.code, []byte{0x36}, at.immediate())
}

// Store stores the low 1, 2, 4, 8 or 16 bytes of a vector.
func (f *Func) Store(at Address, value Vec, size int) {
	if size == 16 {
		f.do(at.base.code, value.code, simd(0x0b), at.immediate())
	} else {
		f.do(at.base.code, value.code, simd(0x58+log2(size)), at.immediate(), []byte{0})
	}
}
