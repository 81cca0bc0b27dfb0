import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { env, InferenceSession, OrtolanError, Tensor } from "ortolan";
import { cache } from "../../scripts/lib/project.ts";
import { elementTypes } from "../src/element-types.ts";
import { observed } from "./observed.js";

const bytes = (name) => new Uint8Array(readFileSync(join(cache, "fixtures", `${name}.onnx`)));
const load = (name, options) => InferenceSession.create(bytes(name), options);
const feeds = (...a) => ({ a: new Tensor("float32", a, [a.length / 2, 2]), b: new Tensor("float32", [10, 20]) });

test("create takes bytes in every form, and keeps none of them", async () => {
  const model = bytes("arithmetic");
  const framed = Uint8Array.of(9, 9, ...model, 9);
  const sessions = await Promise.all([
    InferenceSession.create(model.buffer),
    InferenceSession.create(framed.subarray(2, -1)),
    InferenceSession.create(framed.buffer, 2, model.length, {}),
    InferenceSession.create(framed.buffer.slice(0, -1), 2),
    InferenceSession.create(new Blob([model])),
  ]);
  model.fill(0);
  framed.fill(0);
  for (const session of sessions) assert.deepEqual([...(await session.run(feeds(1, 2))).sum.data], [11, 22]);
  await assert.rejects(InferenceSession.create(framed.buffer, 2, framed.length), { code: "INVALID_INPUT" });
  await load("arithmetic", { executionProviders: null, externalData: null, freeDimensionOverrides: null });
  await assert.rejects(load("arithmetic", { executionProviders: [null] }), { code: "INVALID_INPUT" });
  await assert.rejects(InferenceSession.create(42), { code: "INVALID_INPUT" });
});

test("metadata has types and symbolic dimensions, which can be fixed", async () => {
  const session = await load("arithmetic");
  assert.deepEqual(
    [session.inputNames, session.outputNames],
    [
      ["a", "b"],
      ["sum", "product"],
    ],
  );
  assert.deepEqual(session.inputMetadata[0], { name: "a", isTensor: true, type: "float32", shape: ["rows", 2] });
  assert.ok(Object.isExtensible(session));
  const fixed = await load("arithmetic", { freeDimensionOverrides: { rows: 3 } });
  assert.deepEqual(fixed.inputMetadata[0].shape, [3, 2]);
  await assert.rejects(fixed.run(feeds(1, 2)), { code: "INVALID_INPUT", message: /"a".*\[3 2\]/ });
});

test("concurrent runs finish in order, and their outputs outlive later runs and the session", async () => {
  const session = await load("arithmetic");
  const order = [];
  const results = await Promise.all(
    Array.from({ length: 20 }, (_, i) => session.run(feeds(...Array(2000 * i).fill(i))).finally(() => order.push(i))),
  );
  await session.release();
  await session.release();
  assert.deepEqual(order, [...results.keys()]);
  results.forEach(({ sum }, i) => {
    assert.deepEqual(sum.dims, [1000 * i, 2]);
    assert.ok(sum.data.every((value, k) => value === i + (k % 2 ? 20 : 10)));
    sum.dispose();
  });
  await assert.rejects(session.run(feeds(1, 2)), { code: "RELEASED" });
});

test("fetches choose outputs, and may supply their tensors", async () => {
  const session = await load("arithmetic");
  const names = async (...rest) => Object.keys(await session.run(feeds(1, 2), ...rest));
  assert.deepEqual(await names(["product"]), ["product"]);
  assert.deepEqual(await names({ sum: null }, {}), ["sum"]);
  assert.deepEqual(await names({ logSeverityLevel: 3 }), ["sum", "product"]);
  const product = new Tensor("float32", [0, 0], [1, 2]);
  assert.equal((await session.run(feeds(1, 2), { product })).product, product);
  assert.deepEqual([...product.data], [10, 40]);
  await assert.rejects(session.run(feeds(1, 2, 3, 4), { product }), { message: /"product" is float32\[2,2\]/ });
  await assert.rejects(names({ terminate: true }), { code: "TERMINATED" });
  await assert.rejects(names(["other"]), { code: "INVALID_INPUT" });
});

test("bad feeds are named, and the next run works", async () => {
  const session = await load("arithmetic");
  const { a, b } = feeds(1, 2);
  const [disposed, detached] = [feeds(1, 2).a, feeds(1, 2).a];
  disposed.dispose();
  structuredClone(detached.data, { transfer: [detached.data.buffer] });
  for (const bad of [
    undefined,
    [1, 2],
    disposed,
    detached,
    new Tensor("int32", [1, 2], [1, 2]),
    new Tensor("float32", [1, 2]),
    { type: "float32", data: a.data, dims: [2, 2] },
    { type: "float32", data: new Float64Array(2), dims: [1, 2] },
    { type: "float32", data: a.data, dims: [...Array(40).fill(1), 2] },
  ]) {
    await assert.rejects(session.run({ a: bad, b }), { code: "INVALID_INPUT", message: /input "a"/ });
  }
  await assert.rejects(session.run({ a, b, c: a }), { message: /no input "c"/ });
  const foreign = { type: "float32", data: Float32Array.of(0, 1, 2).subarray(1), dims: [1, 2] };
  assert.deepEqual([...(await session.run({ a: foreign, b })).sum.data], [11, 22]);
});

test("an error in a run names its node, and the next run works", async () => {
  const session = await load("pick");
  const run = (...index) => session.run({ index: new Tensor("int64", index) });
  await assert.rejects(run(0, 3), (error) => {
    assert.ok(error instanceof OrtolanError);
    assert.deepEqual([error.code, error.node, error.operator, error.opset], ["INVALID_VALUE", "v1", "Gather", 17]);
    return /index 3 .* expected -3 to 2/.test(error.message);
  });
  assert.deepEqual([...(await run(-1, 0)).y.data], [30, 10]);
});

test("a result past the memory limit is refused, and one past 2 GiB is computed", async () => {
  const session = await load("zeros");
  const run = (...shape) => session.run({ shape: new Tensor("int64", shape) });
  await assert.rejects(run(2 ** 15, 2 ** 15), { code: "LIMIT_EXCEEDED" });
  assert.deepEqual([...(await run(2 ** 15, 17000)).y.data], [0]);
  // This would fit alone, but not beside what the session has taken.
  await assert.rejects(run(2 ** 15, 28000), { code: "LIMIT_EXCEEDED" });
  assert.deepEqual([...(await run(2, 2)).y.data], [0]);
  await session.release();
});

test("every type, and any name, passes through", async () => {
  const session = await load("echo");
  assert.deepEqual(session.inputNames, ['<b>"\n\\']);
  for (const { name, array, packing } of elementTypes) {
    const data = array ? array.from([1, 0, 1], name.endsWith("int64") ? BigInt : Number) : ["", "\ufeffé\0", '"\\'];
    const results = await session.run({ [session.inputNames[0]]: new Tensor(name, data, [1, 3 * packing]) });
    const [[key, output]] = Object.entries(results);
    assert.deepEqual([key, output.type, output.dims, output.data], ["__proto__", name, [1, 3 * packing], data]);
  }
});

test("external data comes from the options", async () => {
  const data = new Uint8Array(Float32Array.of(10, 20).buffer);
  for (const entry of [
    { path: "weights.bin", data },
    { path: "./weights.bin", data: new Blob([data]) },
  ]) {
    const session = await load("external", { externalData: [entry] });
    assert.deepEqual([...(await session.run({ x: new Tensor("float32", [1, 2]) })).y.data], [11, 22]);
  }
  await assert.rejects(load("external"), { code: "EXTERNAL_DATA", message: /"weights.bin", which was not supplied/ });
});

test("unknown providers are skipped, and the placement says so", async () => {
  env.wasm.wasmPaths = "https://example.invalid/";
  const session = await load("arithmetic", { executionProviders: ["webnn", { name: "cpu" }] });
  session.startProfiling();
  await session.run(feeds(1, 2));
  const { provider, reason, steps } = session.placement;
  assert.equal(provider, "wasm");
  assert.match(reason, /webnn/);
  assert.deepEqual(steps[0], {
    node: "v0",
    operator: "Add",
    primitive: "Map",
    provider: "simd",
    reason: "",
    dims: [1, 2],
  });
  assert.ok(session.endProfiling().every((step) => step.milliseconds > 0));
});

test("a session and its feeds work through proxies", async () => {
  const original = await load("arithmetic");
  const session = observed(original);
  session.startProfiling();
  assert.deepEqual([...(await session.run(observed(feeds(1, 2)), observed(["sum"]))).sum.data], [11, 22]);
  assert.equal(session.endProfiling().length, session.placement.steps.length);
  assert.deepEqual(session.chromeTrace(), original.chromeTrace());
  await session.release();
  await assert.rejects(original.run(feeds(1, 2)), { code: "RELEASED" });
});
