import type { RunCommands } from "./threads/slot.ts";

// The layout of commands, in bytes. wasm/kernel describes it.
const LOOP = -1;
const LOOP_SIZE = 20;
const HEADER_SIZE = 12;
/** A pass of a loop that took less than this many milliseconds is followed by one without looks at the clock. */
const BRIEF = 10;

/**
 * Is `run` for a step that must end by a deadline. Nothing can interrupt wasm, so this runs
 * the step's outer loops, and gives the kernels only brief work. Past the deadline, it leaves the rest undone.
 */
export function watched(run: RunCommands, memory: WebAssembly.Memory, deadline: number): RunCommands {
  const walk: RunCommands = (code, end, frame) => {
    const words = new Int32Array(memory.buffer);
    const word = (address: number) => words[address >>> 2] as number;
    for (let at = code >>> 0; at < end >>> 0 && performance.now() < deadline; ) {
      const command = at;
      if (word(command) !== LOOP) {
        at += HEADER_SIZE + word(command + 4) + word(command + 8);
        run(command, at, frame);
        continue;
      }
      at += LOOP_SIZE + word(command + 12);
      let [now, brief] = [performance.now(), false];
      for (let index = 0; index < word(command + 8) && now < deadline; index++) {
        words[(frame + word(command + 4)) >>> 2] = index;
        (brief ? run : walk)(command + LOOP_SIZE, at, frame);
        const before = now;
        now = performance.now();
        brief = now - before < BRIEF;
      }
    }
  };
  return walk;
}
