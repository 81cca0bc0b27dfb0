// Runs in a page that has loaded no runtime yet.
import { Contender, type Library } from "./contender.ts";
import type { Workload } from "./workloads.ts";

/** A runtime's script, and the global that it defines. */
export interface Side {
  script: string;
  global: string;
}

const download = async (url: string) => new Uint8Array(await (await fetch(url)).arrayBuffer());

let library: Library;

/** The milliseconds from adding the script tag to the result of a model with one float input of fixed shape, under default options. */
export async function firstResult({ script, global }: Side, url: string, threads: number): Promise<number> {
  const start = performance.now();
  await new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement("script"), { src: script, onload, onerror }));
  });
  library = Reflect.get(globalThis, global);
  library.env.wasm.numThreads = threads;
  library.env.logLevel = "error";
  const session = await library.InferenceSession.create(url);
  const [input] = session.inputMetadata;
  const dims = input?.shape as number[];
  const data = new Float32Array(dims.reduce((a, b) => a * b));
  await session.run({ [input?.name as string]: new library.Tensor("float32", data, dims) });
  return performance.now() - start;
}

/** The milliseconds of create() and the first run, from bytes. It comes after `firstResult`, so no download counts. */
export async function createAndRun(workload: Workload, url: string): Promise<number> {
  const contender = await Contender.load(library, await download(url), "relaxed-simd");
  await contender.step(workload, 0);
  return contender.startTime;
}
