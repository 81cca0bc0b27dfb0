package main

const (
	opUnreachable    = 0x00
	opNop            = 0x01
	opBlock          = 0x02
	opLoop           = 0x03
	opIf             = 0x04
	opEnd            = 0x0b
	opBr             = 0x0c
	opBrIf           = 0x0d
	opBrTable        = 0x0e
	opReturn         = 0x0f
	opCall           = 0x10
	opCallIndirect   = 0x11
	opLocalGet       = 0x20
	opLocalSet       = 0x21
	opLocalTee       = 0x22
	opGlobalGet      = 0x23
	opGlobalSet      = 0x24
	opFirstAccess    = 0x28
	opFirstStore     = 0x36
	opI64Store       = 0x37
	opLastAccess     = 0x3e
	opMemorySize     = 0x3f
	opMemoryGrow     = 0x40
	opI32Const       = 0x41
	opI64Const       = 0x42
	opF32Const       = 0x43
	opF64Const       = 0x44
	opI32Eqz         = 0x45
	opI32Eq          = 0x46
	opI64Eqz         = 0x50
	opI64Eq          = 0x51
	opLastComparison = 0x66
	opI32Add         = 0x6a
	opI32Sub         = 0x6b
	opLastI32Binary  = 0x78
	opI64Add         = 0x7c
	opLastI64Binary  = 0x8a
	opI32Wrap        = 0xa7
	opI64ExtendU     = 0xad
	opLastConversion = 0xc4
	opPrefix         = 0xfc

	prefixedCopy = 10
	prefixedFill = 11
	noResult     = 0x40
)

// instruction is an opcode and its immediates: a number where it has only one, or else their bytes.
type instruction struct {
	op     byte
	number int64
	rest   string
}

func numbered(op byte) bool {
	return op == opBr || op == opBrIf || op == opCall || op >= opLocalGet && op <= opGlobalSet
}

func constant(op byte) bool { return op == opI32Const || op == opI64Const }

// opening begins a block, a loop or an if.
func opening(op byte) instruction { return instruction{op: op, rest: string([]byte{noResult})} }

func (r *reader) instruction() instruction {
	in := instruction{op: r.take(1)[0]}
	start := *r
	switch op := in.op; {
	case numbered(op):
		in.number = int64(r.unsigned())
		return in
	case constant(op):
		in.number = r.signed()
		return in
	case op >= opBlock && op <= opIf, op == opMemorySize, op == opMemoryGrow:
		r.take(1)
	case op == opCallIndirect, op >= opFirstAccess && op <= opLastAccess:
		r.unsigned()
		r.unsigned()
	case op == opBrTable:
		for range r.unsigned() + 1 {
			r.unsigned()
		}
	case op == opF32Const:
		r.take(4)
	case op == opF64Const:
		r.take(8)
	case op == opPrefix:
		r.take(map[int]int{prefixedCopy: 2, prefixedFill: 1}[r.unsigned()])
	}
	in.rest = string(start[:len(start)-len(*r)])
	return in
}

func (in instruction) appendTo(code []byte) []byte {
	code = append(code, in.op)
	switch {
	case numbered(in.op):
		return appendUnsigned(code, int(in.number))
	case constant(in.op):
		return appendSigned(code, in.number)
	}
	return append(code, in.rest...)
}

// nesting is the change in the depth of blocks.
func (in instruction) nesting() int {
	switch in.op {
	case opBlock, opLoop, opIf:
		return 1
	case opEnd:
		return -1
	}
	return 0
}

// operands counts what an instruction takes. plain is set for those that give one value and change nothing.
func (in instruction) operands() (count int, plain bool) {
	within := func(first, last byte) bool { return first <= in.op && in.op <= last }
	switch {
	case in.op == opLocalGet, in.op == opGlobalGet, within(opI32Const, opF64Const):
		return 0, true
	case within(opFirstAccess, opFirstStore-1), in.op == opI32Eqz, in.op == opI64Eqz, within(opI32Wrap, opLastConversion):
		return 1, true
	case within(opI32Eq, opLastComparison), within(opI32Add, opLastI32Binary), within(opI64Add, opLastI64Binary):
		return 2, true
	}
	return 0, false
}
