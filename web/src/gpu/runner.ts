import { byteSize, type GpuContents } from "../contents.ts";
import type { ElementType } from "../element-types.ts";
import type { Runtime } from "../runtime.ts";
import type { Tensor } from "../tensor.ts";
import type { Checked, Value } from "../values.ts";
import type { Bridge } from "./bridge.ts";
import { COPY_SRC, origins, residentTensor } from "./resident.ts";

/** Where an output goes: nowhere, to the CPU, to a new GPU tensor, or into the caller's. */
export type Destination = "none" | "cpu" | "gpu-buffer" | GpuContents;

/** Shaders read whole vec4s. */
const VECTOR_BYTES = 16;

/** How many runs that are under way or waiting read each buffer. One that is disposed meanwhile is not reused until they end. */
const readers = new WeakMap<GPUBuffer, number>();

/** Counts a run as a reader of its inputs, or with -1 as a reader no more. */
export function countReader(inputs: readonly Checked[], change: 1 | -1): void {
  for (const input of inputs) {
    if ("buffer" in input) readers.set(input.buffer, (readers.get(input.buffer) ?? 0) + change);
  }
}

/** Runs a session that has a GPU. Its calls must not overlap. */
export class GpuRunner {
  /** The buffers of disposed outputs, which the next run may use again. Undefined after release. */
  private disposed: GPUBuffer[] | undefined = [];

  constructor(
    private readonly runtime: Runtime,
    private readonly bridge: Bridge,
  ) {}

  /** Reports false for an output of a session on another device, which has to pass through the CPU. */
  reaches({ buffer }: GpuContents): boolean {
    return (origins.get(buffer) ?? this.bridge.connection) === this.bridge.connection;
  }

  async run(
    names: readonly string[],
    inputs: readonly Checked[],
    outputs: readonly Destination[],
  ): Promise<(Value | undefined)[]> {
    const { runtime, bridge } = this;
    const borrowed: GPUBuffer[] = [];
    const admit = (buffer: GPUBuffer) => bridge.admit(borrowed[borrowed.push(buffer) - 1] as GPUBuffer);
    this.#recycle();
    try {
      inputs.forEach((input, index) => {
        runtime.stage(index, names[index] as string, input);
        if (!("buffer" in input)) return;
        const { buffer, elementType, size } = input;
        const padded = VECTOR_BYTES * Math.ceil(byteSize(elementType, size) / VECTOR_BYTES);
        runtime.attach(index, admit(buffer), buffer.size, buffer.size < padded || !(buffer.usage & COPY_SRC));
      });
      outputs.forEach((to, index) => {
        const into = typeof to === "object" ? to.buffer : undefined;
        runtime.direct(index, to !== "none", to !== "none" && to !== "cpu", into ? admit(into) : 0, into?.size ?? 0);
      });
      let results = runtime.start();
      while (!results) results = runtime.resume(await bridge.flush());
      return results.outputs(
        (index) => outputs[index] !== "none",
        (handle, type, dims) => this.#lend(bridge.buffer(handle), borrowed, type, dims),
      );
    } finally {
      bridge.closeScopes();
      for (const buffer of borrowed) bridge.withdraw(buffer);
    }
  }

  #lend(buffer: GPUBuffer, borrowed: readonly GPUBuffer[], type: ElementType, dims: number[]): Tensor {
    const { connection } = this.bridge;
    if (borrowed.includes(buffer)) return residentTensor(connection, buffer, type, dims, () => {});
    this.bridge.withdraw(buffer);
    // The tensor must not keep the session's memory alive.
    return residentTensor(connection, buffer, type, dims, GpuRunner.#disposer(new WeakRef(this), buffer));
  }

  static #disposer(owner: WeakRef<GpuRunner>, buffer: GPUBuffer): () => void {
    return () => {
      const disposed = owner.deref()?.disposed;
      if (disposed) disposed.push(buffer);
      else discard(buffer);
    };
  }

  #recycle(): void {
    this.disposed = this.disposed?.filter((buffer) => {
      if (readers.get(buffer)) return true;
      this.runtime.recycle(this.bridge.admit(buffer, true), buffer.size);
      return false;
    });
  }

  release(): void {
    this.disposed?.forEach(discard);
    this.disposed = undefined;
    this.bridge.destroy();
  }
}

/** A buffer that a run still reads is left to the garbage collector. */
function discard(buffer: GPUBuffer): void {
  if (!readers.get(buffer)) buffer.destroy();
}
