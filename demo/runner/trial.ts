// Times and profiles any model, on made-up inputs.
import { madeUp } from "../../web/cli/made-up.ts";
import { compare } from "./compare.ts";
import { env, InferenceSession, type Ortolan, Tensor, timed } from "./ortolan.ts";

const MAX_RUNS = 20;
const MAX_MILLISECONDS = 500;

interface TrialOptions extends Ortolan.InspectOptions {
  /** The values of inputs that hold one number, by name. */
  numbers?: Record<string, number>;
}

function feedFor(input: Ortolan.ValueMetadata, { shapes = {}, numbers = {} }: TrialOptions): Ortolan.Feed {
  if (!input.isTensor && input.kind === "optional") return null;
  if (!input.isTensor) throw new Error(`the demo cannot make up a ${input.kind} for the input "${input.name}"`);
  const { name, type = "float32", shape } = input;
  const dims = Object.hasOwn(shapes, name) ? shapes[name] : undefined;
  const extents = dims ?? shape.map((extent) => (typeof extent === "number" ? extent : 1));
  return Object.hasOwn(numbers, name) ? new Tensor(type, [numbers[name] as number], extents) : madeUp(type, extents);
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

let cpuOutputs: Record<string, Ortolan.Value> = {};

/** A trial on "wasm" gives a profile. One on "webgpu" gives the differences from the last on "wasm". */
export async function trial(model: Ortolan.FileType, options: TrialOptions, provider: "wasm" | "webgpu") {
  const { externalData } = options;
  const session = await InferenceSession.create(model, { externalData, executionProviders: [provider] });
  try {
    const feeds = Object.fromEntries(session.inputMetadata.map((input) => [input.name, feedFor(input, options)]));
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
      ...compare(cpuOutputs[name] ?? null, outputs[name] ?? null),
    }));
    const { vendor, architecture, isFallbackAdapter } = env.webgpu.adapter?.info ?? {};
    return { ...timing, differences, adapter: { vendor, architecture, isFallbackAdapter } };
  } finally {
    await session.release();
  }
}
