// The further columns of `npm run bench -- --webgpu`.
import type { Calls } from "./gpu-calls.ts";
import type { Harness } from "./harness.ts";
import type { Workload } from "./workloads.ts";

const dispatches = (calls: Calls) => (calls.dispatchWorkgroups ?? 0) + (calls.dispatchWorkgroupsIndirect ?? 0);

const created = (calls: Calls) =>
  Object.entries(calls).reduce((sum, [name, count]) => sum + (name.startsWith("create") ? count : 0), 0);

const counts: Record<string, (calls: Calls) => number> = {
  Dispatches: dispatches,
  Submits: (calls) => calls.submit ?? 0,
  Readbacks: (calls) => calls.mapAsync ?? 0,
  "Objects created": created,
};

export const gpuColumns = [...Object.keys(counts), "Steps on the CPU"];

/** Counts one repeated run. Each count is Ortolan's, and then the peer's. */
export async function gpuCells(page: Harness, workload: Workload): Promise<string[]> {
  const { ours, peer } = await page.calls(workload);
  const { steps } = await page.placement();
  const onCpu = steps.filter((step) => step.provider !== "webgpu").length;
  return [...Object.values(counts).map((count) => `${count(ours)} / ${count(peer)}`), `${onCpu} of ${steps.length}`];
}
