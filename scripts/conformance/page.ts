// Runs in the page, after the script tag.
import type * as Ortolan from "../../web/src/index.ts";
import { type Case, runCases } from "./run.ts";

declare const ortolan: typeof Ortolan;

/** Files that are joined end to end, because a request for each would take longer than its case. */
export interface Bundle {
  url: string;
  files: { path: string; size: number }[];
}

export async function run(cases: Case[], options: Ortolan.SessionOptions, bundle: Bundle) {
  const bytes = new Uint8Array(await (await fetch(bundle.url)).arrayBuffer());
  const files = new Map<string, Uint8Array>();
  let offset = 0;
  for (const { path, size } of bundle.files) {
    files.set(path, bytes.subarray(offset, offset + size));
    offset += size;
  }
  const host = {
    library: ortolan,
    model: (path: string) => files.get(path) ?? `/cases/${path}`,
    read(path: string) {
      const file = files.get(path);
      if (!file) throw new Error(`${path} is missing`);
      return file;
    },
  };
  return runCases(host, cases, options);
}
