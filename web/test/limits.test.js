// Limits, and what still works after a run or a session has failed.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { env, InferenceSession, Tensor } from "ortolan";
import { cache } from "../../scripts/lib/project.ts";

const load = (name, options) => InferenceSession.create(join(cache, "fixtures", `${name}.onnx`), options);
const trips = (count) => ({ trips: new Tensor("int64", [count]) });
const pair = () => ({ a: new Tensor("float32", [1, 2], [1, 2]), b: new Tensor("float32", [10, 20]) });

function wave(...dims) {
  const data = new Float32Array(dims.reduce((a, b) => a * b));
  for (let i = 0; i < data.length; i++) data[i] = i % 7;
  return { x: new Tensor(data, dims) };
}

test("env.maxSessions counts sessions until they fail to load or are released", async (t) => {
  env.maxSessions = 2;
  t.after(() => delete env.maxSessions);
  await assert.rejects(load("external"), { code: "EXTERNAL_DATA" });
  const [first, second, third] = await Promise.allSettled([load("count"), load("count"), load("count")]);
  assert.equal(third.reason.code, "LIMIT_EXCEEDED");
  await first.value.release();
  await first.value.release();
  await load("count");
  await assert.rejects(load("count"), { message: /env.maxSessions is 2/ });
  await second.value.release();
});

test("each limit reaches the runtime, and a wrong one is named", async () => {
  for (const [name, limits, message] of [
    ["arithmetic", { nodes: 3 }, /limit of 3 nodes/],
    ["arithmetic", { inlinedNodes: 2 }, /inlined.* 2 nodes/],
    ["count", { depth: 1 }, /limit of 1/],
  ]) {
    await assert.rejects(load(name, { limits }), { code: "LIMIT_EXCEEDED", message });
  }
  await assert.rejects((await load("arithmetic", { limits: { rank: 1 } })).run(pair()), { message: /"a" has 2 dim/ });
  for (const limits of [{ node: 5 }, { rank: 33 }, { depth: 0 }, { timeout: -1 }, { memoryBytes: "1 GB" }]) {
    await assert.rejects(load("count", { limits }), { code: "INVALID_INPUT", message: RegExp(Object.keys(limits)[0]) });
  }
});

test("a run past memoryBytes is refused, and the next run works", async () => {
  const session = await load("zeros", { limits: { memoryBytes: 32e6 } });
  const run = (count) => session.run({ shape: new Tensor("int64", [count]) });
  await assert.rejects(run(9e6), { code: "LIMIT_EXCEEDED", message: /limit of 32000000/ });
  assert.deepEqual([...(await run(1e6)).y.data], [0]);
});

test("a file of countless small entries is held to memoryBytes", async () => {
  // A graph of 2 MiB, which is all empty inputs.
  const model = Buffer.concat([Buffer.of(0x3a, 0x80, 0x80, 0x80, 1), Buffer.alloc(1 << 21, Buffer.of(0x5a, 0))]);
  await assert.rejects(InferenceSession.create(model, { limits: { memoryBytes: 16e6 } }), {
    code: "LIMIT_EXCEEDED",
    message: /memory limit of 16000000/,
  });
});

test("a timeout stops an endless Loop, and a run's own replaces the session's", async () => {
  const session = await load("count", { limits: { timeout: 50 } });
  await assert.rejects(session.run(trips(2n ** 62n)), { code: "TIMED_OUT", message: /50 ms/ });
  await assert.rejects(session.run(trips(2n ** 62n), ["y"], { timeout: 20 }), { message: /20 ms/ });
  assert.deepEqual([...(await session.run(trips(3), { timeout: Number.POSITIVE_INFINITY })).y.data], [3]);
});

for (const numThreads of [1, 2]) {
  test(`a timeout stops one huge step, and changes no result, with numThreads ${numThreads}`, async (t) => {
    env.wasm.numThreads = numThreads;
    t.after(() => delete env.wasm.numThreads);
    for (const [name, huge, long] of [
      ["square", [4000, 4000], [1300, 1300]],
      ["blur", [1, 1, 250, 250], [1, 1, 1, 8]],
    ]) {
      const session = await load(name);
      const feeds = wave(...huge);
      const start = performance.now();
      await assert.rejects(session.run(feeds, { timeout: 100 }), { code: "TIMED_OUT" });
      assert.ok(performance.now() - start < 4000, `${name} took ${performance.now() - start} ms`);
      const bytes = async (options) => Buffer.from((await session.run(wave(...long), options)).y.data.buffer);
      assert.ok((await bytes({ timeout: 1e6 })).equals(await bytes()));
      await session.release();
    }
  });
}

test("a dead instance gives a clear error from then on, and other sessions go on", async (t) => {
  const other = await load("arithmetic");
  const { instantiate } = WebAssembly;
  const trap = () => {
    throw new WebAssembly.RuntimeError("memory access out of bounds");
  };
  const mock = t.mock.method(WebAssembly, "instantiate", (module, imports) =>
    instantiate(module, { ...imports, kernels: { run: trap } }),
  );
  const doomed = await load("arithmetic");
  mock.mock.restore();
  for (let i = 0; i < 2; i++) {
    await assert.rejects(doomed.run(pair()), {
      code: "INTERNAL",
      message: /crashed, and cannot be used again.*bounds/,
    });
  }
  await doomed.release();
  for (const session of [other, await load("arithmetic")]) {
    assert.deepEqual([...(await session.run(pair())).sum.data], [11, 22]);
  }
});

test("a run that was asked for before release() gives its result, and a later one is refused", async () => {
  const session = await load("count");
  const [before, , after] = await Promise.allSettled([session.run(trips(5)), session.release(), session.run(trips(5))]);
  assert.deepEqual([...before.value.y.data], [5]);
  assert.equal(after.reason.code, "RELEASED");
});
