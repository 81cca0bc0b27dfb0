// Compiles Go programs to the wasm files that are shipped.
import { run, wasmTarget } from "./project.ts";

/** Builds the Go package `main` as a WASI reactor, which exports `_initialize`, and writes it to `output`. */
export function buildGoWasm(main: string, output: string): void {
  run("go", ["build", "-buildmode=c-shared", "-trimpath", "-ldflags=-s -w", "-o", output, main], {
    env: { ...wasmTarget, GOWASM: "satconv,signext" },
  });
}
