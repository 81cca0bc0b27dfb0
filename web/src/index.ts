export type { Progress } from "./download.ts";
export { type Env, env } from "./env.ts";
export { OrtolanError } from "./error.ts";
export type {
  FromImageOptions,
  FromImageOptions as TensorFromImageBitmapOptions,
  FromImageOptions as TensorFromImageDataOptions,
  FromImageOptions as TensorFromImageElementOptions,
  FromImageOptions as TensorFromUrlOptions,
  ImageFormat,
  ImageSource,
  ImageTensorLayout,
  ToImageOptions,
  ToImageOptions as TensorToDataUrlOptions,
  ToImageOptions as TensorToImageDataOptions,
} from "./image.ts";
export { type Inspection, type InspectOptions, inspect, type MemoryPlan, type Problem } from "./inspect.ts";
export type { Kernels } from "./kernels.ts";
export type {
  ExternalDataFileDescription,
  ExternalDataFileType,
  FileSource as FileType,
  OutputLocation as OnnxValueDataLocation,
  RunOptions,
  SessionOptions,
} from "./options.ts";
export type { Placement, Step } from "./placement.ts";
export type { ChromeTrace, TraceEvent } from "./profiler.ts";
export { InferenceSession, type InferenceSessionFactory } from "./session.ts";
export type { GpuBufferOptions as TensorFromGpuBufferOptions } from "./tensor.ts";
export { type OnnxValue, Tensor, type TensorConstructor, type TypedTensor } from "./tensor-types.ts";
export type { Feed, TensorLike, Value, ValueMetadata } from "./values.ts";
