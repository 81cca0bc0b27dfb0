// What the tests of the packed package share.
import assert from "node:assert/strict";
import { copyFileSync, cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { installPacked } from "../../scripts/lib/packed.ts";
import { cache } from "../../scripts/lib/project.ts";

/** A project that has the tarball installed. Its folder public/ has the fixtures, and one of them as model.onnx. */
export function createProject() {
  const folder = installPacked();
  const path = (...parts) => join(folder, ...parts);
  cpSync(join(cache, "fixtures"), path("public"), { recursive: true });
  copyFileSync(path("public/arithmetic.onnx"), path("public/model.onnx"));
  const write = (files) => {
    for (const [name, contents] of Object.entries(files)) {
      mkdirSync(dirname(path(name)), { recursive: true });
      writeFileSync(path(name), contents);
    }
  };
  return { folder, path, write, dist: path("node_modules/ortolan/dist") };
}

/** Opens a page, and waits until it has logged each of the lines. An uncaught error fails at once. */
export async function expectLogs(browser, url, lines) {
  const page = await browser.newPage();
  const logged = [];
  let timer;
  try {
    await new Promise((resolve, reject) => {
      timer = setTimeout(() => reject(new Error(`${url} logged only ${JSON.stringify(logged)}`)), 60_000);
      page.on("pageerror", reject);
      page.on("console", (message) => {
        logged.push(message.text());
        if (lines.every((line) => logged.includes(line))) resolve();
      });
      page.goto(url).catch(reject);
    });
  } finally {
    clearTimeout(timer);
    await page.close();
  }
}

export function assertClose(actual, expected, tolerance, subject) {
  assert.equal(actual.length, expected.length, `the length of ${subject}`);
  const error = Math.max(...actual.map((value, i) => Math.abs(value - expected[i])));
  assert.ok(error <= tolerance, `${subject} differs by ${error}`);
  return error;
}
