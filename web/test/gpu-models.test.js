// Real models on WebGPU in Chromium, beside onnxruntime-web on the CPU.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { openHarness, toleranceOf, urlOf } from "../../scripts/bench/harness.ts";
import { realModels } from "../../scripts/bench/workloads.ts";
import { TEST_GPU } from "../../scripts/lib/gpu.ts";

const { page, close } = await openHarness(TEST_GPU);
after(close);

/** The software adapter is slow, so these take less than the benchmark gives them. */
const smaller = { "ocr-detection": [1, 3, 96, 160], "ocr-recognition": [1, 3, 48, 97] };

for (const workload of realModels.filter(({ picture }) => picture)) {
  test(`${workload.model} runs wholly on the GPU, with one readback`, async (t) => {
    await page.load(urlOf(workload), "webgpu", "simd");
    const { agreements, calls } = await page.compareCounting({
      ...workload,
      dims: smaller[workload.model] ?? workload.dims,
    });
    for (const { output, range, error } of agreements) {
      assert.ok(range > 0.5 && error <= toleranceOf(workload), `${output} differs by ${error} of its range, ${range}`);
      t.diagnostic(`${output}: ${error.toExponential(1)} of the range`);
    }
    const { steps, reason } = await page.placement();
    assert.deepEqual(new Set(steps.map((step) => step.provider)), new Set(["webgpu"]), reason);
    assert.deepEqual([calls.submit, calls.mapAsync], [1, 1]);
    assert.ok(calls.dispatchWorkgroups >= steps.length);
  });
}
