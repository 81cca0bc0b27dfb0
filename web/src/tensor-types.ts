// Gives the Tensor class the types that programs for onnxruntime-web name, and a constructor that infers from an array.
import type * as elements from "./element-types.ts";
import type { OutputLocation } from "./options.ts";
import { Tensor as TensorClass } from "./tensor.ts";
import type { GpuBuffer } from "./webgpu-types.ts";

type Dims = readonly number[];

export interface TensorConstructor extends Omit<typeof TensorClass, "prototype"> {
  readonly prototype: Tensor;
  new <Type extends Tensor.AnyType>(
    type: Type,
    data: elements.DataTypeMap[Type] | Uint8ClampedArray | readonly (number | bigint | boolean | string)[],
    dims?: Dims,
  ): Tensor<Type>;
  new (data: Float32Array, dims?: Dims): Tensor<"float32">;
  new (data: Float64Array, dims?: Dims): Tensor<"float64">;
  new (data: Int8Array, dims?: Dims): Tensor<"int8">;
  new (data: Int16Array, dims?: Dims): Tensor<"int16">;
  new (data: Int32Array, dims?: Dims): Tensor<"int32">;
  new (data: BigInt64Array, dims?: Dims): Tensor<"int64">;
  new (data: Uint8Array | Uint8ClampedArray, dims?: Dims): Tensor<"uint8">;
  new (data: Uint16Array, dims?: Dims): Tensor<"uint16">;
  new (data: Uint32Array, dims?: Dims): Tensor<"uint32">;
  new (data: BigUint64Array, dims?: Dims): Tensor<"uint64">;
  new (data: readonly string[], dims?: Dims): Tensor<"string">;
  new (data: readonly boolean[], dims?: Dims): Tensor<"bool">;
  new (type: Tensor.Type, data: Tensor.DataType | readonly Tensor.ElementType[], dims?: Dims): Tensor;
  new (data: Tensor.DataType, dims?: Dims): Tensor;
}

export type Tensor<Type extends Tensor.AnyType = Tensor.Type> = TensorClass<Type>;
export const Tensor = TensorClass as TensorConstructor;

export type TypedTensor<Type extends Tensor.AnyType> = Tensor<Type>;
export type OnnxValue = Tensor;

export declare namespace Tensor {
  type Type = elements.CommonType;
  /** Also has the types that onnxruntime-web lacks. */
  type AnyType = elements.TensorType;
  type DataTypeMap = Pick<elements.DataTypeMap, Type>;
  type DataType = DataTypeMap[Type];
  type ElementTypeMap = { [Name in Type]: Name extends "bool" ? boolean : DataTypeMap[Name][number] };
  type ElementType = ElementTypeMap[Type];
  type DataLocation = OutputLocation;
  type CpuPinnedDataTypes = Exclude<Type, "string">;
  type GpuBufferDataTypes = Exclude<Type, "string">;
  type GpuBufferType = GpuBuffer;
}
