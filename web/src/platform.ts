import { download, downloadBeside, type Transfer } from "./download.ts";

/** Each of these is the file dist/ortolan-NAME.wasm. */
export type ModuleName = "runtime" | "simd" | "relaxed-simd";

export interface WorkerHandle {
  postMessage(message: unknown): void;
  terminate(): void;
}

/** What differs between browsers, Node and other hosts. Each entry point installs its own. */
export interface Platform {
  /** Modules that the host has compiled. Where this is set, no wasm file is read, and only these kernels are used. */
  modules?: Partial<Record<ModuleName, WebAssembly.Module>>;
  /** Where one of Ortolan's wasm files is, unless `env.wasm.baseUrl` says otherwise. */
  locate(name: ModuleName): string;
  /** Tells the user what to do about a wasm file that is missing or wrong. */
  advice: string;
  /** Set where `compileStreaming` can take what `fetch` gives for a location. */
  streams: boolean;
  /** Set where the engine runs the plain SIMD kernels faster than the relaxed ones. */
  prefersPlainSimd?: boolean;
  /** Reads a URL, or in Node also a path. */
  read(location: string, transfer?: Transfer): Promise<Uint8Array>;
  /** Reads a file in the folder of the model at `model`. `relative` is a clean path that does not climb out of it. */
  readBeside(model: string, relative: string, transfer?: Transfer): Promise<Uint8Array>;
  /** Starts a worker from `location`, or else from its usual place. It is absent where there are no workers. */
  startWorker?(location: string | undefined, onFailure: () => void): WorkerHandle;
  cores(): number;
}

export const WORKER_FILE = "ortolan-worker.js";

export function withFailureHandler(worker: Worker, onFailure: () => void): Worker {
  worker.onerror = (event) => {
    event.preventDefault();
    onFailure();
  };
  return worker;
}

export const fileName = (name: ModuleName) => `ortolan-${name}.wasm`;

export const platform: Platform = {
  locate: fileName,
  advice: "Set env.wasm.baseUrl to the folder that has the .wasm files of this build of Ortolan.",
  streams: false,
  read: download,
  readBeside: downloadBeside,
  cores: () => globalThis.navigator?.hardwareConcurrency ?? 1,
};
