import type { NumericData } from "./element-types.ts";
import { failure } from "./error.ts";
import { bytesOf, isBuffer, locationOf, readExternalData } from "./files.ts";
import type { Kernels } from "./modules.ts";
import * as options from "./options.ts";
import { type RawStep, Runtime } from "./runtime.ts";
import { Tensor } from "./tensor.ts";
import { type Checked, checkFeed, contentsOf, describe, type Feed, type Value, type ValueMetadata } from "./values.ts";

/** One kernel of a run. Fused nodes are listed under one of them. */
export type Step = Omit<RawStep, "nanoseconds">;

export interface Placement extends options.Choice {
  provider: "wasm";
  kernels: Kernels;
  /** What the last run did. Each step's provider is "simd" or "portable". */
  steps: Step[];
}

const invalid = (problem: string) => failure("INVALID_INPUT", problem);

/** Copies a result into the tensor that the caller supplied for it. */
function fill(name: string, target: Tensor, result: Value): Tensor {
  if (!(result instanceof Tensor)) throw invalid(`output "${name}" is not a tensor, so its fetch must be null`);
  const { elementType, data, dims } = contentsOf(`output "${name}"`, target);
  if (elementType.name !== result.type || String(dims) !== String(result.dims)) {
    throw invalid(`output "${name}" is ${result.type}[${result.dims}], and its tensor is ${elementType.name}[${dims}]`);
  }
  if (Array.isArray(data)) Object.assign(data, result.data);
  else data.set(result.data as NumericData & ArrayLike<never>);
  return target;
}

/** A loaded model. Each session has its own wasm memory. */
export class InferenceSession {
  readonly inputNames: readonly string[];
  readonly outputNames: readonly string[];
  #runtime: Runtime | undefined;
  readonly #choice: options.Choice;

  private constructor(
    runtime: Runtime,
    choice: options.Choice,
    readonly inputMetadata: readonly ValueMetadata[],
    readonly outputMetadata: readonly ValueMetadata[],
  ) {
    this.#runtime = runtime;
    this.#choice = choice;
    this.inputNames = Object.freeze(inputMetadata.map(({ name }) => name));
    this.outputNames = Object.freeze(outputMetadata.map(({ name }) => name));
  }

  /** Loads and validates a model. Once this resolves, the session no longer needs the caller's bytes. */
  static create(model: options.FileSource, options?: options.SessionOptions): Promise<InferenceSession>;
  static create(
    buffer: ArrayBufferLike,
    byteOffset: number,
    byteLength?: number,
    options?: options.SessionOptions,
  ): Promise<InferenceSession>;
  static async create(model: options.FileSource, ...rest: unknown[]): Promise<InferenceSession> {
    let source = model;
    if (isBuffer(model) && typeof rest[0] === "number") {
      const offset = rest.shift() as number;
      const length = (typeof rest[0] === "object" ? undefined : (rest.shift() as number)) ?? model.byteLength - offset;
      if (!(offset >= 0 && length >= 0 && offset + length <= model.byteLength)) {
        throw invalid(`byteOffset ${offset} and byteLength ${length} lie outside the ${model.byteLength}-byte buffer`);
      }
      source = new Uint8Array(model, offset, length);
    }
    const { executionProviders, externalData, freeDimensionOverrides } = options.checkOptions(rest[0] ?? {});
    const choice = options.chooseKernels(executionProviders);
    const [bytes, runtime] = await Promise.all([bytesOf(source, "the model"), Runtime.start(choice.kernels)]);
    const files = await readExternalData(runtime.decode(bytes), externalData, locationOf(source));
    const { inputs, outputs } = runtime.link(files, freeDimensionOverrides);
    return new InferenceSession(runtime, choice, inputs.map(describe), outputs.map(describe));
  }

  get #live(): Runtime {
    if (!this.#runtime) throw failure("RELEASED", "the session has been released");
    return this.#runtime;
  }

  /**
   * Computes the outputs, which then belong to the caller. Each call runs to its
   * end before the next starts, so concurrent calls finish in the order they were made.
   * Name a type for `Output` where a model gives sequences, maps or optionals.
   */
  run<Output extends Value = Tensor>(
    feeds: InferenceSession.FeedsType,
    options?: options.RunOptions,
  ): Promise<InferenceSession.ReturnType<Output>>;
  run<Output extends Value = Tensor>(
    feeds: InferenceSession.FeedsType,
    fetches: InferenceSession.FetchesType,
    options?: options.RunOptions,
  ): Promise<InferenceSession.ReturnType<Output>>;
  async run(
    feeds: InferenceSession.FeedsType,
    fetches?: unknown,
    last?: unknown,
  ): Promise<InferenceSession.ReturnType<Value>> {
    const inputs = this.#checkFeeds(feeds);
    const targets = this.#checkFetches(fetches);
    if (((targets ? last : fetches) as options.RunOptions | undefined)?.terminate) {
      throw failure("TERMINATED", "the run was refused, because its terminate option is set");
    }
    const runtime = this.#live;
    inputs.forEach((contents, index) => {
      runtime.stage(index, this.inputNames[index] as string, contents);
    });
    const results = runtime.run((index) => targets?.has(this.outputNames[index] as string) ?? true);
    const entries: [string, Value][] = [];
    this.outputNames.forEach((name, index) => {
      const result = results[index];
      const target = targets?.get(name);
      if (result !== undefined) entries.push([name, target ? fill(name, target, result) : result]);
    });
    return Object.fromEntries(entries);
  }

  #checkFeeds(feeds: InferenceSession.FeedsType): Checked[] {
    if (typeof feeds !== "object" || feeds === null || Array.isArray(feeds) || ArrayBuffer.isView(feeds.data)) {
      throw invalid("feeds must be an object that maps input names to tensors");
    }
    for (const name of Object.keys(feeds)) {
      if (!this.inputNames.includes(name)) {
        throw invalid(`the model has no input "${name}"; its inputs are ${JSON.stringify(this.inputNames)}`);
      }
    }
    return this.inputMetadata.map((input) => checkFeed(`input "${input.name}"`, input, feeds[input.name]));
  }

  /** Returns undefined for all outputs. As in onnxruntime-web, an object that names no output is the run options. */
  #checkFetches(fetches: unknown): Map<string, Tensor | null> | undefined {
    if (fetches === undefined) return undefined;
    if (typeof fetches !== "object" || fetches === null) throw invalid("fetches must be an array or an object");
    if (!Array.isArray(fetches)) {
      const named = Object.entries(fetches).filter(
        ([name, target]) => this.outputNames.includes(name) && typeof target === "object",
      );
      return named.length > 0 ? new Map(named) : undefined;
    }
    if (fetches.length === 0 || fetches.some((name) => !this.outputNames.includes(name))) {
      throw invalid(`fetches is ${JSON.stringify(fetches)}; expected some of ${JSON.stringify(this.outputNames)}`);
    }
    return new Map(fetches.map((name) => [name, null]));
  }

  /** Says what ran where, and why. */
  get placement(): Placement {
    const steps = this.#runtime?.steps().map(({ nanoseconds: _, ...step }) => step) ?? [];
    return { provider: "wasm", ...this.#choice, steps };
  }

  /** Times the steps of the runs that follow. */
  startProfiling(): void {
    this.#live.setTimed(true);
  }

  /** Stops timing, and returns the steps of the last run. */
  endProfiling(): (Step & { milliseconds: number })[] {
    this.#live.setTimed(false);
    return this.#live.steps().map(({ nanoseconds, ...step }) => ({ ...step, milliseconds: nanoseconds / 1e6 }));
  }

  /** Lets go of the session's memory. Outputs stay valid. A second call does nothing. */
  async release(): Promise<void> {
    this.#runtime = undefined;
  }
}

export declare namespace InferenceSession {
  type SessionOptions = options.SessionOptions;
  type RunOptions = options.RunOptions;
  type FeedsType = Readonly<Record<string, Feed>>;
  type FetchesType = readonly string[] | Readonly<Record<string, Tensor | null>>;
  type ReturnType<Output extends Value = Tensor> = Record<string, Output>;
  type OnnxValueMapType = ReturnType;
}
