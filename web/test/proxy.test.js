import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { launch, openPage } from "../../scripts/lib/browser.ts";
import { cache, dist, root } from "../../scripts/lib/project.ts";
import { modelFolder } from "../../scripts/lib/real-models.ts";
import { serve } from "../../scripts/lib/server.ts";

const folders = {
  "/dist/": dist,
  "/fixtures/": join(cache, "fixtures"),
  "/models/": modelFolder,
  "/tests/": join(root, "web", "test"),
};
const server = await serve(folders);
const browser = await launch();
const page = await openPage(browser, server.origin, ["/dist/ortolan.min.js"]);
after(async () => {
  await browser.close();
  server.close();
});

test("a proxied run leaves the page free, uses threads, and gives the same bits", async () => {
  const outcome = await page.evaluate(async () => {
    const { create, runOnce } = await import("/tests/threads-page.js");
    const local = await create(ortolan, "models/ocr-detection.onnx", 1);
    ortolan.env.wasm.proxy = true;
    const proxied = await create(ortolan, "models/ocr-detection.onnx", 2);
    const expected = await runOnce(ortolan, local, 256);
    let [ticks, result] = [0, { threads: 0 }];
    const timer = setInterval(() => ticks++, 1);
    for (let attempt = 0; attempt < 200 && result.threads < 2; attempt++) result = await runOnce(ortolan, proxied, 256);
    clearInterval(timer);
    await Promise.all([local.release(), proxied.release()]);
    const equal = expected.bits.every((bits, i) => bits === result.bits[i]);
    return { free: ticks > 0, threads: result.threads, equal, where: [local, proxied].map((s) => s.placement.proxied) };
  });
  assert.deepEqual(outcome, { free: true, threads: 2, equal: true, where: [false, true] });
});

/** Runs in the page. It uses a session in many ways, and returns all that it saw. */
async function exercise(proxy) {
  const { InferenceSession, Tensor, OrtolanError, env } = ortolan;
  env.wasm.proxy = proxy;
  const seen = [];
  const plain = (_, value) => {
    if (value instanceof Tensor) return [value.type, value.dims, Array.from(value.data, String)];
    return value instanceof Map ? [...value] : typeof value === "bigint" ? `${value}n` : value;
  };
  const note = (promise) =>
    promise.then(
      (value) => seen.push(JSON.stringify(value, plain)),
      (error) => seen.push([error instanceof OrtolanError, error.code, error.message.replace(location.origin, "")]),
    );
  const create = (source, options) => InferenceSession.create(source, { executionProviders: ["wasm"], ...options });
  const feed = (info, start) => {
    if (info.kind === "map") return new Map([[info.key === "string" ? "k" : 1n, start]]);
    if (!info.isTensor) return info.kind === "optional" ? null : [feed(info.item, start)];
    const dims = info.shape.map((extent) => (typeof extent === "number" ? extent : 2));
    const data = Array.from({ length: dims.reduce((a, b) => a * b, 1) }, (_, i) => start + i);
    return new Tensor(info.type ?? "float32", info.type === "string" ? data.map(String) : data, dims);
  };
  const feedsOf = (session, start) => Object.fromEntries(session.inputMetadata.map((i) => [i.name, feed(i, start)]));

  const weights = URL.createObjectURL(new Blob([Float32Array.from({ length: 64 }, (_, i) => i)]));
  const externalData = [{ path: "weights.bin", data: weights }];
  for (const name of ["arithmetic", "containers", "echo", "external", "pick"]) {
    let loaded = 0;
    const session = await create(`/fixtures/${name}.onnx`, {
      externalData,
      onProgress: (progress) => (loaded = progress.loaded),
    });
    seen.push(loaded, session.inputMetadata, session.outputMetadata, session.placement.proxied === proxy);
    await note(session.run(feedsOf(session, 0)));
    await note(session.run(feedsOf(session, 50)));
    await session.release();
  }
  const bytes = new Uint8Array(await (await fetch("/fixtures/arithmetic.onnx")).arrayBuffer());
  const session = await create(bytes, { enableProfiling: true });
  const [feeds, [output]] = [feedsOf(session, 1), session.outputNames];
  const first = session.run(feeds, [output]);
  feeds[session.inputNames[0]].data.fill(7);
  await Promise.all([note(first), note(session.run(feeds))]);
  const target = (await first)[output];
  seen.push((await session.run(feeds, { [output]: target }))[output] === target, [...target.data], bytes.length);
  seen.push(session.endProfiling().map(({ operator, milliseconds }) => [operator, milliseconds >= 0]));
  seen.push(session.chromeTrace().traceEvents.map(({ name }) => name));
  await note(session.run({}));
  await Promise.all([note(session.run(feeds)), session.release()]);
  await note(session.run(feeds));
  await note(create("/fixtures/absent.onnx"));
  await note(create("/fixtures/faulty.onnx"));
  const controller = new AbortController();
  const onProgress = () => controller.abort(new Error("enough"));
  await note(create("/fixtures/mixed.onnx", { signal: controller.signal, onProgress }));
  return seen;
}

test("a proxied session behaves as any other", async () => {
  const expected = await page.evaluate(exercise, false);
  assert.deepEqual(await page.evaluate(exercise, true), expected);
});

test("where workers are forbidden, the session stays on the page", async (t) => {
  const strict = await serve(folders, 0, { "Content-Security-Policy": "worker-src 'none'" });
  t.after(strict.close);
  const tab = await openPage(browser, strict.origin, ["/dist/ortolan.min.js"]);
  const proxied = await tab.evaluate(async () => {
    ortolan.env.wasm.proxy = true;
    return (await ortolan.InferenceSession.create("/fixtures/arithmetic.onnx")).placement.proxied;
  });
  assert.equal(proxied, false);
});

test("limits and timeouts reach a proxied session", async () => {
  const messages = await page.evaluate(async () => {
    ortolan.env.wasm.proxy = true;
    const create = (limits) => ortolan.InferenceSession.create("/fixtures/count.onnx", { limits });
    const session = await create({ timeout: 30 });
    const feeds = { trips: new ortolan.Tensor("int64", [2n ** 62n]) };
    const attempts = [create({ nodes: 1 }), session.run(feeds), session.run(feeds, { timeout: 20 })];
    const outcomes = await Promise.allSettled([...attempts, session.release()]);
    return `${session.placement.proxied} ${outcomes.map(({ reason }) => reason?.message)}`;
  });
  assert.match(messages, /^true .*limit of 1 nodes.*30 ms.*20 ms/);
});
