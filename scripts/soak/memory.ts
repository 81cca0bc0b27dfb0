// The checks of memory over time and over size, through the built package in Node.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import type * as Ortolan from "../../web/src/exports.ts";
import { dist } from "../lib/project.ts";
import { memoryBytes } from "./memories.ts";
import { megabytes, report } from "./report.ts";

const { env, InferenceSession, Tensor } = createRequire(import.meta.url)(
  join(dist, "ortolan.node.cjs"),
) as typeof Ortolan;
/** The build's name, which the wasm files carry. */
export const buildName = () =>
  new TextDecoder().decode(
    WebAssembly.Module.customSections(
      new WebAssembly.Module(readFileSync(join(dist, "ortolan-simd.wasm"))),
      "ortolan",
    )[0],
  );

setFlagsFromString("--expose-gc");
const collect = runInNewContext("gc") as () => void;

async function resident(): Promise<number> {
  for (let i = 0; i < 3; i++) await setTimeout(50, collect());
  return process.memoryUsage().rss;
}

const ones = (...dims: number[]) => new Tensor(new Float32Array(dims.reduce((a, b) => a * b)).fill(1), dims);
const read = (folder: string, name: string) => readFileSync(join(folder, `${name}.onnx`));

/** Measures after each fifth of the work. The first fifth warms up, and the rest may add only the allowance. */
async function expectFlat(
  title: string,
  count: number,
  work: (index: number) => Promise<unknown>,
  measure: () => number | Promise<number>,
  allowance: number,
): Promise<void> {
  const sizes: number[] = [];
  for (let i = 1; i <= count; i++) {
    await work(i);
    if (i % (count / 5) === 0) sizes.push(await measure());
  }
  report(Math.max(...sizes) - (sizes[0] as number) <= allowance, `${title}: ${sizes.map(megabytes).join(", ")}`);
}

export async function checkSteadiness(folder: string): Promise<void> {
  const model = read(folder, "dense");
  for (const threads of [1, 2]) {
    env.wasm.numThreads = threads;
    const session = await InferenceSession.create(model);
    const run = (i: number) => session.run({ x: ones(1 + ((i * 37) % 499), 64) });
    await expectFlat(
      `wasm memory over 10,000 runs of 499 shapes, numThreads ${threads}`,
      10_000,
      run,
      memoryBytes,
      4e6,
    );
    await session.release();
    const cycle = async () => {
      const brief = await InferenceSession.create(model);
      await brief.run({ x: ones(300, 64) });
      await brief.release();
    };
    await expectFlat(`resident memory over 1,000 sessions, numThreads ${threads}`, 1000, cycle, resident, 50e6);
  }
}

/** A unit may cost twice as much at the largest size as at the smallest. Quadratic growth would make that ten times. */
async function expectLinear(
  unit: string,
  sizes: number[],
  open: (size: number) => Parameters<typeof load>,
): Promise<void> {
  const costs: { time: number; memory: number }[] = [];
  // The first load has the engine compile the code.
  await load(...open(sizes[0] as number));
  for (const size of sizes) {
    const { time, memory } = await load(...open(size));
    costs.push({ time: time / size, memory: memory / size });
    console.log(`       ${size} ${unit}: ${time.toFixed(0)} ms of processor time, ${megabytes(memory)}`);
  }
  const ratio = (cost: "time" | "memory") => (costs.at(-1)?.[cost] as number) / (costs[0]?.[cost] as number);
  const ratios = `${ratio("time").toFixed(2)} times the time and ${ratio("memory").toFixed(2)} times the memory`;
  report(
    ratio("time") <= 2 && ratio("memory") <= 2,
    `each of ${sizes.at(-1)} ${unit} takes ${ratios} of each of ${sizes[0]}`,
  );
}

async function load(model: Uint8Array, width: number, weights?: Uint8Array): Promise<{ time: number; memory: number }> {
  const start = process.cpuUsage();
  const session = await InferenceSession.create(model, {
    externalData: weights && [{ path: "weights", data: weights }],
  });
  await session.run({ x: ones(2, width) });
  const { user, system } = process.cpuUsage(start);
  const memory = memoryBytes();
  await session.release();
  return { time: (user + system) / 1000, memory };
}

export async function checkScaling(folder: string): Promise<void> {
  env.wasm.numThreads = 1;
  await expectLinear("nodes", [5000, 20_000, 50_000], (nodes) => [read(folder, `nodes-${nodes}`), 4]);
  const weights = new Uint8Array(new Float32Array(125e6).fill(1 / 500).buffer);
  await expectLinear("MB of weights", [50, 200, 500], (size) => [read(folder, `weights-${size}`), 500, weights]);
}

export async function checkLargeModels(folder: string): Promise<void> {
  env.wasm.numThreads = 1;
  const session = await InferenceSession.create(read(folder, "outer"));
  const counting = (length: number) => Float32Array.from({ length }, (_, i) => i);
  const isRight = async (side: number) => {
    const { y } = await session.run({
      rows: new Tensor(counting(side), [side, 1]),
      columns: new Tensor(counting(side)),
    });
    return y?.size === side && (y.data as Float32Array).every((value, i) => value === i + side - 1);
  };
  const start = performance.now();
  const refusal = await isRight(33_000).catch((error) => error);
  const elapsed = performance.now() - start;
  report(
    refusal.code === "LIMIT_EXCEEDED" && elapsed < 1000,
    `a run that needs 4.4 GB is refused in ${elapsed.toFixed(0)} ms, with ${megabytes(memoryBytes())} taken: ${refusal.message}`,
  );
  const right = await isRight(25_000);
  report(right && memoryBytes() > 2 ** 31, `the same session gives right results with ${megabytes(memoryBytes())}`);
  await session.release();
}
