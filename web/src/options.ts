import { env } from "./env.ts";
import { failure } from "./error.ts";
import { availableKernels, type Kernels } from "./modules.ts";

export type FileSource = string | URL | Blob | Uint8Array | ArrayBufferLike;

export type ExecutionProvider = string | { readonly name: string; readonly kernels?: Kernels };

export interface SessionOptions {
  /** In order of preference. Unknown names are skipped, and the CPU is always the last resort. */
  executionProviders?: readonly ExecutionProvider[];
  /** `path` is the location that the model names. A string is both that and where to read it. */
  externalData?: readonly (string | { path: string; data: FileSource })[];
  /** Fixes symbolic dimensions of the inputs, by name. */
  freeDimensionOverrides?: Readonly<Record<string, number>>;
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
  const { executionProviders, externalData, freeDimensionOverrides } = options as SessionOptions;
  for (const [name, size] of Object.entries(freeDimensionOverrides ?? {})) {
    if (!Number.isSafeInteger(size) || size < 0) {
      throw failure("INVALID_INPUT", `freeDimensionOverrides.${name} is ${size}; expected a whole number of 0 or more`);
    }
  }
  return {
    executionProviders: checkList("executionProviders", executionProviders),
    externalData: checkList("externalData", externalData),
    freeDimensionOverrides: freeDimensionOverrides ?? {},
  };
}

export interface Choice {
  kernels: Kernels;
  reason: string;
}

export function chooseKernels(providers: readonly ExecutionProvider[]): Choice {
  const named = providers.map((provider) => (typeof provider === "string" ? { name: provider } : provider));
  const chosen = named.find(({ name }) => name === "wasm" || name === "cpu");
  const skipped = named.slice(0, chosen ? named.indexOf(chosen) : undefined).map(({ name }) => name);
  const note = skipped.length > 0 ? `no provider is named ${skipped.join(" or ")}; ` : "";
  const available = availableKernels();
  if (chosen?.kernels !== undefined) {
    if (!available.includes(chosen.kernels)) {
      throw failure("UNSUPPORTED", `kernels is "${chosen.kernels}"; this engine runs ${available.join(", ")}`);
    }
    return { kernels: chosen.kernels, reason: `${note}these kernels were requested` };
  }
  if (env.wasm.simd === "fixed" && available[0] === "relaxed-simd") {
    return { kernels: "simd", reason: `${note}env.wasm.simd is "fixed"` };
  }
  return { kernels: available[0] as Kernels, reason: `${note}these are the fastest kernels that this engine runs` };
}
