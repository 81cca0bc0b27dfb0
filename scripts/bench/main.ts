// Times Ortolan beside onnxruntime-web. docs/performance.md has the method and the options.
import { readFileSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { gzipSync } from "node:zlib";
import type { Kernels } from "../../web/src/index.ts";
import { dist, root, writeModels } from "../lib/project.ts";
import { fetchRealModels, modelFolder } from "../lib/real-models.ts";
import { openHarness, TOLERANCE } from "./harness.ts";
import { operators, others, realModels, type Workload } from "./workloads.ts";

const ROUND_MILLISECONDS = 150;

const { values: options } = parseArgs({
  options: {
    only: { type: "string", default: "" },
    kernels: { type: "string", default: "relaxed-simd" },
    rounds: { type: "string", default: "11" },
    profile: { type: "boolean", default: false },
  },
});

await fetchRealModels();
writeModels("operators", modelFolder);
const { page, version, close } = await openHarness();
const row = (...cells: string[]) => console.log(`| ${cells.join(" | ")} |`);
const figure = (value: number) => String(Number(value.toPrecision(3)));

/** Returns how many times faster Ortolan is. */
async function measure(workload: Workload): Promise<number> {
  await page.load(`/models/${workload.model}.onnx`, options.kernels as Kernels);
  const error = Math.max(...(await page.compare(workload)).map((agreement) => agreement.error));
  if (!(error <= TOLERANCE)) throw new Error(`${workload.name}: the outputs differ by ${error} of their range`);
  const { ours, peer } = await page.time(workload, Number(options.rounds), ROUND_MILLISECONDS);
  row(workload.name, figure(ours), figure(peer), `${(peer / ours).toFixed(2)}×`, error.toExponential(0));
  if (options.profile) {
    for (const step of await page.profile(workload, Math.ceil(500 / ours))) {
      const what = `${step.primitive} [${step.dims}] ${step.provider}, from ${step.operator} ${step.node}`;
      console.log(`${step.milliseconds.toFixed(4).padStart(12)} ms  ${what}`);
    }
  }
  return peer / ours;
}

async function table(title: string, workloads: Workload[]): Promise<void> {
  const chosen = workloads.filter(({ name }) => new RegExp(options.only, "i").test(name));
  if (chosen.length === 0) return;
  console.log();
  row(title, "Ortolan, ms", "onnxruntime-web, ms", "Speed", "Difference");
  row("---", "--:", "--:", "--:", "--:");
  let product = 1;
  for (const workload of chosen) product *= await measure(workload);
  row("Geometric mean", "", "", `${(product ** (1 / chosen.length)).toFixed(2)}×`, "");
}

function gzipped(folder: string, ...names: string[]): string {
  const sizes = names.map((name) => gzipSync(readFileSync(join(folder, name)), { level: 9 }).length);
  return `${(sizes.reduce((a, b) => a + b) / 1e6).toFixed(2)} MB`;
}

try {
  console.log(`Chromium ${version}, ${cpus()[0]?.model}, one thread, ${options.kernels} kernels`);
  await table("Model", realModels);
  await table("Operator", operators);
  await table("Other sizes and models", others);
  const peer = join(root, "node_modules", "onnxruntime-web", "dist");
  console.log(
    `\nDownload, gzipped: Ortolan ${gzipped(dist, "ortolan.min.js", "ortolan-runtime.wasm", "ortolan-relaxed-simd.wasm")},`,
    `onnxruntime-web ${gzipped(peer, "ort.wasm.min.js", "ort-wasm-simd-threaded.mjs", "ort-wasm-simd-threaded.wasm")}`,
  );
} finally {
  await close();
}
