// Generate writes the SIMD kernel module, in a plain and a relaxed variant, into the folder that its argument names.
package main

import (
	"log"
	"os"
	"path/filepath"
	"unsafe"

	"ortolan/wasm/emit"
	"ortolan/wasm/kernel"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: generate FOLDER")
	}
	for name, relaxed := range map[string]bool{"ortolan-simd.wasm": false, "ortolan-relaxed-simd.wasm": true} {
		if err := os.WriteFile(filepath.Join(os.Args[1], name), generate(relaxed), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

type generator struct {
	emit.Module
	relaxed bool
}

func generate(relaxed bool) []byte {
	g := &generator{relaxed: relaxed}
	unused := g.Func("unused", 1)
	for range kernel.Count {
		g.Table = append(g.Table, unused)
	}
	g.interpreter()
	g.claim()
	g.copies()
	g.gemm()
	g.winograd()
	g.integers()
	g.blocks()
	g.depthwise()
	g.pools()
	g.resample()
	g.lines()
	g.gemv()
	g.weigh()
	g.forest()
	g.elementwise()
	g.typed()
	g.indexing()
	return g.Encode()
}

// argument is one word of the frame. As an Int, it is loaded at each use.
type argument struct {
	emit.Int
	at emit.Address
}

// float gives an argument that holds a float, in every lane.
func (a argument) float() emit.Vec { return a.at.Splat(4) }

// function is a kernel under construction.
type function struct {
	*emit.Func
	frame   emit.Int
	relaxed bool
}

// newFunction starts a function that takes the frame. Args is one of package kernel's structs, made of arguments.
func newFunction[Args any](g *generator, name string) (function, *Args) {
	f := g.Func(name, 1)
	frame := f.Parameter(0).Int
	return function{f, frame, g.relaxed}, argumentsAt[Args](frame, 0, kernel.WorkOffset)
}

// argumentsAt lays Args out in the part of the frame from start to end.
func argumentsAt[Args any](frame emit.Int, start, end int) *Args {
	args := new(Args)
	words := unsafe.Slice((*argument)(unsafe.Pointer(args)), unsafe.Sizeof(*args)/unsafe.Sizeof(argument{}))
	if start+4*len(words) > end {
		log.Fatalf("%T does not fit in the frame", args)
	}
	for i := range words {
		words[i] = argument{frame.At(start + 4*i).Int(), frame.At(start + 4*i)}
	}
	return args
}

// newKernel is newFunction for an entry of the table.
func newKernel[Args any](g *generator, id kernel.ID, name string) (function, *Args) {
	f, args := newFunction[Args](g, name)
	g.Table[id] = f.Func
	return f, args
}

// interpreter emits run, as package kernel describes it.
func (g *generator) interpreter() {
	f := g.Func("run", 3)
	g.Exports = append(g.Exports, f)
	code, end, frame := f.Parameter(0), f.Parameter(1).Int, f.Parameter(2).Int
	f.While(code.Less(end), func() {
		id := f.Int(code.At(0).Int())
		f.IfElse(id.Equal(emit.I(kernel.Loop)), func() {
			counter, count := f.Int(frame.Add(code.At(4).Int())), f.Int(code.At(8).Int())
			body := f.Int(code.Add(emit.I(kernel.LoopSize)))
			tiles, index, skip := f.Int(code.At(16).Int()), f.Int(emit.I(0)), shareOf(frame).Skip
			code.Set(body.Add(code.At(12).Int()))
			f.Repeat(count.Int, func() {
				// Without tiles, the subtraction wraps and the body always runs.
				f.IfElse(tiles.Sub(emit.I(1)).Less(skip.Int), func() { f.StoreInt(skip.at, skip.Sub(tiles.Int)) }, func() {
					f.StoreInt(counter.At(0), index.Int)
					f.Call(f, body.Int, code.Int, frame)
				})
				index.Advance(emit.I(1))
			})
		}, func() {
			size, copied := f.Int(code.At(4).Int()), f.Int(emit.I(0))
			f.DoWhile(func() {
				f.Store(frame.Add(copied.Int).At(0), code.Add(copied.Int).At(kernel.HeaderSize).Vec(), 16)
				copied.Advance(emit.I(16))
			}, copied.Less(size.Int))
			term := f.Int(code.Add(size.Int).Add(emit.I(kernel.HeaderSize)))
			code.Set(term.Add(code.At(8).Int()))
			f.While(term.Less(code.Int), func() {
				target := f.Int(frame.Add(term.At(0).Int())).At(0)
				f.StoreInt(target, target.Int().Add(frame.Add(term.At(4).Int()).At(0).Int().Mul(term.At(8).Int())))
				term.Advance(emit.I(kernel.TermSize))
			})
			f.CallIndirect(id.Int, frame)
		})
	})
}
