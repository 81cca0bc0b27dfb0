package main

import (
	"unsafe"

	"ortolan/core/forest"
	"ortolan/wasm/emit"
	"ortolan/wasm/kernel"
)

func (g *generator) forest() {
	g.forestKeys()
	g.forestWalk()
}

func (g *generator) forestKeys() {
	f, args := newKernel[kernel.Keys[argument]](g, kernel.ForestKeys, "forest_keys")
	out, in := f.Int(args.Out.Int), f.Int(args.In.Int)
	f.Repeat(args.Count.Add(emit.I(3)).Div(emit.I(4)), func() {
		x := f.Vec(in.At(0).Vec())
		key := x.Do(emit.Not).Do(emit.BitSelect, x.Do(emit.Or, f.Lanes(1<<31)), x.Do(emit.Less, f.Float(0)))
		f.Store(out.At(0), key.Do(emit.And, x.Do(emit.Equal, x.Vec)), 16)
		out.Advance(emit.I(16))
		in.Advance(emit.I(16))
	})
}

// forestWalk moves through several trees in turn. No step branches, so their loads overlap, and nothing is mispredicted but the end.
func (g *generator) forestWalk() {
	f, args := newKernel[kernel.Walk[argument]](g, kernel.ForestWalk, "forest_walk")
	roots := f.Int(args.Roots.Int)
	f.Repeat(args.Groups.Int, func() {
		out, keys := f.Int(args.Out.Int), f.Int(args.Keys.Int)
		f.Repeat(args.Rows.Int, func() {
			var nodes [forest.Lanes]emit.IntVar
			for lane := range nodes {
				nodes[lane] = f.Int(roots.Add(emit.I(lane * forest.NodeSize)))
			}
			f.descend(nodes[:], keys.Int)
			for _, leaf := range nodes {
				f.addLeaf(args, leaf.Int, out.Int)
			}
			out.Advance(args.OutStep.Int)
			keys.Advance(args.KeysStep.Int)
		})
		roots.Advance(emit.I(forest.Lanes * forest.NodeSize))
	})
}

func field(record emit.Int, offset uintptr) emit.Int { return record.At(int(offset)).Int() }

// descend takes each node to its leaf.
func (f function) descend(nodes []emit.IntVar, keys emit.Int) {
	var layout forest.Node
	next := func(node emit.IntVar) emit.Int { return field(node.Int, unsafe.Offsetof(layout.Next)) }
	unfinished := next(nodes[0])
	for _, node := range nodes[1:] {
		unfinished = unfinished.Or(next(node))
	}
	f.DoWhile(func() {
		for _, node := range nodes {
			key := keys.Add(field(node.Int, unsafe.Offsetof(layout.Feature))).At(0).Int()
			outside := field(node.Int, unsafe.Offsetof(layout.Span)).Less(key.Sub(field(node.Int, unsafe.Offsetof(layout.Low))))
			node.Set(node.Add(next(node)).Add(outside.Mul(emit.I(forest.NodeSize))))
		}
	}, unfinished)
}

func (f function) addLeaf(args *kernel.Walk[argument], leaf, out emit.Int) {
	var layout forest.Chunk
	index, more := f.Int(field(leaf, unsafe.Offsetof(forest.Node{}.Low))), f.Int(emit.I(0))
	f.DoWhile(func() {
		chunk := f.Int(args.Chunks.Add(index.Mul(emit.I(int(unsafe.Sizeof(layout))))))
		totals := f.Int(out.Add(field(chunk.Int, unsafe.Offsetof(layout.Target)).Mul(emit.I(4)))).At(0)
		f.Store(totals, totals.Vec().Do(emit.Add, args.Weights.Add(index.Mul(emit.I(4*forest.ChunkWidth))).At(0).Vec()), 16)
		more.Set(field(chunk.Int, unsafe.Offsetof(layout.More)))
		index.Advance(emit.I(1))
	}, more.Int)
}
