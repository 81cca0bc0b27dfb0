package expr

import (
	"slices"

	"ortolan/core/tensor"
)

// Contract rewrites float32 arithmetic with MulAdd and Clamp, which providers run in fewer operations.
func (p Program) Contract() Program {
	p = slices.Clone(p)
	uses := make([]int, len(p))
	for i := range p {
		for _, operand := range p[i].Operands() {
			uses[operand]++
		}
	}
	only := func(i int, op Op) bool { return p[i].Op == op && uses[i] == 1 }
	bound := func(i int) bool { return p[i].Op == Const && p[i].Float == p[i].Float }
	for i, in := range p {
		a, b := in.Args[0], in.Args[1]
		switch {
		case in.Type != tensor.Float32:
		case in.Op == Add && only(a, Mul):
			p[i].Op, p[i].Args = MulAdd, [3]int{p[a].Args[0], p[a].Args[1], b}
		case in.Op == Add && only(b, Mul):
			p[i].Op, p[i].Args = MulAdd, [3]int{p[b].Args[0], p[b].Args[1], a}
		case in.Op == Min && bound(b) && only(a, Max) && bound(p[a].Args[1]):
			p[i].Op, p[i].Args = Clamp, [3]int{p[a].Args[0], p[a].Args[1], b}
		}
	}
	return p.Prune()
}
