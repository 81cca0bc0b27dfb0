package main

import "ortolan/wasm/emit"

// reportZeros sets the word at fault where one of the first count divisors is 0. Those after them are arbitrary.
func (f function) reportZeros(divisors []emit.Vec, size int, count, fault emit.Int) {
	zeros, limit := emit.Zero, f.Vec(count.Splat())
	for v, divisor := range divisors {
		position := func(lane int) uint32 { return uint32((16*v + 4*lane) / size) }
		counted := f.Lanes(position(0), position(1), position(2), position(3)).Do(emit.IntLess, limit.Vec)
		zeros = zeros.Do(emit.Or, divisor.Do(map[int]emit.Opcode{4: emit.Equal32, 8: emit.Equal64}[size], emit.Zero).Do(emit.And, counted))
	}
	f.If(zeros.AnySet(), func() { f.StoreInt(fault.At(0), emit.I(1)) })
}

// divide gives the quotients, or else the remainders, of signed lanes of size 4 or 8. They are arbitrary for a divisor of 0.
// Doubles divide such numbers exactly, and several times faster than integers do, where they are below 2^51.
func (f function) divide(a, b []emit.Vec, size int, remainder bool) (out []emit.Vec) {
	whole := f.Double(wholeDouble)
	// The result is wholeDouble plus the answer.
	divideDoubles := func(a, b emit.Vec) emit.Vec {
		a, b = f.Vec(a).Vec, f.Vec(b).Vec
		result := a.Do(emit.DoubleDiv, b).Do(emit.DoubleTruncate)
		if remainder {
			result = a.Do(emit.DoubleSub, result.Do(emit.DoubleMul, b))
		}
		return result.Do(emit.DoubleAdd, whole)
	}
	if size == 4 {
		for i := range a {
			part := func(which int) emit.Vec {
				return divideDoubles(half(a[i], which).Do(emit.IntToDouble), half(b[i], which).Do(emit.IntToDouble))
			}
			out = append(out, part(0).Shuffle(part(1), 0, 2, 4, 6))
		}
		return out
	}
	results, spill := f.vectors(len(a), emit.Zero), emit.Zero
	for i := range a {
		for _, x := range []emit.Vec{a[i], b[i]} {
			spill = spill.Do(emit.Or, x.Do(emit.Add64, f.Longs(1<<50)))
		}
	}
	f.IfElse(spill.ShiftRight64(51).AnySet(), func() {
		for i, result := range results {
			// Division by 0 or -1 could trap, so those lanes are divided by 1.
			negates := f.Vec(b[i].Do(emit.Equal64, f.Longs(1<<64-1))).Vec
			divisor := f.Vec(choose(negates.Do(emit.Or, b[i].Do(emit.Equal64, emit.Zero)), f.Longs(1), b[i])).Vec
			result.Set(a[i].DivideLongs(divisor, remainder).Do(emit.Xor, negates).Do(emit.Sub64, negates))
		}
	}, func() {
		double := func(x emit.Vec) emit.Vec { return x.Do(emit.Add64, whole).Do(emit.DoubleSub, whole) }
		for i, result := range results {
			result.Set(divideDoubles(double(a[i]), double(b[i])).Do(emit.Sub64, whole))
		}
	})
	for _, result := range results {
		out = append(out, result.Vec)
	}
	return out
}
