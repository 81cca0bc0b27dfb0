import {
  arrayName,
  type DataTypeMap,
  type ElementType,
  elementTypes,
  type NumericData,
  type TensorType,
  typeByName,
} from "./element-types.ts";
import { failure } from "./error.ts";

type TensorData = DataTypeMap[TensorType];
type PlainData = readonly number[] | readonly bigint[] | readonly boolean[] | readonly string[];

const invalid = (subject: string, problem: string) => failure("INVALID_INPUT", `${subject} ${problem}`);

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

/** A tensor's fields, once they are known to agree. */
export interface Contents {
  elementType: ElementType;
  data: TensorData;
  dims: readonly number[];
  size: number;
}

/** Checks the fields of our own and of foreign tensors. `subject` starts each error message. */
export function checkContents(subject: string, type: unknown, given: unknown, shape: unknown): Contents {
  const elementType = typeByName.get(type);
  if (!elementType) throw invalid(subject, `has the unsupported type ${String(type)}`);
  const data = checkData(subject, elementType, given);
  const dims: unknown = shape ?? [data.length * elementType.packing];
  if (!Array.isArray(dims) || !dims.every((extent) => Number.isSafeInteger(extent) && extent >= 0)) {
    throw invalid(subject, `has the dims ${String(dims)}; expected an array of whole numbers of 0 or more`);
  }
  const size = dims.reduce((count: number, extent: number) => extent && count * extent, 1);
  if (Math.ceil(size / elementType.packing) !== data.length) {
    throw invalid(subject, `has the dims [${dims}] (size ${size}), which do not match its data length, ${data.length}`);
  }
  return { elementType, data, dims, size };
}

function inferType(data: unknown): TensorType {
  const name = arrayName(data) === "Uint8ClampedArray" ? "Uint8Array" : arrayName(data);
  const typed = name && elementTypes.find((type) => type.array?.name === name);
  if (typed) return typed.name;
  if (Array.isArray(data) && typeof data[0] === "string") return "string";
  if (Array.isArray(data) && typeof data[0] === "boolean") return "bool";
  throw invalid("a tensor", "needs a type, unless its data is a typed array, or a list of strings or booleans");
}

/** A dense array in row-major order. It uses the typed array that it is given, without a copy. */
export class Tensor<Type extends TensorType = TensorType> {
  readonly type: Type;
  dims: readonly number[];
  readonly size: number;
  private cpuData: DataTypeMap[Type] | undefined;

  constructor(type: Type, data: DataTypeMap[Type] | Uint8ClampedArray | PlainData, dims?: readonly number[]);
  constructor(data: DataTypeMap[Type] | Uint8ClampedArray | readonly boolean[], dims?: readonly number[]);
  constructor(first: unknown, second?: unknown, third?: unknown) {
    const contents =
      typeof first === "string"
        ? checkContents("a tensor", first, second, third)
        : checkContents("a tensor", inferType(first), first, second);
    this.type = contents.elementType.name as Type;
    this.dims = contents.dims;
    this.size = contents.size;
    this.cpuData = contents.data as DataTypeMap[Type];
  }

  get data(): DataTypeMap[Type] {
    if (!this.cpuData) throw invalid("the tensor", "is disposed");
    return this.cpuData;
  }

  get location(): "cpu" | "none" {
    return this.cpuData ? "cpu" : "none";
  }

  async getData(_releaseData?: boolean): Promise<DataTypeMap[Type]> {
    return this.data;
  }

  /** Returns a tensor that shares this one's data. */
  reshape(dims: readonly number[]): Tensor<Type> {
    return new Tensor(this.type, this.data, dims);
  }

  dispose(): void {
    this.cpuData = undefined;
  }
}

export declare namespace Tensor {
  type Type = TensorType;
  type DataType = TensorData;
}

export type TypedTensor<Type extends TensorType> = Tensor<Type>;
