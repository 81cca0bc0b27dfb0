import { type Host, inChromium, remote } from "./host.ts";
import type { harness } from "./page.ts";
import type { Workload } from "./workloads.ts";

export type Harness = typeof harness;

/** Outputs must agree to this share of their range. */
export const toleranceOf = (workload: Workload) => workload.tolerance ?? 1e-3;

/** Where the page finds a workload's model. */
export const urlOf = ({ model, exported }: Workload) =>
  exported ? `/exports/${model}/model.onnx` : `/models/${model}.onnx`;

/** Opens a page with both runtimes, and returns the functions of page.ts. Closing it closes the host. */
export async function harnessIn(host: Host, threads = 1): Promise<{ page: Harness; close(): Promise<void> }> {
  const tab = await host.open("page.ts");
  const page = remote<Harness>(tab, "bench.harness");
  await page.start([host.ours, host.peer], threads);
  return { page, close: () => tab.close().finally(host.close) };
}

/** Is `harnessIn` for Chromium. Flags give it WebGPU. */
export const openHarness = async (gpuFlags?: string[], threads = 1) => harnessIn(await inChromium(gpuFlags), threads);

/** Node has no canvas, so this gives the workloads the pictures that Chromium draws for them. */
export async function drawPictures(workloads: Workload[]): Promise<void> {
  const pictured = workloads.filter(({ picture }) => picture);
  if (pictured.length === 0) return;
  const { page, close } = await openHarness();
  for (const workload of pictured) workload.inputs = [await page.draw(workload)];
  await close();
}
