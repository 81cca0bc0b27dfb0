import type { Transfer } from "./download.ts";
import { failure } from "./error.ts";
import type { Kernels } from "./kernels.ts";
import { checkLimits, type Limits } from "./limits.ts";
import type { GpuDevice } from "./webgpu-types.ts";

export type FileSource = string | URL | Blob | Uint8Array | ArrayBufferLike;

export interface ProviderOptions {
  readonly name: string;
  /** For `wasm`: the CPU kernels, where the fastest are not wanted. */
  readonly kernels?: Kernels;
  /** For `webgpu`: the device to run on. */
  readonly device?: GpuDevice;
  /**
   * For `webgpu`: runs each step on the CPU too, and fails at the first node whose results differ.
   * A number is the share of the greatest result that is allowed. `true` stands for 0.001.
   */
  readonly verify?: boolean | number;
  /** onnxruntime-web's other options are accepted and have no effect. */
  readonly [option: string]: unknown;
}

export type ExecutionProvider = string | ProviderOptions | { readonly name: string };

/** onnxruntime-web's names. A session takes "cpu", "cpu-pinned" (the same) and "gpu-buffer". */
export type OutputLocation = "cpu" | "cpu-pinned" | "gpu-buffer" | "none" | "texture" | "ml-tensor";

export interface ExternalDataFileDescription {
  /** The location that the model names. */
  path: string;
  data: FileSource;
}

/** A string is both the location that the model names and where to read it. */
export type ExternalDataFileType = string | ExternalDataFileDescription;

/** onnxruntime-web's options that are accepted and have no effect. */
interface IgnoredOptions {
  logSeverityLevel?: 0 | 1 | 2 | 3 | 4;
  logVerbosityLevel?: number;
  extra?: Record<string, unknown>;
}

interface IgnoredSessionOptions extends IgnoredOptions {
  graphOptimizationLevel?: "disabled" | "basic" | "extended" | "layout" | "all";
  executionMode?: "sequential" | "parallel";
  intraOpNumThreads?: number;
  interOpNumThreads?: number;
  enableCpuMemArena?: boolean;
  enableMemPattern?: boolean;
  enableGraphCapture?: boolean;
  optimizedModelFilePath?: string;
  profileFilePrefix?: string;
  logId?: string;
}

interface Settings {
  /** In order of preference. Unknown names are skipped, and the CPU is always the last resort. */
  executionProviders?: readonly ExecutionProvider[];
  /** Files that are not listed are looked for beside the model. */
  externalData?: readonly ExternalDataFileType[];
  /** Fixes symbolic dimensions of the inputs, by name. */
  freeDimensionOverrides?: Readonly<Record<string, number>>;
  /** For all outputs, or by name. Without a GPU, and for empty tensors, it is the CPU all the same. */
  preferredOutputLocation?: OutputLocation | Readonly<Record<string, OutputLocation>>;
  /** Profiles from the start, with the loading. */
  enableProfiling?: boolean;
  /** Changes what the model and its runs may take. */
  limits?: Limits;
}

export interface SessionOptions extends Settings, Transfer, IgnoredSessionOptions {}

export interface CheckedOptions extends Required<Settings>, Transfer {
  externalData: readonly ExternalDataFileDescription[];
}

export interface RunOptions extends IgnoredOptions {
  /** Refuses the run. */
  terminate?: boolean;
  /** The milliseconds that the run may take once it starts, in place of the session's `limits.timeout`. */
  timeout?: number;
  /** Has no effect. */
  tag?: string;
}

function checkList<Entry>(name: string, list: readonly Entry[] | undefined): readonly Entry[] {
  const valid = (entry: unknown): boolean => typeof entry === "string" || (typeof entry === "object" && entry !== null);
  if (list == null || (Array.isArray(list) && list.every(valid))) return list ?? [];
  throw failure("INVALID_INPUT", `${name} must be an array of strings and objects`);
}

/** Fills in what is absent or null. */
export function checkOptions(options: unknown): CheckedOptions {
  if (typeof options !== "object") throw failure("INVALID_INPUT", "options must be an object");
  const {
    executionProviders,
    externalData,
    freeDimensionOverrides,
    preferredOutputLocation,
    enableProfiling,
    limits,
    signal,
    onProgress,
  } = options as SessionOptions;
  if (signal != null && typeof signal.throwIfAborted !== "function")
    throw failure("INVALID_INPUT", "signal must be an AbortSignal");
  if (onProgress != null && typeof onProgress !== "function")
    throw failure("INVALID_INPUT", "onProgress must be a function");
  const preferred = preferredOutputLocation ?? "cpu";
  for (const location of typeof preferred === "object" ? Object.values(preferred) : [preferred]) {
    if (!["cpu", "cpu-pinned", "gpu-buffer"].includes(location)) {
      throw failure("INVALID_INPUT", `preferredOutputLocation has "${location}"; expected "cpu" or "gpu-buffer"`);
    }
  }
  for (const [name, size] of Object.entries(freeDimensionOverrides ?? {})) {
    if (!Number.isSafeInteger(size) || size < 0) {
      throw failure("INVALID_INPUT", `freeDimensionOverrides.${name} is ${size}; expected a whole number of 0 or more`);
    }
  }
  return {
    executionProviders: checkList("executionProviders", executionProviders),
    externalData: checkList("externalData", externalData).map((entry) =>
      typeof entry === "string" ? { path: entry, data: entry } : { path: String(entry.path), data: entry.data },
    ),
    freeDimensionOverrides: freeDimensionOverrides ?? {},
    preferredOutputLocation: preferred,
    enableProfiling: Boolean(enableProfiling),
    limits: checkLimits(limits ?? {}),
    signal: signal ?? undefined,
    onProgress,
  };
}

/** Reports whether the named output, or without a name any output, should stay on the GPU. */
export function keepsOnGpu({ preferredOutputLocation: where }: CheckedOptions, name?: string): boolean {
  if (typeof where === "string") return where === "gpu-buffer";
  return name === undefined ? Object.values(where).includes("gpu-buffer") : where[name] === "gpu-buffer";
}
