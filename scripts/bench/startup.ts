// Times the first use of each runtime. Every figure comes from a new page with empty caches, so all code is cold.
import { join } from "node:path";
import { build } from "esbuild";
import { launch, openPage } from "../lib/browser.ts";
import { root } from "../lib/project.ts";
import { serveBenchmark, urlOf } from "./harness.ts";
import { median } from "./median.ts";
import type { Side } from "./startup-page.ts";
import type { Workload } from "./workloads.ts";

const OURS: Side = { script: "/dist/ortolan.min.js", global: "ortolan" };
const PEER: Side = { script: "/peer/ort.wasm.min.js", global: "ort" };
const TINY_MODEL = "/models/mlp.onnx";

export interface StartUp {
  name: string;
  /** The model whose create() and first run are timed. Without one, it is all from the script tag to a tiny model's result. */
  workload?: Workload;
}

export const startUps = (workloads: Workload[]): StartUp[] => [
  { name: "Start-up: script tag to first result, tiny MLP" },
  ...workloads.map((workload) => ({ name: `Start-up: create() and first run, ${workload.name}`, workload })),
];

/** Yields the median of each side's rounds, in milliseconds. The sides take turns to go first. */
export async function* timeStartUps(chosen: StartUp[], rounds: number, threads: number) {
  const entryPoints = [join(root, "scripts", "bench", "startup-page.ts")];
  const { outputFiles } = await build({ entryPoints, bundle: true, write: false, globalName: "bench" });
  const server = await serveBenchmark();
  const browser = await launch();

  async function time(side: Side, workload: Workload | undefined): Promise<number> {
    const page = await openPage(browser, server.origin, []);
    await page.addScriptTag({ content: outputFiles[0]?.text ?? "" });
    const call = (name: string, ...args: unknown[]) =>
      page.evaluate<number>(`bench.${name}(...${JSON.stringify(args)})`);
    const first = await call("firstResult", side, TINY_MODEL, threads);
    const milliseconds = workload ? await call("createAndRun", workload, urlOf(workload)) : first;
    await page.close();
    return milliseconds;
  }

  try {
    for (const { name, workload } of chosen) {
      const sides = [OURS, PEER].map((side) => ({ side, times: [] as number[] }));
      for (let round = 0; round < rounds; round++) {
        for (const { side, times } of round % 2 ? [...sides].reverse() : sides) times.push(await time(side, workload));
      }
      const [ours = 0, peer = 0] = sides.map(({ times }) => median(times));
      yield { name, ours, peer };
    }
  } finally {
    await browser.close();
    server.close();
  }
}
