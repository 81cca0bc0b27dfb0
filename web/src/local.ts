// The engine of a session that runs in the calling thread, with or without a GPU.
import { type Call, downloadInput, type Outputs } from "./call.ts";
import type { Engine } from "./engine.ts";
import { reasonOf } from "./error.ts";
import { locationOf, readExternalData, readModel } from "./files.ts";
import { type Connection, connect } from "./gpu/connect.ts";
import { countReader, type Destination, GpuRunner } from "./gpu/runner.ts";
import { mayPay, mayStandBy, STANDING_BY } from "./gpu/standby.ts";
import { type CheckedOptions, type FileSource, keepsOnGpu } from "./options.ts";
import { type Choice, type Placement, placementOf, type Report, type TimedStep } from "./placement.ts";
import type { Profiler } from "./profiler.ts";
import { Queue } from "./queue.ts";
import type { ResultReader } from "./results.ts";
import { Runtime } from "./runtime.ts";
import type { Tensor } from "./tensor.ts";
import { giveWorkersATurn, workersNeedATurn } from "./threads/pool.ts";
import { type Checked, describe, gpuContentsOf, snapshot, type Value, type ValueMetadata } from "./values.ts";

interface Loaded {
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

function runOnCpu(runtime: Runtime, call: Call, inputs: Checked[]): (Value | undefined)[] {
  const { inputNames, outputNames } = call.signature;
  inputs.forEach((contents, index) => {
    runtime.stage(index, inputNames[index] as string, contents);
  });
  return (runtime.start() as ResultReader)
    .following(inputs)
    .outputs((index) => call.wants(outputNames[index] as string));
}

export class Local implements Engine {
  /** Is dropped on release, which is what returns the memory. */
  #loaded: Loaded | undefined;
  /** Set while a small model does without its GPU. `reload` loads it again with one. */
  #standby: { modelBytes: number; reload(): Promise<void> } | undefined;
  readonly #queue = new Queue();
  #running = false;
  #report: Report = { steps: [], failure: "", threads: 1, memoryBytes: 0, arenaBytes: 0 };

  private constructor(
    loaded: Loaded,
    private readonly choice: Choice,
    readonly inputs: readonly ValueMetadata[],
    readonly outputs: readonly ValueMetadata[],
    /** Says, for each output, whether it should stay on the GPU. */
    private readonly kept: boolean[],
  ) {
    this.#loaded = loaded;
  }

  static async create(source: FileSource, settings: CheckedOptions, choice: Choice): Promise<Local> {
    const { freeDimensionOverrides, limits, signal } = settings;
    const loading = Promise.all([readModel(source, settings), Runtime.createThreaded(choice.kernels)]);
    const connecting = choice.gpu && connect(choice.gpu);
    const [bytes, runtime] = await loading;
    signal?.throwIfAborted();
    const files = await readExternalData(runtime.decode(bytes, limits), settings, locationOf(source));
    const standsBy = choice.gpu?.selective && files.size === 0 && mayStandBy(bytes, settings);
    const gpu = standsBy ? undefined : runnerFor(runtime, choice, await connecting);
    signal?.throwIfAborted();
    const { inputs, outputs } = runtime.link(files, freeDimensionOverrides);
    const kept = outputs.map(({ name }) => keepsOnGpu(settings, name));
    const local = new Local({ runtime, gpu }, choice, inputs.map(describe), outputs.map(describe), kept);
    if (standsBy) local.#standBy(new Uint8Array(bytes), settings, connecting);
    return local;
  }

  #standBy(model: Uint8Array, { freeDimensionOverrides, limits }: CheckedOptions, connecting?: Promise<Answer>): void {
    const { choice } = this;
    const dimensions = { ...freeDimensionOverrides };
    choice.refusal = STANDING_BY;
    const reload = async () => {
      const answer = await connecting;
      if (typeof answer === "string") return;
      try {
        const runtime = await Runtime.createThreaded(choice.kernels);
        runtime.decode(model, limits);
        const gpu = runnerFor(runtime, choice, answer);
        runtime.link(new Map(), dimensions);
        this.#loaded?.runtime.release();
        this.#loaded = { runtime, gpu };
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

  #leaveStandby({ inputs, targets }: Call): void {
    const standby = this.#standby;
    if (!standby) return;
    const writesBuffer = targets && [...targets.values()].some((target) => target?.location === "gpu-buffer");
    if (!writesBuffer && !mayPay(standby.modelBytes, inputs)) return;
    this.#standby = undefined;
    this.#queue.add(standby.reload);
  }

  run(call: Call, profiler: Profiler): Outputs | Promise<Outputs> {
    this.#leaveStandby(call);
    const { runtime, gpu } = this.#loaded as Loaded;
    if (gpu || this.#queue.busy || workersNeedATurn() || call.inputs.some((input) => "buffer" in input)) {
      return this.#enqueue(call, profiler);
    }
    runtime.prepare(call.timeout, profiler.on);
    const started = profiler.now();
    const results = runOnCpu(runtime, call, call.inputs);
    profiler.addRun(started, () => runtime.report().steps);
    return call.deliver(results);
  }

  /** A run that cannot start at once copies its inputs, because the caller may fill the same arrays for the next. */
  #enqueue(call: Call, profiler: Profiler): Promise<Outputs> {
    const { inputs, signature } = call;
    const feeds = { ...call.feeds };
    const unreachable = (input: Checked) => "buffer" in input && !this.#loaded?.gpu?.reaches(input);
    const yields = workersNeedATurn();
    const held = yields || this.#queue.busy || inputs.some(unreachable) ? inputs.map(snapshot) : inputs;
    countReader(inputs, 1);
    return this.#queue.add(async () => {
      const { runtime, gpu } = this.#loaded as Loaded;
      try {
        if (yields) await giveWorkersATurn();
        for (const [index, input] of held.entries()) {
          const name = signature.inputNames[index] as string;
          if (unreachable(input)) held[index] = await downloadInput(name, feeds[name] as Tensor);
        }
        runtime.prepare(call.timeout, profiler.on);
        const started = profiler.now();
        this.#running = true;
        const results = gpu
          ? await gpu.run(signature.inputNames, held, this.#destinations(call))
          : runOnCpu(runtime, call, held);
        profiler.addRun(started, () => runtime.report().steps);
        return call.deliver(results);
      } finally {
        this.#running = false;
        countReader(inputs, -1);
      }
    });
  }

  #destinations(call: Call): Destination[] {
    return call.signature.outputNames.map((name, index) => {
      const target = call.targets?.get(name);
      if (target) return gpuContentsOf(`output "${name}"`, target) ?? "cpu";
      if (!call.wants(name)) return "none";
      return this.kept[index] ? "gpu-buffer" : "cpu";
    });
  }

  /** The runtime cannot be asked in the middle of a run, so the answer is then the last that it gave. */
  #lastReport(): Report {
    if (this.#loaded && !this.#running) this.#report = this.#loaded.runtime.report();
    return this.#report;
  }

  steps(): TimedStep[] {
    return this.#lastReport().steps;
  }

  placement(): Placement {
    return placementOf(this.choice, this.#lastReport());
  }

  release(): Promise<void> {
    this.#standby = undefined;
    return this.#queue.add(async () => {
      this.#loaded?.gpu?.release();
      this.#loaded?.runtime.release();
      this.#loaded = undefined;
    });
  }
}
