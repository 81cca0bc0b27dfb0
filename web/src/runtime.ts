import { type ErrorDetails, failure, OrtolanError } from "./error.ts";
import { Bridge } from "./gpu/bridge.ts";
import type { Connection, GpuRequest } from "./gpu/connect.ts";
import { type Limits, MODEL_LIMITS } from "./limits.ts";
import { compileModule, type Kernels } from "./modules.ts";
import type { Step } from "./placement.ts";
import { ResultReader } from "./results.ts";
import { recruit, Team } from "./threads/pool.ts";
import type { RunCommands } from "./threads/slot.ts";
import type { Checked, Declaration } from "./values.ts";
import { systemCalls } from "./wasi.ts";
import { watched } from "./watch.ts";

/** The exports of wasm/runtime, which documents them. */
interface Exports {
  memory: WebAssembly.Memory;
  _initialize(): void;
  reserve(size: number): number;
  setLimits(...limits: number[]): void;
  setTimeLimit(milliseconds: number): void;
  decode(size: number): number;
  supply(file: number, size: number): void;
  fixDimension(size: number): void;
  link(useSIMD: number, threads: number): number;
  examine(size: number): void;
  fixShape(rank: number): void;
  inspect(useSIMD: number): void;
  stage(index: number, type: number, rank: number, size: number): number;
  stageContainer(index: number, type: number, count: number): number;
  appendString(index: number): void;
  run(): number;
  useGPU(binding: number, workgroups: number, selective: number, tolerance: number): void;
  resume(failed: number): number;
  attach(index: number, buffer: number, size: number, foreign: number): void;
  direct(index: number, wanted: number, keep: number, into: number, size: number): void;
  recycle(buffer: number, size: number): void;
  setTimed(timed: number): void;
  steps(): void;
}

/** The steps of the last run, and why it left the GPU, if it did. */
export interface Report {
  steps: (Step & { nanoseconds: number })[];
  failure: string;
  threads: number;
}

const GPU_IMPORTS = ["createBuffer", "createPipeline", "createGroup", "destroy", "write", "submit"] as const;
/** What `run` returns while it waits for the GPU. */
const PAUSED = 1;
/** Sizes in shaders have 31 bits. */
const MAX_BINDING = 2 ** 31;
const MAX_RANK = 32;
/** Go's first lines say why it stopped. The rest is a stack trace. */
const MAX_PRINTED = 300;

/** One Go instance and its memory, which hold one model. Releasing and dropping the object returns the memory. */
export class Runtime {
  private go!: Exports;
  private files: Uint8Array[] = [];
  private reply: unknown;
  private printed = "";
  private crash: OrtolanError | undefined;
  private bridge: Bridge | undefined;
  private team: Team | undefined;
  private extents = 0;
  private timeLimit = Number.POSITIVE_INFINITY;
  private heap = new Uint8Array();
  private numbers = new Float64Array();

  private constructor(
    private readonly kernels: Kernels,
    private readonly threads: number,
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
    const [goModule, kernelModule] = await Promise.all([
      compileModule("runtime", threads > 1),
      kernels === "portable" ? undefined : compileModule(kernels, threads > 1),
    ]);
    const runtime = new Runtime(kernels, threads);
    await runtime.instantiate(goModule, kernelModule).catch((cause) => {
      throw failure("LIMIT_EXCEEDED", `cannot start a session; release() those that are not in use: ${cause}`, cause);
    });
    return runtime;
  }

  private async instantiate(goModule: WebAssembly.Module, kernelModule: WebAssembly.Module | undefined): Promise<void> {
    let runCommands: RunCommands;
    let runWatched: RunCommands | undefined;
    const instance = await WebAssembly.instantiate(goModule, {
      wasi_snapshot_preview1: systemCalls(
        () => this.go.memory.buffer,
        (text) => {
          this.printed = (this.printed + text).slice(0, MAX_PRINTED);
        },
      ),
      // The kernels import Go's memory, so they come second, and Go reaches them through this function.
      kernels: {
        run: (code: number, end: number, frame: number, frames: number, stride: number) =>
          frames > 1 && !runWatched
            ? (this.team as Team).run(code, end, frame, frames, stride)
            : (runWatched ?? runCommands)(code, end, frame),
      },
      gpu: Object.fromEntries(
        GPU_IMPORTS.map((name) => [
          name,
          (...args: number[]) => Reflect.apply((this.bridge as Bridge).imports[name], undefined, args),
        ]),
      ),
      host: {
        watch: (milliseconds: number) => {
          runWatched = milliseconds
            ? watched(runCommands, this.go.memory, performance.now() + milliseconds)
            : undefined;
        },
        read: (file: number, offset: number, address: number, size: number) =>
          this.memory().set((this.files[file] as Uint8Array).subarray(offset, offset + (size >>> 0)), address >>> 0),
        reply: (address: number, size: number) => {
          this.reply = JSON.parse(this.text(address >>> 0, size >>> 0));
        },
      },
    });
    this.go = instance.exports as unknown as Exports;
    if (kernelModule) {
      const { exports } = await WebAssembly.instantiate(kernelModule, { env: { memory: this.go.memory } });
      runCommands = exports.run as RunCommands;
      if (this.threads > 1) this.team = new Team(this.threads, kernelModule, this.go.memory, runCommands);
    }
    this.go._initialize();
  }

  /** Growing the memory empties all views of it, or leaves them short if it is shared. So this is called after each call into Go. */
  private memory(): Uint8Array<ArrayBuffer> {
    if (this.team ? this.heap.buffer !== this.go.memory.buffer : this.heap.length === 0) {
      this.heap = new Uint8Array(this.go.memory.buffer);
      this.numbers = new Float64Array(this.go.memory.buffer);
    }
    return this.heap;
  }

  private text(address: number, size: number): string {
    // A TextDecoder refuses shared memory.
    return new TextDecoder().decode(this.memory().slice(address, address + size));
  }

  /** Anything that is thrown through Go leaves it in no state to go on. */
  private call<Result>(exported: () => Result): Result {
    if (this.crash) throw this.crash;
    try {
      return exported();
    } catch (cause) {
      this.crash = this.printed.includes("out of memory")
        ? failure("LIMIT_EXCEEDED", "the session ran out of memory, and cannot be used again", cause)
        : failure("INTERNAL", `the session crashed, and cannot be used again: ${this.printed || cause}`, cause);
      throw this.crash;
    }
  }

  /** For the exports that return 0 on failure. */
  private attempt(exported: () => number): number {
    const result = this.call(exported) >>> 0;
    if (result === 0) throw new OrtolanError(this.reply as ErrorDetails);
    return result;
  }

  private request(text: string): void {
    const bytes = new TextEncoder().encode(text);
    const address = this.call(() => this.go.reserve(bytes.length)) >>> 0;
    this.memory().set(bytes, address);
  }

  /** Returns the locations of the model's external data files. */
  decode(model: Uint8Array, limits: Limits): string[] {
    this.call(() => this.go.setLimits(...MODEL_LIMITS.map((name) => limits[name] ?? 0)));
    this.files = [model];
    this.attempt(() => this.go.decode(model.length));
    this.files = [];
    return this.reply as string[];
  }

  /** Comes before `link`. */
  useGpu(connection: Connection, { selective, tolerance }: GpuRequest): Bridge {
    const { maxBufferSize, maxStorageBufferBindingSize, maxComputeWorkgroupsPerDimension } = connection.device.limits;
    const binding = Math.min(maxBufferSize, maxStorageBufferBindingSize, MAX_BINDING);
    this.bridge = new Bridge(connection, () => this.memory());
    this.call(() => this.go.useGPU(binding, maxComputeWorkgroupsPerDimension, Number(selective), tolerance));
    return this.bridge;
  }

  /** Is `decode` for a model that goes on to `inspect`, and not to `link`. */
  examine(model: Uint8Array): string[] {
    this.files = [model];
    this.call(() => this.go.examine(model.length));
    return this.reply as string[];
  }

  inspect(
    externalData: ReadonlyMap<string, Uint8Array>,
    dimensions: Readonly<Record<string, number>>,
    shapes: [string, readonly number[]][],
  ): { reply: unknown; memoryBytes: number } {
    this.configure(externalData, dimensions);
    for (const [name, dims] of shapes) {
      this.request([...dims, name].join("\n"));
      this.call(() => this.go.fixShape(dims.length));
    }
    this.call(() => this.go.inspect(Number(this.kernels !== "portable")));
    return { reply: this.reply, memoryBytes: this.memory().length };
  }

  private configure(externalData: ReadonlyMap<string, Uint8Array>, dimensions: Readonly<Record<string, number>>): void {
    for (const [location, bytes] of externalData) {
      this.request(location);
      this.call(() => this.go.supply(this.files.push(bytes) - 1, bytes.length));
    }
    for (const [name, size] of Object.entries(dimensions)) {
      this.request(name);
      this.call(() => this.go.fixDimension(size));
    }
  }

  link(
    externalData: ReadonlyMap<string, Uint8Array>,
    dimensions: Readonly<Record<string, number>>,
  ): { inputs: Declaration[]; outputs: Declaration[] } {
    this.configure(externalData, dimensions);
    try {
      this.attempt(() => this.go.link(Number(this.kernels !== "portable"), this.threads));
    } finally {
      this.bridge?.closeScopes();
    }
    this.files = [];
    const signature = this.reply as { inputs: Declaration[]; outputs: Declaration[]; extents: number };
    this.extents = signature.extents / 8;
    return signature;
  }

  stage(index: number, name: string, value: Checked): void {
    if ("items" in value) {
      const first = this.attempt(() => this.go.stageContainer(index, value.container, value.items.length));
      for (const [i, item] of value.items.entries()) this.stage(first + i, name, item);
      return;
    }
    const { elementType, dims } = value;
    const data = "data" in value ? value.data : [];
    if (dims.length > MAX_RANK) {
      throw failure("INVALID_INPUT", `input "${name}" has ${dims.length} dimensions, and the limit is ${MAX_RANK}`);
    }
    this.memory();
    this.numbers.set(dims, this.extents);
    const size = Array.isArray(data) ? 0 : data.byteLength;
    const address = this.attempt(() => this.go.stage(index, elementType.number, dims.length, size));
    if (Array.isArray(data)) {
      for (const text of data) {
        this.request(text);
        this.call(() => this.go.appendString(index));
      }
    } else if (size > 0) {
      this.memory().set(new Uint8Array(data.buffer, data.byteOffset, size), address);
    }
  }

  /** Makes a staged tensor the contents of a GPU buffer. */
  attach(index: number, buffer: number, size: number, foreign: boolean): void {
    this.call(() => this.go.attach(index, buffer, Math.min(size, MAX_BINDING), Number(foreign)));
  }

  direct(index: number, wanted: boolean, keep: boolean, into: number, size: number): void {
    this.call(() => this.go.direct(index, Number(wanted), Number(keep), into, Math.min(size, MAX_BINDING)));
  }

  recycle(buffer: number, size: number): void {
    this.call(() => this.go.recycle(buffer, size));
  }

  /** Runs the staged inputs. It gives undefined where the run has to wait for the bridge's `flush`. */
  start(): ResultReader | undefined {
    return this.results(this.attempt(() => this.go.run()));
  }

  /** Goes on with a run that was waiting, and returns as `start` does. */
  resume(problem: string | undefined): ResultReader | undefined {
    if (problem) this.request(problem);
    return this.results(this.attempt(() => this.go.resume(problem ? 1 : 0)));
  }

  private results(address: number): ResultReader | undefined {
    return address === PAUSED
      ? undefined
      : new ResultReader(this.memory(), this.numbers, address / 8, this.reply as string[][]);
  }

  /** Holds for the runs that follow. */
  setTimeLimit(milliseconds: number): void {
    if (milliseconds !== this.timeLimit) this.call(() => this.go.setTimeLimit(milliseconds));
    this.timeLimit = milliseconds;
  }

  setTimed(timed: boolean): void {
    this.call(() => this.go.setTimed(Number(timed)));
  }

  /** Takes the memory back from the workers. The runtime must not run again. */
  release(): void {
    this.team?.release();
  }

  report(): Report {
    this.call(() => this.go.steps());
    return this.reply as Report;
  }
}
