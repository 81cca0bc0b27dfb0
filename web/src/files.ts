import { failure } from "./error.ts";
import type { SessionOptions } from "./options.ts";
import { platform } from "./platform.ts";

export function locationOf(source: unknown): string | undefined {
  return typeof source === "string" || source instanceof URL ? String(source) : undefined;
}

export function isBuffer(source: unknown): source is ArrayBufferLike {
  return /^\[object (Shared)?ArrayBuffer]$/.test(Object.prototype.toString.call(source));
}

/** Bytes that the caller already has are not copied. */
export async function bytesOf(source: unknown, what: string): Promise<Uint8Array> {
  const location = locationOf(source);
  if (location !== undefined) return platform.read(location);
  if (ArrayBuffer.isView(source)) return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  if (isBuffer(source)) return new Uint8Array(source);
  if (source instanceof Blob) return new Uint8Array(await source.arrayBuffer());
  throw failure("INVALID_INPUT", `${what} must be a URL, a path, a Blob, an ArrayBuffer or a Uint8Array`);
}

/** Finds each file in the options, or else beside the model. The runtime reports one that is in neither. */
export async function readExternalData(
  locations: readonly string[],
  supplied: Required<SessionOptions>["externalData"],
  model: string | undefined,
): Promise<Map<string, Uint8Array>> {
  const sources = new Map(
    supplied
      .map((entry) => (typeof entry === "string" ? { path: entry, data: entry } : entry))
      .map(({ path, data }) => [String(path).replace(/^(\.\/)+/, ""), data]),
  );
  const files = new Map<string, Uint8Array>();
  // One at a time, so that a model cannot start thousands of requests by naming files that do not exist.
  for (const location of locations) {
    if (sources.has(location)) {
      files.set(location, await bytesOf(sources.get(location), `the external data "${location}"`));
    } else if (model !== undefined) {
      const bytes = await platform.readBeside(model, location).catch((cause: Error) => {
        throw failure("EXTERNAL_DATA", `the external data file "${location}" is unavailable (${cause.message})`, cause);
      });
      files.set(location, bytes);
    }
  }
  return files;
}
