import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import * as ortolan from "ortolan";
import { cache, root } from "../../scripts/lib/project.ts";

const { InferenceSession, Tensor } = ortolan;

test("import and require give one Tensor class and one env", () => {
  const required = createRequire(import.meta.url)("ortolan");
  assert.equal(required.Tensor, Tensor);
  assert.equal(required.env, ortolan.env);
  assert.equal(required.default.Tensor, ortolan.default.Tensor);
  assert.equal(ortolan.env.versions.web, undefined);
});

test("external data is found beside a path, and no link leads out of the folder", async (t) => {
  const top = mkdtempSync(join(tmpdir(), "ortolan-"));
  t.after(() => rmSync(top, { recursive: true }));
  for (const folder of ["plain", "linked", "escaping"]) mkdirSync(join(top, folder));
  for (const folder of ["plain", "escaping"]) {
    copyFileSync(join(cache, "fixtures", "external.onnx"), join(top, folder, "model.onnx"));
  }
  writeFileSync(join(top, "plain", "weights.bin"), Float32Array.of(10, 20));
  for (const link of ["linked/model.onnx", "linked/weights.bin", "escaping/weights.bin"]) {
    symlinkSync(join(top, link.replace(/^\w+/, "plain")), join(top, link));
  }
  for (const model of [join(top, "plain/model.onnx"), pathToFileURL(join(top, "linked/model.onnx"))]) {
    const { y } = await (await InferenceSession.create(model)).run({ x: new Tensor("float32", [1, 2]) });
    assert.deepEqual([...y.data], [11, 22]);
  }
  await assert.rejects(InferenceSession.create(join(top, "escaping/model.onnx")), {
    code: "EXTERNAL_DATA",
    message: /links outside/,
  });
});

test("a missing file is named", async () => {
  await assert.rejects(InferenceSession.create("absent.onnx"), { code: "READ_FAILED", message: /absent\.onnx/ });
});

test("a path reports its progress, and obeys a signal", async () => {
  const file = join(cache, "fixtures", "pick.onnx");
  const reports = [];
  await InferenceSession.create(file, { onProgress: (report) => reports.push(report) });
  assert.deepEqual(reports, [{ file, loaded: statSync(file).size, total: statSync(file).size }]);
  const controller = new AbortController();
  const loading = InferenceSession.create(file, { signal: controller.signal });
  controller.abort();
  await assert.rejects(loading, { name: "AbortError" });
});

test("release returns the memory", () => {
  const program = `(async () => {
    const { InferenceSession, Tensor } = require("ortolan");
    const session = await InferenceSession.create(process.argv[1]);
    await session.run({ shape: new Tensor("int64", [1e8]) });
    const held = process.memoryUsage().rss;
    await session.release();
    for (let i = 0; i < 5; i++) await new Promise((resolve) => setTimeout(resolve, 50, gc()));
    console.log(held - process.memoryUsage().rss, session.inputNames.length);
  })()`;
  const args = ["--expose-gc", "-e", program, join(cache, "fixtures", "zeros.onnx")];
  assert.ok(Number.parseInt(execFileSync(process.execPath, args, { cwd: root }), 10) > 350e6);
});
