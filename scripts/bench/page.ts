// Runs in a page that has loaded both runtimes by script tag. The benchmark and the tests of real models drive it.
import type * as Ortolan from "../../web/src/index.ts";
import { noise, picture, speech } from "./inputs.ts";
import type { Workload } from "./workloads.ts";

type Library = typeof Ortolan;
type Tensors = Record<string, Ortolan.Tensor>;
declare const ortolan: Library;
declare const ort: Library;

/** One runtime's session of a model. */
class Contender {
  private last: Tensors = {};

  private constructor(
    private readonly library: Library,
    readonly session: Ortolan.InferenceSession,
    readonly createTime: number,
  ) {}

  static async load(library: Library, model: Uint8Array, kernels?: Ortolan.Kernels): Promise<Contender> {
    const start = performance.now();
    const session = await library.InferenceSession.create(model, { executionProviders: [{ name: "wasm", kernels }] });
    return new Contender(library, session, performance.now() - start);
  }

  /** A state comes from this runtime's own last outputs, so that any drift builds up. */
  feeds(workload: Workload, frame: number): Tensors {
    const { Tensor } = this.library;
    const input = ({ name, type, shape }: Ortolan.ValueMetadata, index: number): Ortolan.Tensor => {
      const state = workload.state?.[name];
      const dims = state?.dims ?? workload.dims ?? (shape as number[]);
      const length = dims.reduce((a, b) => a * b);
      if (type === "int64") return new Tensor("int64", [16000n], []);
      if (state) return this.last[state.from] ?? new Tensor("float32", new Float32Array(length), dims);
      if (workload.state) return new Tensor("float32", speech(frame, length), dims);
      if (workload.picture) return new Tensor("float32", picture(workload.picture, dims), dims);
      return new Tensor("float32", Float32Array.from({ length }, noise(index)), dims);
    };
    return Object.fromEntries(this.session.inputMetadata.map((info, index) => [info.name, input(info, index)]));
  }

  async step(workload: Workload, frame: number): Promise<Tensors> {
    this.last = await this.session.run(this.feeds(workload, frame));
    return this.last;
  }

  /** The mean time of a run, over as many as fit in the budget, and at least one. */
  async time(feeds: Tensors, budget: number): Promise<number> {
    const start = performance.now();
    let runs = 0;
    do {
      await this.session.run(feeds);
      runs++;
    } while (performance.now() - start < budget);
    return (performance.now() - start) / runs;
  }
}

export interface Agreement {
  output: string;
  /** The peer's greatest value less its least, over all frames. */
  range: number;
  /** The greatest difference as a share of that range. NaN if either side gave one. */
  error: number;
}

let ours: Contender;
let peer: Contender;

const median = (values: number[]) => [...values].sort((a, b) => a - b)[values.length >> 1] as number;

export const harness = {
  async load(url: string, kernels?: Ortolan.Kernels): Promise<{ ours: number; peer: number }> {
    await Promise.all([ours?.session.release(), peer?.session.release()]);
    ort.env.wasm.numThreads = 1;
    ort.env.logLevel = "error";
    const model = new Uint8Array(await (await fetch(url)).arrayBuffer());
    ours = await Contender.load(ortolan, model, kernels);
    peer = await Contender.load(ort, model);
    return { ours: ours.createTime, peer: peer.createTime };
  },

  /** Runs a stateful model for 100 frames, and any other once. */
  async compare(workload: Workload): Promise<Agreement[]> {
    const tallies = peer.session.outputNames.map((output) => ({ output, low: Infinity, high: -Infinity, gap: 0 }));
    for (let frame = 0; frame < (workload.state ? 100 : 1); frame++) {
      const [got, want] = [await ours.step(workload, frame), await peer.step(workload, frame)];
      for (const tally of tallies) {
        const [a, b] = [got[tally.output], want[tally.output]] as Ortolan.Tensor<"float32">[];
        if (!a || !b || a.type !== b.type || String(a.dims) !== String(b.dims)) {
          throw new Error(`${tally.output} is ${a?.type}[${a?.dims}]; the peer gives ${b?.type}[${b?.dims}]`);
        }
        b.data.forEach((value, i) => {
          tally.low = Math.min(tally.low, value);
          tally.high = Math.max(tally.high, value);
          tally.gap = Math.max(tally.gap, Math.abs(value - (a.data[i] as number)));
        });
      }
    }
    return tallies.map(({ output, low, high, gap }) => ({ output, range: high - low, error: gap / (high - low) }));
  },

  /** The median of each side's rounds, in milliseconds. The sides take turns to go first. */
  async time(workload: Workload, rounds: number, budget: number): Promise<{ ours: number; peer: number }> {
    const sides = [ours, peer].map((side) => ({ side, feeds: side.feeds(workload, 0), times: [] as number[] }));
    for (const { side, feeds } of sides) await side.time(feeds, 4 * budget);
    for (let round = 0; round < rounds; round++) {
      for (const { side, feeds, times } of round % 2 ? [...sides].reverse() : sides) {
        times.push(await side.time(feeds, budget));
      }
    }
    const [a = 0, b = 0] = sides.map(({ times }) => median(times));
    return { ours: a, peer: b };
  },

  /** Ortolan's steps, each with its mean time over several runs. */
  async profile(workload: Workload, runs: number): Promise<(Ortolan.Step & { milliseconds: number })[]> {
    const feeds = ours.feeds(workload, 0);
    const totals: number[] = [];
    for (let run = 0; run < runs; run++) {
      ours.session.startProfiling();
      await ours.session.run(feeds);
      for (const [i, step] of ours.session.endProfiling().entries()) totals[i] = (totals[i] ?? 0) + step.milliseconds;
    }
    return ours.session.placement.steps.map((step, i) => ({ ...step, milliseconds: (totals[i] ?? 0) / runs }));
  },

  placement: async () => ours.session.placement,
};
