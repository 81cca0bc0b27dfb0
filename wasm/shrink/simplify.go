package main

import "encoding/binary"

// inverses pairs each comparison of integers with its negation: eq and ne, lt and ge, gt and le.
var inverses = func() map[byte]byte {
	pairs := map[byte]byte{}
	for _, eq := range []byte{opI32Eq, opI64Eq} {
		for a, b := range map[byte]byte{0: 1, 2: 8, 3: 9, 4: 6, 5: 7} {
			pairs[eq+a], pairs[eq+b] = eq+b, eq+a
		}
	}
	return pairs
}()

var getSP = instruction{op: opLocalGet, number: localSP}

// simplify shortens the sequences that Go writes most often.
func simplify(code []instruction) (out []instruction) {
	for _, in := range code {
		last := len(out) - 1
		switch {
		case in.op == opI32Wrap && endsWithOps(out, opLocalGet, opI64ExtendU, opI64Const, opI64Add) && out[last-3] == getSP:
			out = append(out[:last-2], instruction{op: opI32Const, number: out[last-1].number}, instruction{op: opI32Add})
		case in.op == opI32Wrap && endsWithOps(out, opI64ExtendU):
			out = out[:last]
		case in.op == opI64Eqz && endsWithOps(out, opI64ExtendU):
			out[last].op = opI32Eqz
		case in.op == opI32Eqz && inverses[out[last].op] != 0:
			out[last].op = inverses[out[last].op]
		case (in.op == opBrIf || in.op == opIf) && endsWithOps(out, opI32Eqz, opI32Eqz):
			out = append(out[:last-1], in)
		case in.op >= opFirstAccess && in.op <= opLastAccess:
			out = appendAccess(out, in)
		default:
			out = append(out, in)
		}
	}
	return out
}

func endsWithOps(code []instruction, ops ...byte) bool {
	for i, op := range ops {
		if at := len(code) - len(ops) + i; at < 0 || code[at].op != op {
			return false
		}
	}
	return true
}

// appendAccess moves a constant that is added to SP into the offset of a load or store.
func appendAccess(code []instruction, access instruction) []instruction {
	end := len(code)
	if access.op >= opFirstStore {
		end = valueStart(code)
	}
	address := code[:end]
	if !endsWithOps(address, opLocalGet, opI32Const, opI32Add) || address[end-3] != getSP || address[end-2].number < 0 {
		return append(code, access)
	}
	offset, _ := binary.Uvarint([]byte(access.rest[1:]))
	access.rest = string(appendUnsigned([]byte{access.rest[0]}, int(offset)+int(address[end-2].number)))
	return append(append(code[:end-2], code[end:]...), access)
}

// valueStart returns where the expression starts that leaves the top value, or 0 if it is not a plain one.
func valueStart(code []instruction) int {
	wanted := 1
	for i := len(code) - 1; i >= 0; i-- {
		operands, plain := code[i].operands()
		if !plain {
			break
		}
		if wanted += operands - 1; wanted == 0 {
			return i
		}
	}
	return 0
}
