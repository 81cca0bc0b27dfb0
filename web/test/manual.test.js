// The manual's links, its list of error codes, and the examples that no test of their topic runs.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { launch, openPage } from "../../scripts/lib/browser.ts";
import { TEST_GPU } from "../../scripts/lib/gpu.ts";
import { cache, dist, root } from "../../scripts/lib/project.ts";
import { serve } from "../../scripts/lib/server.ts";
import { expectExamples, readPage } from "./manual.js";

const pages = [
  "../README.md",
  "../CHANGELOG.md",
  ...readdirSync(join(root, "docs")).filter((name) => name.endsWith(".md")),
];
const captures = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);

test("every program in the manual has a title, by which a test runs it", () => {
  for (const page of pages) assert.doesNotMatch(readPage(page), /^```(js|jsonc|ts|go|html)$/m, page);
});

test("every link leads to a file, and to a heading in it", () => {
  const anchor = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  for (const page of pages) {
    for (const link of captures(readPage(page).replace(/^```.*?^```/gms, ""), /\]\((?!https:)(.+?)\)/g)) {
      const [file, heading] = link.split("#");
      const target = file ? join(dirname(page), file) : page;
      assert.ok(existsSync(join(root, "docs", target)), `${page} links to ${link}`);
      if (!heading) continue;
      assert.ok(
        captures(readPage(target), /^#+ (.+)$/gm)
          .map(anchor)
          .includes(heading),
        `${page} links to ${link}`,
      );
    }
  }
});

test("docs/safety.md lists exactly the error codes that Go and the shim have", () => {
  const read = (...path) => readFileSync(join(root, ...path), "utf8");
  const shim = readdirSync(join(root, "web", "src"), { recursive: true }).filter((name) => name.endsWith(".ts"));
  const codes = new Set([
    ...captures(read("core", "fault", "fault.go"), /Code = "(\w+)"/g),
    ...shim.flatMap((name) => captures(read("web", "src", name), /failure\(\s*"(\w+)"/g)),
  ]);
  assert.deepEqual(new Set(captures(readPage("safety.md"), /^\| `([A-Z_]+)` \|/gm)), codes);
});

test("the examples of docs/webgpu.md and docs/safety.md print what they say", async (t) => {
  const server = await serve({ "/dist/": dist });
  t.after(server.close);
  const browser = await launch(TEST_GPU);
  t.after(() => browser.close());
  const tab = await openPage(browser, server.origin, ["/dist/ortolan.min.js"]);
  for (const [name, fixture] of Object.entries({ model: "arithmetic", decoder: "decoder", loop: "count" })) {
    await tab.route(`**/${name}.onnx`, (route) => route.fulfill({ path: join(cache, "fixtures", `${fixture}.onnx`) }));
  }
  await expectExamples(tab, "webgpu.md", {
    "first run": /^11,22 webgpu webgpu was requested$/,
    decoder: /^3 gpu-buffer\n4 gpu-buffer\n8 gpu-buffer$/,
    verify: /^webgpu$/,
  });
  await expectExamples(tab, "safety.md", { limits: /^TIMED_OUT$/ });
});
