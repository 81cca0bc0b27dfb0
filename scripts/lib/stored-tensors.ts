// Tensors as JSON, in which form they travel between Node and a page.
import { readFileSync } from "node:fs";
import { decodeTensor } from "../conformance/decode.ts";

export interface StoredTensor {
  type: string;
  dims: number[];
  strings?: string[];
  /** The name of the typed array that holds the elements, and its bytes in base64. */
  holder?: string;
  bytes?: string;
}

/** Reads a TensorProto, such as those of ONNX's backend tests. */
export function readTensor(path: string): StoredTensor {
  const { type, dims, data } = decodeTensor(readFileSync(path));
  if (Array.isArray(data)) return { type, dims: [...dims], strings: data };
  return { type, dims: [...dims], holder: data.constructor.name, bytes: Buffer.from(data.buffer).toString("base64") };
}

export function storeTensor(data: Float32Array | BigInt64Array, dims: number[]): StoredTensor {
  const type = data instanceof Float32Array ? "float32" : "int64";
  return { type, dims, holder: data.constructor.name, bytes: Buffer.from(data.buffer).toString("base64") };
}
