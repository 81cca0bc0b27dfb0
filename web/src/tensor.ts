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
import {
  encodeImage,
  type FromImageOptions,
  type ImageSource,
  readImage,
  type ToImageOptions,
  writeImage,
} from "./image.ts";
import type { OutputLocation } from "./options.ts";
import type { GpuBuffer } from "./webgpu-types.ts";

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
function checkDims(subject: string, dims: unknown): number {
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

export interface GpuBufferOptions<Type extends TensorType> {
  /** The default is float32. */
  dataType?: Type;
  dims: readonly number[];
  /** Serves `getData`. */
  download?(): Promise<DataTypeMap[Type]>;
  /** Is called once, when the tensor lets go of the buffer. */
  dispose?(): void;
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
  declare private gpu?: GpuBufferOptions<Type> & { buffer: GpuBuffer; downloading?: Promise<DataTypeMap[Type]> };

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

  /** Makes a tensor of the first bytes of a buffer, which must belong to the session's device. */
  static fromGpuBuffer<Type extends TensorType = "float32">(
    buffer: GpuBuffer,
    options: GpuBufferOptions<Type>,
  ): Tensor<Type> {
    const { elementType, dims, size } = checkGpuContents(
      "a tensor",
      options?.dataType ?? "float32",
      buffer,
      options?.dims,
    );
    return Object.assign(Object.create(Tensor.prototype), {
      type: elementType.name,
      dims,
      size,
      gpu: { ...options, buffer },
    });
  }

  /** The same as the constructor, because no memory is pinned. */
  static fromPinnedBuffer<Type extends TensorType>(
    type: Type,
    data: DataTypeMap[Type],
    dims?: readonly number[],
  ): Tensor<Type> {
    return new Tensor(type, data, dims);
  }

  /** Makes a batch of one image. */
  static async fromImage<Type extends "float32" | "uint8" = "float32">(
    source: ImageSource,
    options?: FromImageOptions & { dataType?: Type },
  ): Promise<Tensor<Type>> {
    const { data, dims } = await readImage(source, options ?? {});
    return new Tensor(data as DataTypeMap[Type], dims);
  }

  toImageData(options?: ToImageOptions): ImageData {
    const { data, type, dims } = this;
    if (typeByName.get(type)?.encoded || Array.isArray(data) || type.endsWith("int64")) {
      throw invalid("the tensor", `has type ${type}, which cannot be an image`);
    }
    return writeImage(data as ArrayLike<number>, type, dims, options ?? {});
  }

  /** Gives a PNG. */
  toDataURL(options?: ToImageOptions): string {
    return encodeImage(this.toImageData(options));
  }

  get data(): DataTypeMap[Type] {
    if (!this.cpuData)
      throw invalid("the tensor", this.gpu ? "is on the GPU; await getData() to read it" : "is disposed");
    return this.cpuData;
  }

  get gpuBuffer(): GpuBuffer {
    if (!this.gpu) throw invalid("the tensor", this.cpuData ? "is not on the GPU" : "is disposed");
    return this.gpu.buffer;
  }

  /** "cpu", "gpu-buffer", or "none" once disposed. */
  get location(): OutputLocation {
    return this.cpuData ? "cpu" : this.gpu ? "gpu-buffer" : "none";
  }

  /** Brings a GPU tensor to the CPU. It keeps its buffer until `dispose`, unless `releaseData` is set. */
  async getData(releaseData?: boolean): Promise<DataTypeMap[Type]> {
    const { gpu } = this;
    if (!gpu) return this.data;
    if (!gpu.download) throw invalid("the tensor", "is on the GPU, and was made without a download function");
    gpu.downloading ??= gpu.download();
    const data = await gpu.downloading.catch((error) => {
      gpu.downloading = undefined;
      throw error;
    });
    if (this.gpu) this.cpuData = data;
    if (releaseData) this.releaseBuffer();
    return data;
  }

  /** Returns a tensor that shares this one's data. A GPU buffer stays this one's to dispose of. */
  reshape(dims: readonly number[]): Tensor<Type> {
    if (this.cpuData || !this.gpu) return new Tensor(this.type, this.data, dims);
    const reshaped = Tensor.fromGpuBuffer(this.gpu.buffer, { dataType: this.type, dims, download: this.gpu.download });
    if (reshaped.size !== this.size)
      throw invalid("the tensor", `has size ${this.size}, which does not match the dims [${dims}]`);
    return reshaped;
  }

  private releaseBuffer(): void {
    const { gpu } = this;
    if (!gpu) return;
    this.gpu = undefined;
    gpu.dispose?.();
  }

  dispose(): void {
    this.cpuData = undefined;
    this.releaseBuffer();
  }
}
