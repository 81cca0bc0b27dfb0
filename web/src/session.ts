import { abortable } from "./download.ts";
import type { CommonType, NumericData } from "./element-types.ts";
import { env } from "./env.ts";
import { failure, reasonOf } from "./error.ts";
import { isBuffer, locationOf, readExternalData, readModel } from "./files.ts";
import { type Connection, connect } from "./gpu/connect.ts";
import { countReader, type Destination, GpuRunner } from "./gpu/runner.ts";
import { mayPay, mayStandBy, STANDING_BY } from "./gpu/standby.ts";
import { checkTimeout, type Limits } from "./limits.ts";
import * as options from "./options.ts";
import { type Choice, choose, type Placement, placementOf, type Step } from "./placement.ts";
import { Parcel, Remote, wantsProxy } from "./proxy/remote.ts";
import { Queue } from "./queue.ts";
import type { ResultReader } from "./results.ts";
import { type Report, Runtime } from "./runtime.ts";
import { Tensor } from "./tensor.ts";
import { giveWorkersATurn, workersNeedATurn } from "./threads/pool.ts";
import { type ChromeTrace, TraceRecorder } from "./trace.ts";
import {
  type Checked,
  type ContainerMetadata,
  checkFeed,
  contentsOf,
  describe,
  type Feed,
  gpuContentsOf,
  snapshot,
  type TensorMetadata,
  type Value,
  type ValueMetadata,
} from "./values.ts";

type Feeds = Readonly<Record<string, Feed>>;
type Targets = Map<string, Tensor | null> | undefined;

const invalid = (problem: string) => failure("INVALID_INPUT", problem);

/** Copies a result into the tensor that the caller supplied for it. */
function fill(name: string, target: Tensor, result: Value): Tensor {
  if (!(result instanceof Tensor)) throw invalid(`output "${name}" is not a tensor, so its fetch must be null`);
  if (target.type !== result.type || String(target.dims) !== String(result.dims)) {
    throw invalid(
      `output "${name}" is ${result.type}[${result.dims}], and its tensor is ${target.type}[${target.dims}]`,
    );
  }
  if (target.location === "gpu-buffer") {
    if (result.location === "gpu-buffer" || result.size === 0) return target;
    throw failure("DEVICE_LOST", `output "${name}" cannot be written to its GPU buffer; session.placement says why`);
  }
  const { data } = contentsOf(`output "${name}"`, target);
  if (Array.isArray(data)) Object.assign(data, result.data);
  else data.set(result.data as NumericData & ArrayLike<never>);
  return target;
}

/** What computes a session's runs. */
interface Engine {
  runtime: Runtime;
  gpu: GpuRunner | undefined;
}

/** What `connect` gave, if the session asked for a GPU. */
type Answer = Connection | string | undefined;

/** Gives a runtime its GPU before it is linked, or notes why there is none. */
function runnerFor(runtime: Runtime, choice: Choice, answer: Answer): GpuRunner | undefined {
  choice.refusal = typeof answer === "string" ? answer : undefined;
  return typeof answer === "object" && choice.gpu
    ? new GpuRunner(runtime, runtime.useGpu(answer, choice.gpu))
    : undefined;
}

/** Counts the sessions that are loading, or loaded and not released. */
let liveSessions = 0;

/** A loaded model. Each session has its own wasm memory. */
export class InferenceSession {
  readonly inputNames: readonly string[];
  readonly outputNames: readonly string[];
  #engine: Engine | Remote | undefined;
  /** Outlasts `release`, for the last placement. */
  readonly #remote: Remote | undefined;
  /** Set while a small model does without its GPU. `reload` puts a runtime that has one in the engine. */
  #standby: { modelBytes: number; reload(engine: Engine): Promise<void> } | undefined;
  readonly #choice: Choice;
  /** Says, for each output, whether it should stay on the GPU. */
  #kept: boolean[] = [];
  readonly #queue = new Queue();
  #limits: Limits = {};
  #running = false;
  #timed = false;
  #trace = new TraceRecorder();
  #report: Report = { steps: [], failure: "", threads: 1 };

  private constructor(
    engine: Engine | Remote,
    choice: Choice,
    readonly inputMetadata: readonly ValueMetadata[],
    readonly outputMetadata: readonly ValueMetadata[],
  ) {
    this.#engine = engine;
    if (engine instanceof Remote) this.#remote = engine;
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
    const settings = options.checkOptions(rest[0] ?? {});
    return abortable(settings.signal, () => InferenceSession.#admit(source, settings));
  }

  static async #admit(source: options.FileSource, settings: options.CheckedOptions): Promise<InferenceSession> {
    if (liveSessions >= (env.maxSessions ?? Number.POSITIVE_INFINITY)) {
      throw failure(
        "LIMIT_EXCEEDED",
        `env.maxSessions is ${env.maxSessions}; release() the sessions that are not in use`,
      );
    }
    liveSessions++;
    const session = await InferenceSession.#load(source, settings).catch((error) => {
      liveSessions--;
      throw error;
    });
    // After an abort, nobody gets the session.
    if (settings.signal?.aborted) await session.release();
    return session;
  }

  static async #load(source: options.FileSource, settings: options.CheckedOptions): Promise<InferenceSession> {
    const started = performance.now();
    const choice = choose(settings.executionProviders);
    const remote = wantsProxy(choice, settings) && (await Remote.create(source, settings));
    const session = remote
      ? new InferenceSession(remote, choice, remote.inputs, remote.outputs)
      : await InferenceSession.#loadHere(source, settings, choice);
    session.#limits = settings.limits;
    if (settings.enableProfiling) {
      session.startProfiling();
      session.#trace.add("create", started, performance.now());
    }
    return session;
  }

  static async #loadHere(
    source: options.FileSource,
    settings: options.CheckedOptions,
    choice: Choice,
  ): Promise<InferenceSession> {
    const { freeDimensionOverrides, preferredOutputLocation, signal } = settings;
    const loading = Promise.all([readModel(source, settings), Runtime.createThreaded(choice.kernels)]);
    const connecting = choice.gpu && connect(choice.gpu);
    const [bytes, runtime] = await loading;
    signal?.throwIfAborted();
    const files = await readExternalData(runtime.decode(bytes, settings.limits), settings, locationOf(source));
    const standsBy = choice.gpu?.selective && files.size === 0 && mayStandBy(bytes, settings);
    const gpu = standsBy ? undefined : runnerFor(runtime, choice, await connecting);
    signal?.throwIfAborted();
    const { inputs, outputs } = runtime.link(files, freeDimensionOverrides);
    const session = new InferenceSession({ runtime, gpu }, choice, inputs.map(describe), outputs.map(describe));
    if (standsBy) session.#standBy(new Uint8Array(bytes), { ...freeDimensionOverrides }, connecting);
    session.#kept = session.outputNames.map(
      (name) =>
        (typeof preferredOutputLocation === "string" ? preferredOutputLocation : preferredOutputLocation[name]) ===
        "gpu-buffer",
    );
    return session;
  }

  #standBy(model: Uint8Array, dimensions: Record<string, number>, connecting: Promise<Answer> | undefined): void {
    const choice = this.#choice;
    choice.refusal = STANDING_BY;
    const reload = async (engine: Engine) => {
      const answer = await connecting;
      if (typeof answer === "string") return;
      try {
        const runtime = await Runtime.createThreaded(choice.kernels);
        runtime.decode(model, this.#limits);
        const gpu = runnerFor(runtime, choice, answer);
        runtime.link(new Map(), dimensions);
        engine.runtime.release();
        Object.assign(engine, { runtime, gpu });
      } catch (cause) {
        choice.refusal = `the model could not be loaded for the GPU (${reasonOf(cause as Error)})`;
      }
    };
    this.#standby = { modelBytes: model.length, reload };
    connecting?.then((answer) => {
      if (typeof answer !== "string") return;
      choice.refusal = answer;
      this.#standby = undefined;
    });
  }

  #leaveStandby(engine: Engine, inputs: Checked[], targets: Targets): void {
    const standby = this.#standby;
    if (!standby) return;
    const writesBuffer = targets && [...targets.values()].some((target) => target?.location === "gpu-buffer");
    if (!writesBuffer && !mayPay(standby.modelBytes, inputs)) return;
    this.#standby = undefined;
    this.#queue.add(() => standby.reload(engine));
  }

  get #live(): Engine | Remote {
    if (!this.#engine) throw failure("RELEASED", "the session has been released");
    return this.#engine;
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
    const inputs = this.#checkFeeds(feeds);
    const targets = this.#checkFetches(fetches);
    const settings = (targets ? last : (fetches ?? last)) as options.RunOptions | undefined;
    const timeout = checkTimeout(settings?.timeout ?? this.#limits.timeout ?? Number.POSITIVE_INFINITY);
    if (settings?.terminate) {
      throw failure("TERMINATED", "the run was refused, because its terminate option is set");
    }
    const engine = this.#live;
    if (engine instanceof Remote) return this.#runRemotely(engine, inputs, { ...feeds }, targets, timeout);
    this.#leaveStandby(engine, inputs, targets);
    const { runtime, gpu } = engine;
    if (gpu || this.#queue.busy || workersNeedATurn() || inputs.some((input) => "buffer" in input)) {
      return this.#enqueue(engine, inputs, { ...feeds }, targets, timeout);
    }
    runtime.setTimeLimit(timeout);
    const started = this.#timed ? performance.now() : undefined;
    const outputs = this.#deliver(this.#runOnCpu(runtime, inputs, targets), targets);
    this.#record(runtime, started);
    return outputs;
  }

  /** `started` is undefined for a run that was not timed. */
  #record(runtime: Runtime | Remote, started: number | undefined): void {
    if (started === undefined || this.#trace.full) return;
    this.#trace.add("run", started, performance.now(), runtime.report().steps);
  }

  #runOnCpu(runtime: Runtime, inputs: Checked[], targets: Targets): (Value | undefined)[] {
    inputs.forEach((contents, index) => {
      runtime.stage(index, this.inputNames[index] as string, contents);
    });
    return (runtime.start() as ResultReader).outputs(
      (index) => targets?.has(this.outputNames[index] as string) ?? true,
    );
  }

  /** A run that cannot start at once copies its inputs, because the caller may fill the same arrays for the next. */
  #enqueue(
    engine: Engine,
    checked: Checked[],
    feeds: Feeds,
    targets: Targets,
    timeout: number,
  ): Promise<Record<string, Value>> {
    const unreachable = (input: Checked) => "buffer" in input && !engine.gpu?.reaches(input);
    const yields = workersNeedATurn();
    const held = yields || this.#queue.busy || checked.some(unreachable) ? checked.map(snapshot) : checked;
    countReader(checked, 1);
    return this.#queue.add(async () => {
      const { runtime, gpu } = engine;
      try {
        if (yields) await giveWorkersATurn();
        for (const [index, input] of held.entries()) {
          if (unreachable(input)) held[index] = await this.#download(this.inputNames[index] as string, feeds);
        }
        runtime.setTimed(this.#timed);
        runtime.setTimeLimit(timeout);
        const started = this.#timed ? performance.now() : undefined;
        this.#running = true;
        const results = gpu
          ? await gpu.run(this.inputNames, held, this.#destinations(targets))
          : this.#runOnCpu(runtime, held, targets);
        this.#record(runtime, started);
        return this.#deliver(results, targets);
      } finally {
        this.#running = false;
        countReader(checked, -1);
      }
    });
  }

  #runRemotely(
    remote: Remote,
    checked: Checked[],
    feeds: Feeds,
    targets: Targets,
    timeout: number,
  ): Promise<Record<string, Value>> {
    const parcel = new Parcel();
    const onGpu = this.inputNames.filter((_, index) => "buffer" in (checked[index] as Checked));
    for (const name of this.inputNames) if (!onGpu.includes(name)) parcel.add(name, feeds[name]);
    return this.#queue.add(async () => {
      for (const name of onGpu) {
        await this.#download(name, feeds);
        parcel.add(name, feeds[name]);
      }
      const started = this.#timed ? performance.now() : undefined;
      const results = await remote.run(parcel, targets ? [...targets.keys()] : this.outputNames, this.#timed, timeout);
      this.#record(remote, started);
      return this.#deliver(
        this.outputNames.map((name) => results.get(name)),
        targets,
      );
    });
  }

  async #download(name: string, feeds: Feeds): Promise<Checked> {
    const tensor = feeds[name] as Tensor;
    const data = await tensor.getData().catch((cause: Error) => {
      const problem = `input "${name}" is on a GPU that this session does not use, and cannot be read (${cause.message})`;
      throw failure((cause as { code?: string }).code ?? "INVALID_INPUT", problem, cause);
    });
    return contentsOf(`input "${name}"`, { type: tensor.type, dims: tensor.dims, data });
  }

  #destinations(targets: Targets): Destination[] {
    return this.outputNames.map((name, index) => {
      const target = targets?.get(name);
      if (target) return gpuContentsOf(`output "${name}"`, target) ?? "cpu";
      return targets && !targets.has(name) ? "none" : this.#kept[index] ? "gpu-buffer" : "cpu";
    });
  }

  #deliver(results: (Value | undefined)[], targets: Targets): Record<string, Value> {
    const entries: [string, Value][] = [];
    this.outputNames.forEach((name, index) => {
      const result = results[index];
      const target = targets?.get(name);
      if (result !== undefined) entries.push([name, target ? fill(name, target, result) : result]);
    });
    return Object.fromEntries(entries);
  }

  #checkFeeds(feeds: Feeds): Checked[] {
    if (typeof feeds !== "object" || feeds === null || Array.isArray(feeds) || ArrayBuffer.isView(feeds.data)) {
      throw invalid("feeds must be an object that maps input names to tensors");
    }
    for (const name of Object.keys(feeds)) {
      if (!this.inputNames.includes(name)) {
        throw invalid(`the model has no input "${name}"; its inputs are ${JSON.stringify(this.inputNames)}`);
      }
    }
    return this.inputMetadata.map((input) => {
      const subject = `input "${input.name}"`;
      return gpuContentsOf(subject, feeds[input.name]) ?? checkFeed(subject, input, feeds[input.name]);
    });
  }

  /** Returns undefined for all outputs. As in onnxruntime-web, an object that names no output is the run options. */
  #checkFetches(fetches: unknown): Targets {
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

  /** The runtime cannot be asked in the middle of a run, so the answer is then the last that it gave. */
  #lastReport(): Report {
    const engine = this.#engine;
    if (engine && !this.#running) this.#report = (engine instanceof Remote ? engine : engine.runtime).report();
    return this.#report;
  }

  /** Says what ran where, and why. */
  get placement(): Placement {
    if (this.#remote) return { ...this.#remote.placement, proxied: true };
    return placementOf(this.#choice, this.#lastReport());
  }

  #setTimed(timed: boolean): void {
    const engine = this.#live;
    this.#timed = timed;
    if (!(engine instanceof Remote || this.#running)) engine.runtime.setTimed(timed);
  }

  /** Times the steps of the runs that follow, in a new trace. On a GPU, each step then waits for the one before. */
  startProfiling(): void {
    if (!this.#timed) this.#trace = new TraceRecorder();
    this.#setTimed(true);
  }

  /** Stops timing, and returns the steps of the last run. */
  endProfiling(): (Step & { milliseconds: number })[] {
    this.#setTimed(false);
    return this.#lastReport().steps.map(({ nanoseconds, ...step }) => ({ ...step, milliseconds: nanoseconds / 1e6 }));
  }

  /** The profiled runs. As JSON, this opens in Chrome's Performance panel and in Perfetto. */
  chromeTrace(): ChromeTrace {
    return { traceEvents: [...this.#trace.events] };
  }

  /** Lets go of the session's memory, once the runs that have been asked for are over. Outputs stay valid. A second call does nothing. */
  async release(): Promise<void> {
    const engine = this.#engine;
    this.#engine = this.#standby = undefined;
    await this.#queue.add(async () => {
      if (engine) liveSessions--;
      if (engine instanceof Remote) return engine.release();
      engine?.gpu?.release();
      engine?.runtime.release();
    });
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
