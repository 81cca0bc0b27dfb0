// The entry point of dist/ortolan.workerd.mjs. workerd compiles no wasm at run time, so the modules are imported.
import relaxedSimd from "./ortolan-relaxed-simd.wasm";
import runtime from "./ortolan-runtime.wasm";
import simd from "./ortolan-simd.wasm";
import { platform } from "./platform.ts";

platform.modules = { runtime, simd, "relaxed-simd": relaxedSimd };
platform.advice = "Let wrangler bundle the wasm files that are in the package.";

export * from "./exports.ts";
export * as default from "./exports.ts";
