import { nameOf, type Transfer } from "./download.ts";
import { failure, reasonOf } from "./error.ts";
import { impostor } from "./impostors.ts";
import type { CheckedOptions } from "./options.ts";
import { platform } from "./platform.ts";

export function locationOf(source: unknown): string | undefined {
  return typeof source === "string" || source instanceof URL ? String(source) : undefined;
}

export function isBuffer(source: unknown): source is ArrayBufferLike {
  return /^\[object (Shared)?ArrayBuffer]$/.test(Object.prototype.toString.call(source));
}

/** Bytes that the caller already has are not copied. */
async function bytesOf(source: unknown, what: string, transfer: Transfer): Promise<Uint8Array> {
  const location = locationOf(source);
  if (location !== undefined) return platform.read(location, transfer);
  if (ArrayBuffer.isView(source)) return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  if (isBuffer(source)) return new Uint8Array(source);
  if (source instanceof Blob) return new Uint8Array(await source.arrayBuffer());
  throw failure("INVALID_INPUT", `${what} must be a URL, a path, a Blob, an ArrayBuffer or a Uint8Array`);
}

/** Refuses what is plainly not the file that was wanted. */
function genuine(bytes: Uint8Array, code: string, what: string): Uint8Array {
  const found = impostor(bytes);
  if (found) throw failure(code, `${what} is ${found}`);
  return bytes;
}

export async function readModel(source: unknown, transfer: Transfer): Promise<Uint8Array> {
  const location = locationOf(source);
  const what = location === undefined ? "the model" : `the model at ${nameOf(location)}`;
  return genuine(await bytesOf(source, "the model", transfer), "MALFORMED_MODEL", what);
}

/** Finds each file in the options, or else beside the model. The runtime reports one that is in neither. */
export async function readExternalData(
  locations: readonly string[],
  options: CheckedOptions,
  model: string | undefined,
): Promise<Map<string, Uint8Array>> {
  const sources = new Map(options.externalData.map(({ path, data }) => [path.replace(/^(\.\/)+/, ""), data]));
  const files = new Map<string, Uint8Array>();
  // One at a time, so that a model cannot start thousands of requests by naming files that do not exist.
  for (const location of locations) {
    const what = `the external data file "${location}"`;
    const unavailable = (cause: Error) => {
      throw failure("EXTERNAL_DATA", `${what} is unavailable (${reasonOf(cause)})`, cause);
    };
    const bytes = sources.has(location)
      ? await bytesOf(sources.get(location), what, options)
      : model !== undefined && (await platform.readBeside(model, location, options).catch(unavailable));
    if (bytes) files.set(location, genuine(bytes, "EXTERNAL_DATA", what));
  }
  return files;
}
