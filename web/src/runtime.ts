import { failure } from "./error.ts";
import { Bridge } from "./gpu/bridge.ts";
import { type Connection, type GpuRequest, isSoftware } from "./gpu/connect.ts";
import { Instance } from "./instance.ts";
import type { Kernels } from "./kernels.ts";
import { type Limits, MODEL_LIMITS } from "./limits.ts";
import type { Report } from "./placement.ts";
import { ResultReader } from "./results.ts";
import { recruit } from "./threads/pool.ts";
import { unreadOf } from "./unread.ts";
import type { Checked, Declaration } from "./values.ts";

/** What `run` returns while it waits for the GPU. */
const PAUSED = 1;
/** Sizes in shaders have 31 bits. */
const MAX_BINDING = 2 ** 31;
const MAX_RANK = 32;

/** Loads and runs one model, through the exports of one Go instance. Releasing and dropping the object returns the memory. */
export class Runtime {
  private extents = 0;
  private timeLimit = Number.POSITIVE_INFINITY;
  private timed = false;
  /** The serial of the unread output that each stage holds. A run changes no input. */
  private readonly staged: (number | undefined)[] = [];

  private constructor(
    private readonly instance: Instance,
    private readonly kernels: Kernels,
  ) {}

  /** Is `create` with the threads that `env` asks for, or with one where they cannot be had. */
  static async createThreaded(kernels: Kernels): Promise<Runtime> {
    const threads = kernels === "portable" ? 1 : recruit();
    // A shared memory reserves all that it may grow to, which a small device can refuse.
    return threads > 1
      ? Runtime.create(kernels, threads).catch(() => Runtime.create(kernels))
      : Runtime.create(kernels);
  }

  static async create(kernels: Kernels, threads = 1): Promise<Runtime> {
    return new Runtime(await Instance.create(kernels, threads), kernels);
  }

  /** Returns the locations of the model's external data files. */
  decode(model: Uint8Array, limits: Limits): string[] {
    this.instance.call((go) => go.setLimits(...MODEL_LIMITS.map((name) => limits[name] ?? 0)));
    this.instance.files = [model];
    if (model.length < (limits.memoryBytes ?? Number.POSITIVE_INFINITY)) this.instance.expect(model.length);
    this.instance.attempt((go) => go.decode(model.length));
    this.instance.files = [];
    return this.instance.reply as string[];
  }

  /** Comes before `link`. */
  useGpu(connection: Connection, { selective, tolerance }: GpuRequest): Bridge {
    const { maxBufferSize, maxStorageBufferBindingSize, maxComputeWorkgroupsPerDimension } = connection.device.limits;
    const binding = Math.min(maxBufferSize, maxStorageBufferBindingSize, MAX_BINDING);
    this.instance.bridge = new Bridge(connection, () => this.instance.memory());
    const software = Number(isSoftware(connection.device.adapterInfo));
    this.instance.call((go) =>
      go.useGPU(binding, maxComputeWorkgroupsPerDimension, software, Number(selective), tolerance),
    );
    return this.instance.bridge;
  }

  /** Is `decode` for a model that goes on to `inspect`, and not to `link`. */
  examine(model: Uint8Array): string[] {
    this.instance.files = [model];
    this.instance.call((go) => go.examine(model.length));
    return this.instance.reply as string[];
  }

  inspect(
    externalData: ReadonlyMap<string, Uint8Array>,
    dimensions: Readonly<Record<string, number>>,
    shapes: [string, readonly number[]][],
  ): { reply: unknown; memoryBytes: number } {
    this.configure(externalData, dimensions);
    for (const [name, dims] of shapes) {
      this.instance.request([...dims, name].join("\n"));
      this.instance.call((go) => go.fixShape(dims.length));
    }
    this.instance.call((go) => go.inspect(Number(this.kernels !== "portable")));
    return { reply: this.instance.reply, memoryBytes: this.instance.memory().length };
  }

  private configure(externalData: ReadonlyMap<string, Uint8Array>, dimensions: Readonly<Record<string, number>>): void {
    for (const [location, bytes] of externalData) {
      this.instance.request(location);
      this.instance.call((go) => go.supply(this.instance.files.push(bytes) - 1, bytes.length));
    }
    for (const [name, size] of Object.entries(dimensions)) {
      this.instance.request(name);
      this.instance.call((go) => go.fixDimension(size));
    }
  }

  link(
    externalData: ReadonlyMap<string, Uint8Array>,
    dimensions: Readonly<Record<string, number>>,
  ): { inputs: Declaration[]; outputs: Declaration[] } {
    this.configure(externalData, dimensions);
    try {
      this.instance.attempt((go) => go.link(Number(this.kernels !== "portable"), this.instance.threads));
    } finally {
      this.instance.bridge?.closeScopes();
    }
    this.instance.files = [];
    const signature = this.instance.reply as { inputs: Declaration[]; outputs: Declaration[]; extents: number };
    this.extents = signature.extents / 8;
    return signature;
  }

  stage(index: number, name: string, value: Checked): void {
    const [unread, before] = [unreadOf(value), this.staged[index]];
    this.staged[index] = undefined;
    if ("items" in value) {
      const first = this.instance.attempt((go) => go.stageContainer(index, value.container, value.items.length));
      for (const [i, item] of value.items.entries()) this.stage(first + i, name, item);
      return;
    }
    const { elementType, dims } = value;
    const data = !unread && "data" in value ? value.data : [];
    if (dims.length > MAX_RANK) {
      throw failure("INVALID_INPUT", `input "${name}" has ${dims.length} dimensions, and the limit is ${MAX_RANK}`);
    }
    this.instance.numbers().set(dims, this.extents);
    const size = unread?.byteLength ?? (Array.isArray(data) ? 0 : data.byteLength);
    const address = this.instance.attempt((go) => go.stage(index, elementType.number, dims.length, size));
    if (unread) {
      if (unread.serial !== before) unread.copyTo(this.instance.memory(), address);
      this.staged[index] = unread.serial;
    } else if (Array.isArray(data)) {
      for (const text of data) {
        this.instance.request(text);
        this.instance.call((go) => go.appendString(index));
      }
    } else if (size > 0) {
      this.instance.memory().set(new Uint8Array(data.buffer, data.byteOffset, size), address);
    }
  }

  /** Makes a staged tensor the contents of a GPU buffer. */
  attach(index: number, buffer: number, size: number, foreign: boolean): void {
    this.instance.call((go) => go.attach(index, buffer, Math.min(size, MAX_BINDING), Number(foreign)));
  }

  direct(index: number, wanted: boolean, keep: boolean, into: number, size: number): void {
    this.instance.call((go) => go.direct(index, Number(wanted), Number(keep), into, Math.min(size, MAX_BINDING)));
  }

  recycle(buffer: number, size: number): void {
    this.instance.call((go) => go.recycle(buffer, size));
  }

  /** Runs the staged inputs. It gives undefined where the run has to wait for the bridge's `flush`. */
  start(): ResultReader | undefined {
    return this.results(this.instance.attempt((go) => go.run()));
  }

  /** Goes on with a run that was waiting, and returns as `start` does. */
  resume(problem: string | undefined): ResultReader | undefined {
    if (problem) this.instance.request(problem);
    return this.results(this.instance.attempt((go) => go.resume(problem ? 1 : 0)));
  }

  private results(address: number): ResultReader | undefined {
    if (address === PAUSED) return undefined;
    const { instance } = this;
    const extended = (output: number) => instance.call((go) => go.extended(output));
    return new ResultReader(instance.memory(), instance.numbers(), address / 8, instance.reply as string[][], extended);
  }

  /** Sets the time limit of the runs that follow, and whether their steps are timed. */
  prepare(timeLimit: number, timed: boolean): void {
    if (timeLimit !== this.timeLimit) this.instance.call((go) => go.setTimeLimit(timeLimit));
    if (timed !== this.timed) this.instance.call((go) => go.setTimed(Number(timed)));
    this.timeLimit = timeLimit;
    this.timed = timed;
  }

  /** Takes the memory back from the workers. The runtime must not run again. */
  release(): void {
    this.instance.release();
  }

  report(): Report {
    this.instance.call((go) => go.steps());
    return { ...(this.instance.reply as Report), memoryBytes: this.instance.memory().length };
  }
}
