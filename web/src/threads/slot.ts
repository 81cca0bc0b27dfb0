// What the calling thread and one helper share: a slot of 32-bit words, and two kinds of message.

/** Changes whenever the helper should look at the slot again. It is the word that the helper sleeps on. */
export const SIGNAL = 0;
/** One of the states below. */
export const STATE = 1;
/** Counts the loans that have been posted. A helper returns to its event loop until it has them all. */
export const LOANS = 2;
/** The offer: a loan's id, and the arguments of the kernels' `run`. */
export const LOAN = 3;
export const CODE = 4;
export const END = 5;
export const FRAME = 6;
export const SLOT_BYTES = 128;

export const STARTING = 0;
export const IDLE = 1;
/** The helper may take the offer, and the caller may withdraw it. Whoever changes the state first wins. */
export const OFFERED = 2;
export const BUSY = 3;
export const FAILED = 4;
export const DISMISSED = 5;

/** How long a thread stays awake for the other. Waking one takes longer than many steps do. */
const SPIN_MILLISECONDS = 0.3;

export type RunCommands = (code: number, end: number, frame: number) => void;

/** A session's memory, and the kernels that run on it. */
export interface Loan {
  id: number;
  module: WebAssembly.Module;
  memory: WebAssembly.Memory;
}

/** A helper's first message is its slot. */
export type Message = { slot: Int32Array; build: string } | Loan;

/** Reports whether a word of the slot changed from `value` within the time of a spin. */
export function spin(slot: Int32Array, index: number, value: number): boolean {
  for (let deadline = 0; ; ) {
    for (let i = 0; i < 1000; i++) if (Atomics.load(slot, index) !== value) return true;
    const now = performance.now();
    deadline ||= now + SPIN_MILLISECONDS;
    if (now > deadline) return false;
  }
}
