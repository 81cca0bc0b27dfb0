// Loads both Workers in workerd, and compares them with Chromium. docs/workers.md has the method.
import { once } from "node:events";
import { copyFileSync, readdirSync, readFileSync, renameSync, statSync } from "node:fs";
import { Agent, type IncomingMessage, request } from "node:http";
import { cpus } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { parseArgs } from "node:util";
import { gzipSync } from "node:zlib";
import type { Page } from "playwright-core";
import type * as Ortolan from "../../../web/src/index.ts";
import { launch, openPage } from "../../lib/browser.ts";
import { installPacked } from "../../lib/packed.ts";
import { dist, root } from "../../lib/project.ts";
import { fetchRealModels, modelFolder } from "../../lib/real-models.ts";
import { serve } from "../../lib/server.ts";
import { startWorker } from "../../lib/workerd.ts";
import { dryRun, requireTool } from "../../lib/wrangler.ts";
import { median } from "../median.ts";
import { fileOf, type Load, loads, makeSamples, type Sample } from "./samples.ts";

declare const ortolan: typeof Ortolan;

const AT_ONCE = 16;
const ROUNDS = 5;
const SAMPLING_MILLISECONDS = 50;
const TOKEN = "benchmark";

const { values: options } = parseArgs({ options: { requests: { type: "string", default: "1000" } } });
const perRound = Math.ceil(Number(options.requests) / ROUNDS);
const here = join(root, "scripts", "bench", "workers");

interface Kind {
  name: string;
  upload: string;
  gzipped: number;
  /** Gives the JSON that comes before the inputs' bytes, if there is any. */
  header(load: Load, sample: Sample): string;
}

async function bundle(folder: string): Promise<Pick<Kind, "upload" | "gzipped">> {
  const upload = await dryRun(folder);
  const files = readdirSync(upload).filter((name) => /\.(js|wasm)$/.test(name));
  const gzipped = files.reduce((sum, name) => sum + gzipSync(readFileSync(join(upload, name))).length, 0);
  renameSync(join(upload, "index.js"), join(upload, "worker.js"));
  copyFileSync(join(here, "probe.js"), join(upload, "index.js"));
  return { upload, gzipped };
}

function protocolHeader({ inputs }: Load, { parts }: Sample): string {
  return JSON.stringify({
    parameters: { binary_data_output: true },
    inputs: inputs.map(({ name, type, dims }, i) => ({
      name,
      datatype: type === "int64" ? "INT64" : "FP32",
      shape: dims,
      parameters: { binary_data_size: parts[i]?.length },
    })),
  });
}

/** Returns a function that sends requests, checks their answers, and gives the milliseconds for each. */
function client(origin: string, kind: Kind, load: Load, samples: Sample[]) {
  const agent = new Agent({ keepAlive: true });
  const prepared = samples.map((sample) => {
    const header = kind.header(load, sample);
    const headers = { Authorization: `Bearer ${TOKEN}`, "Inference-Header-Content-Length": header.length };
    return { headers, body: Buffer.concat([Buffer.from(header), ...sample.parts]), check: sample.check };
  });
  return async (count: number) => {
    const start = performance.now();
    let sent = 0;
    const sender = async ({ headers, body, check }: (typeof prepared)[number]) => {
      while (sent++ < count) {
        const post = request(`${origin}/v2/models/model/infer`, { method: "POST", agent, headers }).end(body);
        const [response] = (await once(post, "response")) as [IncomingMessage];
        const answer = await buffer(response);
        if (response.statusCode !== 200) throw new Error(`status ${response.statusCode}: ${answer}`);
        check(answer.subarray(Number(response.headers["inference-header-content-length"] ?? 0)));
      }
    };
    await Promise.all(prepared.map(sender));
    return (performance.now() - start) / count;
  };
}

/** Samples the JavaScript heap and buffers, garbage included, until the returned function gives their peak. */
async function watchHeap(inspector: string): Promise<() => Promise<number>> {
  const socket = new (requireTool("ws"))(inspector);
  await once(socket, "open");
  let [peak, watching] = [0, true];
  const sampling = (async () => {
    for (let id = 1; watching; id++) {
      socket.send(JSON.stringify({ id, method: "Runtime.getHeapUsage" }));
      const { result } = JSON.parse((await once(socket, "message"))[0]);
      peak = Math.max(peak, result.totalSize + result.backingStorageSize);
      await setTimeout(SAMPLING_MILLISECONDS);
    }
  })();
  return async () => {
    watching = false;
    await sampling;
    socket.terminate();
    return peak;
  };
}

/** Returns a function that gives the mean milliseconds of a run in the page. */
async function inChromium(page: Page, load: Load, { parts }: Sample) {
  const encoded = parts.map((part) => part.toString("base64"));
  const run = await page.evaluateHandle(
    async ([model, inputs, encoded]) => {
      const session = await ortolan.InferenceSession.create(`/models/${model}.onnx`, { executionProviders: ["wasm"] });
      const feeds: Record<string, Ortolan.Tensor> = {};
      for (const [i, { name, type, dims }] of inputs.entries()) {
        const { buffer } = Uint8Array.from(atob(encoded[i] as string), (character) => character.charCodeAt(0));
        feeds[name] = new ortolan.Tensor(
          type,
          type === "int64" ? new BigInt64Array(buffer) : new Float32Array(buffer),
          dims,
        );
      }
      return () => session.run(feeds);
    },
    [load.model, load.inputs, encoded] as const,
  );
  return (count: number) =>
    run.evaluate(async (run, count) => {
      const start = performance.now();
      for (let i = 0; i < count; i++) await run();
      return (performance.now() - start) / count;
    }, count);
}

const row = (...cells: string[]) => console.log(`| ${cells.join(" | ")} |`);
const megabytes = (bytes: number) => (bytes / 1e6).toFixed(1);

type Timer = (count: number) => Promise<number>;

async function measure(kind: Kind, load: Load, samples: Sample[], chromiums: Timer[]) {
  const variables = { TOKEN, MODELS: { model: "BUCKET/model.onnx" }, INPUTS: load.inputs };
  const files = { "model.onnx": fileOf(load) };
  const launched = performance.now();
  const worker = await startWorker({ upload: kind.upload, files, variables, inspect: true });
  try {
    await (await fetch(`${worker.origin}/v2/health/live`)).text();
    const startUp = performance.now() - launched;
    const heapPeak = await watchHeap(worker.inspector);
    const send = client(worker.origin, kind, load, samples);
    const served: number[] = [];
    const alone = chromiums.map((): number[] => []);
    for (let round = 0; round < ROUNDS; round++) {
      served.push(await send(perRound));
      for (const [i, time] of chromiums.entries()) alone[i]?.push(await time(Math.ceil(perRound / 5)));
    }
    if (worker.reads.length !== 1) throw new Error(`the model was read ${worker.reads.length} times`);
    // A wasm memory never shrinks. The file may come and go between two samples.
    const wasm = (await (await fetch(`${worker.origin}/wasm-bytes`)).json()) as number;
    const heap = Math.max(await heapPeak(), statSync(fileOf(load)).size);
    const ratios = alone.map((times) => median(times.map((time, round) => (served[round] as number) / time)));
    const misses = { speed: Number(ratios[0]) > 1.15, memory: wasm + heap >= 128e6, "start-up": startUp >= 1000 };
    row(
      load.name,
      kind.name,
      median(served).toFixed(1),
      ...alone.map((times, i) => `${median(times).toFixed(1)} (${ratios[i]?.toFixed(2)}×)`),
      `${megabytes(wasm + heap)} (${megabytes(wasm)} + ${megabytes(heap)})`,
      startUp.toFixed(0),
      Object.entries(misses)
        .flatMap(([name, missed]) => (missed ? [name] : []))
        .join(", ") || "none",
    );
  } finally {
    await worker.close();
  }
}

await fetchRealModels();
const project = installPacked(join(root, "demo", "workers"));
copyFileSync(join(here, "worker.js"), join(project, "javascript", "index.js"));
const kinds: Kind[] = [
  { name: "JavaScript", ...(await bundle(join(project, "javascript"))), header: () => "" },
  { name: "Go", ...(await bundle(join(project, "server"))), header: protocolHeader },
];
const server = await serve({ "/dist/": dist, "/models/": modelFolder });
// workerd checks the bounds of each access to wasm memory in code. Chromium leaves that to the hardware, unless told not to.
const browsers = [await launch(), await launch(["--js-flags=--wasm-enforce-bounds-checks"])];
try {
  console.log(`workerd ${requireTool("workerd").version}, Chromium ${browsers[0]?.version()}, ${cpus()[0]?.model}`);
  console.log(`${ROUNDS * perRound} requests for each row, ${AT_ONCE} at a time, every answer checked\n`);
  const times = ["ms a request", "Chromium, ms", "Chromium with bounds checks, ms"];
  row("Model", "Worker", ...times, "Peak MB (wasm + JavaScript)", "Start-up, ms", "Targets missed");
  row("---", "---", "--:", "--:", "--:", "--:", "--:", "---");
  for (const load of loads) {
    const samples = await makeSamples(load, AT_ONCE);
    const pages = await Promise.all(browsers.map((b) => openPage(b, server.origin, ["/dist/ortolan.min.js"])));
    const chromiums = await Promise.all(pages.map((page) => inChromium(page, load, samples[0] as Sample)));
    for (const time of chromiums) await time(AT_ONCE);
    for (const kind of kinds) await measure(kind, load, samples, chromiums);
    for (const page of pages) await page.close();
  }
  const uploads = kinds.map(({ name, gzipped }) => `${name} ${(gzipped / 1e6).toFixed(2)} MB`);
  console.log(`\nUpload, gzipped: ${uploads.join(", ")}`);
} finally {
  for (const browser of browsers) await browser.close();
  server.close();
}
