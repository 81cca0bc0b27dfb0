import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import * as ortolan from "../../dist/ortolan.node.mjs";
import { launch, openPage } from "../../scripts/lib/browser.ts";
import { cache, dist, root } from "../../scripts/lib/project.ts";
import { modelFolder } from "../../scripts/lib/real-models.ts";
import { serve } from "../../scripts/lib/server.ts";
import { Helper } from "../src/threads/helper.ts";
import { BUSY, IDLE, STATE } from "../src/threads/slot.ts";
import { compare, create } from "./threads-page.js";

const tests = join(root, "web", "test");
const model = (name) => join(modelFolder, `${name}.onnx`);
const browser = await launch();
const copy = mkdtempSync(join(tmpdir(), "ortolan-"));
for (const name of ["runtime", "simd", "relaxed-simd"]) {
  cpSync(join(dist, `ortolan-${name}.wasm`), join(copy, `ortolan-${name}.wasm`));
}
after(async () => {
  await browser.close();
  rmSync(copy, { recursive: true });
});

for (const [name, numThreads, size] of [
  ["ocr-detection", 3, 160],
  ["minilm-quantized", 2, 70],
]) {
  test(`in Node, ${numThreads} threads give the bits of one for ${name}`, async () => {
    assert.deepEqual(await compare(ortolan, model(name), { numThreads, size }), { threads: numThreads, equal: true });
  });
}

test("a small model stays on one thread", async () => {
  const result = await compare(ortolan, join(cache, "fixtures", "arithmetic.onnx"), { numThreads: 2, attempts: 5 });
  assert.deepEqual(result, { threads: 1, equal: true });
});

test("a bad number of threads is named", async () => {
  for (const bad of [-1, 1.5, Number.NaN]) {
    await assert.rejects(create(ortolan, model("ocr-direction"), bad), /INVALID_INPUT.*env\.wasm\.numThreads is/);
  }
});

/** Returns what a program prints as JSON. It fails unless the program ends by itself. */
function runProgram(body) {
  const program = `import * as ortolan from "${pathToFileURL(join(dist, "ortolan.node.mjs"))}";
    import { compare, create, runOnce } from "${pathToFileURL(join(tests, "threads-page.js"))}";
    const model = ${JSON.stringify(model("ocr-detection"))};
    const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
    async function busySession(size) {
      const session = await create(ortolan, model, 2);
      while ((await runOnce(ortolan, session, size)).threads < 2) await pause(10);
      return session;
    }
    console.log(JSON.stringify(await (async () => { ${body} })()));`;
  const flags = ["--expose-gc", "--input-type=module", "-e", program];
  return JSON.parse(execFileSync(process.execPath, flags, { encoding: "utf8", timeout: 60_000 }));
}

test("idle workers use no processor, give memory back, and let Node end", () => {
  const { idle, freed } = runProgram(`
    globalThis.kept = await busySession(64);
    const large = await busySession(640);
    const held = process.memoryUsage.rss();
    await large.release();
    let freed = 0;
    for (let i = 0; i < 100 && freed < 20e6; i++) {
      await pause(50);
      gc();
      freed = held - process.memoryUsage.rss();
    }
    while ((await runOnce(ortolan, kept, 64)).threads < 2) await pause(10);
    let idle = Infinity;
    for (let i = 0; i < 30 && idle > 5; i++) {
      const before = process.cpuUsage();
      await pause(200);
      idle = process.cpuUsage(before).user / 1000;
    }
    return { idle, freed };`);
  assert.ok(idle <= 5, `${idle} ms of processor time in 200 ms`);
  assert.ok(freed >= 20e6, `${freed} bytes were freed`);
});

test("in Node, a worker that is missing leaves one thread", () => {
  const result = runProgram(`ortolan.env.wasm.baseUrl = ${JSON.stringify(copy)};
    return compare(ortolan, model, { numThreads: 2, attempts: 5 });`);
  assert.deepEqual(result, { threads: 1, equal: true });
});

test("the caller withdraws an offer that is not taken, and gives up on a worker that stalls", () => {
  const messages = [];
  const helper = new Helper({ postMessage: (message) => messages.push(message), terminate() {} }, "");
  const [{ slot }] = messages;
  slot[STATE] = IDLE;
  helper.offer({ id: 1 }, 0, 0, 0);
  assert.equal(helper.settle(Infinity), true);
  helper.offer({ id: 1 }, 0, 0, 0);
  slot[STATE] = BUSY;
  assert.equal(helper.settle(150), false);
});

/** Runs `compare` in a new page. `prepare` runs there first, and gives the library. */
async function inPage(t, { headers, prepare = "ortolan", attempts, name = "ocr-detection" }) {
  const folders = { "/dist/": dist, "/copy/": copy, "/tests/": tests, "/models/": modelFolder };
  const server = await serve(folders, 0, headers);
  t.after(server.close);
  const page = await openPage(browser, server.origin, ["/dist/ortolan.min.js"]);
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));
  const result = await page.evaluate(`import("/tests/threads-page.js").then(async ({ compare }) =>
    compare(${prepare}, "/models/${name}.onnx", ${JSON.stringify({ numThreads: 2, attempts, size: 96 })}))`);
  await page.close();
  assert.deepEqual(errors, []);
  return result;
}

test("in a page, two threads give the bits of one", async (t) => {
  const headers = { "Content-Security-Policy": "script-src 'self' 'wasm-unsafe-eval'" };
  assert.deepEqual(await inPage(t, { headers }), { threads: 2, equal: true });
  const prepare = 'await import("/dist/ortolan.mjs")';
  assert.deepEqual(await inPage(t, { headers, prepare, name: "mobilenetv2" }), { threads: 2, equal: true });
});

const fromCopy = '(ortolan.env.wasm.baseUrl = "/copy/", ortolan)';
for (const [name, options] of Object.entries({
  "is not isolated": { headers: { "Cross-Origin-Opener-Policy": "unsafe-none" } },
  "forbids workers": { headers: { "Content-Security-Policy": "worker-src 'none'" } },
  "lacks the worker's file": { prepare: fromCopy },
  "has a worker that never answers": { prepare: fromCopy, worker: "" },
})) {
  test(`a page that ${name} has one thread`, async (t) => {
    if ("worker" in options) writeFileSync(join(copy, "ortolan-worker.js"), options.worker);
    assert.deepEqual(await inPage(t, { ...options, attempts: 3 }), { threads: 1, equal: true });
  });
}
