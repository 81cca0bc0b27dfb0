// The Go programs of the manual, in a module of their own that is set up as docs/go.md says.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { scratchFolder } from "../../scripts/lib/packed.ts";
import { cache, root } from "../../scripts/lib/project.ts";
import { serve } from "../../scripts/lib/server.ts";
import { examplesOf, expectAdder } from "./manual.js";

const { setup, ...programs } = examplesOf("go.md");
// The server takes a port that was free a moment ago.
const vacated = await serve({});
vacated.close();
const server = examplesOf("workers.md")["server/main.go"].replace("127.0.0.1:8000", new URL(vacated.origin).host);
const cwd = scratchFolder();
copyFileSync(join(cache, "fixtures", "arithmetic.onnx"), join(cwd, "model.onnx"));
for (const [name, source] of Object.entries({ ...programs, "server/main.go": server })) {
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

test("the example server answers the example request", { timeout: 120_000 }, async (t) => {
  execFileSync("go", ["build", "-buildvcs=false", "-o", "serve", "./server"], { cwd });
  const child = spawn(join(cwd, "serve"), { cwd, env: { TOKEN: "secret" }, stdio: "inherit" });
  t.after(() => child.kill());
  while (child.exitCode === null && !(await fetch(`${vacated.origin}/v2/health/live`).catch(() => false)))
    await setTimeout(50);
  await expectAdder(vacated.origin, "secret");
});
