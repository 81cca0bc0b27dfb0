import { type Connection, messageOf } from "./connect.ts";

type DeviceObject = GPUBuffer | GPUBindGroup | GPUComputePipeline;

/** The arguments of hostSubmit in wasm/runtime. */
type Submission = [dispatches: number, dispatchCount: number, staging: number, reads: number, readCount: number];
type Read = [buffer: number, offset: number, address: number, size: number];

const ERROR_FILTERS = ["validation", "out-of-memory"] as const;

/** One session's webgpu.Device. It keeps objects by their handles, and has no logic of its own. */
export class Bridge {
  readonly #objects = new Map<number, DeviceObject>();
  readonly #handles = new WeakMap<GPUBuffer, number>();
  /** Those that destroy() frees. The other buffers are the caller's. */
  readonly #owned = new Set<GPUBuffer>();
  #lastHandle = 0;
  #submission: Submission | undefined;
  #scoped = false;
  /** Each gives a problem or nothing. */
  #checks: Promise<string | undefined>[] = [];
  #compiling = false;
  /** The arguments of #compile for each pipeline that failed, which may have been for want of memory. */
  readonly #uncompiled = new Map<number, [code: string, layout: GPUBindGroupLayout]>();

  constructor(
    readonly connection: Connection,
    private readonly memory: () => Uint8Array<ArrayBuffer>,
  ) {}

  /** Nothing may be thrown through Go, so a failure waits for the next submit. */
  #guarded(work: (device: GPUDevice) => void, scoped = true): void {
    const { device } = this.connection;
    try {
      if (scoped && !this.#scoped) for (const filter of ERROR_FILTERS) device.pushErrorScope(filter);
      this.#scoped ||= scoped;
      work(device);
    } catch (cause) {
      this.#checks.push(Promise.resolve(`the GPU failed (${messageOf(cause)})`));
    }
  }

  /** Error scopes belong to the whole device, so this must be called before any other code can run. */
  closeScopes(): void {
    if (!this.#scoped) return;
    this.#scoped = false;
    for (const filter of [...ERROR_FILTERS].reverse()) {
      const what = filter === "validation" ? "the GPU refused a command" : "the GPU is out of memory";
      const error = this.connection.device.popErrorScope();
      this.#checks.push(error.then((found) => (found ? `${what} (${found.message})` : undefined), messageOf));
    }
  }

  #create(make: (device: GPUDevice, handle: number) => DeviceObject | undefined): number {
    const handle = ++this.#lastHandle;
    this.#guarded((device) => {
      const object = make(device, handle);
      if (object) this.#objects.set(handle, object);
    });
    return handle;
  }

  #compile(handle: number, code: string, layout: GPUBindGroupLayout): void {
    this.#compiling = true;
    this.#uncompiled.delete(handle);
    this.#checks.push(
      this.connection.pipeline(code, layout).then(
        (pipeline) => void this.#objects.set(handle, pipeline),
        (cause) => {
          this.#uncompiled.set(handle, [code, layout]);
          return `a shader did not compile (${messageOf(cause)})`;
        },
      ),
    );
  }

  #words(address: number, count: number): Uint32Array {
    return new Uint32Array(this.memory().buffer, address >>> 0, count);
  }

  buffer(handle: number | undefined): GPUBuffer {
    return this.#objects.get(handle as number) as GPUBuffer;
  }

  readonly imports = {
    createBuffer: (size: number, usage: number): number =>
      this.#create((device, handle) => {
        const buffer = device.createBuffer({ size: size >>> 0, usage });
        this.#handles.set(buffer, handle);
        this.#owned.add(buffer);
        return buffer;
      }),

    createPipeline: (address: number, size: number, reads: number, status: number): number =>
      this.#create((_, handle) => {
        const code = new TextDecoder().decode(this.memory().slice(address >>> 0, (address >>> 0) + size));
        this.#compile(handle, code, this.connection.layout(reads, status));
        return undefined;
      }),

    createGroup: (address: number, reads: number, status: number): number =>
      this.#create((device) => {
        const words = this.#words(address, 2 * (2 + reads + status));
        const entries = Array.from({ length: words.length / 2 }, (_, binding) => ({
          binding,
          resource: { buffer: this.buffer(words[2 * binding]), size: words[2 * binding + 1] },
        }));
        return device.createBindGroup({ layout: this.connection.layout(reads, status), entries });
      }),

    destroy: (handle: number): void => {
      if (this.#owned.delete(this.buffer(handle))) this.buffer(handle).destroy();
      this.#objects.delete(handle);
    },

    write: (handle: number, offset: number, address: number, size: number): void =>
      this.#guarded((device) =>
        device.queue.writeBuffer(this.buffer(handle), offset, this.memory(), address >>> 0, size >>> 0),
      ),

    submit: (...submission: Submission): void => {
      this.#submission = submission;
    },
  };

  /** Lets Go use a buffer, until `withdraw`. A buffer keeps its handle, so that its bind groups serve again. */
  admit(buffer: GPUBuffer, owned = false): number {
    const handle = this.#handles.get(buffer) ?? ++this.#lastHandle;
    this.#handles.set(buffer, handle);
    this.#objects.set(handle, buffer);
    if (owned) this.#owned.add(buffer);
    return handle;
  }

  withdraw(buffer: GPUBuffer): void {
    this.#objects.delete(this.#handles.get(buffer) as number);
    this.#owned.delete(buffer);
  }

  async #problem(): Promise<string | undefined> {
    this.closeScopes();
    const problems = await Promise.all(this.#checks.splice(0));
    return this.connection.lost ?? problems.find(Boolean);
  }

  /** Does the submit that Go is waiting for, and returns what went wrong, if anything. */
  async flush(): Promise<string | undefined> {
    const [dispatches, dispatchCount, handle, readsAddress, readCount] = this.#submission as Submission;
    for (let i = 0; i < dispatchCount && this.#uncompiled.size > 0; i++) {
      const pipeline = this.#words(dispatches + 20 * i, 1)[0] as number;
      const source = this.#uncompiled.get(pipeline);
      if (source) this.#guarded(() => this.#compile(pipeline, ...source));
    }
    if (this.#compiling || this.connection.lost) {
      this.#compiling = false;
      const problem = await this.#problem();
      if (problem) return problem;
    }
    const staging = this.buffer(handle);
    const reads = Array.from({ length: readCount }, (_, i) => [...this.#words(readsAddress + 16 * i, 4)] as Read);
    let end = 0;
    let unread: Promise<string | undefined> | undefined;
    this.#guarded((device) => {
      const encoder = device.createCommandEncoder();
      if (dispatchCount > 0) this.#encode(encoder.beginComputePass(), this.#words(dispatches, 5 * dispatchCount));
      for (const [source, offset, , size] of reads) {
        end = offset + 4 * Math.ceil(size / 4);
        encoder.copyBufferToBuffer(this.buffer(source), 0, staging, offset, end - offset);
      }
      device.queue.submit([encoder.finish()]);
      if (end > 0)
        unread = this.connection
          .map(staging, end)
          .then(undefined, (cause) =>
            this.connection.explain(`the results could not be read from the GPU (${messageOf(cause)})`),
          );
    });
    const [problem, failedRead] = await Promise.all([this.#problem(), unread]);
    if (problem || failedRead || !unread) return this.connection.lost ?? problem ?? failedRead;
    this.#guarded(() => {
      const mapped = new Uint8Array(staging.getMappedRange(0, end));
      for (const [, offset, address, size] of reads) this.memory().set(mapped.subarray(offset, offset + size), address);
      staging.unmap();
    }, false);
    return this.#checks.length > 0 ? this.#problem() : undefined;
  }

  #encode(pass: GPUComputePassEncoder, words: Uint32Array): void {
    for (let at = 0; at < words.length; at += 5) {
      if (words[at] !== words[at - 5]) pass.setPipeline(this.#objects.get(words[at] as number) as GPUComputePipeline);
      pass.setBindGroup(0, this.#objects.get(words[at + 1] as number) as GPUBindGroup, [words[at + 2] as number]);
      pass.dispatchWorkgroups(words[at + 3] as number, words[at + 4]);
    }
    pass.end();
  }

  destroy(): void {
    for (const buffer of this.#owned) buffer.destroy();
    this.#owned.clear();
    this.#objects.clear();
  }
}
