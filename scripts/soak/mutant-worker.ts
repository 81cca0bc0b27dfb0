// Starting an instance takes longer than most mutants do, so this drives the Runtime itself, and gives each instance many.

import { readFile } from "node:fs/promises";
import { parentPort, workerData } from "node:worker_threads";
import { checkContents } from "../../web/src/contents.ts";
import { typeByNumber } from "../../web/src/element-types.ts";
import { env } from "../../web/src/env.ts";
import { OrtolanError } from "../../web/src/error.ts";
import { availableKernels, type Kernels } from "../../web/src/kernels.ts";
import { platform } from "../../web/src/platform.ts";
import { Runtime } from "../../web/src/runtime.ts";
import type { Checked, Declaration } from "../../web/src/values.ts";
import { memoryBytes } from "./memories.ts";
import type { Assignment, Outcome } from "./mutants.ts";
import { mutant, readSeeds } from "./mutate.ts";

declare const DIST: string;

const LIMITS = { memoryBytes: 64 << 20 };
const TIMEOUT = 250;
const MUTANTS_PER_INSTANCE = 500;
const MAX_ELEMENTS = 1 << 16;

/** Fills the declared shape with zeros and ones. A shape that is too large for that gets a scalar, which is refused. */
function feedFor(input: Declaration): Checked {
  const { name, array, packing } = typeByNumber.get(input.type) ?? { name: "float32", array: Float32Array, packing: 1 };
  const declared =
    "shape" in input ? input.shape.map((size) => (typeof size === "number" ? size : Number(size[1]) || 2)) : [];
  const count = (dims: number[]) => dims.reduce((a, b) => a * b, 1);
  const dims = count(declared) <= MAX_ELEMENTS ? declared : [];
  const length = Math.ceil(count(dims) / packing);
  const data = array
    ? new (array as Float32ArrayConstructor)(length).fill((name.endsWith("int64") ? 1n : 1) as never, length >> 1)
    : Array(length).fill("a");
  return checkContents(input.name, name, data, dims);
}

function attempt(runtime: Runtime, file: Uint8Array): Pick<Outcome, "code" | "defect"> {
  try {
    runtime.decode(file, LIMITS);
    for (const [index, input] of runtime.link(new Map(), {}).inputs.entries()) {
      runtime.stage(index, input.name, feedFor(input));
    }
    runtime.prepare(TIMEOUT, false);
    runtime.start()?.outputs(() => true);
    return { code: "ran" };
  } catch (error) {
    if (!(error instanceof OrtolanError)) return { code: "thrown", defect: String(error) };
    const { code, message } = error;
    return code === "INTERNAL" || message.includes("cannot be used again") ? { code, defect: message } : { code };
  }
}

env.wasm.baseUrl = DIST;
platform.read = (location) => readFile(location);
const { folder, from, count } = workerData as Assignment;
const seeds = readSeeds(folder);
let runtime: Runtime | undefined;
for (let index = from; index < count; index++) {
  runtime ??= await Runtime.create(availableKernels()[0] as Kernels);
  const file = mutant(seeds, index);
  const start = performance.now();
  const outcome = attempt(runtime, file);
  const milliseconds = performance.now() - start;
  parentPort?.postMessage({ index, ...outcome, milliseconds, memoryBytes: memoryBytes() } satisfies Outcome);
  if (outcome.defect || (index + 1) % MUTANTS_PER_INSTANCE === 0) runtime = undefined;
}
