// The entry point of the declarations.
export * from "./index.ts";
export * as default from "./index.ts";
