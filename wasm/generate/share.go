package main

import (
	"ortolan/wasm/emit"
	"ortolan/wasm/kernel"
)

func shareOf(frame emit.Int) *kernel.Share[argument] {
	return argumentsAt[kernel.Share[argument]](frame, kernel.ShareOffset, kernel.CellsOffset)
}

// claim emits the kernel that moves a thread on to its next tile, as kernel.Share describes.
func (g *generator) claim() {
	f, _ := newKernel[struct{}](g, kernel.Claim, "claim")
	share, one := shareOf(f.frame), emit.I(1)
	f.IfElse(share.Held.Int, func() { f.StoreInt(share.Held.at, share.Held.Sub(one)) }, func() {
		counter := share.Counter.At(0)
		// A stale reading only makes the range longer.
		rest := share.Total.Sub(f.Int(counter.Int()).Min(share.Total.Int))
		count := f.Int(rest.Div(share.Divisor.Int).Add(one))
		first := f.Int(counter.FetchAdd(count.Int))
		f.IfElse(first.Less(share.Total.Int), func() {
			f.StoreInt(share.Skip.at, first.Sub(share.End.Int))
			f.StoreInt(share.Held.at, count.Sub(one))
			f.StoreInt(share.End.at, first.Add(count.Int))
		}, func() { f.StoreInt(share.Skip.at, emit.I(-1)) })
	})
}
