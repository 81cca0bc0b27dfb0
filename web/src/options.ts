import { failure } from "./error.ts";
import type { Kernels } from "./modules.ts";

export type FileSource = string | URL | Blob | Uint8Array | ArrayBufferLike;

export interface ProviderOptions {
  readonly name: string;
  /** For `wasm`: the CPU kernels, where the fastest are not wanted. */
  readonly kernels?: Kernels;
  /** For `webgpu`: the device to run on. */
  readonly device?: GPUDevice;
  /**
   * For `webgpu`: runs each step on the CPU too, and fails at the first node whose results differ.
   * A number is the share of the greatest result that is allowed. `true` stands for 0.001.
   */
  readonly verify?: boolean | number;
  /** onnxruntime-web's other options are accepted and have no effect. */
  readonly [option: string]: unknown;
}

export type ExecutionProvider = string | ProviderOptions;

export type OutputLocation = "cpu" | "cpu-pinned" | "gpu-buffer";

export interface SessionOptions {
  /** In order of preference. Unknown names are skipped, and the CPU is always the last resort. */
  executionProviders?: readonly ExecutionProvider[];
  /** `path` is the location that the model names. A string is both that and where to read it. */
  externalData?: readonly (string | { path: string; data: FileSource })[];
  /** Fixes symbolic dimensions of the inputs, by name. */
  freeDimensionOverrides?: Readonly<Record<string, number>>;
  /** For all outputs, or by name. Without a GPU, and for empty tensors, it is the CPU all the same. */
  preferredOutputLocation?: OutputLocation | Readonly<Record<string, OutputLocation>>;
  /** onnxruntime-web's other options are accepted and have no effect. */
  [option: string]: unknown;
}

export interface RunOptions {
  /** Refuses the run. */
  terminate?: boolean;
  /** onnxruntime-web's other options are accepted and have no effect. */
  [option: string]: unknown;
}

function checkList<Entry>(name: string, list: readonly Entry[] | undefined): readonly Entry[] {
  const valid = (entry: unknown): boolean => typeof entry === "string" || (typeof entry === "object" && entry !== null);
  if (list == null || (Array.isArray(list) && list.every(valid))) return list ?? [];
  throw failure("INVALID_INPUT", `${name} must be an array of strings and objects`);
}

/** Fills in what is absent or null. */
export function checkOptions(options: unknown): Required<SessionOptions> {
  if (typeof options !== "object") throw failure("INVALID_INPUT", "options must be an object");
  const { executionProviders, externalData, freeDimensionOverrides, preferredOutputLocation } =
    options as SessionOptions;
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
    externalData: checkList("externalData", externalData),
    freeDimensionOverrides: freeDimensionOverrides ?? {},
    preferredOutputLocation: preferred,
  };
}
