import { failure } from "./error.ts";

/** What a session may take. docs/safety.md has the defaults. */
export interface Limits {
  /** The session's wasm heap: its weights, its tensors and the runtime's own needs. */
  memoryBytes?: number;
  /** How deeply subgraphs, function calls and types may nest. */
  depth?: number;
  /** The nodes in the file. */
  nodes?: number;
  /** The nodes after functions are inlined. */
  inlinedNodes?: number;
  /** The dimensions of any tensor. */
  rank?: number;
  /** The size of a constant that is computed ahead of runs. Past it, each run computes it. */
  foldedBytes?: number;
  /** The milliseconds that each run may take. */
  timeout?: number;
}

/** In the order that the runtime takes them. */
export const MODEL_LIMITS = ["memoryBytes", "depth", "nodes", "inlinedNodes", "rank", "foldedBytes"] as const;

export function checkTimeout(timeout: number): number {
  if (typeof timeout === "number" && timeout > 0) return timeout;
  throw failure("INVALID_INPUT", `timeout is ${timeout}; expected a number of milliseconds above 0`);
}

/** A misspelt limit would silently not hold, so it is an error. The runtime checks the upper bounds. */
export function checkLimits(limits: Limits): Limits {
  if (typeof limits !== "object") throw failure("INVALID_INPUT", "limits must be an object");
  for (const [name, value] of Object.entries(limits)) {
    if (value == null) continue;
    if (name === "timeout") checkTimeout(value);
    else if (!(MODEL_LIMITS as readonly string[]).includes(name)) {
      throw failure("INVALID_INPUT", `there is no limit "${name}"; expected timeout or one of ${MODEL_LIMITS}`);
    } else if (!Number.isSafeInteger(value) || value < 1) {
      throw failure("INVALID_INPUT", `limits.${name} is ${value}; expected a whole number of 1 or more`);
    }
  }
  return { ...limits };
}
