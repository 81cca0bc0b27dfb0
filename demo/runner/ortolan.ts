// Loads Ortolan as any worker would, from the script-tag build.
import type * as Ortolan from "../../web/src/index.ts";

declare function importScripts(url: string): void;

importScripts("ortolan.min.js");

export const { env, InferenceSession, inspect, Tensor } = (globalThis as unknown as { ortolan: typeof Ortolan })
  .ortolan;
export type { Ortolan };

export async function timed<Result>(work: () => Promise<Result>): Promise<[Result, milliseconds: number]> {
  const start = performance.now();
  const result = await work();
  return [result, performance.now() - start];
}
