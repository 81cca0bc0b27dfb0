//go:build wasm

package simd

import (
	"slices"

	"ortolan/core/provider"
	"ortolan/core/tensor"
)

// Repeat implements provider.Repeater. It takes a body of light steps, for which reaching the SIMD module
// costs as much as their work. Those are not shared among threads, and are too short to need a deadline.
func (p *Provider) Repeat(loop provider.Loop) func(count int) {
	const lightWork = 256 << 10
	// The count follows Loop and the counter's cell.
	const countWord = 2
	if slices.ContainsFunc(loop.Steps, func(step *provider.Step) bool {
		return max(workOf(step), elementWork*float64(step.Out[0].Count())) > lightWork
	}) {
		return nil
	}
	r, ok := p.newRecorder(), true
	sizeOf := func(state int) int { return tensor.Bytes(loop.Next[state].Type, loop.Next[state].Shape) }
	// The loop is the first command, and each run sets its count.
	r.loop(2, func(position word) {
		r.moving = map[*provider.Buffer]word{loop.Sequence: r.buffer(loop.Sequence).at(position, loop.RowSize)}
		for _, step := range loop.Steps {
			moves, copies := step.Moves()
			if ok = r.step(step, moves, copies); !ok {
				return
			}
		}
		for i, state := range loop.States {
			r.copyBytes(r.buffer(state), r.operand(loop.Next[i]), sizeOf(i))
		}
		r.copyBytes(r.buffer(loop.Stack).at(position, sizeOf(0)), r.buffer(loop.States[0]), sizeOf(0))
	})
	if !ok || r.check != nil || r.phases != nil {
		return nil
	}
	run := r.kernel()
	passes := &r.code[countWord]
	return func(count int) {
		*passes = int32(count)
		run()
	}
}
