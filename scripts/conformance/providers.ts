import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import type { Kernels, SessionOptions } from "../../web/src/index.ts";
import { launch, openPage } from "../lib/browser.ts";
import { TEST_GPU } from "../lib/gpu.ts";
import { dist, root } from "../lib/project.ts";
import { serve } from "../lib/server.ts";
import type { Bundle } from "./page.ts";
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
  { name: "webgpu", browser: { options: { executionProviders: ["webgpu"] }, flags: TEST_GPU } },
  { name: "webgpu-without-adapter", browser: { options: { executionProviders: ["webgpu"] } } },
];

/** A tab takes this many cases at a time. */
const BATCH = 25;
const MAX_TABS = 4;

/** Leaves out a model that may have external data. It is loaded by its URL, so that the data is sought beside it. */
function writeBundle(folder: string, cases: Case[], target: string): Bundle["files"] {
  const paths = cases.flatMap(({ name, dataSets }) => [
    `${name}/model.onnx`,
    ...dataSets.flatMap((set) => readdirSync(join(folder, name, set)).map((file) => `${name}/${set}/${file}`)),
  ]);
  const files = paths
    .map((path) => ({ path, bytes: readFileSync(join(folder, path)) }))
    .filter(({ path, bytes }) => path.endsWith(".pb") || !bytes.includes("location"));
  writeFileSync(target, Buffer.concat(files.map(({ bytes }) => bytes)));
  return files.map(({ path, bytes }) => ({ path, size: bytes.length }));
}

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
  const bundles = mkdtempSync(join(tmpdir(), "ortolan-"));
  const server = await serve({ "/dist/": dist, "/cases/": folder, "/bundles/": bundles });
  const batches: Outcome[][] = [];
  const work = async () => {
    const tab = await openPage(browser, server.origin, ["/dist/ortolan.min.js"]);
    await tab.addScriptTag({ content: outputFiles[0]?.text ?? "" });
    while (batches.length * BATCH < cases.length) {
      const index = batches.push([]) - 1;
      const batch = cases.slice(index * BATCH, (index + 1) * BATCH);
      const files = writeBundle(folder, batch, join(bundles, `${index}.bin`));
      const args = [batch, setup.options, { url: `/bundles/${index}.bin`, files }];
      batches[index] = await tab.evaluate(`conformance.run(...${JSON.stringify(args)})`);
    }
  };
  try {
    await Promise.all(Array.from({ length: Math.min(availableParallelism(), MAX_TABS) }, work));
    return batches.flat();
  } finally {
    server.close();
    rmSync(bundles, { recursive: true });
    await browser.close();
  }
}
