//go:build wasm

package simd

import (
	"slices"

	"ortolan/core/expr"
	"ortolan/core/tensor"
	"ortolan/wasm/kernel"
)

var quantizing = map[tensor.Type]kernel.ID{tensor.Uint8: kernel.QuantizeUint8, tensor.Int8: kernel.QuantizeInt8}

// quantize ends p with one kernel in place of five, if the program ends as QuantizeLinear does. lanes has each instruction's value in p.
func (p *laneProgram) quantize(program expr.Program, lanes []int) bool {
	result := program[len(program)-1].Type
	id, ok := quantizing[result]
	var ending []int
	at := len(program) - 1
	for _, op := range []expr.Op{expr.Cast, expr.Clamp, expr.Add, expr.Round, expr.Div} {
		if !ok || program[at].Op != op {
			return false
		}
		ending, at = append(ending, at), program[at].Args[0]
	}
	clamp, add, divide := program[ending[1]], program[ending[2]], program[ending[4]]
	least, greatest := result.Range()
	for i, bound := range []int{least, greatest} {
		if in := program[clamp.Args[1+i]]; in.Op != expr.Const || in.Float != float64(bound) {
			return false
		}
	}
	p.call(id, lanes[divide.Args[0]], lanes[divide.Args[1]], lanes[add.Args[1]])
	for _, replaced := range ending[1:] {
		if !slices.ContainsFunc(*p, func(value laneValue) bool { return slices.Contains(value.operands, lanes[replaced]) }) {
			(*p)[lanes[replaced]].operands = nil
		}
	}
	return true
}
