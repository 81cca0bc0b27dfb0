// Real models, from the script tag in Chromium, beside onnxruntime-web.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { openHarness, toleranceOf, urlOf } from "../../scripts/bench/harness.ts";
import { encoderInputs, paragraph, phonemes, sentence, voiceInputs } from "../../scripts/bench/language.ts";
import { languageModels, others, realModels } from "../../scripts/bench/workloads.ts";

const { page, close } = await openHarness();
after(close);

async function agrees(t, workload, dims) {
  for (const { output, range, error } of await page.compare(workload)) {
    assert.ok(range > 0.5, `the input barely moves ${output}: its range is ${range}`);
    assert.ok(error <= toleranceOf(workload), `${output} differs by ${error} of its range at [${dims}]`);
    t.diagnostic(`[${dims}] ${output}: ${error.toExponential(1)} of the range`);
  }
}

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
      await page.load(urlOf(workload), kernels);
      for (const dims of [workload.dims, ...(moreSizes[workload.model] ?? [])]) {
        await agrees(t, { ...workload, dims }, dims);
        const { steps } = await page.placement();
        assert.deepEqual(
          steps.filter((step) => step.provider !== "simd"),
          [],
        );
      }
    });
  }
}

const texts = [encoderInputs(sentence), encoderInputs(paragraph.slice(0, 37), sentence)];
const languageInputs = {
  minilm: texts,
  "minilm-quantized": texts,
  piper: [voiceInputs(phonemes.slice(0, 32)), voiceInputs(phonemes.slice(0, 20))],
};

for (const [model, runs] of Object.entries(languageInputs)) {
  const workload = languageModels.find((candidate) => candidate.model === model);
  for (const kernels of ["relaxed-simd", "simd"]) {
    test(`${model} agrees with the peer on the ${kernels} kernels`, async (t) => {
      await page.load(urlOf(workload), kernels);
      for (const inputs of runs) await agrees(t, { ...workload, inputs }, inputs[0].dims);
      const { steps } = await page.placement();
      if (model === "minilm") assert.equal(steps.filter((step) => step.primitive === "Attention").length, 6);
    });
  }
}
