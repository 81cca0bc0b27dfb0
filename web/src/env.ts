import { VERSION } from "./version.ts";

export interface WasmFlags {
  /** The folder that holds Ortolan's .wasm files. By default they are beside the script. */
  baseUrl?: string | URL;
  /** `"fixed"` keeps to plain SIMD where relaxed SIMD is available. */
  simd?: boolean | "fixed" | "relaxed";
  /** onnxruntime-web's other flags, such as `wasmPaths` and `numThreads`, are accepted and have no effect. */
  [flag: string]: unknown;
}

export interface WebGpuFlags {
  /** These two are given to `requestAdapter`. The default preference is "high-performance". */
  powerPreference?: GPUPowerPreference;
  forceFallbackAdapter?: boolean;
  /** The adapter to request a device of. Ortolan sets it once it has one. */
  adapter?: GPUAdapter;
  /** The device of all sessions that name none. Reading it requests one, if there is none yet. */
  device?: GPUDevice | Promise<GPUDevice>;
  /** onnxruntime-web's other flags are accepted and have no effect. */
  [flag: string]: unknown;
}

export interface Env {
  logLevel?: "verbose" | "info" | "warning" | "error" | "fatal";
  debug?: boolean;
  trace?: boolean;
  /** There is no `web` entry, because clients take that as the version of onnxruntime-web to download. */
  readonly versions: { readonly common: string; readonly ortolan: string };
  readonly wasm: WasmFlags;
  readonly webgl: Record<string, unknown>;
  readonly webgpu: WebGpuFlags;
}

export const env: Env = {
  logLevel: "warning",
  versions: { common: VERSION, ortolan: VERSION },
  wasm: {},
  webgl: {},
  webgpu: {},
};
