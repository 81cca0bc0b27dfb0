// Loads and runs damaged copies of small valid models. A worker does that, so that this thread can see a hang.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { build } from "esbuild";
import { root } from "../lib/project.ts";
import { mutant, readSeeds } from "./mutate.ts";
import { megabytes, report } from "./report.ts";

export interface Assignment {
  folder: string;
  from: number;
  count: number;
}

/** What became of one mutant: "ran", or an error's code. */
export interface Outcome {
  index: number;
  code: string;
  /** Set for a panic, a trap or a dead instance. */
  defect?: string;
  milliseconds: number;
  memoryBytes: number;
}

const HANG_MILLISECONDS = 20_000;

export async function checkMutants(folder: string, dist: string, buildName: string, count: number): Promise<void> {
  const outfile = join(folder, "mutant-worker.mjs");
  await build({
    entryPoints: [join(root, "scripts", "soak", "mutant-worker.ts")],
    define: { ORTOLAN_VERSION: '""', ORTOLAN_BUILD: JSON.stringify(buildName), DIST: JSON.stringify(dist) },
    bundle: true,
    format: "esm",
    platform: "node",
    outfile,
  });
  const seeds = readSeeds(folder);
  const codes = new Map<string, number>();
  let [next, defects, slowest, largest] = [0, 0, 0, 0];
  const note = ({ index, code, defect, milliseconds, memoryBytes }: Outcome) => {
    [next, slowest, largest] = [index + 1, Math.max(slowest, milliseconds), Math.max(largest, memoryBytes)];
    codes.set(code, (codes.get(code) ?? 0) + 1);
    if (!defect) return;
    defects++;
    const file = join(folder, `mutant-${index}.onnx`);
    writeFileSync(file, mutant(seeds, index));
    console.log(`${file}: ${defect}`);
  };
  while (next < count) {
    const worker = new Worker(outfile, {
      workerData: { folder, from: next, count } satisfies Assignment,
      execArgv: [],
    });
    await new Promise<void>((resolve, reject) => {
      const watchdog = setTimeout(() => {
        note({ index: next, code: "hang", defect: "it hangs", milliseconds: HANG_MILLISECONDS, memoryBytes: 0 });
        resolve();
      }, HANG_MILLISECONDS);
      worker.on("error", reject).on("message", (outcome: Outcome) => {
        note(outcome);
        watchdog.refresh();
        if (next < count) return;
        clearTimeout(watchdog);
        resolve();
      });
    });
    await worker.removeAllListeners("message").terminate();
  }
  const tally = [...codes].sort((a, b) => b[1] - a[1]).map(([code, times]) => `${times} ${code}`);
  report(defects === 0, `${count} mutants of ${seeds.length} models: ${defects} panics, traps or hangs`);
  console.log(`       ${tally.join(", ")}`);
  console.log(`       the slowest took ${slowest.toFixed(0)} ms, and the largest memory was ${megabytes(largest)}`);
}
