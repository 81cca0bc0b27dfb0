export { type Env, env } from "./env.ts";
export { OrtolanError } from "./error.ts";
export type { Kernels } from "./modules.ts";
export type { RunOptions, SessionOptions } from "./options.ts";
export type { Placement, Step } from "./placement.ts";
export { InferenceSession } from "./session.ts";
export { Tensor, type TypedTensor } from "./tensor.ts";
export type { Feed, TensorLike, Value, ValueMetadata } from "./values.ts";
