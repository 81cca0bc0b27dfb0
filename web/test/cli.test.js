// The ortolan command, from the installed tarball, with no Go on the path.
import assert from "node:assert/strict";
import { execSync, spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { installPacked } from "../../scripts/lib/packed.ts";
import { cache } from "../../scripts/lib/project.ts";
import { examplesOf } from "./manual.js";

const project = installPacked();
cpSync(join(cache, "fixtures"), project, { recursive: true });
mkdirSync(join(project, "bin"));
symlinkSync(process.execPath, join(project, "bin", "node"));

function ortolan(...args) {
  const options = { cwd: project, encoding: "utf8", env: { PATH: join(project, "bin") } };
  const { status, stdout, stderr } = spawnSync(join(project, "node_modules", ".bin", "ortolan"), args, options);
  return { status, stdout, text: stdout + stderr };
}

function json(status, ...args) {
  const result = ortolan(...args, "--json");
  assert.equal(result.status, status, result.text);
  return JSON.parse(result.stdout);
}

/** Writes a file as NumPy does. */
function npy(name, descr, shape, hex, fortran = "False") {
  const header = `${`{'descr': '${descr}', 'fortran_order': ${fortran}, 'shape': ${shape}, }`.padEnd(117)}\n`;
  const file = Buffer.concat([Buffer.from(`\x93NUMPY\x01\x00\x76\x00${header}`, "latin1"), Buffer.from(hex, "hex")]);
  writeFileSync(join(project, name), file);
  return name;
}

const contents = (name) => readFileSync(join(project, name));

test("the examples of docs/cli.md run", () => {
  const { commands, "inspect.js": program, ...others } = examplesOf("cli.md");
  assert.deepEqual(others, {});
  const cwd = join(project, "manual");
  cpSync(join(project, "classifier.onnx"), join(cwd, "model.onnx"));
  npy("manual/image.npy", "<f4", "(1, 3, 224, 224)", "0000003f".repeat(3 * 224 * 224));
  writeFileSync(join(cwd, "inspect.js"), program);
  const env = { ...process.env, npm_config_offline: "true" };
  const printed = execSync(`set -e\n${commands}node inspect.js`, { cwd, env, encoding: "utf8" });
  assert.match(printed, /ok, 0 errors.*Arena.*x \[4, 3, 224, 224\].*Median.* 0 12 \d\n$/s);
  assert.equal(contents("manual/out/y.npy").subarray(-12).toString("hex"), "0000003f".repeat(3));
});

test("each command has help, and a bad command line gives the status 2", () => {
  for (const command of ["check", "inspect", "run", "bench"]) {
    assert.match(ortolan(command, "--help").stdout, new RegExp(`^Usage: ortolan ${command} .*--json`, "s"));
  }
  for (const [message, ...args] of [
    [/one of the commands/, "constructor"],
    [/--dims/, "check", "pick.onnx", "--dims"],
    [/absent.onnx/, "check", "absent.onnx"],
    [/no input has a dimension named "columns"/, "inspect", "arithmetic.onnx", "--dim", "columns=2"],
    [/names no input/, "run", "pick.onnx", "indices=1"],
    [/int64 cannot hold/, "run", "pick.onnx", "9007199254740993"],
    [/3 bytes of data; expected 8/, "run", "pick.onnx", npy("short.npy", "<i8", "(1,)", "010000")],
    [/pickled/, "run", "pick.onnx", npy("object.npy", "|O", "(1,)", "")],
  ]) {
    assert.match(json(2, ...args).error.message, message);
  }
});

test("check lists every problem of every model", () => {
  writeFileSync(join(project, "page.onnx"), "<!doctype html><title>Sign in</title>");
  const { models } = json(1, "check", "faulty.onnx", "arithmetic.onnx", "external.onnx", "page.onnx");
  assert.deepEqual(
    models.map(({ ok, problems }) => [ok, ...problems.map(({ severity, code }) => `${severity} ${code}`)]),
    [
      [false, "error UNSUPPORTED", "error INVALID_SHAPE", "warning INVALID_ATTRIBUTE"],
      [true],
      [false, "error EXTERNAL_DATA", "error EXTERNAL_DATA"],
      [false, "error MALFORMED_MODEL"],
    ],
  );
  assert.match(ortolan("check", "padded.onnx").stdout, /auto_pad wins\n.*ok, 0 errors, 1 warning\n$/);
  assert.equal(ortolan("check", "padded.onnx", "--strict").status, 1);
});

test("a model's text never reaches the terminal as escapes", () => {
  for (const args of [["check"], ["check", "--json"], ["inspect"], ["run"]]) {
    const { text } = ortolan(...args, "faulty.onnx");
    assert.match(text, /\\u001b\[2J\\u009b\\u202e/);
    assert.match(text, /^[ -~\n]+$/);
  }
});

test("inspect plans the memory for the sizes that it is given", () => {
  const small = json(0, "inspect", "arithmetic.onnx", "--dim", "rows=1000");
  assert.deepEqual(small.inputs[0].shape, ["rows", 2]);
  assert.deepEqual(small.operators[0], { name: "Identity", opset: 17, count: 2 });
  assert.deepEqual(small.plan.buffers[0], {
    type: "float32",
    dims: [1000, 2],
    offset: 0,
    bytes: 8000,
    first: 0,
    last: 2,
  });
  assert.deepEqual([small.plan.arenaBytes, small.worker.fits], [16000, true]);
  assert.match(ortolan("inspect", "arithmetic.onnx", "--shape", "a=10000000x2").stdout, /160 MB.*does not fit/s);
  assert.equal(json(0, "inspect", "zeros.onnx", "--shape", "shape=2").worker.fits, null);
});

test("run takes .npy in any byte order and layout, and JSON", () => {
  const a = npy("a.npy", ">f4", "(2, 2)", "3f800000404000004000000040800000", "True");
  assert.deepEqual(json(0, "run", "arithmetic.onnx", "b=[10, 20]", a).outputs, [
    { name: "sum", type: "float32", dims: [2, 2], data: [11, 22, 13, 24] },
    { name: "product", type: "float32", dims: [2, 2], data: [10, 40, 30, 80] },
  ]);
  assert.equal(json(1, "run", "pick.onnx", "3").error.operator, "Gather");
});

test("tensors survive the way from .npy to .pb and back, and stay in their folder", () => {
  for (const [descr, shape, hex, data] of [
    ["<f2", "(2,)", "003e00fc", [1.5, "-Infinity"]],
    ["<i8", "()", "0100000000002000", ["9007199254740993"]],
    ["<U2", "(2, 1)", "e900000026f401006100000000000000", ["é🐦", "a"]],
  ]) {
    const [{ file }] = json(
      0,
      "run",
      "climbing.onnx",
      npy("x.npy", descr, shape, hex),
      "-o",
      "out",
      "--format",
      "pb",
    ).outputs;
    assert.deepEqual(json(0, "run", "climbing.onnx", file).outputs[0].data, data);
    assert.deepEqual(contents(json(0, "run", "climbing.onnx", file, "-o", "out").outputs[0].file), contents("x.npy"));
  }
  assert.deepEqual(readdirSync(join(project, "out")).sort(), ["_._y.npy", "_._y.pb"]);
});

test("run replaces a link in the output folder, and leaves its target alone", () => {
  mkdirSync(join(project, "linked"));
  writeFileSync(join(project, "precious"), "kept");
  symlinkSync("../precious", join(project, "linked", "_._y.npy"));
  json(0, "run", "climbing.onnx", npy("one.npy", "|u1", "(1,)", "07"), "-o", "linked");
  assert.equal(String(contents("precious")), "kept");
  assert.deepEqual(contents("linked/_._y.npy"), contents("one.npy"));
});

test("run takes a folder of ONNX's test data", () => {
  const folder = join(process.env.ORTOLAN_NODE_CASES, "test_add");
  json(0, "run", join(folder, "model.onnx"), join(folder, "test_data_set_0"), "-o", "add", "--format", "pb");
  assert.deepEqual(contents("add/sum.pb"), readFileSync(join(folder, "test_data_set_0", "output_0.pb")));
});

test("bench makes up the inputs that it is not given", () => {
  const { shapes, runs, milliseconds } = json(
    0,
    "bench",
    "arithmetic.onnx",
    "b=[1,2]",
    "--dim",
    "rows=5",
    "--runs",
    "7",
  );
  assert.deepEqual([shapes, runs], [{ a: [5, 2], b: [2] }, 7]);
  assert.ok(milliseconds.least > 0 && milliseconds.least <= milliseconds.median);
});
