// A running copy of wasm/runtime: its imports, its memory and its crashes.
import { type ErrorDetails, failure, OrtolanError } from "./error.ts";
import type { Bridge } from "./gpu/bridge.ts";
import type { Kernels } from "./kernels.ts";
import { compileModule } from "./modules.ts";
import { Team } from "./threads/pool.ts";
import type { RunCommands } from "./threads/slot.ts";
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
  extended(output: number): number;
  useGPU(binding: number, workgroups: number, software: number, selective: number, tolerance: number): void;
  resume(failed: number): number;
  attach(index: number, buffer: number, size: number, foreign: number): void;
  direct(index: number, wanted: number, keep: number, into: number, size: number): void;
  recycle(buffer: number, size: number): void;
  setTimed(timed: number): void;
  steps(): void;
}

const GPU_IMPORTS = ["createBuffer", "createPipeline", "createGroup", "destroy", "write", "submit"] as const;
/** Go's first lines say why it stopped. The rest is a stack trace. */
const MAX_PRINTED = 300;
const PAGE_BYTES = 1 << 16;

export class Instance {
  private go!: Exports;
  /** What Go may read, by index. */
  files: Uint8Array[] = [];
  /** The last JSON value that Go sent. */
  reply: unknown;
  bridge: Bridge | undefined;
  private printed = "";
  private crash: OrtolanError | undefined;
  private team: Team | undefined;
  private heap = new Uint8Array();
  private words = new Float64Array();

  private constructor(readonly threads: number) {}

  static async create(kernels: Kernels, threads: number): Promise<Instance> {
    const [goModule, kernelModule] = await Promise.all([
      compileModule("runtime", threads > 1),
      kernels === "portable" ? undefined : compileModule(kernels, threads > 1),
    ]);
    const instance = new Instance(threads);
    await instance.instantiate(goModule, kernelModule).catch((cause) => {
      throw failure("LIMIT_EXCEEDED", `cannot start a session; release() those that are not in use: ${cause}`, cause);
    });
    return instance;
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
  memory(): Uint8Array<ArrayBuffer> {
    if (this.team ? this.heap.buffer !== this.go.memory.buffer : this.heap.length === 0) {
      this.heap = new Uint8Array(this.go.memory.buffer);
      this.words = new Float64Array(this.go.memory.buffer);
    }
    return this.heap;
  }

  /** Grows the memory at once by what Go is about to take in many steps, each of which may make the engine collect its own garbage. */
  expect(bytes: number): void {
    try {
      this.go.memory.grow(Math.floor(bytes / PAGE_BYTES));
    } catch {
      // Go may need less, and reports it if it runs out.
    }
  }

  /** The memory as float64s, which is how lists of numbers cross. */
  numbers(): Float64Array {
    this.memory();
    return this.words;
  }

  private text(address: number, size: number): string {
    // A TextDecoder refuses shared memory.
    return new TextDecoder().decode(this.memory().slice(address, address + size));
  }

  /** Anything that is thrown through Go leaves it in no state to go on. */
  call<Result>(exported: (go: Exports) => Result): Result {
    if (this.crash) throw this.crash;
    try {
      return exported(this.go);
    } catch (cause) {
      this.crash = this.printed.includes("out of memory")
        ? failure("LIMIT_EXCEEDED", "the session ran out of memory, and cannot be used again", cause)
        : failure("INTERNAL", `the session crashed, and cannot be used again: ${this.printed || cause}`, cause);
      throw this.crash;
    }
  }

  /** For the exports that return 0 on failure. */
  attempt(exported: (go: Exports) => number): number {
    const result = this.call(exported) >>> 0;
    if (result === 0) throw new OrtolanError(this.reply as ErrorDetails);
    return result;
  }

  /** Gives Go the text that its next call reads. */
  request(text: string): void {
    const bytes = new TextEncoder().encode(text);
    const address = this.call((go) => go.reserve(bytes.length)) >>> 0;
    this.memory().set(bytes, address);
  }

  /** Takes the memory back from the workers. Go must not run again. */
  release(): void {
    this.team?.release();
  }
}
