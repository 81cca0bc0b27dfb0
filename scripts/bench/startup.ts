// Times the first use of each runtime. Every figure comes from a new page with empty caches, so all code is cold.
import type { Provider } from "./contender.ts";
import { urlOf } from "./harness.ts";
import { type Host, remote } from "./host.ts";
import { median } from "./median.ts";
import type { Side } from "./realm.ts";
import type * as StartUpPage from "./startup-page.ts";
import type { Workload } from "./workloads.ts";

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
export async function* timeStartUps(host: Host, chosen: StartUp[], rounds: number, threads: number, kernels: Provider) {
  async function time(side: Side, workload: Workload | undefined): Promise<number> {
    const page = await host.open("startup-page.ts");
    const bench = remote<typeof StartUpPage>(page, "bench");
    await host.settle();
    const first = await bench.firstResult(side, TINY_MODEL, threads);
    const milliseconds = workload ? await bench.createAndRun(workload, urlOf(workload), kernels) : first;
    await page.close();
    return milliseconds;
  }

  for (const { name, workload } of chosen) {
    const sides = [host.ours, host.peer].map((side) => ({ side, times: [] as number[] }));
    for (let round = 0; round < rounds; round++) {
      for (const { side, times } of round % 2 ? [...sides].reverse() : sides) times.push(await time(side, workload));
    }
    const [ours = 0, peer = 0] = sides.map(({ times }) => median(times));
    yield { name, ours, peer };
  }
}
