// Libraries that were written for onnxruntime-web, with only an alias, beside the same libraries on the peer.
import assert from "node:assert/strict";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { build } from "esbuild";
import { launch } from "../../scripts/lib/browser.ts";
import { TEST_GPU } from "../../scripts/lib/gpu.ts";
import { installPacked } from "../../scripts/lib/packed.ts";
import { root } from "../../scripts/lib/project.ts";
import { modelFolder } from "../../scripts/lib/real-models.ts";
import { serve } from "../../scripts/lib/server.ts";
import { installThirdParty } from "../../scripts/lib/third-party.ts";
import { assertClose } from "./packed-site.js";

const thirdParty = installThirdParty();
const project = installPacked();

// Each client expects its own names for its files.
mkdirSync(join(project, "clients/minilm/onnx"), { recursive: true });
for (const [name, target] of Object.entries({
  "minilm/onnx/model.onnx": join(modelFolder, "minilm.onnx"),
  "minilm/config.json": join(modelFolder, "minilm-config.json"),
  "minilm/tokenizer.json": join(modelFolder, "minilm-tokenizer.json"),
  "minilm/tokenizer_config.json": join(modelFolder, "minilm-tokenizer_config.json"),
  "silero_vad_v5.onnx": join(modelFolder, "silero-v5.onnx"),
  "vad.worklet.bundle.min.js": join(thirdParty, "@ricky0123/vad-web/dist/vad.worklet.bundle.min.js"),
})) {
  symlinkSync(target, join(project, "clients", name));
}

const server = await serve({
  "/models/": modelFolder,
  "/clients/": join(project, "clients"),
  "/peer/": join(root, "node_modules/onnxruntime-web/dist"),
  "/bundles/": join(project, "bundles"),
  "/ours/": join(project, "node_modules/ortolan/dist"),
});
const browser = await launch(TEST_GPU);
after(async () => {
  await browser.close();
  server.close();
});

/** esbuild resolves an alias in `from`. The bundle is put beside its runtime's wasm files. */
async function open(from, alias, folder) {
  await build({
    entryPoints: [join(root, "web/test/clients-page.js")],
    outfile: join(project, folder, "clients.js"),
    absWorkingDir: from,
    alias,
    nodePaths: [thirdParty],
    // OpenCV, which the OCR client uses, requires these where it finds itself in Node.
    external: ["fs", "path", "crypto"],
    bundle: true,
    format: "esm",
    logLevel: "error",
  });
  const page = await browser.newPage();
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));
  await page.goto(server.origin);
  const call = (name, ...args) => page.evaluate(([name, args]) => clients[name](...args), [name, args]);
  return { page, requests, call };
}

const ours = await open(
  project,
  { "onnxruntime-web": "ortolan", "onnxruntime-common": "ortolan" },
  "node_modules/ortolan/dist",
);
// The peer runs only on the CPU here, and its build for that starts sooner than its others.
const peerAlias = Object.fromEntries(
  ["", "/wasm", "/webgpu"].map((subpath) => [`onnxruntime-web${subpath}`, "onnxruntime-web/wasm"]),
);
const peer = await open(root, { ...peerAlias, "onnxruntime-common": "onnxruntime-common" }, "bundles");
await ours.page.evaluate('import("/ours/clients.js")');
await peer.page.evaluate('import("/bundles/clients.js")');
const both = (...args) => Promise.all([ours.call(...args), peer.call(...args)]);

test("each page has its own runtime", async () => {
  const [mine, theirs] = await both("versions");
  assert.ok(mine.ortolan && !mine.web && theirs.web && !theirs.ortolan);
});

const texts = ["A bunting sings.", "Hello"];
let expected;
for (const device of ["wasm", "webgpu"]) {
  test(`transformers.js embeds text on ${device}`, async (t) => {
    expected ??= await peer.call("embed", texts, "wasm");
    const { values, provider } = await ours.call("embed", texts, device);
    assert.equal(provider, device);
    assert.equal(values.length, 2 * 384);
    t.diagnostic(`greatest difference: ${assertClose(values, expected.values, 1e-4, "the embedding")}`);
  });
}

test("vad-web finds the same speech", async (t) => {
  const [segments, peerSegments] = await both("segments");
  assert.ok(segments.length > 0);
  assert.deepEqual(segments, peerSegments);
  const [found, peerFound] = await both("probabilities");
  assert.ok(Math.max(...found) - Math.min(...found) > 0.5);
  t.diagnostic(`greatest difference: ${assertClose(found, peerFound, 1e-4, "the probability of speech")}`);
});

test("ocr-browser reads the same text", async () => {
  const lines = ["Ortolan", "2048"];
  const [found, peerFound] = await both("read", lines);
  assert.deepEqual(found.map(({ text }) => text.trim()).sort(), lines.toSorted());
  assert.deepEqual(
    found.map(({ mean: _, ...line }) => line),
    peerFound.map(({ mean: _, ...line }) => line),
  );
  assertClose(
    found.map(({ mean }) => mean),
    peerFound.map(({ mean }) => mean),
    1e-3,
    "the confidence",
  );
});

test("no client downloads the peer's wasm, or anything from elsewhere", () => {
  assert.ok(ours.requests.some((url) => url.endsWith("/ortolan-runtime.wasm")));
  assert.deepEqual(
    ours.requests.filter((url) => url.includes("/peer/") || !url.includes(server.origin)),
    [],
  );
});
