// The entry point of dist/ortolan.mjs, for bundlers and for browsers' own modules.
import { fileName, type ModuleName, platform, WORKER_FILE, withFailureHandler } from "./platform.ts";
import { scriptFolder } from "./script-folder.ts";

// Bundlers find the files to carry along by this exact form.
const urls: Record<ModuleName, () => URL> = {
  runtime: () => new URL("./ortolan-runtime.wasm", import.meta.url),
  simd: () => new URL("./ortolan-simd.wasm", import.meta.url),
  "relaxed-simd": () => new URL("./ortolan-relaxed-simd.wasm", import.meta.url),
};

const folder = scriptFolder();
platform.locate = (name) => {
  try {
    return urls[name]().href;
  } catch {
    // A bundler has made this a classic script, which has no import.meta.
    return folder + fileName(name);
  }
};

function startWorker(location: string | undefined): Worker {
  if (location) return new Worker(location);
  try {
    return new Worker(new URL("./ortolan-worker.js", import.meta.url), { type: "module" });
  } catch {
    return new Worker(folder + WORKER_FILE);
  }
}

platform.startWorker = (location, onFailure) => withFailureHandler(startWorker(location), onFailure);
platform.streams = true;
platform.advice =
  "With esbuild or Rollup, copy the wasm files beside the bundle: cp node_modules/ortolan/dist/ortolan-*.wasm OUTDIR. " +
  'With Vite 7 or older, set optimizeDeps: { exclude: ["ortolan"] }. ' +
  "To serve them from another folder, set env.wasm.baseUrl.";

export * from "./exports.ts";
export * as default from "./exports.ts";
