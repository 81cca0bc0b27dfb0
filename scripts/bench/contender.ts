// Runs in the page.
import type * as Ortolan from "../../web/src/index.ts";
import type { StoredTensor } from "../lib/stored-tensors.ts";
import { picture, speech, spread } from "./inputs.ts";
import type { Greedy, Workload } from "./workloads.ts";

export type Library = typeof Ortolan;
/** "wasm" is the fastest kernels that the engine runs. The peer has only one set. */
export type Provider = Ortolan.Kernels | "wasm" | "webgpu";
export type Tensors = Record<string, Ortolan.Tensor>;

/** One runtime's session of a model. A frame is one run of a series: a piece of sound, or a token. */
export class Contender {
  /** The latest outputs, and any earlier one that they do not renew. */
  private last: Tensors = {};
  private readonly restored = new WeakMap<StoredTensor, Ortolan.Tensor>();
  /** The time that create() and the first run took. */
  startTime: number;
  private started = false;

  private constructor(
    private readonly library: Library,
    readonly session: Ortolan.InferenceSession,
    createTime: number,
  ) {
    this.startTime = createTime;
  }

  static async load(library: Library, model: Uint8Array, provider: Provider): Promise<Contender> {
    const start = performance.now();
    const executionProviders = [
      provider === "wasm" || provider === "webgpu" ? provider : { name: "wasm", kernels: provider },
    ];
    const session = await library.InferenceSession.create(model, { executionProviders });
    return new Contender(library, session, performance.now() - start);
  }

  /** A state comes from this runtime's own last outputs, so that any drift builds up. */
  feeds(workload: Workload, frame: number): Tensors {
    const given = [...(workload.inputs ?? [])];
    const input = (info: Ortolan.ValueMetadata, index: number): Ortolan.Tensor => {
      const decoding = workload.greedy && this.decoderInput(workload.greedy, info, frame);
      const stored = decoding ? undefined : given.shift();
      return decoding ?? (stored ? this.restore(stored) : this.madeUpInput(workload, info, index, frame));
    };
    return Object.fromEntries(this.session.inputMetadata.map((info, index) => [info.name, input(info, index)]));
  }

  private restore(stored: StoredTensor): Ortolan.Tensor {
    let tensor = this.restored.get(stored);
    if (!tensor) {
      const { buffer } = Uint8Array.from(atob(stored.bytes ?? ""), (character) => character.charCodeAt(0));
      const data = new globalThis[stored.holder as "Float32Array"](buffer);
      tensor = new this.library.Tensor(stored.type as "float32", data, stored.dims);
      this.restored.set(stored, tensor);
    }
    return tensor;
  }

  private madeUpInput(workload: Workload, { name, type, shape }: Ortolan.ValueMetadata, index: number, frame: number) {
    const { Tensor } = this.library;
    const state = workload.state?.[name];
    const dims = state?.dims ?? workload.dims ?? (shape as number[]);
    const length = dims.reduce((a, b) => a * b);
    if (type === "int64" && !workload.ranges) return new Tensor("int64", [16000n], []);
    if (state) return this.last[state.from] ?? new Tensor("float32", new Float32Array(length), dims);
    if (workload.state) return new Tensor("float32", speech(frame, length), dims);
    if (workload.picture) return new Tensor("float32", picture(workload.picture, dims), dims);
    const range = workload.ranges?.[index] ?? [-1, 1];
    return new Tensor(type as "float32", spread(type as string, length, range, index), dims);
  }

  /** Frame 0 takes the prompt, and each later one the next recorded token. The names are those of Optimum's exports. */
  private decoderInput({ prompt, tokens }: Greedy, { name, shape = [] }: Ortolan.ValueMetadata, frame: number) {
    const { Tensor } = this.library;
    const [fresh, total] = [frame === 0 ? prompt : tokens.slice(frame - 1, frame), prompt.length + frame];
    const row = (values: number[]) => new Tensor("int64", BigInt64Array.from(values, BigInt), [1, values.length]);
    if (name === "input_ids") return row(fresh);
    if (name === "attention_mask") return row(Array(total).fill(1));
    if (name === "position_ids") return row(fresh.map((_, i) => total - fresh.length + i));
    if (name === "use_cache_branch") return new Tensor("bool", Uint8Array.of(Math.sign(frame)), [1]);
    if (!name.startsWith("past_key_values.")) return undefined;
    if (frame > 0) return this.last[name.replace("past_key_values", "present")];
    return new Tensor("float32", new Float32Array(), [1, shape[1] as number, 0, shape[3] as number]);
  }

  async step(workload: Workload, frame: number): Promise<Tensors> {
    const [feeds, start] = [this.feeds(workload, frame), performance.now()];
    const outputs = await this.session.run(feeds);
    if (!this.started) this.startTime += performance.now() - start;
    this.started = true;
    // After its first run, a decoder gives empty tensors for the keys and values of the encoder's output.
    for (const [name, tensor] of Object.entries(outputs)) if (tensor.size > 0) this.last[name] = tensor;
    return outputs;
  }

  /** The mean time of a run, over as many as fit in the budget, and at least one. For a decoder, those are the runs after the prompt. */
  async time(workload: Workload, budget: number): Promise<number> {
    const frames = workload.greedy?.tokens.length ?? 1;
    if (frames > 1) {
      await this.step(workload, 0);
      const start = performance.now();
      for (let frame = 1; frame < frames; frame++) await this.step(workload, frame);
      return (performance.now() - start) / (frames - 1);
    }
    const [feeds, start] = [this.feeds(workload, 0), performance.now()];
    let runs = 0;
    do {
      await this.session.run(feeds);
      runs++;
    } while (performance.now() - start < budget);
    return (performance.now() - start) / runs;
  }
}
