//go:build wasm

package simd

import (
	"ortolan/core/ir"
	"ortolan/core/provider"
	"ortolan/core/tensor"
	"ortolan/wasm/kernel"
)

// queryBlock is how many queries' scores exist at once. Every tile height divides it.
const queryBlock = 24

// attention records one ir.Attention. Its words are the addresses of the current head.
type attention struct {
	*recorder
	provider.Heads
	weigh        kernel.Scores[word]
	out, q, k, v word
}

func (r *recorder) attention(step *provider.Step, op ir.Attention) bool {
	a := attention{recorder: r, Heads: step.Heads(op)}
	a.weigh = kernel.Scores[word]{Scale: float(float32(op.Scale)), Masked: flag(len(step.In) > 3), MaskStep: number(4 * a.Mask.Row)}
	a.weigh.Replaces, a.weigh.Guarded = flag(op.Replaces), flag(op.Guarded)
	var in [4]word
	for i, operand := range step.In {
		in[i] = r.operand(operand)
	}
	out := r.operand(step.Out[0])
	keys, values := matrixPacking(a.Depth, a.Keys, true), matrixPacking(a.Keys, a.Width, false)
	keys.gap, values.gap = a.K.Row-a.Depth, a.V.Row-a.Width
	claim := func(shape ...int) word { return r.claim(tensor.CheckedBytes(tensor.Float32, shape)) }
	a.weigh.At, a.weigh.Step = claim(min(a.Queries, queryBlock), a.Keys), number(4*a.Keys)
	packs, attend := a.Queries >= packedRows, a.oneByOne
	var packedKeys, packedValues word
	if packs {
		packedKeys, packedValues, attend = claim(a.Keys+keys.width, a.Depth), claim(a.Keys, a.Width+values.width), a.inBlocks
	}
	r.loop(a.Batch, func(batch word) {
		address := func(input int, s provider.Strides, head word) word {
			return in[input].plus(4*s.Start).at(batch, 4*s.Batch).at(head, 4*s.Head)
		}
		r.loop(a.Heads.Heads/a.Group, func(group word) {
			if a.k, a.v = address(1, a.K, group), address(2, a.V, group); packs {
				r.rearrange(keys, packedKeys, a.k, a.Keys, false)
				r.rearrange(values, packedValues, a.v, a.Width, false)
				a.k, a.v = packedKeys, packedValues
			}
			r.loop(a.Group, func(member word) {
				head := member.at(group, a.Group)
				a.q, a.weigh.Mask = address(0, a.Q, head), address(3, a.Mask, head)
				a.out = out.at(batch, a.Queries*a.outStep()).at(head, 4*a.Width)
				attend()
			})
		})
	})
	return true
}

func (a *attention) outStep() int { return 4 * a.Heads.Heads * a.Width }

// narrows reports whether the last query is the first to see every key, so that earlier ones can skip some.
func (a *attention) narrows() bool { return a.Queries > 1 && a.Reach+a.Queries-1 <= a.Keys }

// weights gives the arguments of Weigh for some queries. Their Columns are the keys that any of them sees.
func (a *attention) weights(first word, count int) *kernel.Scores[word] {
	args := a.weigh
	args.Rows, args.Columns, args.Reach, args.Mask = number(count), number(a.Keys), first.plus(a.Reach), args.Mask.at(first, 4*a.Mask.Row)
	if a.narrows() {
		args.Columns = args.Reach.plus(count - 1)
	}
	return &args
}

func (a *attention) oneByOne() {
	a.tileBlocks(a.Queries, 1, func(query word, _ int) {
		scores := a.weights(query, 1)
		call(a.recorder, kernel.DotRows, &kernel.VectorProduct[word]{
			Out: scores.At, Vector: a.q.at(query, 4*a.Q.Row), Matrix: a.k, Step: number(4 * a.K.Row), Rows: scores.Columns, Columns: number(a.Depth),
		})
		call(a.recorder, kernel.Weigh, scores)
		call(a.recorder, kernel.CombineRows, &kernel.VectorProduct[word]{
			Out: a.out.at(query, a.outStep()), Vector: scores.At, Matrix: a.v, Step: number(4 * a.V.Row), Rows: scores.Columns, Columns: number(a.Width),
		})
	})
}

func (a *attention) inBlocks() {
	a.tileBlocks(a.Queries, queryBlock, func(first word, count int) {
		scores, product := a.weights(first, count), a.plainRows(a.q.at(first, 4*a.Q.Row), count, a.Depth)
		product.AStep, product.B = number(4*a.Q.Row), a.k
		product.Out, product.OutStep, product.Columns = scores.At, scores.Step, scores.Columns
		call(a.recorder, kernel.Gemm, &product)
		call(a.recorder, kernel.Weigh, scores)
		// One panel of values is taken at a time. It stays in the nearest cache, and the product may stop short of its end.
		product = a.plainRows(scores.At, count, a.Keys)
		a.blocks(a.Width, kernel.PanelWidth, func(column word, columns int) {
			product.B, product.Run = a.v.at(column, 4*a.Keys), scores.Columns
			product.Out, product.OutStep, product.Columns = a.out.at(first, a.outStep()).at(column, 4), number(a.outStep()), number(columns)
			call(a.recorder, kernel.Gemm, &product)
		})
	})
}
