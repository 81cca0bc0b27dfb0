// Runs cases in ONNX's backend-test layout through the Node entry. scripts/conformance runs all of them in a page.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import * as library from "ortolan";
import { compare } from "../../scripts/conformance/compare.ts";
import { runCases } from "../../scripts/conformance/run.ts";
import { findCases, judge } from "../../scripts/conformance/suite.ts";

const windowed = /^test_(averagepool|lppool|maxpool|conv_|convtranspose|reflect_pad)/;
const sets = [
  ["windowed node", process.env.ORTOLAN_NODE_CASES, windowed],
  ["validation", process.env.ORTOLAN_VALIDATION_CASES],
  ["field", process.env.ORTOLAN_FIELD_CASES],
];

for (const [set, folder, filter] of sets) {
  for (const kernels of ["simd", "portable"]) {
    test(`the ${set} cases pass on the ${kernels} kernels`, { skip: !folder && !process.env.CI }, async (t) => {
      const cases = findCases(folder, filter);
      assert.ok(cases.length > 0);
      const host = { library, model: (path) => join(folder, path), read: (path) => readFileSync(join(folder, path)) };
      const outcomes = await runCases(host, cases, { executionProviders: [{ name: "wasm", kernels }] });
      for (const [i, { name }] of cases.entries()) {
        assert.equal(judge(join(folder, name), outcomes[i]), undefined, name);
        if (filter) assert.equal(outcomes[i].providers.includes("simd"), kernels === "simd", name);
      }
      t.diagnostic(`${cases.length} cases`);
    });
  }
}

test("the comparison of outputs tells near from wrong", () => {
  const one = (type, data) => ({ type, dims: [1], data });
  const [float, half] = [(x) => one("float32", Float32Array.of(x)), (code) => one("float16", Uint16Array.of(code))];
  for (const [got, want, agrees] of [
    [float(1.0005), float(1), true],
    [float(1.002), float(1), false],
    [float(Number.NaN), float(1), false],
    [float(1), float(Number.POSITIVE_INFINITY), false],
    [half(0x3c02), half(0x3c00), true],
    [half(0x3c03), half(0x3c00), false],
    [half(0xfe00), half(0x7e00), true],
    [one("int32", Int32Array.of(100001)), one("int32", Int32Array.of(100000)), false],
    [[float(1)], [float(2)], false],
    [new Map([[1n, 1]]), new Map([[2n, 1]]), false],
    [[], null, false],
  ]) {
    (agrees ? assert.doesNotThrow : assert.throws)(() => compare("y", got, want));
  }
});
