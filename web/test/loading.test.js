// Loading, images and profiles in Chromium, from the tarball, with the examples of docs/api.md.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";
import { launch, openPage } from "../../scripts/lib/browser.ts";
import { root } from "../../scripts/lib/project.ts";
import { modelFolder } from "../../scripts/lib/real-models.ts";
import { serve } from "../../scripts/lib/server.ts";
import { expectExamples } from "./manual.js";
import { createProject } from "./packed-site.js";

const { path, write, dist } = createProject();
const HTML = "\ufeff\n<!DOCTYPE html><title>App</title>";
const POINTER = `version https://git-lfs.github.com/spec/v1\noid sha256:${"0".repeat(64)}\nsize 1234\n`;
const weights = Float32Array.of(10, 20);
const external = readFileSync(path("public/external.onnx"));
const kernels = readFileSync(join(dist, "ortolan-simd.wasm"));
const runtime = readFileSync(join(dist, "ortolan-runtime.wasm"));
// Each file ends with the name of its build.
const older = Buffer.concat([kernels.subarray(0, -8), Buffer.from("00000000")]);
const wasmFiles = {
  html: HTML,
  pointer: POINTER,
  older,
  foreign: kernels.subarray(0, 8),
  cut: kernels.subarray(0, 999),
};
write({
  "public/index.html": "<!doctype html>",
  "public/weights.bin": weights,
  "public/weights/v2.bin": weights,
  "public/html.onnx": HTML,
  "public/pointer.onnx": POINTER,
  "public/lfs/model.onnx": external,
  "public/lfs/weights.bin": POINTER,
  ...Object.fromEntries(Object.entries(wasmFiles).map(([name, file]) => [`public/${name}/ortolan-runtime.wasm`, file])),
});

const server = await serve({
  "/dist/": dist,
  "/peer/": join(root, "node_modules/onnxruntime-web/dist"),
  "/": path("public"),
});

// Another origin, whose responses are not those of a file server.
const large = readFileSync(join(modelFolder, "ocr-direction.onnx"));
let onStall;
const odd = createServer(({ url }, response) => {
  response.setHeader("Access-Control-Allow-Origin", "*");
  if (url.endsWith(".wasm")) return response.end(url.includes("runtime") ? runtime : kernels);
  if (url === "/gzip") return response.setHeader("Content-Encoding", "gzip").end(gzipSync(large));
  response.setHeader("Content-Length", large.length).write(large.subarray(0, 5000));
  if (url === "/stall") onStall(response);
  else setTimeout(() => (url === "/cut" ? response.destroy() : response.end(large.subarray(5000))), 50);
});
await once(odd.listen(0, "127.0.0.1"), "listening");
const oddOrigin = `http://127.0.0.1:${odd.address().port}`;

const browser = await launch();
const page = await openPage(browser, server.origin, ["/dist/ortolan.min.js", "/peer/ort.wasm.min.js"]);
after(async () => {
  await browser.close();
  server.close();
  odd.close().closeAllConnections();
});

// Six different opaque pixels, in two rows.
const photo = await page.evaluate(() => {
  globalThis.pixels = new ImageData(
    Uint8ClampedArray.from({ length: 24 }, (_, i) => (i % 4 === 3 ? 255 : 10 * i)),
    3,
    2,
  );
  globalThis.canvas = Object.assign(document.createElement("canvas"), { width: 3, height: 2 });
  canvas.getContext("2d").putImageData(pixels, 0, 0);
  return canvas.toDataURL();
});
write({ "public/photo.png": Buffer.from(photo.split(",")[1], "base64") });

const failureOf = (model, baseUrl) =>
  page.evaluate(
    async ([model, baseUrl]) => {
      ortolan.env.wasm.baseUrl = baseUrl;
      const options = { executionProviders: [{ name: "wasm", kernels: "portable" }], onProgress() {} };
      const error = await ortolan.InferenceSession.create(model, options).catch((error) => error);
      ortolan.env.wasm.baseUrl = undefined;
      return error.message;
    },
    [model, baseUrl],
  );

test("the examples of docs/api.md print what they say", async () => {
  await expectExamples(page, "api.md", {
    "first run": /^2,2 11,22,13,24$/,
    progress: /\/model.onnx 100%$/,
    "external data": /^$/,
    containers: /^0.5 $/,
    profile: /"operator":"Add".*"milliseconds"/,
    images: /^1,3,224,224$/,
    inspect: /^0 8,2$/,
    errors: /^READ_FAILED: cannot read \/absent.onnx: HTTP status 404$/,
  });
});

test("a page or a pointer in place of a model is named", async () => {
  assert.match(await failureOf("/html.onnx"), /^MALFORMED_MODEL.*\/html\.onnx is an HTML page/);
  assert.match(await failureOf("/pointer.onnx"), /^MALFORMED_MODEL.*\/pointer\.onnx is a Git LFS pointer/);
  assert.match(await failureOf("/lfs/model.onnx"), /^EXTERNAL_DATA.*"weights\.bin" is a Git LFS pointer/);
  assert.match(await failureOf(`${oddOrigin}/cut`), /^READ_FAILED: cannot read http.*\/cut/);
});

test("a wrong wasm file is named, and the right one can still be loaded", async () => {
  for (const [folder, problem] of Object.entries({
    absent: /HTTP status 404/,
    html: /an HTML page/,
    pointer: /a Git LFS pointer/,
    older: /is from Ortolan [\d.]+\+00000000, and this script is from [\d.]+\+\w{8}/,
    foreign: /has no Ortolan version/,
    cut: /cannot compile/,
  })) {
    const message = await failureOf("/model.onnx", `/${folder}`);
    assert.match(message, new RegExp(`^READ_FAILED.*/${folder}/ortolan-runtime.wasm`));
    assert.match(message, problem);
  }
  assert.equal(await failureOf("/model.onnx", oddOrigin), undefined, "without a Content-Type");
});

const progressOf = (url) =>
  page.evaluate(async (url) => {
    const reports = [];
    await ortolan.InferenceSession.create(url, { onProgress: (report) => reports.push(report) });
    return reports;
  }, url);

test("progress rises to the size of each file", async () => {
  for (const name of ["plain", "gzip"]) {
    const file = `${oddOrigin}/${name}`;
    const reports = await progressOf(file);
    assert.deepEqual(reports.pop(), { file, loaded: large.length, total: large.length });
    assert.equal(reports[0].loaded, 0);
    assert.ok(
      reports.every(
        ({ loaded, total }, i) => loaded !== total && !(loaded > total) && (!i || loaded > reports[i - 1].loaded),
      ),
    );
    if (name === "plain") assert.ok(reports.every(({ total }) => total === large.length));
  }
  const done = (await progressOf("/external.onnx")).filter(({ loaded, total }) => loaded === total);
  assert.deepEqual(
    done.map(({ file, total }) => [file, total]),
    [
      ["/external.onnx", external.length],
      [`${server.origin}/weights.bin`, 8],
    ],
  );
});

test("a signal ends the download, and its reason is the rejection", async () => {
  const closed = new Promise((resolve) => {
    onStall = (response) => response.on("close", resolve);
  });
  const reasons = await page.evaluate(async (url) => {
    const controller = new AbortController();
    const options = { signal: controller.signal, onProgress: ({ loaded }) => loaded && controller.abort("enough") };
    const create = (model) => ortolan.InferenceSession.create(model, options).catch((reason) => reason);
    return [await create(url), await create(new Uint8Array(1))];
  }, `${oddOrigin}/stall`);
  assert.deepEqual(reasons, ["enough", "enough"]);
  await closed;
});

test("a trace has every run, with its steps inside it", async () => {
  const [events, steps, restarted] = await page.evaluate(async () => {
    const session = await ortolan.InferenceSession.create("/model.onnx", { enableProfiling: true });
    const b = new ortolan.Tensor("float32", [1, 2]);
    const run = (rows) => session.run({ a: new ortolan.Tensor(new Float32Array(2 * rows), [rows, 2]), b });
    await run(1);
    await run(100000);
    const steps = session.endProfiling();
    await run(3);
    const { traceEvents } = JSON.parse(JSON.stringify(session.chromeTrace()));
    session.startProfiling();
    return [traceEvents, steps, session.chromeTrace().traceEvents];
  });
  const names = ["run", ...steps.map(({ operator, node }) => `${operator} ${node}`)];
  assert.deepEqual(
    events.map(({ name }) => name),
    ["create", ...names, ...names],
  );
  let run;
  for (const event of events) {
    assert.ok(event.ph === "X" && [event.ts, event.dur, event.pid, event.tid].every((number) => number >= 0));
    if (event.cat === "Session") run = event;
    assert.ok(event.ts >= run.ts && event.ts + event.dur <= run.ts + run.dur);
  }
  assert.deepEqual(events.at(-1).args.dims, [100000, 2]);
  assert.ok(events.at(-1).dur > 0);
  assert.deepEqual(restarted, []);
});

test("images convert as in the peer, wherever it carries out an option", async () => {
  const [ours, theirs] = await page.evaluate(() =>
    Promise.all(
      [ortolan, ort].map(async ({ Tensor }) => {
        const element = Object.assign(new Image(), { src: "/photo.png" });
        await element.decode();
        const norm = { mean: [2, 4, 8], bias: [1, -2, 3] };
        const tensors = [
          await Tensor.fromImage(pixels),
          await Tensor.fromImage(element),
          await Tensor.fromImage("/photo.png", { tensorFormat: "BGR", norm }),
          await Tensor.fromImage(await createImageBitmap(pixels), { tensorFormat: "RBG" }),
          await Tensor.fromImage(pixels, { tensorFormat: "RGBA", norm: { mean: 127.5, bias: -127.5 } }),
        ];
        return [
          ...tensors.map(({ type, dims, data }) => [type, dims, [...data]]),
          [...tensors[0].toImageData().data],
          [...tensors[1].toImageData().data],
          [...tensors[2].toImageData({ format: "RGB", norm }).data],
          [...(await Tensor.fromImage(tensors[0].toDataURL())).data],
        ];
      }),
    ),
  );
  assert.deepEqual(ours, theirs);
});

test("images scale, and come back from every layout", async () => {
  const { trips, nhwc, scaled, grey, errors } = await page.evaluate(async () => {
    const { Tensor } = ortolan;
    const trips = [];
    for (const format of ["RGB", "RGBA", "BGR", "RBG"]) {
      for (const tensorLayout of ["NCHW", "NHWC"]) {
        for (const dataType of ["float32", "uint8"]) {
          const tensor = await Tensor.fromImage(canvas, { tensorFormat: format, tensorLayout, dataType });
          trips.push(String(tensor.toImageData({ format, tensorLayout }).data) === String(pixels.data));
        }
      }
    }
    const bytes = async (options) => {
      const { dims, data } = await Tensor.fromImage(pixels, { dataType: "uint8", ...options });
      return [dims, [...data]];
    };
    const attempts = [
      () => Tensor.fromImage("/absent.png"),
      () => Tensor.fromImage("/html.onnx"),
      () => Tensor.fromImage(pixels, { resizedWidth: 0 }),
      () => Tensor.fromImage(null),
      async () => new Tensor(new Float32Array(8), [1, 2, 2, 2]).toImageData(),
    ];
    return {
      trips,
      nhwc: await bytes({ tensorLayout: "NHWC", tensorFormat: "BGR" }),
      scaled: await bytes({ resizedWidth: 1, resizedHeight: 1 }),
      grey: [...new Tensor("float32", [0.2], [1, 1, 1, 1]).toImageData().data],
      errors: await Promise.all(attempts.map((attempt) => attempt().catch(({ message }) => message))),
    };
  });
  assert.deepEqual(trips, Array(16).fill(true));
  assert.deepEqual(
    [nhwc[0], nhwc[1].slice(0, 6)],
    [
      [1, 2, 3, 3],
      [20, 10, 0, 60, 50, 40],
    ],
  );
  assert.deepEqual(scaled[0], [1, 3, 1, 1]);
  assert.ok(Math.abs(scaled[1][0] - 100) <= 2, "one pixel has the mean red");
  assert.deepEqual(grey, [51, 51, 51, 255]);
  assert.match(
    errors.join("\n"),
    /absent.png: HTTP status 404\n.*an HTML page.*\n.*0 × 2.*\n.*not an image.*\n.*\[1,2,2,2\]/,
  );
});
