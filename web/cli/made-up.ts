// Makes up inputs, for the bench command and for the demo.
import { type ElementType, type TensorType, typeByName } from "../src/element-types.ts";
import type { TensorLike } from "../src/index.ts";

/** The bits of a float16 from 1/8 up to 1. */
const halfBits = (share: number) => 0x3000 + 0xc00 * share;

/**
 * Gives the same tensor each time. Floats vary between 0 and 1, and bytes over their range.
 * Other integers are 1, which is a valid token, index and mask in most models. Other encoded types are 0.
 */
export function madeUp(type: TensorType, dims: readonly number[]): TensorLike {
  const { array, packing, encoded } = typeByName.get(type) as ElementType;
  const length = Math.ceil(dims.reduce((a, b) => a * b, 1) / packing);
  if (!array) return { type, dims, data: Array(length).fill("a") };
  const data = new array(new ArrayBuffer(length * array.BYTES_PER_ELEMENT));
  const one = array.name.startsWith("Big") ? 1n : 1;
  for (let i = 0; i < length; i++) {
    const share = Math.abs(Math.sin((i + 1) ** 2));
    if (encoded) data[i] = type === "float16" ? halfBits(share) : 0;
    else if (type === "uint8") data[i] = 255 * share;
    else data[i] = type.startsWith("float") ? share : one;
  }
  return { type, dims, data };
}
