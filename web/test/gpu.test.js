// The WebGPU provider in Chromium. The functions that are evaluated in the page use the globals of gpu-page.js.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { build } from "esbuild";
import { launch } from "../../scripts/lib/browser.ts";
import { SOFTWARE_GPU, TEST_GPU } from "../../scripts/lib/gpu.ts";
import { cache, dist, root } from "../../scripts/lib/project.ts";
import { serve } from "../../scripts/lib/server.ts";

const server = await serve({ "/dist/": dist, "/fixtures/": join(cache, "fixtures") });
const [shared] = (await build({ entryPoints: [join(root, "web", "test", "gpu-page.js")], bundle: true, write: false }))
  .outputFiles;
const browser = await launch(TEST_GPU);
after(async () => {
  await browser.close();
  server.close();
});

/** Each scenario has a page, and so a device, of its own. */
async function inPage(scenario, argument) {
  const page = await browser.newPage();
  const uncaught = [];
  page.on("pageerror", (error) => uncaught.push(error.message));
  await page.goto(server.origin);
  await page.addScriptTag({ content: shared.text });
  await page.addScriptTag({ url: "/dist/ortolan.min.js" });
  const result = await page.evaluate(scenario, argument);
  await page.close();
  assert.deepEqual(uncaught, []);
  return result;
}

function assertOutcome({ right, provider, reason }, expectedProvider, expectedReason) {
  assert.deepEqual({ right, provider }, { right: true, provider: expectedProvider }, reason);
  assert.match(reason, expectedReason);
}

test("a repeated run creates nothing and submits once, and a new size compiles nothing", async () => {
  const { first, repeated, resized, leaked } = await inPage(async () => {
    const session = await load("network");
    const feeds = { x: wave(1, 3, 9, 11) };
    const first = await outcome("network", session, feeds);
    const repeated = await during(async () => [await session.run(feeds), await session.run(feeds)]);
    const resized = await during(async () => {
      for (const side of [2, 4, 16, 33, 190]) await session.run({ x: wave(1, 3, side + 1, side + 2) });
    });
    await session.release();
    return { first, repeated, resized, leaked: liveBuffers.size };
  });
  assertOutcome(first, "webgpu", /requested/);
  // The input is written twice, and the parameters once, without those that packed the weights.
  assert.deepEqual(repeated, { writeBuffer: 3, dispatchWorkgroups: 8, submit: 2, mapAsync: 2 });
  assert.equal(resized.createComputePipelineAsync ?? resized.createComputePipeline, undefined);
  assert.equal(leaked, 0);
});

test("a device that answers error scopes at once does not hold up a readback", async () => {
  const scopes = await inPage(async () => {
    const session = await load("network");
    const { popErrorScope } = GPUDevice.prototype;
    let count = 0;
    GPUDevice.prototype.popErrorScope = function () {
      count++;
      popErrorScope.call(this);
      return Promise.resolve(null);
    };
    await session.run({ x: wave(1, 3, 9, 11) });
    return count;
  });
  assert.ok(scopes > 0 && scopes < 10, `the run closed ${scopes} scopes`);
});

test("with no provider named, a software adapter is passed over", { skip: TEST_GPU !== SOFTWARE_GPU }, async () => {
  const result = await inPage(async () =>
    outcome("network", await ortolan.InferenceSession.create("/fixtures/network.onnx"), { x: wave(1, 3, 200, 200) }),
  );
  assertOutcome(result, "wasm", /software/);
});

test("with no provider named, a small run does not wait for the adapter", async () => {
  const result = await inPage(async () => {
    navigator.gpu.requestAdapter = () => new Promise(() => {});
    return outcome("network", await ortolan.InferenceSession.create("/fixtures/network.onnx"), { x: wave(1, 3, 5, 5) });
  });
  assertOutcome(result, "wasm", /less than a round trip/);
});

test("runs keep their order and their inputs while a small model moves to the GPU, even through a release", async () => {
  const { order, errors, submit, leaked } = await inPage(async () => {
    pretendHardware();
    const bytes = new Uint8Array(await (await fetch("/fixtures/network.onnx")).arrayBuffer());
    const session = await ortolan.InferenceSession.create(bytes);
    bytes.fill(0);
    const [order, errors] = [[], []];
    const run = async (side) => {
      const x = wave(1, 3, side, side);
      const running = session.run({ x });
      x.data.fill(0);
      const outputs = await running;
      order.push(side);
      errors.push(await error("network", { x: wave(1, 3, side, side) }, outputs));
    };
    const { submit } = await during(() => Promise.all([run(4), run(200), run(5), session.release()]));
    return { order, errors, submit, leaked: liveBuffers.size };
  });
  assert.deepEqual({ order, leaked }, { order: [4, 200, 5], leaked: 0 });
  assert.ok(submit > 0 && Math.max(...errors) < 1e-4, `${submit} submits, errors of ${errors}`);
});

test("with no provider named, a hardware adapter gets the work that pays", async () => {
  const [small, large] = await inPage(async () => {
    pretendHardware();
    const session = await ortolan.InferenceSession.create("/fixtures/network.onnx");
    return [
      await outcome("network", session, { x: wave(1, 3, 5, 5) }),
      await outcome("network", session, { x: wave(1, 3, 200, 200) }),
    ];
  });
  assertOutcome(small, "wasm", /less than a round trip/);
  assertOutcome(large, "webgpu", /hardware/);
});

for (const [kind, reason] of Object.entries({
  "no navigator.gpu": /navigator\.gpu is absent/,
  "a null adapter": /no GPU adapter/,
  "a refused device": /refused a device \(not today\)/,
  "a shader that does not compile": /did not compile \(not today\)/,
})) {
  test(`with ${kind}, the CPU gives the answer`, async () => {
    const result = await inPage(async (kind) => {
      const refuse = () => Promise.reject(new Error("not today"));
      if (kind.includes("navigator")) delete Navigator.prototype.gpu;
      if (kind.includes("null")) navigator.gpu.requestAdapter = async () => null;
      if (kind.includes("refused")) GPUAdapter.prototype.requestDevice = refuse;
      if (kind.includes("shader")) GPUDevice.prototype.createComputePipelineAsync = refuse;
      const session = await load("network", "webgpu", { preferredOutputLocation: "gpu-buffer" });
      return outcome("network", session, { x: wave(1, 3, 5, 5) });
    }, kind);
    assertOutcome(result, "wasm", reason);
  });
}

test("a shader that did not compile stays the reason, and is compiled again when the GPU is next tried", async () => {
  const [refused, recovered] = await inPage(async () => {
    const device = await newDevice();
    device.createComputePipelineAsync = () => Promise.reject(new Error("not today"));
    const session = await load("border", { name: "webgpu", device });
    const lastOf = async (runs) => {
      while (--runs > 0) await session.run({ x: wave(3) });
      return outcome("border", session, { x: wave(3) });
    };
    const refused = await lastOf(3);
    delete device.createComputePipelineAsync;
    return [refused, await lastOf(3)];
  });
  assertOutcome(refused, "wasm", /did not compile \(not today\)/);
  assertOutcome(recovered, "webgpu", /requested/);
});

test("when GPU memory runs out, the CPU gives the answer, and the GPU is tried again later", async () => {
  const { outcomes, held } = await inPage(async () => {
    const device = await newDevice();
    const session = await load("network", { name: "webgpu", device });
    // As a device does, this gives an invalid buffer, and reports the error to its scope.
    const scopes = [];
    Object.assign(device, {
      pushErrorScope(filter) {
        scopes.push({ filter });
        GPUDevice.prototype.pushErrorScope.call(device, filter);
      },
      popErrorScope() {
        const { error } = scopes.pop();
        return GPUDevice.prototype.popErrorScope.call(device).then((real) => error ?? real);
      },
      createBuffer(descriptor) {
        if (descriptor.size < 1 << 16) return GPUDevice.prototype.createBuffer.call(device, descriptor);
        scopes.findLast(({ filter }) => filter === "out-of-memory").error = new GPUOutOfMemoryError("no room");
        return GPUDevice.prototype.createBuffer.call(device, { ...descriptor, usage: 0 });
      },
    });
    const outcomes = [await outcome("network", session, { x: wave(1, 3, 90, 90) })];
    const held = liveBuffers.size;
    for (let run = 0; run < 2; run++) outcomes.push(await outcome("network", session, { x: wave(1, 3, 5, 5) }));
    return { outcomes, held };
  });
  assertOutcome(outcomes[0], "wasm", /out of memory \(no room\)/);
  assertOutcome(outcomes[1], "wasm", /out of memory/);
  assertOutcome(outcomes[2], "webgpu", /requested/);
  assert.equal(held, 0);
});

for (const preferredOutputLocation of ["cpu", "gpu-buffer"]) {
  test(`when the device is lost in mid-run, the CPU gives the ${preferredOutputLocation} outputs`, async () => {
    const outcomes = await inPage(async (preferredOutputLocation) => {
      const session = await load("network", "webgpu", { preferredOutputLocation });
      const feeds = { x: wave(1, 3, 9, 9) };
      await session.run(feeds);
      const { device } = ortolan.env.webgpu;
      beforeSubmit(device, () => device.destroy());
      const outcomes = [];
      for (let run = 0; run < 4; run++) outcomes.push(await outcome("network", session, feeds));
      return [...outcomes, await outcome("network", await load("network"), feeds)];
    }, preferredOutputLocation);
    assertOutcome(outcomes.pop(), "webgpu", /requested/);
    for (const result of outcomes) assertOutcome(result, "wasm", /device was lost/);
  });
}

test("an input on a lost device is a clear error, and the session goes on", async () => {
  const { input, output, next } = await inPage(async () => {
    const session = await load("border", "webgpu", { preferredOutputLocation: "gpu-buffer" });
    const { y } = await session.run({ x: wave(3) });
    ortolan.env.webgpu.device.destroy();
    return {
      input: await refusal(session.run({ x: y })),
      output: await refusal(y.getData()),
      next: await outcome("border", session, { x: wave(3) }),
    };
  });
  assert.match(input, /^DEVICE_LOST: input "x" is on the GPU.*device was lost/);
  assert.match(output, /^DEVICE_LOST.*device was lost/);
  assertOutcome(next, "wasm", /lost/);
});

test("a step that the GPU cannot do runs on the CPU, between two submits", async () => {
  const { result, counts, steps } = await inPage(async () => {
    const session = await load("mixed");
    const feeds = { x: wave(400, 256) };
    const result = await outcome("mixed", session, feeds);
    return { result, counts: await during(() => session.run(feeds)), steps: session.placement.steps };
  });
  assertOutcome(result, "webgpu", /requested/);
  assert.equal(counts.submit, 2);
  assert.deepEqual([steps[0].provider, steps.at(-1).provider], ["webgpu", "webgpu"]);
  assert.match(steps[1].reason, /float64/);
});

test("an index out of range gives the CPU's error, and the next run is on the GPU", async () => {
  const { messages, next } = await inPage(async () => {
    const sessions = [await load("pick"), await load("pick", "wasm")];
    const index = (...values) => ({ index: new ortolan.Tensor("int64", values) });
    return {
      messages: await Promise.all(sessions.map((session) => refusal(session.run(index(0n, 2n ** 32n))))),
      next: await outcome("pick", sessions[0], index(-1n, 1n)),
    };
  });
  assert.match(messages[0], /index 4294967296 is out of range/);
  assert.equal(messages[0], messages[1]);
  assertOutcome(next, "webgpu", /requested/);
});

test("more than 65,535 workgroups are spread over two dimensions", async () => {
  const { result, rows } = await inPage(async () => {
    const x = new ortolan.Tensor(new Int32Array(65_536 * 256).map((_, i) => i));
    const { dispatchWorkgroups } = GPUComputePassEncoder.prototype;
    let rows;
    GPUComputePassEncoder.prototype.dispatchWorkgroups = function (...counts) {
      rows = counts[1];
      dispatchWorkgroups.apply(this, counts);
    };
    return { result: await outcome("border", await load("border"), { x }), rows };
  });
  assertOutcome(result, "webgpu", /requested/);
  assert.equal(rows, 2);
});

test("a tensor above maxStorageBufferBindingSize stays on the CPU", async () => {
  const result = await inPage(async () => {
    const device = await newDevice();
    const x = new ortolan.Tensor(new Int32Array(device.limits.maxStorageBufferBindingSize / 4).fill(7, 5));
    return outcome("border", await load("border", { name: "webgpu", device }), { x });
  });
  assertOutcome(result, "wasm", /maxStorageBufferBindingSize/);
});

test("more inputs than bindings, and empty tensors, need no fallback", async () => {
  const [full, empty] = await inPage(async () => {
    const session = await load("many");
    const results = [];
    for (const width of [5, 0]) {
      const feeds = session.inputNames.map((name, i) => [
        name,
        new ortolan.Tensor(
          wave(2, width).data.map((x) => x * i),
          [2, width],
        ),
      ]);
      results.push({ ...(await outcome("many", session, Object.fromEntries(feeds))), steps: session.placement.steps });
    }
    return results;
  });
  assertOutcome(full, "webgpu", /requested/);
  assert.deepEqual(new Set(full.steps.map((step) => step.provider)), new Set(["webgpu"]));
  assertOutcome(empty, "webgpu", /requested/);
});

test("sizes that are no multiple of 4 bytes pass whole, on the CPU and on the GPU", async () => {
  const results = await inPage(async () => {
    const results = [];
    for (const preferredOutputLocation of ["cpu", "gpu-buffer"]) {
      const session = await load("border", "webgpu", { preferredOutputLocation });
      for (const [type, data] of Object.entries({
        uint8: [1, 2, 255],
        float16: [1.5, -2, 3],
        int64: [2n ** 40n, -1n, 5n],
      })) {
        results.push(await outcome("border", session, { x: new ortolan.Tensor(type, data) }));
      }
    }
    return results;
  });
  for (const result of results) assertOutcome(result, "webgpu", /requested/);
});

test("outputs stay on the GPU, feed later runs, are reused once disposed, and outlive the session", async () => {
  const result = await inPage(async () => {
    const session = await load("arithmetic", "webgpu", { preferredOutputLocation: { sum: "gpu-buffer" } });
    const b = new ortolan.Tensor("float32", [1, 10]);
    let a = new ortolan.Tensor("float32", [0, 0, 5, 5], [2, 2]);
    const advance = async (runs) => {
      for (let run = 0; run < runs; run++) {
        const { sum } = await session.run({ a, b }, ["sum"]);
        a.dispose();
        a = sum;
      }
    };
    await advance(4);
    const counts = await during(() => advance(6));
    const { product } = await session.run({ a, b }, ["product"]);
    const before = [a.location, product.location, await refusal((async () => a.data)())];
    await session.release();
    const data = [...(await a.getData())];
    a.dispose();
    return { counts, before, data, product: [...product.data], leaked: liveBuffers.size };
  });
  assert.deepEqual(result, {
    counts: { writeBuffer: 6, dispatchWorkgroups: 12, submit: 6 },
    before: ["gpu-buffer", "cpu", "INVALID_INPUT: the tensor is on the GPU; await getData() to read it"],
    data: [10, 100, 15, 105],
    product: [10, 1000, 15, 1050],
    leaked: 0,
  });
});

test("a caller's device, input buffer and output buffer are used as they are", async () => {
  const { sum, same, short } = await inPage(async () => {
    const device = await newDevice();
    ortolan.env.webgpu.device = device;
    const session = await load("arithmetic");
    const a = upload(device, new ortolan.Tensor("float32", [1, 2, 3, 4, 5, 6], [3, 2]));
    const target = upload(device, wave(3, 2));
    const b = new ortolan.Tensor("float32", [10, 20]);
    const outputs = await session.run({ a, b }, { sum: target });
    const { sum } = await session.run({ a: target, b });
    const short = await refusal((async () => ortolan.Tensor.fromGpuBuffer(a.gpuBuffer, { dims: [7] }))());
    return { sum: [...sum.data], same: outputs.sum === target, short };
  });
  assert.deepEqual([sum, same], [[21, 42, 23, 44, 25, 46], true]);
  assert.match(short, /needs a GPUBuffer of 28 bytes/);
});

test("a GPU output feeds a session on the CPU, or on another device", async () => {
  const results = await inPage(async () => {
    const source = await load("border", "webgpu", { preferredOutputLocation: "gpu-buffer" });
    const results = [];
    for (const provider of ["wasm", { name: "webgpu", device: await newDevice() }]) {
      const { y } = await source.run({ x: new ortolan.Tensor("float32", [1, 2]) });
      results.push([...(await (await load("border", provider)).run({ x: y })).y.data]);
    }
    return results;
  });
  assert.deepEqual(results, Array(2).fill([1, 1, 1, 2, 2, 2]));
});

test("concurrent runs keep their own inputs and their order, and release() waits for them", async () => {
  const { firsts, order, late } = await inPage(async () => {
    const session = await load("border");
    const x = new ortolan.Tensor("float32", [0]);
    const order = [];
    const runs = [1, 2, 3, 4].map((value) => {
      x.data[0] = value;
      return session.run({ x }).finally(() => order.push(session.placement && value));
    });
    await session.release();
    return {
      firsts: (await Promise.all(runs)).map(({ y }) => y.data[0]),
      order,
      late: await refusal(session.run({ x })),
    };
  });
  assert.deepEqual([firsts, order], Array(2).fill([1, 2, 3, 4]));
  assert.match(late, /^RELEASED/);
});

test("verify names the first node that differs", async () => {
  const { sound, faulty } = await inPage(async () => {
    const feeds = { x: wave(1, 3, 5, 5) };
    const sound = await outcome("network", await load("network", { name: "webgpu", verify: true }), feeds);
    const device = await newDevice();
    device.createShaderModule = ({ code }) =>
      GPUDevice.prototype.createShaderModule.call(device, { code: code.replace("total += values", "total -= values") });
    return {
      sound,
      faulty: await refusal((await load("network", { name: "webgpu", device, verify: true })).run(feeds)),
    };
  });
  assertOutcome(sound, "webgpu", /requested/);
  assert.match(
    faulty,
    /^PROVIDER_MISMATCH: node .*\(AveragePool, opset \d+\): element \d+ .* on the GPU and .* on the CPU/,
  );
});
