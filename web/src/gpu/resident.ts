// Outputs that stay on the GPU.

import { byteSize } from "../contents.ts";
import type { ElementType, NumericData } from "../element-types.ts";
import { failure } from "../error.ts";
import { Tensor } from "../tensor.ts";
import { type Connection, messageOf } from "./connect.ts";

// The values of GPUBufferUsage, which exists only where WebGPU does.
const MAP_READ = 1;
export const COPY_SRC = 4;
const COPY_DST = 8;

/** The device of each buffer that an output has had. WebGPU does not say which device a buffer belongs to. */
export const origins = new WeakMap<GPUBuffer, Connection>();

async function download(connection: Connection, buffer: GPUBuffer, bytes: number): Promise<ArrayBuffer> {
  const { device } = connection;
  const size = 4 * Math.ceil(bytes / 4);
  device.pushErrorScope("validation");
  const staging = device.createBuffer({ size, usage: MAP_READ | COPY_DST });
  const encoder = device.createCommandEncoder();
  encoder.copyBufferToBuffer(buffer, 0, staging, 0, size);
  device.queue.submit([encoder.finish()]);
  try {
    const [error] = await Promise.all([device.popErrorScope(), connection.map(staging, size)]);
    if (error) throw error;
    return staging.getMappedRange().slice(0, bytes);
  } catch (cause) {
    throw failure(
      "DEVICE_LOST",
      `a tensor is on the GPU, and cannot be read: ${await connection.explain(messageOf(cause))}`,
      cause,
    );
  } finally {
    staging.destroy();
  }
}

export function residentTensor(
  connection: Connection,
  buffer: GPUBuffer,
  type: ElementType,
  dims: readonly number[],
  dispose: () => void,
): Tensor {
  origins.set(buffer, connection);
  const tensor: Tensor = Tensor.fromGpuBuffer(buffer, {
    dataType: type.name,
    dims,
    dispose,
    download: async () =>
      new (type.array as new (bytes: ArrayBuffer) => NumericData)(
        await download(connection, buffer, byteSize(type, tensor.size)),
      ),
  });
  return tensor;
}
