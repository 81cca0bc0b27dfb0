// TypeScript's own libraries have WebGPU only from version 6. These types let our declarations compile without it.

type Global<Name extends string, Otherwise> =
  typeof globalThis extends Record<Name, { prototype: infer Instance }> ? Instance : Otherwise;

export type GpuAdapter = Global<"GPUAdapter", unknown>;
export type GpuDevice = Global<"GPUDevice", unknown>;
export type GpuBuffer = Global<"GPUBuffer", { readonly size: number }>;
