// The entry point for Node, where a location may also be a path.
import { readFile, realpath, stat } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { dirname, isAbsolute, join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { Worker } from "node:worker_threads";
import { download, downloadBeside, readFailure, type Transfer } from "./download.ts";
import { fileName, platform } from "./platform.ts";

const isRemote = (location: string) => /^(https?|blob|data):/i.test(location);
const pathOf = (location: string) => (/^file:/i.test(location) ? fileURLToPath(location) : location);

function contains(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return !isAbsolute(route) && route.split(sep)[0] !== "..";
}

async function readLocal(file: string, { signal, onProgress }: Transfer = {}): Promise<Uint8Array> {
  let bytes: Uint8Array;
  try {
    bytes = await readFile(pathOf(file), { signal });
  } catch (cause) {
    throw readFailure(file, cause);
  }
  onProgress?.({ file, loaded: bytes.length, total: bytes.length });
  return bytes;
}

platform.locate = (name) => join(__dirname, fileName(name));
platform.advice = `Keep "ortolan" external when you bundle for Node. ${platform.advice}`;
platform.read = (location, transfer) => (isRemote(location) ? download : readLocal)(location, transfer);

// Before V8 13, the taller tiles of the relaxed kernels do not stay in x86's registers.
platform.prefersPlainSimd = process.arch === "x64" && Number.parseInt(process.versions.v8, 10) < 13;

platform.cores = availableParallelism;
platform.startWorker = (location, onFailure) => {
  const file = join(location ? dirname(pathOf(location)) : __dirname, "ortolan-worker.node.cjs");
  // The worker has no use for the program's flags and preloaded modules.
  const worker = new Worker(file, { execArgv: [], env: {} }).on("error", onFailure).on("exit", onFailure);
  worker.unref();
  return worker;
};

platform.readBeside = async (model, location, transfer) => {
  if (isRemote(model)) return downloadBeside(model, location, transfer);
  const folder = dirname(pathOf(model));
  const path = await realpath(join(folder, location));
  // In a Hugging Face cache, the model and its data are both links into one other folder.
  const folders = [await realpath(folder), dirname(await realpath(pathOf(model)))];
  if (!folders.some((allowed) => contains(allowed, path))) throw new Error("it links outside the model's folder");
  if (!(await stat(path)).isFile()) throw new Error("it is not a regular file");
  return readLocal(path, transfer);
};

export * from "./exports.ts";
export * as default from "./exports.ts";
