// Runs cases in ONNX's backend-test layout through the JavaScript API, in Node or in a page.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { readTensor } from "../../scripts/lib/stored-tensors.ts";

export const folders = {
  node: process.env.ORTOLAN_NODE_CASES,
  validation: process.env.ORTOLAN_VALIDATION_CASES,
  field: process.env.ORTOLAN_FIELD_CASES,
};

function readTensors(folder, kind) {
  const path = (index) => join(folder, "test_data_set_0", `${kind}_${index}.pb`);
  const tensors = [];
  while (existsSync(path(tensors.length))) tensors.push(readTensor(path(tensors.length)));
  return tensors;
}

/** Uses only its arguments and the global `ortolan`, so that a page can run it. */
export async function runCase({ model, inputs, kernels }) {
  let session;
  try {
    session = await ortolan.InferenceSession.create(model, { executionProviders: [{ name: "wasm", kernels }] });
    const feeds = {};
    session.inputNames.forEach((name, i) => {
      const { type, dims, strings, holder, bytes } = inputs[i];
      const data = strings ?? new globalThis[holder](Uint8Array.from(atob(bytes), (c) => c.charCodeAt(0)).buffer);
      feeds[name] = new ortolan.Tensor(type, data, dims);
    });
    const results = await session.run(feeds);
    const outputs = session.outputNames.map((name) => {
      const { type, dims, data } = results[name];
      if (type === "string") return { type, dims, strings: data };
      return {
        type,
        dims,
        bytes: btoa(Array.from(new Uint8Array(data.buffer), (b) => String.fromCharCode(b)).join("")),
      };
    });
    return { outputs, providers: session.placement.steps.map((step) => step.provider) };
  } catch (error) {
    return { code: error.code, message: error.message };
  } finally {
    await session?.release();
  }
}

function compare(got, want) {
  assert.deepEqual([got.type, got.dims, got.strings], [want.type, want.dims, want.strings]);
  if (!["float32", "float64", "float16"].includes(want.type)) return assert.equal(got.bytes, want.bytes);
  const [a, b] = [got, want].map(
    (t) => new globalThis[want.holder](new Uint8Array(Buffer.from(t.bytes, "base64")).buffer),
  );
  // The bits of neighbouring float16 values differ by one.
  const allowed = (value) => (want.type === "float16" ? 2 : 1e-6 + 1e-3 * Math.abs(value));
  const wrong = b.findIndex((value, i) => !Object.is(a[i], value) && !(Math.abs(a[i] - value) <= allowed(value)));
  assert.equal(wrong, -1, `element ${wrong} is ${a[wrong]}, want ${b[wrong]}`);
}

function judge(folder, result, kernels) {
  const path = join(folder, "case.json");
  const { expect, mentions } = existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : { expect: "accept" };
  if (expect === "reject") {
    assert.ok(result.code && result.code !== "INTERNAL", `expected a refusal, got ${result.message}`);
    assert.ok(
      mentions.some((word) => result.message.toLowerCase().includes(word)),
      result.message,
    );
    return;
  }
  assert.equal(result.message, undefined);
  const expected = readTensors(folder, "output");
  assert.equal(result.outputs.length, expected.length);
  for (const [i, want] of expected.entries()) compare(result.outputs[i], want);
  if (/test_(averagepool|lppool|maxpool|conv_|convtranspose|reflect_pad)/.test(folder)) {
    assert.equal(result.providers.includes("simd"), kernels !== "portable");
  }
}

/** `run` takes the argument of runCase, and `locate` says where it finds a case's folder. */
export function testCases(variants, run, locate) {
  // The three that are left out have "pad" only in the name of an option.
  const windowed = (name) => /pool|pad|conv/.test(name) && !/attention|gridsample|col2im/.test(name);
  for (const [set, folder] of Object.entries(folders)) {
    for (const kernels of variants) {
      test(`the ${set} cases pass on the ${kernels} kernels`, { skip: !folder && !process.env.CI }, async (t) => {
        const names = readdirSync(folder).filter((name) => set !== "node" || windowed(name));
        assert.ok(names.length > 0);
        const failures = [];
        for (const name of names) {
          const inputs = readTensors(join(folder, name), "input");
          const result = await run({ model: `${locate(set)}/${name}/model.onnx`, inputs, kernels });
          try {
            judge(join(folder, name), result, kernels);
          } catch (error) {
            failures.push(`${name}: ${error.message}`);
          }
        }
        assert.deepEqual(failures, []);
        t.diagnostic(`${names.length} cases`);
      });
    }
  }
}
