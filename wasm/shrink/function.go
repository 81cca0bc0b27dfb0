package main

import "slices"

// Go compiles a function to a list of segments, one after each call and one for each basic block, inside
//
//	loop { block { block { ... br_table PC } segment 0 } segment 1 } ... }
//
// A jump sets PC and goes round the loop. To switch goroutines or grow a stack, all functions
// return 1, and are later called again with the PC of the return address that is on Go's stack.

// The locals that every Go function has.
const (
	localPC = 0
	localSP = 1
)

// Instructions that stand for several of wasm's while a function is taken apart. No real opcode has their values.
const (
	// opJump goes to the segment with its number, and opJumpIf does so on a condition.
	opJump = 0xf0 + iota
	opJumpIf
	// opResumeAt is the return address of a call that comes back. Its number is the PC that Go gave it.
	opResumeAt
	// opLeaveAt is the return address of a call that does not.
	opLeaveAt
)

type function struct {
	*symbol
	locals   []byte
	segments [][]instruction
	// segmentAt is indexed by Go's PCs.
	segmentAt []int
	returns   bool
}

func endsWith(code, suffix []instruction) bool {
	return len(code) >= len(suffix) && slices.Equal(code[len(code)-len(suffix):], suffix)
}

// readFunction returns nil for a function that has no dispatch table.
func readFunction(body reader, s *symbol) *function {
	r := body
	for range r.unsigned() {
		r.unsigned()
		r.take(1)
	}
	f := &function{symbol: s, locals: body[:len(body)-len(r)]}
	var code []instruction
	for len(r) > 0 {
		if in := r.instruction(); in.op != opNop {
			code = append(code, in)
		}
	}
	dispatch := slices.IndexFunc(code, func(in instruction) bool { return in.op == opBrTable })
	if dispatch < 0 {
		return nil
	}
	expect(slices.Equal(code[:len(loadSP)], loadSP) && code[dispatch+1].op == opEnd, "%s has an unknown prologue", s.name)
	table := reader(code[dispatch].rest)
	for range table.unsigned() + 1 {
		f.segmentAt = append(f.segmentAt, table.unsigned())
	}
	code = code[dispatch+2:]
	for range f.segmentAt[len(f.segmentAt)-1] + 1 {
		length := 0
		for depth := 0; depth+code[length].nesting() >= 0; length++ {
			depth += code[length].nesting()
		}
		f.segments, code = append(f.segments, f.readSegment(code[:length])), code[length+1:]
	}
	return f
}

func (f *function) segmentOf(pc int64) int { return f.segmentAt[min(int(pc), len(f.segmentAt)-1)] }

// readSegment replaces all that depends on the old blocks and PCs.
func (f *function) readSegment(code []instruction) (segment []instruction) {
	for _, in := range code {
		last := len(segment) - 1
		switch {
		case in.op == opBr:
			expect(segment[last] == instruction{op: opLocalSet, number: localPC} && segment[last-1].op == opI32Const, "%s has an unknown jump", f.name)
			segment = append(segment[:last-1], instruction{op: opJump, number: int64(f.segmentOf(segment[last-1].number))})
		case in.op == opBrIf:
			expect(endsWith(segment, loadSP), "%s has a branch that follows no call", f.name)
			segment = append(segment, unwindIfSet...)
		case in.op == opEnd && segment[last].op == opJump && segment[last-1] == opening(opIf):
			segment = append(segment[:last-1], instruction{op: opJumpIf, number: segment[last].number})
		case in.op == opI64Const && in.number>>pcBits == f.entry>>pcBits && endsWith(segment, pushAddress):
			segment = append(segment, instruction{op: opResumeAt, number: in.number - f.entry}, instruction{op: opI64ExtendU})
		default:
			f.returns = f.returns || in.op == opReturn
			segment = append(segment, in)
		}
	}
	return segment
}

func (f *function) address(pc int64) instruction {
	return instruction{op: opI32Const, number: int64(int32(f.entry + pc))}
}

// rewrite returns the function's new body, and renumbers the PCs in its symbol.
func (f *function) rewrite(callees map[int64]callee) []byte {
	entries := []int{0}
	deferReturn := int64(f.field(recordDeferReturn))
	if deferReturn != 0 {
		entries = append(entries, f.segmentOf(deferReturn))
	}
	for i, segment := range f.segments {
		f.segments[i] = shortenCalls(segment, callees)
	}
	l := newLayout(f.segments, entries, f.segmentOf)

	// A PC is now the number of a label, which makes the dispatch table the same in all functions.
	pcs := newRenumbering(f.symbol, len(l.labels))
	body := slices.Clone(f.locals)
	for _, in := range simplify(append(slices.Clone(loadSP), l.code()...)) {
		switch in.op {
		case opResumeAt:
			in = f.address(pcs.resumeAt(in.number, l.labelOf(f.segmentOf(in.number))))
		case opLeaveAt:
			in = f.address(pcs.leaveAt(in.number))
		}
		body = in.appendTo(body)
	}
	if deferReturn != 0 {
		// The runtime takes the PC after this one for the return address of the call of deferreturn.
		pc := l.labelOf(f.segmentOf(deferReturn))
		expect(l.labelOf(f.segmentOf(deferReturn+1)) == pc+1, "%s has an unknown call of deferreturn", f.name)
		pcs.resumeAt(deferReturn, pc)
		f.setField(recordDeferReturn, pc)
	}
	f.frameSizes, f.stackMaps = pcs.tables()
	return body
}
