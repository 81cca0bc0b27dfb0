// Runs a Go test binary that was built for wasip1, with the SIMD module that ORTOLAN_KERNELS names.
import { readFileSync } from "node:fs";
import { WASI } from "node:wasi";

type Run = (code: number, end: number, frame: number) => void;

const args = process.argv.slice(2);
const compile = (path: string | undefined) => new WebAssembly.Module(readFileSync(path ?? ""));
const wasi = new WASI({ version: "preview1", args, env: process.env, preopens: { "/": "/" } });
const go = new WebAssembly.Instance(compile(args[0]), {
  wasi_snapshot_preview1: wasi.wasiImport,
  kernels: { run: ((code, end, frame) => run(code, end, frame)) satisfies Run },
});
const env = { memory: go.exports.memory as WebAssembly.Memory };
const run = new WebAssembly.Instance(compile(process.env.ORTOLAN_KERNELS), { env }).exports.run as Run;
process.exitCode = wasi.start(go);
