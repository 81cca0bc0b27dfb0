// Runs in the page, after the script tag.
import type * as Ortolan from "../../web/src/index.ts";
import { type Case, runCases } from "./run.ts";

declare const ortolan: typeof Ortolan;

async function read(url: string): Promise<Uint8Array> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} is missing`);
  return new Uint8Array(await response.arrayBuffer());
}

export const run = (cases: Case[], options: Ortolan.SessionOptions) =>
  runCases({ library: ortolan, folder: "/cases", read }, cases, options);
