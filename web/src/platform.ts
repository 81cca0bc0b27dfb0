import { failure } from "./error.ts";

/** What differs between browsers and Node. Each entry point installs its own. */
export interface Platform {
  /** Where Ortolan's own files are, unless `env.wasm.baseUrl` says otherwise. */
  home: string;
  /** Reads a URL, or in Node also a path. */
  read(location: string): Promise<Uint8Array>;
  /** Reads a file in the folder of the model at `model`. `relative` is a clean path that does not climb out of it. */
  readBeside(model: string, relative: string): Promise<Uint8Array>;
}

export const platform: Platform = { home: "", read: download, readBeside: downloadBeside };

export const readFailure = (location: string, cause: unknown) =>
  failure("READ_FAILED", `cannot read ${location}: ${cause instanceof Error ? cause.message : cause}`, cause);

export async function download(url: string): Promise<Uint8Array> {
  try {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`HTTP status ${response.status}`);
    return new Uint8Array(await response.arrayBuffer());
  } catch (cause) {
    throw readFailure(url, cause);
  }
}

export async function downloadBeside(model: string, relative: string): Promise<Uint8Array> {
  const base = new Request(model).url;
  // Encoding keeps the location a file name: "%2e%2e" does not become "..", nor "?" a query.
  const path = relative.split("/").map(encodeURIComponent).join("/");
  if (!URL.canParse(path, base)) throw readFailure(relative, "the model's URL has no folder");
  return download(new URL(path, base).href);
}
