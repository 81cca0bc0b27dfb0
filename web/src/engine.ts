import type { Call, Outputs } from "./call.ts";
import type { Placement, TimedStep } from "./placement.ts";
import type { Profiler } from "./profiler.ts";
import type { ValueMetadata } from "./values.ts";

/** What computes a session's runs: local.ts in this thread, or proxy/remote.ts in a worker. */
export interface Engine {
  readonly inputs: readonly ValueMetadata[];
  readonly outputs: readonly ValueMetadata[];
  /** Runs finish in the order of their calls. Once this returns, the caller may change the inputs' arrays. */
  run(call: Call, profiler: Profiler): Outputs | Promise<Outputs>;
  /** These two describe the last run, and may be asked after `release`. */
  steps(): TimedStep[];
  placement(): Placement;
  /** Waits for the runs that have been asked for. */
  release(): Promise<void>;
}
