// Runs a Go test binary that was built for wasip1, with the SIMD module that ORTOLAN_KERNELS names, and two helper threads.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { WASI } from "node:wasi";
import { Worker } from "node:worker_threads";
import { buildSync } from "esbuild";
import { Helper } from "../web/src/threads/helper.ts";
import { shareMemory } from "../web/src/threads/share-memory.ts";
import { OFFERED, type RunCommands, STARTING } from "../web/src/threads/slot.ts";
import { root } from "./lib/project.ts";

const [workerScript] = buildSync({
  entryPoints: [join(root, "web", "src", "worker-node.ts")],
  define: { ORTOLAN_VERSION: '""', ORTOLAN_BUILD: '""' },
  bundle: true,
  platform: "node",
  write: false,
}).outputFiles;
const helpers = [1, 2].map(() => new Helper(new Worker(workerScript?.text ?? "", { eval: true, execArgv: [] }), ""));

/** Unlike the pool, this holds the caller back until a helper has come, or it would finish a test's small steps alone. */
function runShared(code: number, end: number, frame: number, frames: number, stride: number): void {
  const invited = helpers.slice(0, frames - 1);
  for (const [i, helper] of invited.entries()) helper.offer(loan, code, end, frame + (i + 1) * stride);
  while (invited[0]?.state === OFFERED);
  run(code, end, frame);
  if (!invited.every((helper) => helper.settle(60_000))) throw new Error("a helper stopped in the middle of a step");
}

const args = process.argv.slice(2);
const compile = (path: string | undefined, imported: boolean) =>
  new WebAssembly.Module(shareMemory(readFileSync(path ?? ""), imported));
const wasi = new WASI({ version: "preview1", args, env: process.env, preopens: { "/": "/" } });
const go = new WebAssembly.Instance(compile(args[0], false), {
  wasi_snapshot_preview1: wasi.wasiImport,
  kernels: { run: runShared },
});
const loan = {
  id: 1,
  module: compile(process.env.ORTOLAN_KERNELS, true),
  memory: go.exports.memory as WebAssembly.Memory,
};
const run = new WebAssembly.Instance(loan.module, { env: { memory: loan.memory } }).exports.run as RunCommands;
while (helpers.some(({ state }) => state === STARTING)) await setTimeout(1);
try {
  process.exitCode = wasi.start(go);
} finally {
  for (const helper of helpers) helper.dismiss();
}
