// Runs in a page that has loaded no runtime yet.
import { Contender, type Library, type Provider } from "./contender.ts";
import type { Side } from "./realm.ts";
import type { Workload } from "./workloads.ts";

let library: Library;

/** The milliseconds from loading the script to the result of a model with one float input of fixed shape, under default options. */
export async function firstResult(side: Side, url: string, threads: number): Promise<number> {
  const start = performance.now();
  await realm.load(side);
  library = Reflect.get(globalThis, side.global);
  library.env.wasm.numThreads = threads;
  library.env.logLevel = "error";
  const session = await library.InferenceSession.create(realm.locate(url));
  const [input] = session.inputMetadata;
  const dims = input?.shape as number[];
  const data = new Float32Array(dims.reduce((a, b) => a * b));
  await session.run({ [input?.name as string]: new library.Tensor("float32", data, dims) });
  return performance.now() - start;
}

/** The milliseconds of create() and the first run, from bytes. It comes after `firstResult`, so no download counts. */
export async function createAndRun(workload: Workload, url: string, provider: Provider): Promise<number> {
  const contender = await Contender.load(library, await realm.read(url), provider);
  await contender.step(workload, 0);
  return contender.startTime;
}
