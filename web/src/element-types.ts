/** The array that holds each element type. Types without a JavaScript array keep their bits in an unsigned one. */
export interface DataTypeMap {
  float32: Float32Array;
  uint8: Uint8Array;
  int8: Int8Array;
  uint16: Uint16Array;
  int16: Int16Array;
  int32: Int32Array;
  int64: BigInt64Array;
  string: string[];
  bool: Uint8Array;
  /** A Float16Array where the engine has one. */
  float16: Uint16Array;
  float64: Float64Array;
  uint32: Uint32Array;
  uint64: BigUint64Array;
  bfloat16: Uint16Array;
  float8e4m3fn: Uint8Array;
  float8e4m3fnuz: Uint8Array;
  float8e5m2: Uint8Array;
  float8e5m2fnuz: Uint8Array;
  uint4: Uint8Array;
  int4: Int8Array;
  float4e2m1: Uint8Array;
  float8e8m0: Uint8Array;
  uint2: Uint8Array;
  int2: Int8Array;
  float6e2m3: Uint8Array;
  float6e3m2: Uint8Array;
}

export type TensorType = keyof DataTypeMap;
/** onnxruntime-web's types. Declarations default to these, because programs for it list them exhaustively. */
export type CommonType = Exclude<TensorType, "bfloat16" | `float${8 | 6 | 4}e${string}` | "uint2" | "int2">;
export type NumericData = DataTypeMap[Exclude<TensorType, "string">];

export interface ArrayClass {
  new (buffer: ArrayBufferLike, byteOffset?: number, length?: number): NumericData;
  from(values: ArrayLike<unknown>, convert: (value: never) => unknown): NumericData;
  readonly name: string;
  readonly BYTES_PER_ELEMENT: number;
}

export interface ElementType {
  name: TensorType;
  /** The number in ONNX's TensorProto.DataType. */
  number: number;
  /** Absent for strings. */
  array?: ArrayClass;
  /** How many elements one entry of the array holds. */
  packing: number;
  /** Set where the array holds encoded values, so that a list of numbers cannot be put in it. */
  encoded: boolean;
}

const Float16Array = (globalThis as { Float16Array?: unknown }).Float16Array;

const table: [TensorType, number, unknown, number?][] = [
  ["float32", 1, Float32Array],
  ["uint8", 2, Uint8Array],
  ["int8", 3, Int8Array],
  ["uint16", 4, Uint16Array],
  ["int16", 5, Int16Array],
  ["int32", 6, Int32Array],
  ["int64", 7, BigInt64Array],
  ["string", 8, undefined],
  ["bool", 9, Uint8Array],
  ["float16", 10, Float16Array ?? Uint16Array],
  ["float64", 11, Float64Array],
  ["uint32", 12, Uint32Array],
  ["uint64", 13, BigUint64Array],
  ["bfloat16", 16, Uint16Array],
  ["float8e4m3fn", 17, Uint8Array],
  ["float8e4m3fnuz", 18, Uint8Array],
  ["float8e5m2", 19, Uint8Array],
  ["float8e5m2fnuz", 20, Uint8Array],
  ["uint4", 21, Uint8Array, 2],
  ["int4", 22, Int8Array, 2],
  ["float4e2m1", 23, Uint8Array, 2],
  ["float8e8m0", 24, Uint8Array],
  ["uint2", 25, Uint8Array, 4],
  ["int2", 26, Int8Array, 4],
  ["float6e2m3", 27, Uint8Array, 4 / 3],
  ["float6e3m2", 28, Uint8Array, 4 / 3],
];

export const elementTypes: readonly ElementType[] = table.map(([name, number, array, packing = 1]) => ({
  name,
  number,
  array: array as ArrayClass | undefined,
  packing,
  encoded: packing > 1 || (name.includes("float") && !(array as ArrayClass).name.startsWith("Float")),
}));

export const typeByName: ReadonlyMap<unknown, ElementType> = new Map(elementTypes.map((type) => [type.name, type]));
export const typeByNumber: ReadonlyMap<unknown, ElementType> = new Map(elementTypes.map((type) => [type.number, type]));

/** The class name of a typed array. Unlike `instanceof`, it also holds for one from another realm. */
export function arrayName(data: unknown): string | undefined {
  return ArrayBuffer.isView(data) ? (data as Uint8Array)[Symbol.toStringTag] : undefined;
}
