// Checks that the fields of a tensor agree, whichever class it has.
import {
  arrayName,
  type DataTypeMap,
  type ElementType,
  type NumericData,
  type TensorType,
  typeByName,
} from "./element-types.ts";
import { failure } from "./error.ts";
import type { GpuBuffer } from "./webgpu-types.ts";

type TensorData = DataTypeMap[TensorType];

export const invalid = (subject: string, problem: string) => failure("INVALID_INPUT", `${subject} ${problem}`);

/** Other arrays that a type takes as they are. */
const alsoAccepted: Partial<Record<TensorType, string>> = {
  uint8: "Uint8ClampedArray",
  float16: "Uint16Array",
  int4: "Uint8Array",
  int2: "Uint8Array",
};

function checkData(subject: string, { name, array, encoded }: ElementType, data: unknown): TensorData {
  if (!array) {
    if (Array.isArray(data) && data.every((element) => typeof element === "string")) return data;
    throw invalid(subject, "has type string, so its data must be an array of strings");
  }
  const given = arrayName(data);
  if (given === array.name) return data as NumericData;
  if (given !== undefined && given === alsoAccepted[name]) {
    const { buffer, byteOffset, length } = data as NumericData;
    return new array(buffer, byteOffset, length);
  }
  if (Array.isArray(data) && !encoded) {
    try {
      return array.from(data, array.name.startsWith("Big") ? BigInt : name === "bool" ? Boolean : Number);
    } catch (cause) {
      throw invalid(subject, `has an element that is no ${name}: ${cause}`);
    }
  }
  throw invalid(subject, `has type ${name}, so its data must be a ${array.name}`);
}

interface Extents {
  elementType: ElementType;
  dims: readonly number[];
  size: number;
}

/** A tensor's fields, once they are known to agree. */
export type Contents = Extents & { data: TensorData };
export type GpuContents = Extents & { buffer: GpuBuffer };

export const byteSize = ({ array, packing }: ElementType, size: number): number =>
  Math.ceil(size / packing) * (array?.BYTES_PER_ELEMENT ?? 0);

function checkType(subject: string, type: unknown): ElementType {
  const elementType = typeByName.get(type);
  if (!elementType) throw invalid(subject, `has the unsupported type ${String(type)}`);
  return elementType;
}

/** Returns the number of elements. */
export function checkDims(subject: string, dims: unknown): number {
  if (!Array.isArray(dims) || !dims.every((extent) => Number.isSafeInteger(extent) && extent >= 0)) {
    throw invalid(subject, `has the dims ${String(dims)}; expected an array of whole numbers of 0 or more`);
  }
  return dims.reduce((count: number, extent: number) => extent && count * extent, 1);
}

/** Checks the fields of our own and of foreign tensors. `subject` starts each error message. */
export function checkContents(subject: string, type: unknown, given: unknown, shape: unknown): Contents {
  const elementType = checkType(subject, type);
  const data = checkData(subject, elementType, given);
  const dims = (shape ?? [data.length * elementType.packing]) as number[];
  const size = checkDims(subject, dims);
  if (Math.ceil(size / elementType.packing) !== data.length) {
    throw invalid(subject, `has the dims [${dims}] (size ${size}), which do not match its data length, ${data.length}`);
  }
  return { elementType, data, dims, size };
}

/** GPUBufferUsage.STORAGE */
const STORAGE = 128;

export function checkGpuContents(
  subject: string,
  type: unknown,
  buffer: GpuBuffer,
  dims: readonly number[],
): GpuContents {
  const elementType = checkType(subject, type);
  const size = checkDims(subject, dims);
  const bytes = 4 * Math.ceil(byteSize(elementType, size) / 4);
  if (!elementType.array) throw invalid(subject, "has type string, which cannot be on a GPU");
  if (!(buffer?.size >= bytes && buffer.usage & STORAGE)) {
    const found = `${buffer?.size} bytes and the usage ${buffer?.usage}`;
    throw invalid(subject, `needs a GPUBuffer of ${bytes} bytes with the STORAGE usage, and its buffer has ${found}`);
  }
  return { elementType, buffer, dims, size };
}
