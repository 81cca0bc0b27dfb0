export { type Env, env } from "./env.ts";
export { OrtolanError } from "./error.ts";
export type { Kernels } from "./modules.ts";
export type { RunOptions, SessionOptions } from "./options.ts";
export { InferenceSession, type Placement, type Step } from "./session.ts";
export { Tensor, type TypedTensor } from "./tensor.ts";
export type { Feed, TensorLike, Value, ValueMetadata } from "./values.ts";
