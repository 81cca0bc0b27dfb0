// The page's side of a session that is in the proxy worker.
import { type Call, downloadInput, type Outputs } from "../call.ts";
import { abortable } from "../download.ts";
import type { Engine } from "../engine.ts";
import { env } from "../env.ts";
import { locationOf } from "../files.ts";
import { inBaseUrl } from "../modules.ts";
import { type CheckedOptions, type FileSource, keepsOnGpu } from "../options.ts";
import type { Choice, Placement, TimedStep } from "../placement.ts";
import { fileName, type ModuleName, platform } from "../platform.ts";
import type { Profiler } from "../profiler.ts";
import { Queue } from "../queue.ts";
import type { Tensor } from "../tensor.ts";
import { type Checked, copyOf, type Feed, type ValueMetadata } from "../values.ts";
import { Channel, nextId } from "./channel.ts";
import { pack, unpack } from "./messages.ts";

/** The worker would resolve a URL against its own. One that is malformed is left for it to report. */
function absolute<Source extends FileSource>(source: Source): Source | string {
  const location = locationOf(source);
  if (location === undefined) return source;
  return URL.canParse?.(location, document.baseURI) === false ? location : new URL(location, document.baseURI).href;
}

/** A GPU device and its buffers cannot leave the page. */
export function wantsProxy({ gpu }: Choice, settings: CheckedOptions): boolean {
  return Boolean(env.wasm.proxy) && typeof document !== "undefined" && !(gpu && (gpu.device || keepsOnGpu(settings)));
}

function creation(source: FileSource, { signal, onProgress, ...settings }: CheckedOptions) {
  const locate = (name: ModuleName) => absolute(inBaseUrl(fileName(name)) ?? platform.locate(name));
  const { simd, numThreads } = env.wasm;
  const { powerPreference, forceFallbackAdapter } = env.webgpu;
  const externalData = settings.externalData.map(({ path, data }) => ({ path, data: absolute(data) }));
  const executionProviders = settings.executionProviders.map((provider) => {
    if (typeof provider === "string") return provider;
    const { name, kernels, verify } = provider as Record<string, unknown> & { name: string };
    return { name, kernels, verify };
  });
  return {
    source: absolute(source),
    options: { ...settings, externalData, executionProviders, enableProfiling: false },
    reportsProgress: onProgress != null,
    locations: { runtime: locate("runtime"), simd: locate("simd"), "relaxed-simd": locate("relaxed-simd") },
    flags: { wasm: { simd, numThreads }, webgpu: { powerPreference, forceFallbackAdapter } },
  };
}

/** Inputs that have been copied for the worker, so that the caller may change or reuse its own. */
class Parcel {
  readonly transfer: ArrayBuffer[] = [];
  readonly feeds: Record<string, Feed> = Object.create(null);

  add(name: string, feed: Feed): void {
    this.feeds[name] = pack(feed, ({ data }) => copyOf(data), this.transfer);
  }
}

let forgotten: FinalizationRegistry<() => void> | undefined;

export class Remote implements Engine {
  readonly #queue = new Queue();
  #milliseconds: number[] = [];

  private constructor(
    private readonly channel: Channel,
    private readonly session: number,
    private readonly drop: () => Promise<void>,
    readonly inputs: readonly ValueMetadata[],
    readonly outputs: readonly ValueMetadata[],
    private lastPlacement: Placement,
  ) {
    forgotten ??= new FinalizationRegistry((release) => release());
    forgotten.register(this, drop, this);
  }

  /** Gives undefined where no worker can be had. */
  static async create(source: FileSource, settings: CheckedOptions): Promise<Remote | undefined> {
    const channel = await Channel.join();
    if (!channel) return undefined;
    const id = nextId();
    const drop = Remote.#dropper(channel, id);
    const { signal, onProgress } = settings;
    try {
      const { inputs, outputs, placement } = await abortable(signal, () =>
        channel.call("create", creation(source, settings), {
          id,
          onProgress: (progress) => signal?.aborted || onProgress?.(progress),
        }),
      );
      return new Remote(channel, id, drop, inputs, outputs, placement);
    } catch (cause) {
      drop();
      throw cause;
    }
  }

  /** The function must not keep the model's bytes alive. A worker that has stopped has nothing to release. */
  static #dropper(channel: Channel, session: number): () => Promise<void> {
    const leave = () => channel.leave();
    return () => channel.call("release", { session }).then(leave, leave);
  }

  run(call: Call, profiler: Profiler): Promise<Outputs> {
    const { inputNames, outputNames } = call.signature;
    const feeds = { ...call.feeds };
    const parcel = new Parcel();
    const onGpu = inputNames.filter((_, index) => "buffer" in (call.inputs[index] as Checked));
    for (const name of inputNames) if (!onGpu.includes(name)) parcel.add(name, feeds[name]);
    return this.#queue.add(async () => {
      for (const name of onGpu) {
        await downloadInput(name, feeds[name] as Tensor);
        parcel.add(name, feeds[name]);
      }
      const fetches = outputNames.filter((name) => call.wants(name));
      const started = profiler.now();
      const reply = await this.channel.call(
        "run",
        { session: this.session, feeds: parcel.feeds, fetches, timed: profiler.on, timeout: call.timeout },
        { transfer: parcel.transfer },
      );
      this.lastPlacement = reply.placement;
      this.#milliseconds = reply.milliseconds;
      profiler.addRun(started, () => this.steps());
      return call.deliver(outputNames.map((name) => (call.wants(name) ? unpack(reply.outputs[name]) : undefined)));
    });
  }

  steps(): TimedStep[] {
    return this.lastPlacement.steps.map((step, i) => ({ ...step, nanoseconds: 1e6 * (this.#milliseconds[i] ?? 0) }));
  }

  placement(): Placement {
    return { ...this.lastPlacement, proxied: true };
  }

  release(): Promise<void> {
    forgotten?.unregister(this);
    return this.#queue.add(() => this.drop());
  }
}
