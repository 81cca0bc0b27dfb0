//go:build wasm

package main

// Extended gives the input that an output of the last run starts with, or -1.
//
//go:wasmexport extended
func Extended(output int32) int32 { return int32(session.Extended(int(output))) }
