import { checkContents, checkGpuContents, invalid } from "./contents.ts";
import { arrayName, type DataTypeMap, elementTypes, type TensorType, typeByName } from "./element-types.ts";
import {
  encodeImage,
  type FromImageOptions,
  type ImageSource,
  readImage,
  type ToImageOptions,
  writeImage,
} from "./image.ts";
import type { OutputLocation } from "./options.ts";
import { defer, type Unread, unreadOf } from "./unread.ts";
import type { GpuBuffer } from "./webgpu-types.ts";

type PlainData = readonly number[] | readonly bigint[] | readonly boolean[] | readonly string[];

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
    return unreadOf(this) || this.cpuData ? "cpu" : this.gpu ? "gpu-buffer" : "none";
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

// Node would print an accessor in place of deferred data. It prints what this returns in the usual way.
Object.defineProperty(Tensor.prototype, Symbol.for("nodejs.util.inspect.custom"), {
  configurable: true,
  writable: true,
  value(this: Tensor) {
    const deferred = Object.getOwnPropertyDescriptor(this, "cpuData")?.get;
    return deferred ? Object.assign(Object.create(Tensor.prototype), this) : this;
  },
});

export function unreadTensor(unread: Unread, dims: readonly number[]): Tensor {
  const fields = { type: unread.elementType.name, dims, size: unread.size };
  return defer(Object.assign(Object.create(Tensor.prototype), fields), "cpuData", unread);
}
