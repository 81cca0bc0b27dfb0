import { execFileSync } from "node:child_process";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import type { Kernels, SessionOptions } from "../../web/src/index.ts";
import { launch, openPage } from "../lib/browser.ts";
import { dist, root } from "../lib/project.ts";
import { serve } from "../lib/server.ts";
import type { Case, Outcome } from "./run.ts";

export interface Provider {
  name: string;
  /** Present for a provider that runs through the script tag. The other one runs in native Go. */
  browser?: { options: SessionOptions; flags?: string[] };
}

const wasm = (kernels: Kernels) => ({ options: { executionProviders: [{ name: "wasm", kernels }] } });

export const providers: Provider[] = [
  { name: "go" },
  { name: "wasm", browser: wasm("relaxed-simd") },
  { name: "wasm-simd", browser: wasm("simd") },
  { name: "wasm-portable", browser: wasm("portable") },
];

/** A tab takes this many cases at a time. */
const BATCH = 25;
const MAX_TABS = 4;

/** Gives an outcome for each case. */
export async function runOn({ browser: setup }: Provider, folder: string, cases: Case[]): Promise<Outcome[]> {
  if (!setup) {
    const input = JSON.stringify(cases.map(({ name }) => join(folder, name)));
    const options = { cwd: root, input, encoding: "utf8", maxBuffer: 1 << 28 } as const;
    return JSON.parse(execFileSync("go", ["run", "./scripts/conformance/native"], options));
  }
  const entryPoints = [join(root, "scripts", "conformance", "page.ts")];
  const { outputFiles } = await build({ entryPoints, bundle: true, write: false, globalName: "conformance" });
  const browser = await launch(setup.flags);
  const server = await serve({ "/dist/": dist, "/cases/": folder });
  const batches: Outcome[][] = [];
  const work = async () => {
    const tab = await openPage(browser, server.origin, ["/dist/ortolan.min.js"]);
    await tab.addScriptTag({ content: outputFiles[0]?.text ?? "" });
    while (batches.length * BATCH < cases.length) {
      const index = batches.push([]) - 1;
      const args = [cases.slice(index * BATCH, (index + 1) * BATCH), setup.options];
      batches[index] = await tab.evaluate(`conformance.run(...${JSON.stringify(args)})`);
    }
  };
  try {
    await Promise.all(Array.from({ length: Math.min(availableParallelism(), MAX_TABS) }, work));
    return batches.flat();
  } finally {
    server.close();
    await browser.close();
  }
}
