import { VERSION } from "./version.ts";
import type { GpuAdapter, GpuDevice } from "./webgpu-types.ts";

// Each interface ends with flags of onnxruntime-web, which are accepted and have no effect.
export declare namespace Env {
  type WasmPathPrefix = string;
  type WasmFilePaths = { wasm?: URL | string; mjs?: URL | string };
  type WasmPrefixOrFilePaths = WasmPathPrefix | WasmFilePaths;

  interface WebAssemblyFlags {
    /** The folder that holds Ortolan's .wasm files and its worker. By default they are beside the script. */
    baseUrl?: string | URL;
    /** `"fixed"` keeps to plain SIMD where relaxed SIMD is available. */
    simd?: boolean | "fixed" | "relaxed";
    /**
     * The threads of sessions that are created from now on, the calling one included. By default, or for 0, it is half of
     * the cores and at most 4. A page that is not cross-origin isolated has one.
     */
    numThreads?: number;
    /** Makes a page's new sessions load and run in a worker. Where none can start, they stay on the page. */
    proxy?: boolean;

    wasmPaths?: WasmPrefixOrFilePaths;
    wasmBinary?: ArrayBufferLike | Uint8Array;
    initTimeout?: number;
    trace?: boolean;
  }

  interface WebGpuFlags {
    /** These two are given to `requestAdapter`. The default preference is "high-performance". */
    powerPreference?: "low-power" | "high-performance";
    forceFallbackAdapter?: boolean;
    /** The adapter to request a device of. It is undefined until the caller sets it, or Ortolan has one. */
    adapter: GpuAdapter;
    /** The device of all sessions that name none. Await it: reading it requests one, if there is none yet. */
    get device(): Promise<GpuDevice>;
    set device(device: GpuDevice | undefined);

    profiling: { mode?: "off" | "default"; ondata?(data: WebGpuProfilingData): void };
    profilingMode?: "off" | "default";
    validateInputContent?: boolean;
  }

  type WebGpuProfilingData = Record<"version" | "kernelId" | "startTime" | "endTime", number> &
    Record<"kernelType" | "kernelName" | "programName", string> &
    Record<"inputsMetadata" | "outputsMetadata", readonly { dims: readonly number[]; dataType: string }[]>;

  type WebGLFlags = Record<string, unknown>;
}

export interface Env {
  /** `web` is always undefined, because clients take it as the version of onnxruntime-web to download. */
  readonly versions: {
    readonly common: string;
    readonly ortolan: string;
    readonly web?: string;
    readonly node?: string;
  };
  readonly wasm: Env.WebAssemblyFlags;
  readonly webgpu: Env.WebGpuFlags;
  /** The most sessions that may be loading, or created and not released. By default only the engine limits them. */
  maxSessions?: number;

  readonly webgl: Env.WebGLFlags;
  logLevel?: "verbose" | "info" | "warning" | "error" | "fatal";
  debug?: boolean;
  trace?: boolean;
  [flag: string]: unknown;
}

export const env: Env = {
  logLevel: "warning",
  versions: { common: VERSION, ortolan: VERSION },
  wasm: {},
  webgl: {},
  // gpu/connect.ts adds the device.
  webgpu: { profiling: {} } as Env.WebGpuFlags,
};
