import { Call, type Feeds } from "./call.ts";
import { abortable } from "./download.ts";
import type { CommonType } from "./element-types.ts";
import type { Engine } from "./engine.ts";
import { env } from "./env.ts";
import { failure } from "./error.ts";
import { isBuffer } from "./files.ts";
import { Local } from "./local.ts";
import * as options from "./options.ts";
import { choose, type Placement, type Step } from "./placement.ts";
import { type ChromeTrace, Profiler } from "./profiler.ts";
import { Remote, wantsProxy } from "./proxy/remote.ts";
import type { Tensor } from "./tensor.ts";
import type { ContainerMetadata, TensorMetadata, Value, ValueMetadata } from "./values.ts";

/** Counts the sessions that are loading, or loaded and not released. */
let liveSessions = 0;

async function load(source: options.FileSource, settings: options.CheckedOptions): Promise<Engine> {
  if (liveSessions >= (env.maxSessions ?? Number.POSITIVE_INFINITY)) {
    throw failure(
      "LIMIT_EXCEEDED",
      `env.maxSessions is ${env.maxSessions}; release() the sessions that are not in use`,
    );
  }
  liveSessions++;
  try {
    const choice = choose(settings.executionProviders);
    const remote = wantsProxy(choice, settings) && (await Remote.create(source, settings));
    return remote || (await Local.create(source, settings, choice));
  } catch (error) {
    liveSessions--;
    throw error;
  }
}

const ITSELF = Symbol("itself");

/** A method may be called on a proxy of its session, such as Vue's `ref` makes, and that has no private fields. */
const unwrapped = (session: InferenceSession): InferenceSession => Reflect.get(session, ITSELF)();

/** A loaded model. Each session has its own wasm memory. */
export class InferenceSession {
  readonly inputNames: readonly string[];
  readonly outputNames: readonly string[];
  readonly inputMetadata: readonly ValueMetadata[];
  readonly outputMetadata: readonly ValueMetadata[];
  readonly #engine: Engine;
  readonly #timeout: number | undefined;
  readonly #profiler = new Profiler();
  #released: Promise<void> | undefined;

  private constructor(engine: Engine, timeout: number | undefined) {
    Object.defineProperty(this, ITSELF, { value: () => this, configurable: true });
    this.#engine = engine;
    this.#timeout = timeout;
    this.inputMetadata = engine.inputs;
    this.outputMetadata = engine.outputs;
    this.inputNames = Object.freeze(engine.inputs.map(({ name }) => name));
    this.outputNames = Object.freeze(engine.outputs.map(({ name }) => name));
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
        throw failure(
          "INVALID_INPUT",
          `byteOffset ${offset} and byteLength ${length} lie outside the ${model.byteLength}-byte buffer`,
        );
      }
      source = new Uint8Array(model, offset, length);
    }
    const settings = options.checkOptions(rest[0] ?? {});
    return abortable(settings.signal, async () => {
      const started = performance.now();
      const session = new InferenceSession(await load(source, settings), settings.limits.timeout);
      if (settings.enableProfiling) {
        session.startProfiling();
        session.#profiler.add("create", started, performance.now());
      }
      // After an abort, nobody gets the session.
      if (settings.signal?.aborted) await session.release();
      return session;
    });
  }

  #requireLive(): void {
    if (this.#released) throw failure("RELEASED", "the session has been released");
  }

  /**
   * Computes the outputs, which then belong to the caller. Each call runs to its
   * end before the next starts, so concurrent calls finish in the order they were made.
   * Name a type for `Output` where a model gives sequences, maps or optionals.
   */
  run<Output extends Value = Tensor<CommonType>>(
    feeds: Feeds,
    options?: options.RunOptions,
  ): Promise<InferenceSession.ReturnType<Output>>;
  run<Output extends Value = Tensor<CommonType>>(
    feeds: Feeds,
    fetches: readonly string[] | Readonly<Record<string, Tensor | null>>,
    options?: options.RunOptions,
  ): Promise<InferenceSession.ReturnType<Output>>;
  async run(feeds: Feeds, fetches?: unknown, last?: unknown): Promise<InferenceSession.ReturnType<Value>> {
    const session = unwrapped(this);
    const call = new Call(session, feeds, fetches, last, session.#timeout);
    session.#requireLive();
    return session.#engine.run(call, session.#profiler);
  }

  /** Says what ran where, and why. */
  get placement(): Placement {
    return unwrapped(this).#engine.placement();
  }

  /** Times the steps of the runs that follow, in a new trace. On a GPU, each step then waits for the one before. */
  startProfiling(): void {
    const session = unwrapped(this);
    session.#requireLive();
    session.#profiler.start();
  }

  /** Stops timing, and returns the steps of the last run. */
  endProfiling(): (Step & { milliseconds: number })[] {
    const session = unwrapped(this);
    session.#requireLive();
    session.#profiler.on = false;
    return session.#engine.steps().map(({ nanoseconds, ...step }) => ({ ...step, milliseconds: nanoseconds / 1e6 }));
  }

  /** The profiled runs. As JSON, this opens in Chrome's Performance panel and in Perfetto. */
  chromeTrace(): ChromeTrace {
    return { traceEvents: [...unwrapped(this).#profiler.events] };
  }

  /** Lets go of the session's memory, once the runs that have been asked for are over. Outputs stay valid. A second call does nothing. */
  release(): Promise<void> {
    const session = unwrapped(this);
    if (!session.#released) liveSessions--;
    session.#released ??= session.#engine.release();
    return session.#released;
  }
}

export type InferenceSessionFactory = Pick<typeof InferenceSession, "create">;

/** Inside the namespace, the plain name is its own member. */
type Metadata = ValueMetadata;
type Provider<Name extends string> = options.ProviderOptions & { readonly name: Name };

/** The names that programs for onnxruntime-web use. */
export declare namespace InferenceSession {
  type SessionOptions = options.SessionOptions;
  type RunOptions = options.RunOptions;
  type OnnxValueMapType = Readonly<Record<string, Tensor<CommonType>>>;
  type NullableOnnxValueMapType = Readonly<Record<string, Tensor<CommonType> | null>>;
  type FeedsType = OnnxValueMapType;
  type FetchesType = readonly string[] | NullableOnnxValueMapType;
  type ReturnType<Output extends Value = Tensor<CommonType>> = Record<string, Output>;
  type ValueMetadata = Metadata;
  type TensorValueMetadata = TensorMetadata;
  type NonTensorValueMetadata = ContainerMetadata;
  type ExecutionProviderConfig = options.ExecutionProvider;
  type ExecutionProviderOption = { readonly name: string };
  type ExecutionProviderName =
    | "cpu"
    | "wasm"
    | "webgpu"
    | "webgl"
    | "webnn"
    | "xnnpack"
    | "cuda"
    | "dml"
    | "coreml"
    | "nnapi"
    | "qnn"
    | "tensorrt";
  type CpuExecutionProviderOption = Provider<"cpu">;
  type WebAssemblyExecutionProviderOption = Provider<"wasm">;
  type WebGpuExecutionProviderOption = Provider<"webgpu">;
  type WebGLExecutionProviderOption = Provider<"webgl">;
  type WebNNExecutionProviderOption = Provider<"webnn">;
}
