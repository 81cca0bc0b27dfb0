import { env, InferenceSession, type Kernels, type TensorLike } from "../src/index.ts";
import { inspectWith } from "./check.ts";
import { type Command, type Flags, sizeOptions, UsageError, wholeNumber } from "./command.ts";
import { inputOperands, readFeeds } from "./feeds.ts";
import { madeUp } from "./made-up.ts";
import { figure, shapesText, table } from "./text.ts";

const DEFAULT_SECONDS = 2;
/** The engine optimises a function only after it has run for a while. */
const WARM_UP_SHARE = 0.25;

async function completeFeeds(model: string, session: InferenceSession, feeds: Map<string, TensorLike>, flags: Flags) {
  const missing = session.inputMetadata.filter((input) => input.isTensor && !feeds.has(input.name));
  if (missing.length === 0) return;
  // One number may have the shape [] or [1], whichever the model declares.
  const given = [...feeds].filter(([, { data }]) => data.length !== 1).map(([name, { dims }]) => `${name}=${dims}`);
  const { shapes } = await inspectWith(model, { ...flags, shape: [...given, ...(flags.shape ?? [])] });
  for (const { name, type } of missing) {
    if (!type || !Object.hasOwn(shapes, name))
      throw new UsageError(`input "${name}" has no declared type, so it needs a file`);
    feeds.set(name, madeUp(type, shapes[name] as number[]));
  }
}

async function timed<Result>(work: () => Promise<Result>): Promise<[number, Result]> {
  const start = performance.now();
  const result = await work();
  return [performance.now() - start, result];
}

export const bench: Command = {
  summary: "Time a model on one thread. Inputs are given as for run, and any others are made up.",
  operands: inputOperands,
  options: {
    ...sizeOptions,
    seconds: { value: "N", help: `How long to measure for. The default is ${DEFAULT_SECONDS}.` },
    runs: { value: "N", help: "How many runs to measure, in place of --seconds." },
    kernels: { value: "NAME", help: "relaxed-simd, simd or portable. The default is the fastest that Node runs." },
  },
  async run(model, rest, flags) {
    const runs = flags.runs && wholeNumber("runs", flags.runs.at(-1) as string, 1);
    const budget = 1000 * Number(flags.seconds?.at(-1) ?? DEFAULT_SECONDS);
    if (!(budget > 0 && Number.isFinite(budget))) throw new UsageError("--seconds must be a number above 0");
    const executionProviders = [{ name: "wasm", kernels: flags.kernels?.at(-1) as Kernels }];
    env.wasm.numThreads = 1;
    const [load, session] = await timed(() => InferenceSession.create(model, { executionProviders }));
    const given: Map<string, TensorLike> = await readFeeds(session, rest);
    await completeFeeds(model, session, given, flags);
    const feeds = Object.fromEntries(given);
    const measure = async (share: number) => {
      const times: number[] = [];
      const end = performance.now() + share * budget;
      do times.push((await timed(() => session.run(feeds)))[0]);
      while (runs ? times.length < share * runs : performance.now() < end);
      return times;
    };
    const [firstRun = 0] = await measure(WARM_UP_SHARE);
    const times = (await measure(1)).sort((a, b) => a - b);
    const quantile = (share: number) => times[Math.floor(share * times.length)] as number;
    const milliseconds = { load, firstRun, least: quantile(0), median: quantile(0.5), p90: quantile(0.9) };
    const shapes = Object.fromEntries([...given].map(([name, { dims }]) => [name, dims]));
    const { kernels } = session.placement;
    const ms = (value: number) => `${figure(value)} ms`;
    const text = () =>
      table([
        ["Inputs", shapesText(shapes)],
        ["Kernels", `${kernels}, on one thread of Node ${process.versions.node}`],
        ["Load", ms(load)],
        ["First run", ms(firstRun)],
        ["Median", `${ms(milliseconds.median)} over ${times.length} runs`],
        ["Least", ms(milliseconds.least)],
        ["90th percentile", ms(milliseconds.p90)],
      ]);
    return { json: () => ({ model, shapes, kernels, runs: times.length, milliseconds }), text };
  },
};
