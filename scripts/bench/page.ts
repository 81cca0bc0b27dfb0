// Runs in a page with both runtimes. The benchmark and the tests of real models drive it.
import type * as Ortolan from "../../web/src/index.ts";
import type { StoredTensor } from "../lib/stored-tensors.ts";
import { Contender, type Library, type Provider } from "./contender.ts";
import { type Calls, during } from "./gpu-calls.ts";
import { picture } from "./inputs.ts";
import { median } from "./median.ts";
import type { Footprint } from "./memory.ts";
import type { Side } from "./realm.ts";
import type { Workload } from "./workloads.ts";

declare const ortolan: Library;
declare const ort: Library;

export interface Agreement {
  output: string;
  /** The peer's greatest value less its least, over all frames. */
  range: number;
  /** The greatest difference as a share of that range. NaN if either side gave one. */
  error: number;
}

let ours: Contender;
let peer: Contender;

/** The greedy choice after the last position. */
function nextToken({ data, dims }: Ortolan.Tensor<"float32">): number {
  const logits = data.subarray(-(dims.at(-1) as number));
  return logits.indexOf(logits.reduce((a, b) => Math.max(a, b)));
}

export const harness = {
  /** Comes before the first `load`. */
  async start(sides: Side[], threads: number): Promise<void> {
    for (const side of sides) await realm.load(side);
    ort.env.wasm.numThreads = ortolan.env.wasm.numThreads = threads;
  },

  async load(url: string, provider: Provider, peerProvider = provider): Promise<void> {
    await Promise.all([ours?.session.release(), peer?.session.release()]);
    ort.env.logLevel = "error";
    const model = await realm.read(url);
    ours = await Contender.load(ortolan, model, provider);
    peer = await Contender.load(ort, model, peerProvider);
  },

  /** Runs a stateful model for 100 frames, a decoder for each token, and any other once. It throws unless a decoder picks the recorded tokens. */
  async compare(workload: Workload): Promise<Agreement[]> {
    const tallies = peer.session.outputNames.map((output) => ({ output, low: Infinity, high: -Infinity, gap: 0 }));
    for (let frame = 0; frame < (workload.greedy?.tokens.length ?? (workload.state ? 100 : 1)); frame++) {
      const [got, want] = [await ours.step(workload, frame), await peer.step(workload, frame)];
      const token = workload.greedy && nextToken(got.logits as Ortolan.Tensor<"float32">);
      if (token !== workload.greedy?.tokens[frame]) {
        throw new Error(`token ${frame} is ${token}; onnxruntime chose ${workload.greedy?.tokens[frame]}`);
      }
      for (const tally of tallies) {
        const [a, b] = [got[tally.output], want[tally.output]] as Ortolan.Tensor<"float32">[];
        if (!a || !b || a.type !== b.type || String(a.dims) !== String(b.dims)) {
          throw new Error(`${tally.output} is ${a?.type}[${a?.dims}]; the peer gives ${b?.type}[${b?.dims}]`);
        }
        b.data.forEach((element, i) => {
          const value = Number(element);
          tally.low = Math.min(tally.low, value);
          tally.high = Math.max(tally.high, value);
          tally.gap = Math.max(tally.gap, Math.abs(value - Number(a.data[i])));
        });
      }
    }
    return tallies.map(({ output, low, high, gap }) => ({
      output,
      range: high - low,
      error: gap === 0 ? 0 : gap / (high - low),
    }));
  },

  /** The median of each side's rounds, in milliseconds. The sides take turns to go first. */
  async time(workload: Workload, rounds: number, budget: number): Promise<{ ours: number; peer: number }> {
    const sides = [ours, peer].map((side) => ({ side, times: [] as number[] }));
    for (const { side } of sides) await side.time(workload, 4 * budget);
    for (let round = 0; round < rounds; round++) {
      for (const { side, times } of round % 2 ? [...sides].reverse() : sides) {
        times.push(await side.time(workload, budget));
      }
    }
    const [a = 0, b = 0] = sides.map(({ times }) => median(times));
    return { ours: a, peer: b };
  },

  /** Ortolan's steps, each with its mean time over several runs. For a decoder, those are for its last token. */
  async profile(workload: Workload, runs: number): Promise<(Ortolan.Step & { milliseconds: number })[]> {
    const last = (workload.greedy?.tokens.length ?? 1) - 1;
    for (let frame = 0; frame < last; frame++) await ours.step(workload, frame);
    const feeds = ours.feeds(workload, last);
    const totals: number[] = [];
    for (let run = 0; run < runs; run++) {
      ours.session.startProfiling();
      await ours.session.run(feeds);
      for (const [i, step] of ours.session.endProfiling().entries()) totals[i] = (totals[i] ?? 0) + step.milliseconds;
    }
    return ours.session.placement.steps.map((step, i) => ({ ...step, milliseconds: (totals[i] ?? 0) / runs }));
  },

  /** What each side asks of WebGPU in a run that follows an equal one. For a decoder, that is the run for its third token. */
  async calls(workload: Workload): Promise<{ ours: Calls; peer: Calls }> {
    const frame = workload.greedy ? 2 : 0;
    const count = async (side: Contender) => {
      for (let earlier = 0; earlier < Math.max(frame, 1); earlier++) await side.step(workload, earlier);
      return during(() => side.step(workload, frame));
    };
    return { ours: await count(ours), peer: await count(peer) };
  },

  /** Is `compare`, and also counts what the two sides together ask of WebGPU. */
  async compareCounting(workload: Workload): Promise<{ agreements: Agreement[]; calls: Calls }> {
    const agreements: Agreement[] = [];
    const calls = await during(async () => agreements.push(...(await harness.compare(workload))));
    return { agreements, calls };
  },

  /** Measures a new session of Ortolan's over several runs, or over all of a decoder's tokens. */
  async footprint(workload: Workload, url: string, provider: Provider): Promise<Footprint> {
    const model = await realm.read(url);
    const side = await Contender.load(ortolan, model, provider);
    let inputs = 0;
    for (let frame = 0; frame < (workload.greedy?.tokens.length ?? 3); frame++) {
      const feeds = Object.values(side.feeds(workload, frame)) as Ortolan.Tensor<"float32">[];
      inputs = feeds.reduce((sum, { data }) => sum + data.byteLength, 0);
      await side.step(workload, frame);
    }
    const { memoryBytes, arenaBytes } = side.session.placement;
    await side.session.release();
    return { peak: memoryBytes, weights: model.length, activations: arenaBytes + inputs };
  },

  async draw({ picture: kind = "scene", dims = [] }: Workload): Promise<StoredTensor> {
    const bytes = new Uint8Array(picture(kind, dims).buffer) as Uint8Array & { toBase64(): string };
    return { type: "float32", dims, holder: "Float32Array", bytes: bytes.toBase64() };
  },

  adapter: async () => {
    const info = (await navigator.gpu?.requestAdapter())?.info;
    return info && { name: `${info.vendor} ${info.architecture}`, software: info.isFallbackAdapter };
  },

  /** The milliseconds that create() and the first run took on each side. */
  startTimes: async () => ({ ours: ours.startTime, peer: peer.startTime }),

  placement: async () => ours.session.placement,
};
