// Chooses where a session runs, and says why.
import { env } from "./env.ts";
import { failure } from "./error.ts";
import type { GpuRequest } from "./gpu/connect.ts";
import { availableKernels, type Kernels } from "./kernels.ts";
import type { ExecutionProvider, ProviderOptions } from "./options.ts";

/** One kernel of a run. Fused nodes are listed under one of them. */
export interface Step {
  node: string;
  operator: string;
  primitive: string;
  provider: string;
  /** Says why a step that the GPU was offered is on the CPU. It is empty otherwise. */
  reason: string;
  dims: number[];
}

export type TimedStep = Step & { nanoseconds: number };

/** The steps of the last run, and why it left the GPU, if it did. */
export interface Report {
  steps: TimedStep[];
  failure: string;
  threads: number;
  memoryBytes: number;
  arenaBytes: number;
}

export interface Placement {
  /** "webgpu" if any step of the last run was on the GPU, or before the first run, if any may be. */
  provider: "webgpu" | "wasm";
  /** The kernels of the steps that are on the CPU. */
  kernels: Kernels;
  reason: string;
  /** How many threads took part in the last run, the calling one included. */
  threads: number;
  /** Says whether the session is in the worker of `env.wasm.proxy`. */
  proxied: boolean;
  /** The size of the session's wasm memory, which never shrinks. */
  memoryBytes: number;
  /** The most of it that any run has planned for intermediate tensors and outputs. */
  arenaBytes: number;
  /** What the last run did. Each step's provider is "webgpu", "simd" or "portable". */
  steps: Step[];
}

/** @internal */
export interface Choice {
  kernels: Kernels;
  kernelsReason: string;
  /** Names the providers that were passed over as unknown. */
  note: string;
  gpu?: GpuRequest;
  /** Says why the request for a GPU came to nothing, if it did. */
  refusal?: string;
}

const DEFAULT_TOLERANCE = 1e-3;

function chooseKernels(requested: Kernels | undefined): [Kernels, string] {
  const available = availableKernels();
  if (requested !== undefined) {
    if (available.includes(requested)) return [requested, "these kernels were requested"];
    throw failure("UNSUPPORTED", `kernels is "${requested}"; this engine runs ${available.join(", ")}`);
  }
  if (env.wasm.simd === "fixed" && available[0] === "relaxed-simd") return ["simd", 'env.wasm.simd is "fixed"'];
  return [available[0] as Kernels, "these are the fastest kernels that this engine runs"];
}

/** @internal */
export function choose(providers: readonly ExecutionProvider[]): Choice {
  const named = providers.map(
    (provider): ProviderOptions => (typeof provider === "string" ? { name: provider } : provider),
  );
  const isCpu = ({ name }: ProviderOptions) => name === "wasm" || name === "cpu";
  const first = named.find((provider) => isCpu(provider) || provider.name === "webgpu");
  const skipped = named.slice(0, first && named.indexOf(first)).map(({ name }) => name);
  const [kernels, kernelsReason] = chooseKernels(named.find(isCpu)?.kernels);
  const choice: Choice = {
    kernels,
    kernelsReason,
    note: skipped.length > 0 ? `no provider is named ${skipped.join(" or ")}; ` : "",
  };
  if (first && isCpu(first)) return choice;
  const tolerance = first?.verify === true ? DEFAULT_TOLERANCE : Number(first?.verify ?? 0);
  if (!(tolerance >= 0))
    throw failure("INVALID_INPUT", `verify is ${first?.verify}; expected true or a number of 0 or more`);
  return { ...choice, gpu: { selective: !first, device: first?.device, tolerance } };
}

/** @internal */
export function placementOf({ kernels, kernelsReason, note, gpu, refusal }: Choice, report: Report): Placement {
  const steps = report.steps.map(({ nanoseconds: _, ...step }) => step);
  const place = (provider: Placement["provider"], reason: string) => ({
    provider,
    kernels,
    reason: note + reason,
    threads: report.threads,
    proxied: false,
    memoryBytes: report.memoryBytes,
    arenaBytes: report.arenaBytes,
    steps,
  });
  if (!gpu) return place("wasm", kernelsReason);
  const unused = steps.length > 0 && steps.every((step) => step.provider !== "webgpu");
  const problem =
    refusal || report.failure || (unused && `no step is on the GPU: for the last, ${steps.at(-1)?.reason}`);
  if (problem) return place("wasm", `${problem}; ${kernelsReason}`);
  return place("webgpu", gpu.selective ? "there is a hardware GPU" : "webgpu was requested");
}
