const SUCCESS = 0;
const BAD_DESCRIPTOR = 8;
const UNSUPPORTED = 52;

/**
 * The system calls that Go's runtime makes. It gets no files, arguments or
 * environment. What it prints, which is only ever a fatal error, goes to `print`.
 */
export function systemCalls(memory: () => ArrayBuffer, print: (text: string) => void): WebAssembly.ModuleImports {
  const view = () => new DataView(memory());
  const noEntries = (count: number, size: number) => {
    view().setUint32(count >>> 0, 0, true);
    view().setUint32(size >>> 0, 0, true);
    return SUCCESS;
  };
  return {
    args_sizes_get: noEntries,
    environ_sizes_get: noEntries,
    args_get: () => SUCCESS,
    environ_get: () => SUCCESS,
    sched_yield: () => SUCCESS,
    poll_oneoff(_subscriptions: number, _events: number, _count: number, ready: number) {
      view().setUint32(ready >>> 0, 0, true);
      return SUCCESS;
    },
    fd_close: () => BAD_DESCRIPTOR,
    fd_prestat_get: () => BAD_DESCRIPTOR,
    fd_prestat_dir_name: () => BAD_DESCRIPTOR,
    fd_fdstat_get: () => UNSUPPORTED,
    fd_fdstat_set_flags: () => UNSUPPORTED,
    clock_time_get(_clock: number, _precision: bigint, result: number) {
      // Go takes a time of zero for a broken clock.
      view().setBigInt64(result >>> 0, BigInt(Math.round(performance.now() * 1e6) + 1), true);
      return SUCCESS;
    },
    random_get(address: number, size: number) {
      // These only seed hash tables and unseeded operators, and workerd refuses `crypto` outside a request.
      const bytes = new Uint8Array(memory(), address >>> 0, size);
      bytes.set(bytes.map(() => Math.random() * 256));
      return SUCCESS;
    },
    fd_write(_descriptor: number, chunks: number, count: number, written: number) {
      const words = new Uint32Array(memory(), chunks >>> 0, 2 * count);
      let total = 0;
      for (let i = 0; i < count; i++) {
        const chunk = new Uint8Array(memory(), words[2 * i], words[2 * i + 1]);
        print(new TextDecoder().decode(chunk.slice()));
        total += chunk.length;
      }
      view().setUint32(written >>> 0, total, true);
      return SUCCESS;
    },
    proc_exit(status: number) {
      throw new Error(`exit status ${status}`);
    },
  };
}
