// Compiles Go programs to the wasm files that are shipped.
import { execFileSync } from "node:child_process";
import { root, run, wasmTarget } from "./project.ts";

// wasm/shrink reads the output of one Go release. Any other go command fetches that one, and hands over to it.
if (!execFileSync("go", ["env", "GOVERSION"], { cwd: root, encoding: "utf8" }).startsWith("go1.26")) {
  process.env.GOTOOLCHAIN = "go1.26.8";
}

/** A rotated loop is entered in its middle, so wasm/shrink could not make a wasm loop of it. */
export const FLAGS = ["-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-gcflags=all=-d=ssa/loop_rotate/off"];

/** Builds the Go package `main` as a WASI reactor, which exports `_initialize`, and writes it to `output`. */
export function linkGoWasm(main: string, output: string): void {
  run("go", ["build", "-buildmode=c-shared", ...FLAGS, "-o", output, main], { env: wasmTarget });
}

/** Rewrites a file that Go has linked, for either wasm target, as wasm/shrink describes. */
export const shrinkGoWasm = (file: string): void => run("go", ["run", "./wasm/shrink", file]);

export function buildGoWasm(main: string, output: string): void {
  linkGoWasm(main, output);
  shrinkGoWasm(output);
}
