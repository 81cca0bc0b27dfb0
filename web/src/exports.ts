// What each entry point exports. index.ts has the types of it.
import * as own from "./index.ts";
import { BUILD } from "./version.ts";

// A program may hold several copies of one build, as when npm installs it under two aliases. All export the first.
const copies = globalThis as unknown as Record<symbol, typeof own | undefined>;
const key = Symbol.for(`ortolan ${BUILD}`);
const first = copies[key] ?? own;
copies[key] = first;

export const { env, InferenceSession, inspect, OrtolanError, Tensor } = first;
