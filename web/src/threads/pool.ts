// The workers that all sessions share. The calling thread takes tiles too, and never waits for a worker to arrive.
import { env } from "../env.ts";
import { failure } from "../error.ts";
import { inBaseUrl } from "../modules.ts";
import { platform, WORKER_FILE } from "../platform.ts";
import { BUILD } from "../version.ts";
import { Helper } from "./helper.ts";
import { type Loan, type RunCommands, STARTING } from "./slot.ts";

/** As in wasm/simd. */
const MAX_THREADS = 32;
const MAX_DEFAULT_THREADS = 4;
/** A worker that holds tiles is taken for dead after this long, plus a multiple of what the caller's own took. */
const PATIENCE_MILLISECONDS = 10_000;
const PATIENCE_FACTOR = 10;

let helpers: Helper[] = [];
/** Set once a worker has failed to start. Another would fail too. */
let unavailable = false;
/** The threads of each session that may use the pool, by the id of its loan. */
const members = new Map<number, number>();
let lastId = 0;

/** Reads `env.wasm.numThreads` as onnxruntime-web does. Two logical cores often share one set of vector units. */
function wantedThreads(): number {
  const { numThreads } = env.wasm;
  if (numThreads === undefined || numThreads === 0) {
    return Math.min(Math.ceil(platform.cores() / 2), MAX_DEFAULT_THREADS);
  }
  if (Number.isInteger(numThreads) && numThreads > 0) return Math.min(numThreads, MAX_THREADS);
  throw failure("INVALID_INPUT", `env.wasm.numThreads is ${numThreads}; expected a whole number, or 0 for the default`);
}

function dismiss(helper: Helper): void {
  helpers = helpers.filter((other) => other !== helper);
  helper.dismiss();
}

function hire(threads: number): void {
  while (!unavailable && platform.startWorker && helpers.length < threads - 1) {
    try {
      const helper: Helper = new Helper(
        platform.startWorker(inBaseUrl(WORKER_FILE), () => {
          unavailable ||= helper.state === STARTING;
          dismiss(helper);
        }),
        BUILD,
      );
      helpers.push(helper);
    } catch {
      // The script is from another origin, or this thread may not start workers.
      unavailable = true;
    }
  }
}

/** Starts the workers for a new session, without waiting for them, and returns how many threads it can have. */
export function recruit(): number {
  const threads = wantedThreads();
  if (typeof SharedArrayBuffer === "undefined" || globalThis.crossOriginIsolated === false) return 1;
  hire(threads);
  return Math.min(threads, helpers.length + 1);
}

/** A turn of the event loop may take 4 ms, so runs give one only this often. */
const TURN_MILLISECONDS = 40;
let lastTurn = 0;

/** A browser starts a worker only while the event loop turns, which a loop of runs would never let it do. */
export const workersNeedATurn = (): boolean =>
  helpers.some((helper) => helper.expected) && performance.now() - lastTurn > TURN_MILLISECONDS;

export async function giveWorkersATurn(): Promise<void> {
  await new Promise((resume) => setTimeout(resume));
  lastTurn = performance.now();
}

/** A sleeping worker collects no garbage, so only its end frees a memory that it has held. */
function leave(id: number): void {
  members.delete(id);
  for (const helper of helpers.filter(({ loans }) => loans.has(id))) dismiss(helper);
  hire(Math.max(0, ...members.values()));
}

let forgotten: FinalizationRegistry<number> | undefined;

/** One session's use of the pool. */
export class Team {
  readonly #loan: Loan;

  constructor(
    threads: number,
    module: WebAssembly.Module,
    memory: WebAssembly.Memory,
    private readonly runHere: RunCommands,
  ) {
    this.#loan = { id: ++lastId, module, memory };
    members.set(lastId, threads);
    forgotten ??= new FinalizationRegistry(leave);
    forgotten.register(this, lastId);
    hire(threads);
  }

  /** Is `run` of wasm/simd, which documents it. */
  run(code: number, end: number, frame: number, frames: number, stride: number): void {
    const invited = helpers.slice(0, frames - 1);
    const started = performance.now();
    let lost: Helper[];
    try {
      for (const [i, helper] of invited.entries()) helper.offer(this.#loan, code, end, frame + (i + 1) * stride);
      this.runHere(code, end, frame);
    } finally {
      const patience = PATIENCE_MILLISECONDS + PATIENCE_FACTOR * (performance.now() - started);
      lost = invited.filter((helper) => !helper.settle(patience));
      lost.forEach(dismiss);
    }
    // The tiles cannot be run again: some work in place, and the worker may yet wake up.
    if (lost.length > 0) throw new Error("a worker stopped in the middle of a step");
  }

  release(): void {
    leave(this.#loan.id);
  }
}
