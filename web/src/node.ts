// The entry point for Node, where a location may also be a path.
import { readFile, realpath, stat } from "node:fs/promises";
import { dirname, isAbsolute, join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { download, downloadBeside, platform, readFailure } from "./platform.ts";

const isRemote = (location: string) => /^(https?|blob|data):/i.test(location);
const pathOf = (location: string) => (/^file:/i.test(location) ? fileURLToPath(location) : location);

function contains(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return !isAbsolute(route) && route.split(sep)[0] !== "..";
}

platform.home = __dirname;

platform.read = async (location) => {
  if (isRemote(location)) return download(location);
  try {
    return await readFile(pathOf(location));
  } catch (cause) {
    throw readFailure(location, cause);
  }
};

platform.readBeside = async (model, location) => {
  if (isRemote(model)) return downloadBeside(model, location);
  const folder = dirname(pathOf(model));
  const path = await realpath(join(folder, location));
  // In a Hugging Face cache, the model and its data are both links into one other folder.
  const folders = [await realpath(folder), dirname(await realpath(pathOf(model)))];
  if (!folders.some((allowed) => contains(allowed, path))) throw new Error("it links outside the model's folder");
  if (!(await stat(path)).isFile()) throw new Error("it is not a regular file");
  return readFile(path);
};

export * from "./index.ts";
export * as default from "./index.ts";
