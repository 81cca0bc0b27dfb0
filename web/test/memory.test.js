// Real models stay within the promised memory. It does not depend on the engine, so this runs in Node.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { harnessIn, urlOf } from "../../scripts/bench/harness.ts";
import { inNode } from "../../scripts/bench/host.ts";
import { boundOf } from "../../scripts/bench/memory.ts";
import { languageModels, realModels } from "../../scripts/bench/workloads.ts";

const { page, close } = await harnessIn(await inNode());
after(close);

for (const workload of [...realModels, ...languageModels]) {
  test(`${workload.name} stays within its memory`, async () => {
    const footprint = await page.footprint({ ...workload, picture: undefined }, urlOf(workload), "wasm");
    const { peak, weights, activations } = footprint;
    assert.ok(activations > 0 && peak > weights + activations, `${JSON.stringify(footprint)} cannot be right`);
    assert.ok(peak <= boundOf(footprint), `the peak is ${peak} bytes, and the bound is ${boundOf(footprint)}`);
  });
}
