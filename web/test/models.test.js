// Real models, from the script tag in Chromium, beside onnxruntime-web.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { openHarness, TOLERANCE } from "../../scripts/bench/harness.ts";
import { others, realModels } from "../../scripts/bench/workloads.ts";

const { page, close } = await openHarness();
after(close);

/** Each model's session also takes these sizes, in turn. */
const moreSizes = {
  "ocr-detection": [
    [1, 3, 96, 160],
    [2, 3, 224, 64],
  ],
  "ocr-recognition": [
    [1, 3, 48, 97],
    [2, 3, 48, 777],
  ],
  mobilenetv2: [[2, 3, 224, 224]],
};

// The direction classifier is left out: it is so sure of itself that any runtime gives 0 and 1.
for (const workload of [...realModels, others.find(({ model }) => model === "silero-v4")]) {
  for (const kernels of ["relaxed-simd", "simd"]) {
    test(`${workload.model} agrees with the peer on the ${kernels} kernels`, async (t) => {
      await page.load(`/models/${workload.model}.onnx`, kernels);
      for (const dims of [workload.dims, ...(moreSizes[workload.model] ?? [])]) {
        for (const { output, range, error } of await page.compare({ ...workload, dims })) {
          assert.ok(range > 0.5, `the input barely moves ${output}: its range is ${range}`);
          assert.ok(error <= TOLERANCE, `${output} differs by ${error} of its range at [${dims}]`);
          t.diagnostic(`[${dims}] ${output}: ${error.toExponential(1)} of the range`);
        }
        const { steps } = await page.placement();
        assert.deepEqual(
          steps.filter((step) => step.provider !== "simd"),
          [],
        );
      }
    });
  }
}
