// Times and profiles any model, on made-up inputs.
import { InferenceSession, type Ortolan, Tensor, timed } from "./ortolan.ts";

const MAX_RUNS = 20;
const MAX_MILLISECONDS = 500;

/** Gives the same tensor each time. Integers other than bytes are 1, which suits masks, tokens and sizes. */
function madeUp(input: Ortolan.ValueMetadata, given: number[] | undefined): Ortolan.Feed {
  if (!input.isTensor && input.kind === "optional") return null;
  if (!input.isTensor) throw new Error(`the demo cannot make up a ${input.kind} for the input "${input.name}"`);
  const dims = given ?? input.shape.map((extent) => (typeof extent === "number" ? extent : 1));
  const size = dims.reduce((a, b) => a * b, 1);
  let seed = 1;
  const random = () => {
    seed = (seed * 48271) % 0x7fffffff;
    return seed / 0x7fffffff;
  };
  const type = input.type ?? "float32";
  switch (type) {
    case "float32":
      return new Tensor(type, new Float32Array(size).map(random), dims);
    case "float64":
      return new Tensor(type, new Float64Array(size).map(random), dims);
    case "float16": {
      const eighthToOne = () => 0x3000 + 0xc00 * random();
      return new Tensor(type, new Uint16Array(size).map(eighthToOne), dims);
    }
    case "uint8":
      return new Tensor(
        type,
        new Uint8Array(size).map(() => 256 * random()),
        dims,
      );
    default:
      return new Tensor(type, Array(size).fill(type === "string" ? "ortolan" : 1), dims);
  }
}

async function repeat<Result>(work: () => Promise<Result>): Promise<Result[]> {
  const results: Result[] = [];
  const end = performance.now() + MAX_MILLISECONDS;
  do results.push(await work());
  while (results.length < MAX_RUNS && performance.now() < end);
  return results;
}

/** Gives each step its mean time, since a browser's clock is too coarse for one run. */
async function profile(session: Ortolan.InferenceSession, run: () => Promise<unknown>) {
  const runs = await repeat(async () => {
    session.startProfiling();
    await run();
    return session.endProfiling();
  });
  return (runs[0] ?? []).map((step, i) => ({
    ...step,
    milliseconds: runs.reduce((sum, steps) => sum + (steps[i]?.milliseconds ?? 0), 0) / runs.length,
  }));
}

function elementsOf(value: Ortolan.Value): ArrayLike<unknown> {
  if (value === null) return [];
  if (Array.isArray(value)) return value.flatMap((item) => Array.from(elementsOf(item)));
  return value instanceof Map ? [...value.values()] : value.data;
}

/** The greatest difference, and the greatest finite magnitude in `expected` to set it against. */
function compare(expected: ArrayLike<unknown>, found: ArrayLike<unknown>) {
  let difference = expected.length === found.length ? 0 : Infinity;
  let magnitude = 0;
  let identical = 0;
  for (let i = 0; i < expected.length; i++) {
    const [a, b] = [Number(expected[i]), Number(found[i])];
    if (Number.isFinite(a)) magnitude = Math.max(magnitude, Math.abs(a));
    if (Object.is(expected[i], found[i])) identical++;
    else difference = Math.max(difference, Number.isNaN(a - b) ? Infinity : Math.abs(a - b));
  }
  return { difference, magnitude, identical, size: expected.length };
}

let cpuOutputs: Record<string, Ortolan.Value> = {};

/** A trial on "wasm" gives a profile. One on "webgpu" gives the differences from the last on "wasm". */
export async function trial(model: Ortolan.FileType, options: Ortolan.InspectOptions, provider: "wasm" | "webgpu") {
  const { externalData, shapes } = options;
  const session = await InferenceSession.create(model, { externalData, executionProviders: [provider] });
  try {
    const shapeOf = new Map(Object.entries(shapes ?? {}) as [string, number[]][]);
    const feeds = Object.fromEntries(
      session.inputMetadata.map((input) => [input.name, madeUp(input, shapeOf.get(input.name))]),
    );
    const run = () => session.run<Ortolan.Value>(feeds);
    const [outputs, first] = await timed(run);
    const times = await repeat(async () => (await timed(run))[1]);
    const timing = { first, times, placement: session.placement };
    if (provider === "wasm") {
      cpuOutputs = outputs;
      return { ...timing, profile: await profile(session, run) };
    }
    const differences = session.outputNames.map((name) => ({
      name,
      ...compare(elementsOf(cpuOutputs[name] ?? null), elementsOf(outputs[name] ?? null)),
    }));
    return { ...timing, differences };
  } finally {
    await session.release();
  }
}
