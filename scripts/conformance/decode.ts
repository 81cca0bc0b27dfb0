// Reads the .pb files of ONNX's backend tests, in Node or in a page.
import protobuf from "protobufjs";
import { type NumericData, type TensorType, typeByName, typeByNumber } from "../../web/src/element-types.ts";
import type { Scalar, ValueMetadata } from "../../web/src/values.ts";

/** A tensor's fields. A float16 is in a Uint16Array. */
export interface PlainTensor {
  type: TensorType;
  dims: readonly number[];
  data: NumericData | string[];
}

export type PlainValue = PlainTensor | PlainValue[] | Map<Scalar, Scalar> | null;

// An OptionalProto has its content where a SequenceProto has its members, so Members reads both.
const { root } = protobuf.parse(`syntax = "proto3";
  message Tensor { repeated int64 dims = 1; int32 type = 2; repeated float floats = 4; repeated int32 ints = 5;
    repeated string strings = 6; repeated int64 longs = 7; bytes raw = 9; repeated double doubles = 10;
    repeated uint64 unsigned = 11; }
  message Members { repeated bytes tensors = 3; repeated bytes sequences = 5; repeated bytes maps = 6;
    repeated bytes optionals = 7; }
  message Entries { repeated int64 keys = 3; repeated string names = 4; bytes values = 5; }`);

function read(name: string, bytes: Uint8Array) {
  const type = root.lookupType(name);
  return type.toObject(type.decode(bytes), { longs: String, defaults: true });
}

export function decodeTensor(bytes: Uint8Array): PlainTensor {
  const t = read("Tensor", bytes);
  const element = typeByNumber.get(t.type);
  if (!element) throw new Error(`a tensor has the ONNX type ${t.type}, which JavaScript lacks`);
  const [type, dims] = [element.name, t.dims.map(Number)];
  const holder = type === "float16" ? typeByName.get("uint16")?.array : element.array;
  if (!holder) return { type, dims, data: t.strings };
  if (t.raw.length > 0) return { type, dims, data: new holder(new Uint8Array(t.raw).buffer) };
  const listed = [t.floats, t.ints, t.longs, t.doubles, t.unsigned].flat();
  return { type, dims, data: holder.from(listed, holder.name.startsWith("Big") ? BigInt : Number) };
}

/** The files do not say what they hold, so the model's declaration decides. */
export function decodeValue(bytes: Uint8Array, declared: ValueMetadata): PlainValue {
  if (declared.isTensor) return decodeTensor(bytes);
  const members = (list: Uint8Array) =>
    Object.values<Uint8Array[]>(read("Members", list))
      .flat()
      .map((file) => decodeValue(file, declared.item));
  if (declared.kind === "sequence") return members(bytes);
  if (declared.kind === "optional") return members(bytes)[0] ?? null;
  const { keys, names, values } = read("Entries", bytes);
  const scalars = members(values).map((value) => (value as PlainTensor).data[0] as Scalar);
  return new Map([...keys.map(BigInt), ...names].map((key, i) => [key, scalars[i] as Scalar]));
}
