// Times Ortolan beside onnxruntime-web. docs/performance.md has the method and the options.
import { readFileSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { gzipSync } from "node:zlib";
import { figure } from "../../web/cli/text.ts";
import { HARDWARE_GPU, SOFTWARE_GPU } from "../lib/gpu.ts";
import { dist, writeModels } from "../lib/project.ts";
import { fetchRealModels, modelFolder } from "../lib/real-models.ts";
import type { Provider } from "./contender.ts";
import { absent, exported } from "./exports.ts";
import { byFamily, writeFamilies } from "./families.ts";
import { gpuCells, gpuColumns } from "./gpu.ts";
import { drawPictures, harnessIn, toleranceOf, urlOf } from "./harness.ts";
import { inChromium, inNode, peerFolder } from "./host.ts";
import { boundOf } from "./memory.ts";
import { startUps, timeStartUps } from "./startup.ts";
import { languageModels, operators, others, realModels, type Workload } from "./workloads.ts";

const { values: options } = parseArgs({
  options: {
    only: { type: "string", default: "" },
    kernels: { type: "string", default: "wasm" },
    node: { type: "boolean", default: false },
    webgpu: { type: "boolean", default: false },
    software: { type: "boolean", default: false },
    threads: { type: "string", default: "1" },
    rounds: { type: "string" },
    families: { type: "boolean", default: false },
    check: { type: "boolean", default: false },
    profile: { type: "boolean", default: false },
  },
});

const threads = Number(options.threads);
if (!Number.isInteger(threads) || threads < 1) throw new Error(`--threads is ${options.threads}; expected 1 or more`);
if (options.node && options.webgpu) throw new Error("--node and --webgpu are both given; Node has no WebGPU");

// The sweep has hundreds of rows, so its rounds are fewer and shorter.
const rounds = Number(options.rounds ?? (options.families ? 7 : 11));
const roundMilliseconds = options.families ? 20 : 150;

const kernels = options.kernels as Provider;

const gpuFlags = options.webgpu ? (options.software ? SOFTWARE_GPU : HARDWARE_GPU) : undefined;
const startHost = () => (options.node ? inNode() : inChromium(gpuFlags));
const host = await startHost();
const { page, close } = await harnessIn(host, threads);
const row = (...cells: string[]) => console.log(`| ${cells.join(" | ")} |`);
const times = (ratio: number) => `${ratio.toFixed(2)}×`;
const meanSpeed = (rows: { speed: number }[]) =>
  Math.exp(rows.reduce((sum, { speed }) => sum + Math.log(speed), 0) / rows.length);

const wholeModels = [...realModels, ...languageModels, ...exported];

const selected = ({ name, family }: { name: string; family?: string }) =>
  new RegExp(options.only, "i").test(family ? `${name} (${family})` : name);

/** Loads a model on both sides, and returns by what share of their range the outputs differ. */
async function check(workload: Workload): Promise<number> {
  await page.load(urlOf(workload), options.webgpu ? "webgpu" : kernels);
  const error = Math.max(...(await page.compare(workload)).map((agreement) => agreement.error));
  if (!(error <= toleranceOf(workload)))
    throw new Error(`${workload.name}: the outputs differ by ${error} of their range`);
  return error;
}

/** Returns how many times faster Ortolan is. */
async function measure(workload: Workload): Promise<number> {
  const error = await check(workload);
  const start = await page.startTimes();
  const { ours, peer } = await page.time(workload, rounds, roundMilliseconds);
  row(
    workload.name,
    figure(ours),
    figure(peer),
    times(peer / ours),
    error.toExponential(0),
    `${figure(start.ours)} / ${figure(start.peer)}`,
    ...(options.webgpu ? await gpuCells(page, workload) : []),
  );
  if (options.profile) {
    for (const step of await page.profile(workload, Math.ceil(500 / ours))) {
      const what = `${step.primitive} [${step.dims}] ${step.provider}, from ${step.operator} ${step.node}`;
      console.log(`${step.milliseconds.toFixed(4).padStart(12)} ms  ${what}`);
    }
  }
  return peer / ours;
}

/** Returns the chosen workloads with their speeds. */
async function table<Row extends Workload>(title: string, workloads: Row[]): Promise<(Row & { speed: number })[]> {
  const chosen = workloads.filter(selected);
  if (options.check) {
    for (const workload of chosen)
      console.log(`${workload.name}: agrees to ${(await check(workload)).toExponential(0)}`);
    return [];
  }
  if (chosen.length === 0) return [];
  console.log();
  const more = options.webgpu ? gpuColumns : [];
  row(title, "Ortolan, ms", "onnxruntime-web, ms", "Speed", "Difference", "create() and first run, ms", ...more);
  row("---", "--:", "--:", "--:", "--:", "--:", ...more.map(() => "--:"));
  const results = [];
  for (const workload of chosen) results.push({ ...workload, speed: await measure(workload) });
  row("Geometric mean", "", "", times(meanSpeed(results)), "", "", ...more.map(() => ""));
  return results;
}

async function familyTables(): Promise<void> {
  const results = await table("Operator", writeFamilies());
  if (results.length === 0) return;
  console.log();
  row("Family", "Rows", "Geometric mean", "Worst", "Its row");
  row("---", "--:", "--:", "--:", "---");
  for (const [family, rows] of byFamily(results)) {
    const worst = rows.reduce((a, b) => (b.speed < a.speed ? b : a));
    row(family, String(rows.length), times(meanSpeed(rows)), times(worst.speed), worst.name);
  }
}

async function startUpTable(): Promise<void> {
  const chosen = startUps(wholeModels).filter(selected);
  if (options.check || options.webgpu || chosen.length === 0) return;
  console.log();
  row("In a new page", "Ortolan, ms", "onnxruntime-web, ms", "Sooner");
  row("---", "--:", "--:", "--:");
  const fresh = await startHost();
  try {
    for await (const { name, ours, peer } of timeStartUps(fresh, chosen, Math.ceil(rounds / 2), threads, kernels)) {
      row(name, figure(ours), figure(peer), times(peer / ours));
    }
  } finally {
    await fresh.close();
  }
}

async function memoryTable(): Promise<void> {
  const chosen = [...wholeModels, ...others].filter(({ name }) => selected({ name: `Memory: ${name}` }));
  if (options.check || options.webgpu || chosen.length === 0) return;
  console.log();
  row("Memory, MB", "Weights", "Activations", "Peak", "Bound", "Share of the bound");
  row("---", "--:", "--:", "--:", "--:", "--:");
  for (const workload of chosen) {
    const footprint = await page.footprint(workload, urlOf(workload), kernels);
    const [{ weights, activations, peak }, bound] = [footprint, boundOf(footprint)];
    const sizes = [weights, activations, peak, bound].map((bytes) => (bytes / 1e6).toFixed(1));
    row(workload.name, ...sizes, `${Math.ceil((100 * peak) / bound)}%`);
  }
}

function gzipped(folder: string, ...names: string[]): string {
  const sizes = names.map((name) => gzipSync(readFileSync(join(folder, name)), { level: 9 }).length);
  return `${(sizes.reduce((a, b) => a + b) / 1e6).toFixed(2)} MB`;
}

async function describeProvider(): Promise<string> {
  const which = kernels === "wasm" ? "its fastest" : kernels;
  if (!options.webgpu) return `${threads > 1 ? `${threads} threads each` : "one thread"}, ${which} kernels`;
  const adapter = await page.adapter();
  if (!adapter) throw new Error("Chromium has no GPU adapter; --software gives it a software one");
  return `WebGPU on ${adapter.name}${adapter.software ? ", a SOFTWARE adapter: its times say nothing of hardware" : ""}`;
}

async function modelTables(): Promise<void> {
  await fetchRealModels();
  writeModels("operators", modelFolder);
  if (options.node) await drawPictures([...wholeModels, ...others]);
  await table("Model", realModels);
  await table("Text and speech model", languageModels);
  await table("Exported model", exported);
  for (const { name, command } of absent.filter(selected)) console.log(`Absent: ${name}. Make it with: ${command}`);
  await table("Operator", operators);
  await table("Other sizes and models", others);
  await startUpTable();
  await memoryTable();
  console.log(
    `\nDownload, gzipped: Ortolan ${gzipped(dist, "ortolan.min.js", "ortolan-runtime.wasm", "ortolan-relaxed-simd.wasm")},`,
    `onnxruntime-web ${gzipped(peerFolder, "ort.wasm.min.js", "ort-wasm-simd-threaded.mjs", "ort-wasm-simd-threaded.wasm")}`,
  );
}

try {
  console.log(`${host.name}, ${cpus()[0]?.model}, ${await describeProvider()}`);
  await (options.families ? familyTables() : modelTables());
} finally {
  await close();
}
