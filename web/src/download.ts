import { failure } from "./error.ts";

/** How far one file has come. */
export interface Progress {
  /** The URL or the path. */
  file: string;
  loaded: number;
  /** Undefined while the size is unknown. It equals `loaded` in the last report of each file, and in no other. */
  total: number | undefined;
}

export interface Transfer {
  /** Stops the loading, which then rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Is called as the model and each external data file arrive. */
  onProgress?(progress: Progress): void;
}

/** Settles as the work does, or with the signal's reason as soon as it is aborted. Shared work goes on. */
export function abortable<Result>(signal: AbortSignal | undefined, work: () => Promise<Result>): Promise<Result> {
  if (!signal) return work();
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const abort = () => reject(signal.reason);
    signal.addEventListener("abort", abort);
    work()
      .then(resolve, reject)
      .finally(() => signal.removeEventListener("abort", abort));
  });
}

export const readFailure = (location: string, cause: unknown) =>
  failure("READ_FAILED", `cannot read ${nameOf(location)}: ${cause instanceof Error ? cause.message : cause}`, cause);

/** A data URL is too long for a message. */
export const nameOf = (location: string) => (location.startsWith("data:") ? "a data URL" : location);

/** Gives a successful response. */
export async function request(url: string, signal?: AbortSignal): Promise<Response> {
  const response = await fetch(url, { signal }).catch((cause) => {
    throw readFailure(url, cause);
  });
  if (response.ok) return response;
  // A body that nobody reads holds its connection until it is collected.
  response.body?.cancel().catch(() => {});
  throw readFailure(url, `HTTP status ${response.status}`);
}

export async function bodyOf(response: Response, file: string, { onProgress }: Transfer = {}): Promise<Uint8Array> {
  const fail = (cause: unknown) => Promise.reject(readFailure(file, cause));
  if (!onProgress || !response.body) return new Uint8Array(await response.arrayBuffer().catch(fail));
  const { headers, body } = response;
  // The length is that of the compressed bytes. Another origin may hide the encoding, and then `loaded` passes it.
  const declared = headers.has("Content-Encoding") ? 0 : Number(headers.get("Content-Length"));
  const reader = body.getReader();
  const chunks: Uint8Array[] = [];
  let loaded = 0;
  try {
    for (;;) {
      if (loaded !== declared || loaded === 0) {
        onProgress({ file, loaded, total: loaded < declared ? declared : undefined });
      }
      const { value } = await reader.read().catch(fail);
      if (!value) break;
      chunks.push(value);
      loaded += value.length;
    }
  } finally {
    reader.cancel().catch(() => {});
  }
  onProgress({ file, loaded, total: loaded });
  const bytes = new Uint8Array(loaded);
  for (let chunk = chunks.pop(); chunk; chunk = chunks.pop()) {
    loaded -= chunk.length;
    bytes.set(chunk, loaded);
  }
  return bytes;
}

export async function download(url: string, transfer?: Transfer): Promise<Uint8Array> {
  return bodyOf(await request(url, transfer?.signal), url, transfer);
}

export async function downloadBeside(model: string, relative: string, transfer?: Transfer): Promise<Uint8Array> {
  const base = new Request(model).url;
  // Encoding keeps the location a file name: "%2e%2e" does not become "..", nor "?" a query.
  const path = relative.split("/").map(encodeURIComponent).join("/");
  if (/^(blob|data):/.test(base)) throw readFailure(relative, "the model's URL has no folder");
  return download(new URL(path, base).href, transfer);
}
