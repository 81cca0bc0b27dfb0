// Both kinds of Worker, from the installed tarball, bundled by wrangler and run by workerd.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { installPacked } from "../../scripts/lib/packed.ts";
import { cache, root } from "../../scripts/lib/project.ts";
import { modelFolder } from "../../scripts/lib/real-models.ts";
import { startWorker } from "../../scripts/lib/workerd.ts";
import { dryRun } from "../../scripts/lib/wrangler.ts";
import { curl, examplesOf, expectAdder } from "./manual.js";

const execute = promisify(execFile);
const fixture = (name) => join(cache, "fixtures", `${name}.onnx`);
const project = installPacked(join(root, "demo", "workers"));
const here = join(root, "web", "test", "cloudflare");
cpSync(join(here, "sources"), join(project, "sources"), { recursive: true });
copyFileSync(fixture("arithmetic"), join(project, "sources", "arithmetic.onnx"));
writeFileSync(join(project, "weights.bin"), Float32Array.of(10, 20));

const examples = examplesOf("workers.md");
const settings = JSON.parse(examples["wrangler.jsonc"].replace(/^\/\/.*/, ""));
const { rules } = JSON.parse(`{${/"rules".*/.exec(examples.bundled)}}`);
const arithmetic = readFileSync(fixture("arithmetic"));
// One Worker has all the manual's examples, and picks one by the request's path.
mkdirSync(join(project, "manual"));
for (const [name, contents] of Object.entries({
  "wrangler.jsonc": JSON.stringify({ ...settings, rules }),
  "model.onnx": arithmetic,
  "tiny.onnx": arithmetic,
  "stored-server.js": examples["index.js"],
  "bundled-server.js": examples["bundled server"],
  "index.js": `import storedServer from "./stored-server.js";
    import bundledServer from "./bundled-server.js";
    ${examples.bundled}
    export default {
      async fetch(request, env, context) {
        if (request.url.includes("/adder/")) return storedServer.fetch(request, env, context);
        if (request.url.includes("/tiny/")) return bundledServer.fetch(request, { ...env, MODELS: { tiny: "TINY" } }, context);
        ${examples.stored}
        return Response.json([session, fromR2, fromAssets].map(({ inputNames }) => inputNames.join()));
      },
    };`,
})) {
  writeFileSync(join(project, "manual", name), contents);
}

const client = join(project, "client");
const [, javascript, server, sources, manual] = await Promise.all([
  execute("go", ["build", "-buildvcs=false", "-o", client, "."], { cwd: join(here, "client") }),
  ...["javascript", "server", "sources", "manual"].map((name) => dryRun(join(project, name))),
]);

async function start(t, options) {
  const worker = await startWorker(options);
  t.after(worker.close);
  return worker;
}

const sixteen = (work) => Promise.all(Array.from({ length: 16 }, (_, i) => work(i)));

test("the examples of docs/workers.md run", async (t) => {
  const files = { "model.onnx": fixture("arithmetic"), "adder.onnx": fixture("arithmetic") };
  const { origin } = await start(t, { upload: manual, files, variables: { ...settings.vars, TOKEN: "secret" } });
  assert.deepEqual(await (await fetch(origin)).json(), ["a,b", "a,b", "a,b"]);
  await expectAdder(origin, "secret");
  const ready = await fetch(`${origin}/v2/models/tiny/ready`, { headers: { Authorization: "Bearer secret" } });
  assert.equal(ready.status, 200);
});

describe("a Worker in JavaScript", () => {
  test("the example loads its model from R2 once, and gives each request its own answer", async (t) => {
    const worker = await start(t, { upload: javascript, files: { "model.onnx": fixture("arithmetic") } });
    const post = (body) => fetch(worker.origin, { method: "POST", body: JSON.stringify(body) });
    await sixteen(async (i) => {
      const response = await post({ a: { dims: [1, 2], data: [i, 1] }, b: { dims: [2], data: [10, 20] } });
      assert.deepEqual((await response.json()).sum, { type: "float32", dims: [1, 2], data: [10 + i, 21] });
    });
    assert.deepEqual((await curl("plain request", worker.origin)).sum.data, [11, 22]);
    assert.deepEqual(worker.reads, ["model.onnx"]);
    assert.equal((await post({})).status, 400);
    assert.equal(worker.log(), "");
  });

  test("its upload is under 2 MB gzipped", () => {
    const files = readdirSync(javascript).filter((name) => /\.(js|wasm)$/.test(name));
    assert.ok(files.reduce((sum, name) => sum + gzipSync(readFileSync(join(javascript, name))).length, 0) < 2e6);
  });

  test("a model may be bundled, made in the global scope or read from the assets, and runs on SIMD", async (t) => {
    const worker = await start(t, { upload: sources, files: { "arithmetic.onnx": fixture("arithmetic") } });
    for (const path of ["/global", "/global", "/bundled", "/assets", "/gpu", "/gpu"]) {
      const response = await fetch(worker.origin + path);
      assert.equal(response.status, 200, worker.log());
      const { sum, placement } = await response.json();
      assert.deepEqual(sum, [11, 22, 13, 24]);
      assert.equal(placement.kernels, "relaxed-simd");
      assert.deepEqual(new Set(placement.steps.map(({ provider }) => provider)), new Set(["simd"]));
    }
    assert.deepEqual((await (await fetch(`${worker.origin}/inspect`)).json()).problems, []);
  });
});

describe("the inference Worker", () => {
  const TOKEN = "a token, with a comma";
  const headers = { Authorization: `Bearer ${TOKEN}` };
  const MAX_BODY_BYTES = 1e6;
  const files = {
    "folder/weights.bin": join(project, "weights.bin"),
    "folder/external.onnx": fixture("external"),
    "mobilenetv2.onnx": join(modelFolder, "mobilenetv2.onnx"),
    ...Object.fromEntries(["arithmetic", "pick", "zeros"].map((name) => [`${name}.onnx`, fixture(name)])),
  };
  const MODELS = {
    arithmetic: "BUCKET/arithmetic.onnx",
    pick: "ASSETS/pick.onnx",
    zeros: "BUCKET/zeros.onnx",
    external: "BUCKET/folder/external.onnx",
  };
  let worker;
  before(async () => {
    worker = await startWorker({ upload: server, files, variables: { TOKEN, MODELS, MAX_BODY_BYTES } });
  });
  after(() => worker.close());

  const input = (name, datatype, shape, data) => ({ name, datatype, shape, data });
  const post = (model, body, to = worker) =>
    fetch(`${to.origin}/v2/models/${model}/infer`, { method: "POST", headers, body, duplex: "half" });
  const infer = (model, ...inputs) => post(model, JSON.stringify({ inputs }));
  const sumOf = async (rows, value) => {
    const a = input("a", "FP32", [rows, 2], Array(2 * rows).fill(value));
    const { outputs } = await (await infer("arithmetic", a, input("b", "FP32", [2], [0.5, 0.5]))).json();
    assert.deepEqual(outputs[0].data, Array(2 * rows).fill(value + 0.5));
  };
  async function assertRefused(answer, status, message) {
    const response = await answer;
    assert.match((await response.json()).error, message);
    assert.equal(response.status, status);
  }

  test("concurrent requests share one load, and none of their data", async () => {
    for (let round = 0; round < 4; round++)
      await sixteen((i) => sumOf(1 + ((i * 3001 + round) % 30000), 100 * round + i));
    assert.deepEqual(worker.reads, ["arithmetic.onnx"]);
  });

  test("external data is read from beside the model", async () => {
    const { outputs } = await (await infer("external", input("x", "FP32", [2], [1, 2]))).json();
    assert.deepEqual(outputs, [{ name: "y", datatype: "FP32", shape: [2], data: [11, 22] }]);
  });

  test("a public Triton client understands every endpoint, and binary tensors", async () => {
    const { stdout } = await execute(client, [new URL(worker.origin).host, TOKEN]);
    const { server, model, refusal, ...rest } = JSON.parse(stdout);
    const health = { live: true, ready: true, modelReady: true, otherReady: false };
    assert.deepEqual(rest, { ...health, shape: [2, 2], sum: [11, 22, 13, 24], product: [10, 40, 30, 80] });
    assert.deepEqual([server.name, server.extensions], ["ortolan", ["binary_tensor_data"]]);
    assert.deepEqual(model.inputs[0], { name: "a", datatype: "FP32", shape: [-1, 2] });
    assert.match(refusal, /INVALID_VALUE.*Gather/);
  });

  test("bad requests get the protocol's errors, read nothing and leave the models loaded", async () => {
    assert.ok((await fetch(`${worker.origin}/v2/health/ready`, { headers })).ok);
    const reads = worker.reads.length;
    const streamed = (size) => new Blob([" ".repeat(size)]).stream();
    await assertRefused(fetch(`${worker.origin}/v2/models/arithmetic`), 401, /Bearer/);
    await assertRefused(fetch(`${worker.origin}/v2/%zz`, { headers }), 400, /URL/);
    await assertRefused(infer("mobilenetv2.onnx"), 404, /no model/);
    await assertRefused(infer(encodeURIComponent(`${worker.origin}/v2`)), 404, /no model/);
    await assertRefused(post("pick", "{"), 400, /at byte 1/);
    await assertRefused(post("pick", undefined), 400, /at byte 0/);
    await assertRefused(post("pick", streamed(MAX_BODY_BYTES)), 400, /at byte 1000000/);
    await assertRefused(post("pick", streamed(MAX_BODY_BYTES + 1)), 413, /limit of 1000000/);
    await assertRefused(infer("zeros", input("shape", "INT64", [1], [3e7])), 413, /memory limit/);
    await sumOf(1, 1);
    assert.equal(worker.reads.length, reads);
  });

  test("clients that leave in the middle of a body give back their share of the memory", {
    timeout: 20_000,
  }, async () => {
    await sixteen(async () => {
      const upload = await stall(worker, 1);
      await setTimeout(100);
      await once(upload.destroy(), "error");
    });
    await sumOf(1, 1);
  });

  /** Sends the start of the largest body. */
  async function stall({ origin }, sent) {
    const options = { method: "POST", agent: false, headers: { ...headers, "Content-Length": MAX_BODY_BYTES } };
    const upload = request(`${origin}/v2/models/arithmetic/infer`, options).on("error", () => {});
    await new Promise((written) => upload.write(" ".repeat(sent), written));
    return upload;
  }

  test("uploads that stall with all the memory do not hold up others", { timeout: 20_000 }, async () => {
    const uploads = [await stall(worker, MAX_BODY_BYTES - 1), await stall(worker, MAX_BODY_BYTES - 1)];
    await setTimeout(300);
    await sumOf(1, 1);
    for (const upload of uploads) {
      const [response] = await once(upload.end(" "), "response");
      assert.equal(response.resume().statusCode, 408);
    }
  });

  test("an upload that pauses for too long is ended", { timeout: 20_000 }, async (t) => {
    const other = await start(t, { upload: server, files, variables: { TOKEN, MODELS, MAX_PAUSE_MS: 200 } });
    const [response] = await once(await stall(other, 100_000), "response");
    assert.equal(response.resume().statusCode, 408);
    assert.equal((await fetch(`${other.origin}/v2/models/arithmetic/ready`, { headers })).status, 200);
  });

  test("a real model gives the answer that it gives in Node", async (t) => {
    const variables = { TOKEN, MODELS: { mobilenet: "BUCKET/mobilenetv2.onnx" } };
    const other = await start(t, { upload: server, files, variables });
    const { InferenceSession, Tensor } = await import("ortolan");
    const pixels = Float32Array.from({ length: 3 * 224 * 224 }, (_, i) => Math.sin(i / 99));
    const session = await InferenceSession.create(files["mobilenetv2.onnx"]);
    const [wanted] = Object.values(await session.run({ input: new Tensor(pixels, [1, 3, 224, 224]) }));
    const body = JSON.stringify({ inputs: [input("input", "FP32", [1, 3, 224, 224], [...pixels])] });
    const [{ data }] = (await (await post("mobilenet", body, other)).json()).outputs;
    assert.ok(data.length === wanted.size && data.every((value, i) => Math.abs(value - wanted.data[i]) < 1e-3));
  });

  test("it is closed without a token, and says what is wrong with its setup", async (t) => {
    const ready = async (variables) =>
      fetch(`${(await start(t, { upload: server, variables })).origin}/v2/models/pick/ready`);
    await assertRefused(ready({ MODELS }), 403, /no token/);
    await assertRefused(ready({ MODELS, ALLOW_ANONYMOUS: true }), 400, /ASSETS\/pick.onnx: HTTP status 404/);
    await assertRefused(ready({ MODELS: { pick: "BUCKET/x" }, ALLOW_ANONYMOUS: "true" }), 400, /no such object/);
    await assertRefused(ready({ TOKEN }), 500, /MODELS must map/);
  });

  test("a file that is larger than the memory is refused before it is read", async (t) => {
    const variables = { TOKEN, MODELS: { large: "BUCKET/mobilenetv2.onnx" }, MAX_MEMORY_BYTES: 1e7 };
    const { origin } = await start(t, { upload: server, files, variables });
    await assertRefused(fetch(`${origin}/v2/models/large/ready`, { headers }), 400, /cannot read.*limit of 10000000/);
  });

  test("it names an HTML page or a Git LFS pointer in place of a model", async (t) => {
    const impostors = { page: join(project, "page"), pointer: join(project, "pointer") };
    writeFileSync(impostors.page, "<!DOCTYPE html>");
    writeFileSync(impostors.pointer, "version https://git-lfs.github.com/spec/v1\n");
    const variables = { TOKEN, MODELS: { page: "ASSETS/page", pointer: "BUCKET/pointer" } };
    const { origin } = await start(t, { upload: server, files: impostors, variables });
    await assertRefused(fetch(`${origin}/v2/models/page/ready`, { headers }), 400, /an HTML page/);
    await assertRefused(fetch(`${origin}/v2/models/pointer/ready`, { headers }), 400, /a Git LFS pointer/);
  });

  test("it takes a bundled model, and starts again for a new token or after a crash", async (t) => {
    const { origin } = await start(t, { upload: sources });
    const status = async (configured, given) => {
      const both = { "New-Token": configured, Authorization: `Bearer ${given}` };
      return (await fetch(`${origin}/v2/health/ready`, { headers: both })).status;
    };
    assert.deepEqual([await status("a", "a"), await status("b", "a"), await status("b", "b")], [200, 401, 200]);
    await assertRefused(fetch(`${origin}/v2`, { headers: { "New-Token": "b", Crash: "yes" } }), 500, /crashed/);
    assert.equal(await status("b", "b"), 200);
  });
});
