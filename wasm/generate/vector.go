package main

import "ortolan/wasm/emit"

func (f function) mulAdd(a, b, c emit.Vec) emit.Vec {
	if f.relaxed {
		return a.Do(emit.RelaxedMulAdd, b, c)
	}
	return a.Do(emit.Mul, b).Do(emit.Add, c)
}

// clamp keeps a NaN in x.
func clamp(x, low, high emit.Vec) emit.Vec { return x.Do(emit.PseudoMax, low).Do(emit.PseudoMin, high) }

func choose(mask, ifSet, otherwise emit.Vec) emit.Vec {
	return ifSet.Do(emit.BitSelect, otherwise, mask)
}

func (f function) vectors(count int, initial emit.Vec) []emit.VecVar {
	vectors := make([]emit.VecVar, count)
	for i := range vectors {
		vectors[i] = f.Vec(initial)
	}
	return vectors
}

// storePart stores the first count lanes of value, where count is below 4 and a lane has size bytes.
func (f function) storePart(address emit.Int, value emit.Vec, count emit.Int, size int) {
	at, rest := f.Int(address), f.Vec(value)
	f.If(count.Masked(2), func() {
		f.Store(at.At(0), rest.Vec, 2*size)
		at.Advance(emit.I(2 * size))
		if size == 1 {
			rest.Set(rest.ShiftRight(16))
		} else {
			rest.Set(rest.Shuffle(rest.Vec, size/2, 0, 0, 0))
		}
	})
	f.If(count.Masked(1), func() { f.Store(at.At(0), rest.Vec, size) })
}

// stretch is the part of a run of floats that one pass of a loop handles.
type stretch struct {
	function
	// offset is in bytes, from the start of the run.
	offset  emit.Int
	vectors int
	// lanes is set for the last, partial vector, and counts its floats.
	lanes *emit.Int
}

// sweep covers a run of count floats: first unroll vectors at a time, then single vectors, then what is left.
func (f function) sweep(count emit.Int, unroll int, body func(stretch)) {
	left, offset := f.Int(count), f.Int(emit.I(0))
	whole := func(vectors int) {
		f.While(left.AtLeast(emit.I(4*vectors)), func() {
			body(stretch{f, offset.Int, vectors, nil})
			offset.Advance(emit.I(16 * vectors))
			left.Advance(emit.I(-4 * vectors))
		})
	}
	if unroll > 1 {
		whole(unroll)
	}
	whole(1)
	f.If(left.Int, func() { body(stretch{f, offset.Int, 1, &left.Int}) })
}

// load gives vector i of the stretch. A partial one has arbitrary values in its spare lanes.
func (s stretch) load(run emit.Int, i int) emit.Vec { return run.Add(s.offset).At(16 * i).Vec() }

// valid replaces the spare lanes of a partial vector.
func (s stretch) valid(value, spare emit.Vec) emit.Vec {
	if s.lanes == nil {
		return value
	}
	return choose(s.Lanes(0, 1, 2, 3).Do(emit.IntLess, s.lanes.Splat()), value, spare)
}

func (s stretch) store(run emit.Int, i int, value emit.Vec) {
	if s.lanes == nil {
		s.Store(run.Add(s.offset).At(16*i), value, 16)
	} else {
		s.storePart(run.Add(s.offset), value, *s.lanes, 4)
	}
}
