// The calling thread's side of a slot.
import type { WorkerHandle } from "../platform.ts";
import * as S from "./slot.ts";

/** The longest pause that counts towards giving up on a helper. A longer one means that the machine slept. */
const NAP_MILLISECONDS = 100;
const START_MILLISECONDS = 30_000;
/** A page's main thread may not block. */
const mayBlock = typeof document === "undefined";

/** One worker of the pool. */
export class Helper {
  readonly #slot = new Int32Array(new SharedArrayBuffer(S.SLOT_BYTES));
  readonly #worker: WorkerHandle;
  readonly #hired = performance.now();
  /** The ids of the memories that the worker holds. */
  readonly loans = new Set<number>();

  constructor(worker: WorkerHandle, build: string) {
    this.#worker = worker;
    worker.postMessage({ slot: this.#slot, build });
  }

  get state(): number {
    return Atomics.load(this.#slot, S.STATE);
  }

  /** Whether the worker has yet to start, and may still be expected to. */
  get expected(): boolean {
    return this.state === S.STARTING && performance.now() - this.#hired < START_MILLISECONDS;
  }

  #signal(): void {
    Atomics.add(this.#slot, S.SIGNAL, 1);
    Atomics.notify(this.#slot, S.SIGNAL);
  }

  /** Invites the worker to run commands, if it has started. `settle` must follow. */
  offer(loan: S.Loan, code: number, end: number, frame: number): void {
    if (this.state !== S.IDLE) return;
    const slot = this.#slot;
    if (!this.loans.has(loan.id)) {
      this.#worker.postMessage(loan);
      Atomics.store(slot, S.LOANS, this.loans.add(loan.id).size);
    }
    slot[S.LOAN] = loan.id;
    slot[S.CODE] = code;
    slot[S.END] = end;
    slot[S.FRAME] = frame;
    Atomics.store(slot, S.STATE, S.OFFERED);
    this.#signal();
  }

  /** Withdraws the offer, or waits for the worker if it has taken it. It reports false if tiles were left undone. */
  settle(patience: number): boolean {
    const slot = this.#slot;
    if (Atomics.compareExchange(slot, S.STATE, S.OFFERED, S.IDLE) === S.BUSY) {
      for (let waited = 0, last = 0; waited < patience && !S.spin(slot, S.STATE, S.BUSY); ) {
        if (mayBlock) Atomics.wait(slot, S.STATE, S.BUSY, NAP_MILLISECONDS);
        const now = performance.now();
        waited += Math.min(now - last, NAP_MILLISECONDS);
        last = now;
      }
    }
    const { state } = this;
    return state !== S.BUSY && state !== S.FAILED;
  }

  dismiss(): void {
    Atomics.store(this.#slot, S.STATE, S.DISMISSED);
    this.#signal();
    this.#worker.terminate();
  }
}
