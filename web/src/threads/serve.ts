// The worker's side of a slot.
import * as S from "./slot.ts";

/** Returns a helper's handler of messages. It blocks until another message is due, or the helper is dismissed. */
export function helperHandler(build: string): (message: S.Message) => void {
  const loans = new Map<number | undefined, S.RunCommands>();
  let slot: Int32Array;

  function takeOffer(): void {
    let outcome = S.FAILED;
    try {
      // An offer can overtake its loan.
      loans.get(slot[S.LOAN])?.(slot[S.CODE] as number, slot[S.END] as number, slot[S.FRAME] as number);
      outcome = S.IDLE;
    } finally {
      Atomics.compareExchange(slot, S.STATE, S.BUSY, outcome);
      Atomics.notify(slot, S.STATE);
    }
  }

  return (message) => {
    if ("memory" in message) {
      const { exports } = new WebAssembly.Instance(message.module, { env: { memory: message.memory } });
      loans.set(message.id, exports.run as S.RunCommands);
    } else {
      if (message.build !== build)
        throw new Error(`the worker is from Ortolan ${build}, and its page from ${message.build}`);
      slot = message.slot;
      Atomics.compareExchange(slot, S.STATE, S.STARTING, S.IDLE);
    }
    for (;;) {
      const signal = Atomics.load(slot, S.SIGNAL);
      if (Atomics.load(slot, S.LOANS) > loans.size) return;
      const state = Atomics.compareExchange(slot, S.STATE, S.OFFERED, S.BUSY);
      if (state === S.DISMISSED) return;
      if (state === S.OFFERED) takeOffer();
      if (!S.spin(slot, S.SIGNAL, signal)) Atomics.wait(slot, S.SIGNAL, signal);
    }
  };
}
