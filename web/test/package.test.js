// The package as npm, Node and TypeScript see it.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { installPacked, pack, scratchFolder } from "../../scripts/lib/packed.ts";
import { cache, root, run } from "../../scripts/lib/project.ts";
import { installThirdParty } from "../../scripts/lib/third-party.ts";
import { examplesOf } from "./manual.js";

const thirdParty = installThirdParty();

const node = (cwd, program) =>
  execFileSync(process.execPath, ["--input-type=module", "-e", program], { cwd, encoding: "utf8" }).trim();
const model = JSON.stringify(join(cache, "fixtures", "arithmetic.onnx"));
const example = examplesOf("bundlers.md")["main.js"].replace('"/model.onnx"', () => model);

// The first `go` on this project's path fails.
const withoutGo = scratchFolder();
writeFileSync(join(withoutGo, "go"), "#!/bin/sh\nexit 127\n");
chmodSync(join(withoutGo, "go"), 0o755);
const project = installPacked(undefined, { PATH: withoutGo + delimiter + process.env.PATH });
const aliases = ["onnxruntime-web", "onnxruntime-common"].map((name) => `${name}@file:${pack()}`);
run("npm", ["install", "--silent", "--offline", "--no-audit", ...aliases], { cwd: project });

test("the tarball installs without Go, and runs", () => {
  assert.equal(node(project, example), "sum: 11,22");
});

test("every subpath, module system and copy has one Tensor class and one env", () => {
  const program = `import { createRequire } from "node:module";
    const require = createRequire(process.cwd() + "/");
    const names = ["ortolan", "ortolan/wasm", "ortolan/webgpu", "ortolan/all", "onnxruntime-web/wasm", "onnxruntime-common"];
    const modules = [...names.map((name) => require(name)), ...(await Promise.all(names.map((name) => import(name))))];
    const all = modules.flatMap((module) => [module, module.default]);
    console.log(["Tensor", "env", "InferenceSession", "OrtolanError"].map((key) => new Set(all.map((one) => one[key])).size).join(), all[0].Tensor.name);`;
  assert.equal(node(project, program), "1,1,1,1 Tensor");
});

test("a git URL installs with Go, and runs", () => {
  // A repository of the working tree, so that this tests what is not yet committed too.
  const repository = scratchFolder();
  const git = (...args) => run("git", [`--git-dir=${repository}`, ...args]);
  git("init", "--quiet", "--bare");
  git(`--work-tree=${root}`, "add", "--all");
  git(
    `--work-tree=${root}`,
    "-c",
    "user.name=test",
    "-c",
    "user.email=test@example.com",
    "commit",
    "--quiet",
    "--no-gpg-sign",
    "-m",
    "Test",
  );
  const cwd = scratchFolder();
  writeFileSync(join(cwd, "package.json"), "{}");
  run("npm", ["install", "--loglevel=error", "--no-audit", "--prefer-offline", `git+${pathToFileURL(repository)}`], {
    cwd,
    env: { ORTOLAN_CACHE: cache },
    stdio: ["ignore", "ignore", "inherit"],
  });
  assert.equal(node(cwd, example), "sum: 11,22");
});

const compilers = { 5: join(thirdParty, "typescript/bin/tsc"), 7: join(root, "node_modules/typescript/bin/tsc") };

/** Returns the place and the code of each error. */
function typeErrors(cwd, version, files, options) {
  const compilerOptions = {
    strict: true,
    noEmit: true,
    target: "es2022",
    types: [],
    skipDefaultLibCheck: true,
    ...options,
  };
  writeFileSync(join(cwd, "tsconfig.json"), JSON.stringify({ compilerOptions, include: files }));
  const { stdout, stderr } = spawnSync(process.execPath, [compilers[version]], { cwd, encoding: "utf8" });
  assert.equal(stderr, "");
  return stdout.split("\n").filter((line) => /error TS/.test(line));
}

const peerProject = scratchFolder();
symlinkSync(join(root, "node_modules"), join(peerProject, "node_modules"));

test("a program for the peer type-checks as ESM and as CommonJS, and so do our declarations", () => {
  const files = ["program.mts", "program.cts"];
  for (const file of files) {
    for (const folder of [project, peerProject])
      writeFileSync(join(folder, file), readFileSync(join(root, "web/test/peer-program.ts")));
  }
  assert.deepEqual(typeErrors(peerProject, 7, files, { module: "preserve", skipLibCheck: true }), []);
  assert.deepEqual(typeErrors(project, 7, files, { module: "preserve" }), []);
  assert.deepEqual(typeErrors(project, 5, files, { module: "node16" }), []);
  assert.deepEqual(typeErrors(project, 5, ["program.cts"], { module: "commonjs", moduleResolution: "node10" }), []);
});

test("the sources of real clients have no type errors that they do not have with the peer", () => {
  const [ours, theirs] = [project, peerProject].map((cwd) => {
    cpSync(join(thirdParty, "@gutenye/ocr-common/src"), join(cwd, "ocr"), { recursive: true });
    cpSync(join(thirdParty, "@huggingface/transformers/src"), join(cwd, "transformers"), { recursive: true });
    const options = {
      module: "preserve",
      allowJs: true,
      checkJs: true,
      strict: false,
      skipLibCheck: true,
      paths: { "#common/*": ["./ocr/*"], "@huggingface/*": [join(thirdParty, "@huggingface", "*")] },
    };
    return typeErrors(cwd, 7, ["ocr", "transformers"], options);
  });
  const place = (error) => error.split(": ")[0];
  assert.ok(!theirs.some((error) => /module 'onnxruntime-(web|common)/.test(error)));
  const known = new Set(theirs.map(place));
  assert.deepEqual(
    ours.filter((error) => !known.has(place(error))),
    [],
  );
});
