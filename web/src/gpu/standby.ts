// A GPU takes a while to answer, and a small run would not go there anyway. So where the caller
// has named no provider, a small model starts on the CPU, and is loaded again at the first run that may pay.
import { type CheckedOptions, keepsOnGpu } from "../options.ts";
import type { Checked } from "../values.ts";

/** A copy of the file is held for the second load. */
const MAX_MODEL_BYTES = 1 << 20;
/** The products that the CPU does in the time of a round trip, as in webgpu/place.go. */
const ROUND_TRIP_WORK = 20e6;

export const STANDING_BY = "each run so far takes less than a round trip to a GPU";

export const mayStandBy = (model: Uint8Array, settings: CheckedOptions): boolean =>
  model.length <= MAX_MODEL_BYTES && !keepsOnGpu(settings);

/** An input that is on a GPU counts as endless. */
function countElements(values: Checked[]): number {
  let count = 0;
  for (const value of values) {
    count += "items" in value ? countElements(value.items) : "data" in value ? value.size : Infinity;
  }
  return count;
}

/** It supposes that each input element meets each weight and each other element once. */
export function mayPay(modelBytes: number, inputs: Checked[]): boolean {
  const elements = countElements(inputs);
  return elements * (modelBytes / Float32Array.BYTES_PER_ELEMENT + elements) > ROUND_TRIP_WORK;
}
