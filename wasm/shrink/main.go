// Shrink rewrites a wasm file that Go has linked, so that it is smaller and runs faster.
//
//	shrink FILE
//
// It removes what only stack traces need (symbols.go), and gives each compiled function
// direct branches and loops in place of its dispatch loop (function.go, layout.go). The memory grows in larger steps (growth.go).
// The collector, stack growth, goroutines, recover and the first lines of a fatal error work as before.
// Tracebacks and runtime.Caller name no functions, files or lines.
//
// It depends on the layout of Go's tables and code, so it refuses the output of any other release than goRelease.
package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
)

const goRelease = "go1.26"

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: shrink FILE")
	}
	linked, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(os.Args[1], shrink(linked), 0o600); err != nil {
		log.Fatal(err)
	}
}

func shrink(linked []byte) []byte {
	m := readModule(linked)
	expect(bytes.Contains(m.producers, []byte(goRelease)), "the file was not linked by %s", goRelease)
	table := readSymbols(m.memory)
	expect(len(table.functions) == len(m.bodies), "there are %d symbols for %d functions", len(table.functions), len(m.bodies))

	functions := make([]*function, len(m.bodies))
	callees := map[int64]callee{}
	for i, symbol := range table.functions {
		if !symbol.assembly() && m.types[i] == goFunctionType {
			functions[i] = readFunction(m.bodies[i], symbol)
		}
		if symbol.name == "runtime.growMemory" {
			m.growAhead(i)
		}
		if f := functions[i]; f != nil {
			// A panic comes back only through a deferreturn.
			panics := f.name == "runtime.sigpanic" || f.name == "runtime.gopanic"
			callees[int64(m.imports+i)] = callee{diverges: panics || !f.returns}
		}
	}
	for i, f := range functions {
		if f != nil {
			m.bodies[i] = f.rewrite(callees)
		}
	}
	table.strip()
	return m.bytes()
}

// expect stops the build where the input is not what Go is known to write.
func expect(condition bool, format string, args ...any) {
	if !condition {
		panic("shrink: " + fmt.Sprintf(format, args...))
	}
}
