import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { launch, openPage } from "../../scripts/lib/browser.ts";
import { cache, dist } from "../../scripts/lib/project.ts";
import { serve } from "../../scripts/lib/server.ts";
import { examplesOf } from "./manual.js";

const server = await serve({
  "/dist/": dist,
  "/fixtures/": join(cache, "fixtures"),
});
const browser = await launch();
const page = await openPage(browser, server.origin, ["/dist/ortolan.min.js?v=1"]);
after(async () => {
  await browser.close();
  server.close();
});

const failureOf = (model) =>
  page.evaluate((url) => ortolan.InferenceSession.create(url).catch((error) => error.message), model);

test("the README's example runs", async () => {
  const tab = await browser.newPage();
  await tab.route("**/model.onnx", (route) => route.fulfill({ path: join(dist, "demo/models/model.onnx") }));
  await tab.route("**/index.html", (route) =>
    route.fulfill({ contentType: "text/html", body: examplesOf("../README.md")["index.html"] }),
  );
  const printed = tab.waitForEvent("console", (message) => message.type() === "log");
  await tab.goto(`${server.origin}/index.html`);
  assert.equal((await printed).text(), "sum: 11,22");
});

test("relaxed SIMD is the default, and env.wasm.simd can refuse it", async () => {
  const kernels = await page.evaluate(async () => {
    const chosen = [];
    for (const simd of ["fixed", undefined]) {
      ortolan.env.wasm.simd = simd;
      chosen.push((await ortolan.InferenceSession.create("/fixtures/pick.onnx")).placement.kernels);
    }
    return chosen;
  });
  assert.deepEqual(kernels, ["simd", "relaxed-simd"]);
});

test("a failed download names its URL and status", async () => {
  assert.match(await failureOf("/fixtures/absent.onnx"), /READ_FAILED.*\/fixtures\/absent\.onnx.*404/);
});

test("an encoded location cannot climb out of the model's folder", async () => {
  assert.match(await failureOf("/fixtures/external-encoded.onnx"), /\/fixtures\/%252e%252e\/weights\.bin/);
});
