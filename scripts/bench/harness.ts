import { join } from "node:path";
import { build } from "esbuild";
import { launch, openPage } from "../lib/browser.ts";
import { dist, root } from "../lib/project.ts";
import { modelFolder } from "../lib/real-models.ts";
import { serve } from "../lib/server.ts";
import { exportFolder } from "./exports.ts";
import type { harness } from "./page.ts";
import type { Workload } from "./workloads.ts";

export type Harness = typeof harness;

/** Outputs must agree to this share of their range. */
export const toleranceOf = (workload: Workload) => workload.tolerance ?? 1e-3;

/** Where the page finds a workload's model. */
export const urlOf = ({ model, exported }: Workload) =>
  exported ? `/exports/${model}/model.onnx` : `/models/${model}.onnx`;

export function serveBenchmark() {
  const peer = join(root, "node_modules", "onnxruntime-web", "dist");
  return serve({ "/dist/": dist, "/peer/": peer, "/models/": modelFolder, "/exports/": exportFolder });
}

/** Opens a Chromium page with both runtimes, and returns the functions of page.ts. Flags give it WebGPU. */
export async function openHarness(
  gpuFlags?: string[],
  threads = 1,
): Promise<{ page: Harness; version: string; close(): Promise<void> }> {
  const server = await serveBenchmark();
  const browser = await launch(gpuFlags);
  const tab = await openPage(browser, server.origin, [
    "/dist/ortolan.min.js",
    `/peer/ort.${gpuFlags ? "webgpu" : "wasm"}.min.js`,
  ]);
  const entryPoints = [join(root, "scripts", "bench", "page.ts")];
  const { outputFiles } = await build({ entryPoints, bundle: true, write: false, globalName: "bench" });
  await tab.addScriptTag({ content: outputFiles[0]?.text ?? "" });
  const page = new Proxy({} as Harness, {
    get:
      (_, name: string) =>
      (...args: unknown[]) =>
        tab.evaluate(`bench.harness.${name}(...${JSON.stringify(args)})`),
  });
  await page.useThreads(threads);
  const close = async () => {
    await browser.close();
    server.close();
  };
  return { page, version: browser.version(), close };
}
