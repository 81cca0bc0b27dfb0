import type { Step, TimedStep } from "./placement.ts";

/** A complete event of Chrome's Trace Event Format. Times are in microseconds, on the clock of `performance.now`. */
export interface TraceEvent {
  ph: "X";
  cat: "Session" | "Node";
  name: string;
  ts: number;
  dur: number;
  pid: number;
  tid: number;
  args: Partial<Step>;
}

export interface ChromeTrace {
  traceEvents: TraceEvent[];
}

/** Bounds the memory of a session whose profiling is never ended. */
const MAX_EVENTS = 200_000;

/** Collects the runs of one session. */
export class Profiler {
  events: TraceEvent[] = [];
  on = false;

  /** Begins a new trace, unless one is under way. */
  start(): void {
    if (!this.on) this.events = [];
    this.on = true;
  }

  /** The start of a run, or undefined for one that is not timed. */
  now(): number | undefined {
    return this.on ? performance.now() : undefined;
  }

  addRun(started: number | undefined, steps: () => readonly TimedStep[]): void {
    if (started !== undefined && this.events.length < MAX_EVENTS) this.add("run", started, performance.now(), steps());
  }

  /** The two times are in milliseconds. The runtime times steps only by length, so they are laid end to end. */
  add(name: string, started: number, ended: number, steps: readonly TimedStep[] = []): void {
    const common = { ph: "X", pid: 1, tid: 1 } as const;
    // Whole microseconds keep the sums exact, and viewers need each step to lie within its run.
    const start = Math.round(1000 * started);
    const end = Math.round(1000 * ended);
    this.events.push({ ...common, cat: "Session", name, ts: start, dur: end - start, args: {} });
    let elapsed = 0;
    const now = () => Math.min(start + Math.round(elapsed / 1000), end);
    for (const { nanoseconds, ...step } of steps) {
      const ts = now();
      elapsed += nanoseconds;
      const label = `${step.operator} ${step.node}`.trim() || step.primitive;
      this.events.push({ ...common, cat: "Node", name: label, ts, dur: now() - ts, args: step });
    }
  }
}
