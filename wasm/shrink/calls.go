package main

import "slices"

// pushAddress comes before the return address of each call.
var pushAddress = []instruction{
	getSP, {op: opI32Const, number: 8}, {op: opI32Sub},
	{op: opLocalTee, number: localSP}, {op: opGlobalSet}, getSP,
}

// loadSP starts a function, and follows each call.
var loadSP = []instruction{{op: opGlobalGet}, {op: opLocalSet, number: localSP}}

var unwindIfSet = []instruction{opening(opIf), {op: opI32Const, number: 1}, {op: opReturn}, {op: opEnd}}

// pushArgument pushes the return address that a function was given in place of a PC.
var pushArgument = slices.Concat(pushAddress, []instruction{
	{op: opLocalGet, number: localPC}, {op: opI64ExtendU}, {op: opI64Store, rest: "\x03\x00"},
})

// callee describes a rewritten function. In place of a PC, it also takes a return address, which is greater than any label.
type callee struct {
	// diverges says that no call of it comes back.
	diverges bool
}

// shortenCalls leaves the push of the return address to each rewritten callee, and ends the code at each call that
// never comes back. Such a call needs no place to resume at, so a loop whose only calls are panics can become a real loop.
func shortenCalls(code []instruction, callees map[int64]callee) (out []instruction) {
	for i := 0; i < len(code); i++ {
		in := code[i]
		target, rewritten := callees[in.number]
		if in.op != opCall || !rewritten || !endsWithOps(out, opResumeAt, opI64ExtendU, opI64Store, opI32Const) {
			out = append(out, in)
			continue
		}
		at := len(out) - 4
		address := out[at]
		out = out[:at-len(pushAddress)]
		if !target.diverges {
			out = append(out, address, in)
			continue
		}
		// The callee's result is 1, if it gives any.
		out = append(out, instruction{op: opLeaveAt, number: address.number}, in, instruction{op: opReturn})
		i += len(loadSP) + len(unwindIfSet)
		expect(endsWith(code[:i+1], unwindIfSet), "a call does not pass on its unwinding")
	}
	return out
}
