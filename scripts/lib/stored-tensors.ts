// Tensors as JSON, in which form they travel between Node and a page.
import { readFileSync } from "node:fs";
import protobuf from "protobufjs";
import { typeByNumber } from "../../web/src/element-types.ts";

export interface StoredTensor {
  type: string;
  dims: number[];
  strings?: string[];
  /** The name of the typed array that holds the elements, and its bytes in base64. */
  holder?: string;
  bytes?: string;
}

const TensorProto = protobuf
  .parse(`syntax = "proto3"; message T { repeated int64 dims = 1; int32 type = 2; repeated float floats = 4;
    repeated int32 ints = 5; repeated string strings = 6; repeated int64 longs = 7; bytes raw = 9; }`)
  .root.lookupType("T");

/** Reads a TensorProto, such as those of ONNX's backend tests. */
export function readTensor(path: string): StoredTensor {
  const t = TensorProto.toObject(TensorProto.decode(readFileSync(path)), { longs: String, defaults: true });
  const element = typeByNumber.get(t.type);
  if (!element) throw new Error(`${path} has the unknown element type ${t.type}`);
  const [type, dims] = [element.name, t.dims.map(Number)];
  if (!element.array) return { type, dims, strings: t.strings };
  const holder = (type === "float16" ? Uint16Array : element.array) as Uint16ArrayConstructor;
  const listed = [...t.floats, ...t.ints, ...t.longs.map(BigInt)];
  const bytes = Buffer.from(t.raw.length > 0 ? t.raw : holder.from(listed).buffer).toString("base64");
  return { type, dims, holder: holder.name, bytes };
}

export function storeTensor(data: Float32Array | BigInt64Array, dims: number[]): StoredTensor {
  const type = data instanceof Float32Array ? "float32" : "int64";
  return { type, dims, holder: data.constructor.name, bytes: Buffer.from(data.buffer).toString("base64") };
}
