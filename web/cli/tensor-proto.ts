// ONNX's TensorProto, which .pb files hold.
import { typeByName } from "../src/element-types.ts";
import { InferenceSession, type Tensor } from "../src/index.ts";

const varint = (value: number): number[] =>
  value < 128 ? [value] : [(value % 128) + 128, ...varint(Math.floor(value / 128))];

const integer = (field: number, value: number) => Uint8Array.from([field << 3, ...varint(value)]);

function nested(field: number, ...parts: Uint8Array[]): Buffer {
  const size = parts.reduce((sum, part) => sum + part.length, 0);
  return Buffer.concat([Uint8Array.from([(field << 3) | 2, ...varint(size)]), ...parts]);
}

const text = (field: number, value: string) => nested(field, Buffer.from(value));

/** Makes the tensor the one initializer and output of a model, so that the runtime's decoder checks and reads it. */
export async function decodeTensorProto(file: Buffer): Promise<Tensor<Tensor.AnyType>> {
  const graph = nested(7, nested(5, text(8, "input"), file, text(8, "input")), nested(12, text(1, "input")));
  const session = await InferenceSession.create(graph).catch((cause) => {
    throw cause.code === "MALFORMED_MODEL" ? new Error("it is not an ONNX TensorProto") : cause;
  });
  const { input } = await session.run({});
  await session.release();
  return input as Tensor;
}

export function encodeTensorProto(name: string, { type, dims, data }: Tensor<Tensor.AnyType>): Buffer {
  const payload = Array.isArray(data)
    ? data.map((element) => text(6, element))
    : [nested(9, new Uint8Array(data.buffer, data.byteOffset, data.byteLength))];
  const number = typeByName.get(type)?.number as number;
  return Buffer.concat([...dims.map((extent) => integer(1, extent)), integer(2, number), text(8, name), ...payload]);
}
