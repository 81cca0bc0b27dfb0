import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { linkGoWasm, shrinkGoWasm } from "../../scripts/lib/go-wasm.ts";
import { dist } from "../../scripts/lib/project.ts";
import { systemCalls } from "../src/wasi.ts";

const DOWNLOAD_BUDGET = 1_700_000;

test("all that a page downloads fits the budget", () => {
  for (const kernels of ["simd", "relaxed-simd"]) {
    const total = ["ortolan.min.js", "ortolan-worker.js", "ortolan-runtime.wasm", `ortolan-${kernels}.wasm`]
      .map((name) => gzipSync(readFileSync(join(dist, name)), { level: 9 }).length)
      .reduce((a, b) => a + b);
    assert.ok(total <= DOWNLOAD_BUDGET, `with the ${kernels} kernels, it is ${total} bytes gzipped`);
  }
});

/**
 * Returns what an export of a Go program prints, and then how it crashed, if it did.
 * @param {string} file
 * @param {string} name
 */
function outputOf(file, name) {
  let printed = "";
  const wasi_snapshot_preview1 = systemCalls(
    () => go.memory.buffer,
    (text) => {
      printed += text;
    },
  );
  const module = new WebAssembly.Module(readFileSync(file));
  /** @type {any} */
  const go = new WebAssembly.Instance(module, { wasi_snapshot_preview1 }).exports;
  try {
    go._initialize();
    go[name]();
    return printed;
  } catch (cause) {
    return `${printed}${cause}`;
  }
}

test("shrinking leaves the collector, stacks, goroutines, recover and fatal errors working", (t) => {
  const folder = mkdtempSync(join(tmpdir(), "ortolan-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const file = join(folder, "exercise.wasm");
  linkGoWasm("./wasm/shrink/testdata/exercise", file);
  const expected = outputOf(file, "exercise");
  assert.match(expected, /\ndone\n$/);
  const fatal = /\nfatal error: out of memory\n.*\nRuntimeError: unreachable$/s;
  assert.match(outputOf(file, "exhaust"), fatal);

  shrinkGoWasm(file);
  assert.equal(outputOf(file, "exercise"), expected);
  assert.match(outputOf(file, "exhaust"), fatal);
});
