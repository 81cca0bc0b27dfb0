// Imports run one way, as docs/architecture.md says.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { root } from "../../scripts/lib/project.ts";
import { readPage } from "./manual.js";

/** Maps each file of the folders that `name` matches to the first groups of `statement` in it. */
function importsIn(folders, name, statement) {
  const files = folders.flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true }).map((file) => join(folder, file)),
  );
  const importsOf = (file) => [...readFileSync(join(root, file), "utf8").matchAll(statement)].map((match) => match[1]);
  return new Map(files.filter((file) => name.test(file)).map((file) => [file, importsOf(file)]));
}

test("each Go package imports only what the table of layers allows", () => {
  const layers = new Map();
  const allowed = new Map();
  for (const [, layer, bases, list] of readPage("architecture.md").matchAll(
    /^\| (\w+) \|([\w, ]*)\| `([^|]+)` \|$/gm,
  )) {
    const packages = list.split("` `");
    const below = (bases.match(/\w+/g) ?? []).flatMap((base) => layers.get(base));
    layers.set(layer, packages);
    for (const [i, name] of packages.entries()) allowed.set(name, [...below, ...packages.slice(0, i)]);
  }
  const folders = ["core", "inference", "shaders", "wasm", "webgpu"];
  const sources = importsIn(folders, /(?<!_test)\.go$/, /^(?:import|\t)[\w. ]*"ortolan\/(.+)"$/gm);
  assert.ok(sources.get("core/core.go").includes("core/tensor"));
  for (const [file, imports] of sources) {
    if (/(^|\/)(bench|shrink)\//.test(file)) continue; // These are tools.
    assert.ok(allowed.has(dirname(file)), `${dirname(file)} is in no layer`);
    for (const name of imports) assert.ok(allowed.get(dirname(file)).includes(name), `${file} imports ${name}`);
  }
});

test("the TypeScript has no cycles, even of types, and web imports nothing from outside", () => {
  const folders = ["web/src", "web/cli", "web/server", "scripts", "demo"];
  const sources = importsIn(folders, /\.ts$/, /^(?:import|export) (?:[^;]*? from )?"(\..+\.ts)";/gm);
  assert.ok(sources.get("web/src/session.ts").includes("./local.ts"));
  const cleared = new Set();
  function visit(file, route) {
    assert.ok(!route.includes(file), `${[...route, file].join(" imports ")}`);
    if (cleared.has(file)) return;
    for (const path of sources.get(file)) {
      const target = join(dirname(file), path);
      if (file.startsWith("web/")) assert.match(target, /^web\//, `${file} imports ${target}`);
      visit(target, [...route, file]);
    }
    cleared.add(file);
  }
  for (const file of sources.keys()) visit(file, []);
});
