// The Go programs of the manual, in a module of their own that is set up as docs/go.md says.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { scratchFolder } from "../../scripts/lib/packed.ts";
import { cache, root } from "../../scripts/lib/project.ts";
import { examplesOf } from "./manual.js";

const { setup, ...programs } = examplesOf("go.md");
const cwd = scratchFolder();
copyFileSync(join(cache, "fixtures", "arithmetic.onnx"), join(cwd, "model.onnx"));
for (const [name, source] of Object.entries(programs)) {
  mkdirSync(join(cwd, name, ".."));
  writeFileSync(join(cwd, name), source);
}
execFileSync("sh", ["-ec", setup.replace("/path/to/ortolan", '"$0"'), root], { cwd, stdio: "pipe" });

const goRun = (folder) => spawnSync("go", ["run", "-buildvcs=false", folder], { cwd, encoding: "utf8" });

test("the example on the CPU prints what it says", () => {
  assert.deepEqual(Object.keys(programs), ["cpu/main.go", "gpu/main.go"]);
  const { stdout, stderr } = goRun("./cpu");
  assert.equal(stdout, "[2 2] [11 22 13 24]\n", stderr);
});

test("the example on a GPU prints what it says", (t) => {
  const { stdout, stderr } = goRun("./gpu");
  if (!process.env.CI && /no GPU:|build constraints|cgo/.test(stderr)) return t.skip(stderr);
  assert.equal(stdout, "[11 22] webgpu\n", stderr);
});
